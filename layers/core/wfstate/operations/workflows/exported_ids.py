"""An id as an export file holds it."""

import re
from collections.abc import Callable
from typing import Annotated, Any, Self

from pydantic import WithJsonSchema, model_validator

from wfstate.engine.id_records import IdRecord, StoredStatus
from wfstate.engine.items import POSITION_PATTERN
from wfstate.operations.ids.entries import IdResult, IdValue, Payload, kept_in
from wfstate.operations.ids.failures import ErrorText
from wfstate.rules.expiry import outlasts
from wfstate.rules.limits import EPOCH_LIKE_SECONDS, SAFE_INTEGER, SECOND_MS
from wfstate.runner.fields import (
    OnceId,
    Reads,
)
from wfstate.runner.models import NestedModel, refusal, refuse

A_TIME = "a time in epoch milliseconds"


def _exactly(expected: str, fits: Callable[[Any], object], **schema: object) -> Reads:
    """A program writes an export, so it is read strictly, unlike the fields that people type."""

    def read(given: Any, name: str) -> Any:
        return given if fits(given) else refuse(name, given, expected)

    return Reads(read, **schema)


def _count(expected: str = "a whole number", most: int = SAFE_INTEGER) -> Reads:
    def fits(given: Any) -> bool:
        return given is None or (type(given) is int and 0 <= given <= most)

    return _exactly(expected, fits, type=["integer", "null"], minimum=0)


_STATUSES = ["done", "waiting", "released", "failed", "parked"]
_STATUS = _exactly(
    f"one of {', '.join(_STATUSES)}", _STATUSES.__contains__, type="string", enum=_STATUSES
)
_FLAG = _exactly("true or false", lambda given: isinstance(given, bool), type="boolean")
_POSITION = _exactly(
    "one that workflow/inspect gave",
    lambda given: given is None or re.fullmatch(POSITION_PATTERN, str(given)),
    type=["string", "null"],
    pattern=POSITION_PATTERN,
)


class ExportedId(NestedModel):
    id: OnceId
    status: Annotated[StoredStatus, _STATUS] = "done"
    expires_at: Annotated[int | None, _count(A_TIME)] = None
    sliding_seconds: Annotated[
        int | None, _count("a number of seconds", EPOCH_LIKE_SECONDS - 1)
    ] = None
    attempts: Annotated[int | None, _count()] = None
    failures: Annotated[int | None, _count()] = None
    error: Annotated[ErrorText | None, WithJsonSchema({"type": ["string", "null"]})] = None
    item: Annotated[bool, _FLAG] = False
    payload: Payload = None
    position: Annotated[str | None, _POSITION] = None
    not_before: Annotated[int | None, _count(A_TIME)] = None
    value: IdValue = None
    result: IdResult = None
    pending_value: IdValue = None
    pending_removal: Annotated[bool, _FLAG] = False

    @classmethod
    def members_in(cls, given: Any, name: str) -> dict[str, Any]:
        """Members that mean nothing for the id's status are ignored."""
        members = super().members_in(given, name)
        is_done = members.get("status", "done") == "done"
        ignored = ("failures", "error", "position") if is_done else ("slidingSeconds",)
        return {member: value for member, value in members.items() if member not in ignored}

    @model_validator(mode="after")
    def _check_standing(self) -> Self:
        if self.status == "done" and self.is_item:
            raise refusal("is done, so it is no item. Give its status.")
        if self.not_before is not None and not self.is_item:
            raise refusal("is no item, so it can have no notBefore.")
        has_pending_value = "pending_value" in self.model_fields_set
        if has_pending_value and self.pending_removal:
            raise refusal("has pendingValue and pendingRemoval. Give just one.")
        is_pending = has_pending_value or self.pending_removal
        if self.status == "done" and is_pending:
            raise refusal("is done, so nothing is pending. Give its status.")
        if self.is_item and (is_pending or "value" in self.model_fields_set):
            raise refusal("is an item, so it can have no value.")
        return self

    @property
    def is_item(self) -> bool:
        return self.item or self.payload is not None or self.status == "waiting"

    def record(self) -> IdRecord:
        record = IdRecord(
            self.status,
            value=kept_in(self, "value"),
            result=kept_in(self, "result"),
            pending=kept_in(self, "pending_value"),
            removing=self.pending_removal or None,
        )
        if self.status == "done":
            slide_ms = self.sliding_seconds and self.sliding_seconds * SECOND_MS
            return record._replace(
                attempts=self.attempts or 1, expires_at=self.expires_at, slide_ms=slide_ms
            )
        return record._replace(
            due=self.position,
            # The next claim must show that a pending change was tried before.
            attempts=self.attempts or int(record.is_pending),
            expires_at=self.expires_at if self.status == "failed" else None,
            failures=self.failures or None,
            error=self.error,
        )

    def replaces(self, earlier: Self) -> bool:
        is_later = outlasts(self.expires_at, earlier.expires_at)
        return self.status == "done" and (is_later or earlier.status != "done")
