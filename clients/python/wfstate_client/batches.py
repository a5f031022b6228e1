"""Splitting a long list into requests that the service takes, and joining their answers."""

from collections.abc import AsyncIterator, Iterable, Iterator
from itertools import accumulate, islice, takewhile
from typing import Any, TypeVar

from wfstate.rules import limits
from wfstate_client.encoding import Document, as_json, given
from wfstate_client.errors import InvalidRequest, LeaseLost, OutcomeUnknown, WfstateError

T = TypeVar("T")

# The rest of a request, with the longest set name, token, run id and error, fits in what is left.
_BATCH_BYTES = limits.REQUEST_BYTES - 16_384
_COUNTS = ("forgotten", "retried", "imported", "unchanged", "expired")
_FIRST_TIMES = ("leaseExpiresAt", "busyUntil")


def check_count(field: str, count: object) -> None:
    """For a number that the client acts on by itself, so that the service cannot refuse it."""
    if type(count) is not int or not 1 <= count <= limits.BATCH_SIZE:
        detail = f"{field} must be a whole number from 1 to {limits.BATCH_SIZE}."
        raise InvalidRequest(detail, {"field": field})


def in_batches(entries: Iterable[T]) -> Iterator[list[T]]:
    """No entries make one empty batch, so that the service still checks the rest of the call."""
    rest = iter(entries)
    batch = list(islice(rest, limits.BATCH_SIZE))
    while True:
        count = _how_many_fit(batch)
        yield batch[:count]
        if not (batch := [*batch[count:], *islice(rest, count)]):
            return


def _how_many_fit(entries: list[T]) -> int:
    """At least one, so that the service refuses an entry that is too large by itself."""
    # Most lists fit, and one measurement of them all is far quicker than one of each.
    if len(as_json(entries)) <= _BATCH_BYTES:
        return len(entries)
    sizes = accumulate(len(as_json(entry)) + 1 for entry in entries)
    return max(1, sum(1 for _ in takewhile(_BATCH_BYTES.__ge__, sizes)))


async def joined(parts: AsyncIterator[Document], token: str | None = None) -> Document:
    """Send the parts of one write. A failure part way must not say that nothing was written."""
    answers = []
    try:
        async for part in parts:
            answers.append(part)
    except WfstateError as error:
        error.token = token
        if answers and isinstance(error, LeaseLost):
            detail = "The lock was lost after the first part of the call was carried out."
            partial = error.problem | given(partial=True, token=token)
            raise LeaseLost(detail, partial, error.ids) from error
        if answers and not isinstance(error, OutcomeUnknown):
            detail = f"Only the first part of the call was carried out. {error.detail}"
            raise OutcomeUnknown(detail, given(token=token)) from error
        raise
    return combined(answers)


def combined(answers: Iterable[Document]) -> Document:
    """The responses to one call's requests, as one response."""
    whole: Document = {}
    for answer in answers:
        for name, value in answer.items():
            whole[name] = _combined(name, whole[name], value) if name in whole else value
    return whole


def _combined(name: str, earlier: Any, later: Any) -> Any:
    if name in _FIRST_TIMES:
        return min(filter(None, [earlier, later]), default=None)
    if isinstance(earlier, dict):
        return earlier | later
    if name in _COUNTS or isinstance(earlier, list):
        earlier += later
        return earlier
    return later
