"""`once/fail` and `once/retry`: ids that fail, wait, and are parked or tried again."""

from decimal import Decimal
from functools import partial
from typing import Annotated, Any

from pydantic import Field
from typing_extensions import TypedDict

from wfstate.engine.ids import StoredId
from wfstate.operations.ids.commands import Outcomes, count_over, held_by, over_ids
from wfstate.operations.ids.entries import Entries, SentId
from wfstate.operations.ids.requests import HeldRequest, MostFailures, SomeOrAllRequest
from wfstate.rules import limits, values
from wfstate.rules.expiry import milliseconds
from wfstate.rules.problems import InvalidRequest, printable
from wfstate.rules.retry_delays import RetryDelay
from wfstate.rules.text import as_text
from wfstate.runner import permissions
from wfstate.runner.call import Call
from wfstate.runner.declaration import Resend, id_write, settling
from wfstate.runner.fields import Delay, Reads
from wfstate.runner.plans import Plan

# Release 0.2 had this default, and so left it out of the fingerprints in its receipts.
_UNSPOKEN_RETRY_AFTER = Decimal(60)


def _read_error(given: Any, name: str) -> str:
    """Accept any error and cut it short, because a refusal would leave the failure uncounted."""
    text = given if isinstance(given, str) else as_text(values.admit(given, name))
    return printable(text[: limits.ERROR_LENGTH])[: limits.ERROR_LENGTH]


ErrorText = Annotated[str, Reads(_read_error, type="string")]


class FailRequest(HeldRequest):
    error: ErrorText | None = Field(
        None, description="What went wrong. The first 1,024 characters are kept."
    )
    retry_after: Delay | None = Field(
        None,
        description="How long the id stays busy. With maxRetryAfter, that is after its first "
        "failure. With neither, the delay doubles from 60 s to an hour.",
    )
    max_retry_after: Delay | None = Field(
        None, description="Double the delay at each failure, with jitter, up to this."
    )
    max_failures: MostFailures | None = Field(
        None, description="Park the id once it has failed this often. Without it, never."
    )

    def delay(self) -> RetryDelay:
        first, longest = (
            None if each is None else milliseconds(each)
            for each in (self.retry_after, self.max_retry_after)
        )
        if first is not None and longest is not None and longest < first:
            raise InvalidRequest(
                "maxRetryAfter",
                "maxRetryAfter is the longest delay, so it must be at least retryAfter.",
            )
        return RetryDelay.of(first, longest)

    def in_fingerprint(self, attribute: str) -> Any:
        is_unspoken = attribute == "retry_after" and self.retry_after == _UNSPOKEN_RETRY_AFTER
        return None if is_unspoken else super().in_fingerprint(attribute)


class FailResponse(TypedDict):
    failed: list[SentId]
    parked: list[SentId]
    lost: list[SentId]


@settling(
    "once/fail",
    example={"set": "orders", "ids": ["order-1"], "token": "run-1", "error": "The shop timed out"},
)
def fail(call: Call, request: FailRequest) -> Plan[FailResponse]:
    """Count a failure against claimed ids, and delay or park them."""
    set_name, entries = request.set_name, Entries.of(request.ids)
    delay_after = partial(request.delay().after, random=call.engine.services.random)

    def is_lost(stored: StoredId) -> bool:
        has_failed = stored.status in ("failed", "parked") and stored.was_last_taken_by(call.holder)
        return not (
            has_failed or stored.is_held_by(call.holder) or stored.was_settled_by(call.holder)
        )

    def decide(stored: StoredId) -> str:
        if stored.is_held_by(call.holder):
            stored.fail(request.error, delay_after, request.max_failures)
        stored.keep_result(entries.about(stored))
        return "parked" if stored.status == "parked" else "failed"

    def reply(outcomes: Outcomes) -> FailResponse:
        return FailResponse(
            failed=outcomes["failed"], parked=outcomes["parked"], lost=outcomes["lost"]
        )

    needs = held_by(call.holder)
    return over_ids(
        call, set_name, entries.ids, decide, reply, needs, is_lost=is_lost, settles=True
    )


class RetryResponse(TypedDict):
    retried: int
    cursor: str | None


@id_write(
    "once/retry",
    resend=Resend.IF_UNWRITTEN,
    permissions=permissions.MOVE_IDS | permissions.QUERY,
    example={"set": "orders", "all": True},
    is_step=False,
    if_unknown="A resend finishes the job, but also frees those ids that have failed again since.",
)
def retry(call: Call, request: SomeOrAllRequest) -> Plan[RetryResponse]:
    """Free failed and parked ids at once, and set their failures to 0."""

    def move(stored: StoredId) -> bool:
        if has_failed := stored.status in ("failed", "parked"):
            stored.retry()
        return has_failed

    return count_over(
        call, request, move, lambda count, cursor: RetryResponse(retried=count, cursor=cursor)
    )
