"""A time that a caller names: epoch milliseconds, or RFC 3339 with a zone."""

import math

from wfstate.rules.limits import EPOCH_LIKE_SECONDS, SECOND_MS
from wfstate.rules.ordering import rank_of
from wfstate.rules.problems import InvalidRequest
from wfstate.rules.text import shown
from wfstate.rules.values import Json

# In milliseconds these are 1973 and 2286. A number outside them was meant in another unit.
_EARLIEST_MS, _LATEST_MS = 10**11, 10**13
_FORMS = "epoch milliseconds, or a time with a zone such as 2027-01-15T08:00:00Z"


def milliseconds_at(given: Json, name: str) -> int:
    """The time is rounded up, so that nothing happens early."""

    def refusal(cause: str) -> InvalidRequest:
        return InvalidRequest(name, f"{name} is {shown(given)}, which {cause}. Send {_FORMS}.")

    if (rank := rank_of(given)) is None:
        raise refusal("is not a time")
    if rank.kind == "time":
        minute, seconds = rank.position
        return int(minute) * SECOND_MS + math.ceil(seconds * SECOND_MS)
    if rank.kind != "number":
        raise refusal(f"has no {'time of day and no ' if rank.kind == 'date' else ''}time zone")
    (number,) = rank.position
    if number < 0:
        raise refusal("is not a time")
    if 0 < number < EPOCH_LIKE_SECONDS:
        raise refusal("looks like a duration, and that goes in delay")
    if 0 < number < _EARLIEST_MS:
        raise refusal("looks like epoch seconds")
    if number >= _LATEST_MS:
        raise refusal("is too large for milliseconds, and may be microseconds or nanoseconds")
    return math.ceil(number)
