"""The fence: a write with `holding` lands only if each of those claims is still its holder's."""

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import Field

from wfstate.engine.ids import StoredId
from wfstate.engine.layout import Workflow, name_of_id
from wfstate.engine.workspace import Workspace
from wfstate.rules import keys
from wfstate.rules.limits import HOLDING_CLAIMS
from wfstate.rules.problems import LeaseLost
from wfstate.runner.fields import Name, OnceId, named_by, prepared_by, structured
from wfstate.runner.models import NestedModel, refuse
from wfstate.store.port import Address


class Holding(NestedModel):
    set: Annotated[str, named_by(keys.storage_key)]
    id: OnceId
    token: Name


def _as_list(given: Any, name: str) -> list[Any]:
    claims = structured(given, name)
    if not isinstance(claims, list):
        # A single claim is validated here, so that a message says `holding.id`, not
        # `holding[0].id`.
        return [Holding.model_validate(claims)]
    if not 1 <= len(claims) <= HOLDING_CLAIMS:
        refuse(name, claims, f"one claim, or a list of 1 to {HOLDING_CLAIMS}")
    return claims


_Several = Annotated[list[Holding], Field(min_length=1, max_length=HOLDING_CLAIMS)]
Holdings = Annotated[list[Holding], prepared_by(_as_list, takes=Holding | _Several)]


class Fence:
    def __init__(self, workflow: Workflow, claims: Sequence[Holding]) -> None:
        self._claims = claims
        self.addresses: list[Address] = [
            workflow.once(claim.set, name_of_id(claim.id)) for claim in claims
        ]

    def check(self, workspace: Workspace) -> None:
        """Reading the claims also makes the commit depend on them."""
        for address, claim in zip(self.addresses, self._claims, strict=True):
            if not StoredId(workspace, address).is_held_by(claim.token):
                raise LeaseLost(claim.set, claim.id)
