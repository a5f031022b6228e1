"""One call of an operation: who makes it, on which workflow, and under which locks."""

from collections.abc import Sequence
from typing import NamedTuple

from wfstate.auth.credentials import Grant
from wfstate.engine.engine import Engine
from wfstate.engine.layout import Workflow
from wfstate.rules import limits
from wfstate.runner.fence import Holding


class Call(NamedTuple):
    engine: Engine
    grant: Grant
    workflow_id: str = ""
    """Empty for an operation that is not about one workflow."""
    operation: str = ""
    holder: str = ""
    """The holder that a request about ids sent, or one that was made up for it."""
    step: int | None = None
    """The call's position among the steps of a commit, or None if it is not a step."""
    holding: Sequence[Holding] = ()
    """The claims that fence its writes."""

    @property
    def workflow(self) -> Workflow:
        return Workflow(self.grant.owner, self.workflow_id)

    @property
    def limits(self) -> limits.Limits:
        return self.engine.services.limits
