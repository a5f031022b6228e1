"""How long a failed id stays busy."""

from random import Random
from typing import NamedTuple, Self

from wfstate.rules.limits import HOUR_MS, MINUTE_MS, SECOND_MS

# After this many doublings, even a delay of one millisecond exceeds the longest duration.
_MOST_DOUBLINGS = 40


class RetryDelay(NamedTuple):
    first_ms: int
    longest_ms: int

    @classmethod
    def of(cls, retry_after_ms: int | None, max_retry_after_ms: int | None) -> Self:
        if retry_after_ms is None:
            longest = HOUR_MS if max_retry_after_ms is None else max_retry_after_ms
            return cls(min(MINUTE_MS, _with_room_for_jitter(longest)), longest)
        longest = retry_after_ms if max_retry_after_ms is None else max_retry_after_ms
        return cls(retry_after_ms, longest)

    def after(self, failures: int, random: Random) -> int:
        """Jitter adds up to half the delay, so ids that fail together return apart, none early."""
        # A first delay of 0 would stay 0, so the doubling then starts from one second.
        doubled = (self.first_ms or SECOND_MS) << min(failures - 1, _MOST_DOUBLINGS)
        shortest = max(self.first_ms, min(doubled, _with_room_for_jitter(self.longest_ms)))
        return random.randint(shortest, min(self.longest_ms, shortest * 3 // 2))


def _with_room_for_jitter(longest_ms: int) -> int:
    return longest_ms * 2 // 3
