"""Which free items a Take tries next.

Every Take begins at the head of the index, so the oldest item is never passed over for long. But
Takes that stay there all want the same items, and only one can win. So a Take that has lost an item
to a rival reads further along, and tries a block of neighbouring items at a random place. A block
meets fewer rivals than the same number of scattered items would.
"""

from collections.abc import Sequence
from itertools import takewhile
from random import Random

from wfstate.engine.items import IndexEntry

# After losing an item, a Take reads enough entries for this many Takes, up to the longest page.
_PLACES = 100
_LONGEST_PAGE = 2000


class Picker:
    def __init__(self, random: Random, limit: int) -> None:
        self._random = random
        self._reach = min(limit * _PLACES, _LONGEST_PAGE)
        self._tried: set[str] = set()
        self._has_lost = False

    def page_size(self, wanted: int) -> int:
        """Reading one more entry than is wanted shows whether any remain."""
        return 1 + (self._reach if self._has_lost and wanted else wanted)

    def untried(self, entries: Sequence[IndexEntry]) -> list[IndexEntry]:
        return [entry for entry in entries if entry.name not in self._tried]

    def in_turn(self, free: Sequence[IndexEntry], wanted: int) -> list[IndexEntry]:
        """The entries that this Take has not tried yet, in the order in which to try them."""
        untried = self.untried(free)
        if not (self._has_lost and 0 < wanted < len(untried)):
            return untried
        # The first block is left to the Takes that are just beginning.
        start = self._random.randrange(wanted, len(untried), wanted)
        return untried[start:] + untried[:start]

    def note(self, tried: Sequence[IndexEntry], has_lost: bool) -> None:
        self._tried.update(entry.name for entry in tried)
        self._has_lost |= has_lost

    def tried_through(self, entries: Sequence[IndexEntry]) -> str | None:
        """The name up to which every entry has been tried. The next page can begin there."""
        leading = list(takewhile(lambda entry: entry.name in self._tried, entries))
        return leading[-1].name if leading else None
