"""What requests about ids share."""

from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Annotated, Any

from pydantic import Field

from wfstate.operations.ids.entries import (
    SentId,
    ToSettle,
    as_json,
    one_or_many,
    one_or_many_but_no_text_of_many,
)
from wfstate.rules import keys, limits
from wfstate.rules.problems import InvalidRequest
from wfstate.runner.cursors import PagedRequest
from wfstate.runner.fields import (
    Batch,
    Flag,
    Key,
    Name,
    duration,
    prepared_by,
    whole_number,
)
from wfstate.runner.request import DryRunRequest

Ids = Annotated[Batch[Key], prepared_by(one_or_many_but_no_text_of_many, takes=Key | Batch[Key])]
# This also accepts text that spells an array, because an earlier release stored that as one id.
AnyIds = Annotated[Batch[Key], prepared_by(one_or_many, takes=Key | Batch[Key])]
Lease = Annotated[
    int | Decimal,
    duration(
        f"from 1 to {limits.MAX_LEASE_SECONDS} seconds",
        minimum=1,
        maximum=limits.MAX_LEASE_SECONDS,
    ),
]
MostFailures = Annotated[int, whole_number(1)]


class SetRequest(DryRunRequest):
    set: Key = Field(description="The set's name: up to 128 of ASCII letters, digits and _ - : .")

    @property
    def set_name(self) -> str:
        return keys.storage_key(self.set, "set")


class HolderRequest(SetRequest):
    token: Name | None = Field(
        None, description="The holder: a random name for this one try. By default, one is made up."
    )
    idempotency_key: Name | None = Field(None, description="The holder, if token is not given.")

    @property
    def applies_once(self) -> bool:
        return bool(self.token or self.idempotency_key)

    def holder(self, new_name: Callable[[], str]) -> str:
        return self.token or self.idempotency_key or new_name()

    def in_fingerprint(self, attribute: str) -> Any:
        given = super().in_fingerprint(attribute)
        return list(map(as_json, given)) if attribute == "ids" else given

    def refuse_an_id_as_holder(self, ids: Mapping[str, SentId]) -> None:
        for field, name in (("token", self.token), ("idempotencyKey", self.idempotency_key)):
            if name in ids:
                raise InvalidRequest(
                    field,
                    f"{field} is also one of the ids, so every duplicate of that id would be its "
                    "holder and be told that it is new. Send a new random text with each try.",
                )


class ClaimingRequest(HolderRequest):
    max_failures: MostFailures | None = Field(
        None,
        description="Park an id that lapsed while it was held alone, if that makes this many "
        "failures. Without it, never.",
    )
    shared: Flag = Field(
        False, description="The run is at work on other ids too, so blame no lapse on these."
    )


class HeldRequest(HolderRequest):
    ids: ToSettle = Field(
        description="One id, or a list of up to 1,000. An id may be {id, result}, to keep what "
        "handling it gave."
    )
    token: Name = Field(description="The holder that once/claim or once/take returned.")

    @property
    def is_fenced(self) -> bool:
        """The claim's own holder is checked instead, and work that was done must be recorded."""
        return False

    @classmethod
    def completed(cls, fields: dict[str, Any]) -> dict[str, Any]:
        if not fields.keys() & {"token", "idempotencyKey"}:
            raise InvalidRequest(
                "token", "token is required. Send the one that the claim returned."
            )
        return {"token": fields.get("idempotencyKey"), **fields}


class SomeOrAllRequest(SetRequest, PagedRequest):
    ids: Ids | None = Field(None, description="One id, or a list of up to 1,000.")
    all: Flag = Field(False, description="In place of ids: the whole set, a page per call.")
