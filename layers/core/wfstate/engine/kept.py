"""How an id's record keeps a value or a result.

A small value is in the record, as JSON. A large one has a row of its own, called a part, and the
record has its hashes, so comparing values reads no part. The record and the part are not read at
one instant. But a part is named after its text, so a reader finds either the right text or nothing.
"""

from typing import NamedTuple, Self

from wfstate.engine.layout import digest
from wfstate.rules import values
from wfstate.rules.values import Json

# A record with a value, a pending value and a result of this size still costs one read unit.
_MOST_BYTES_IN_RECORD = 1024
# No JSON starts with this.
_REFERENCE = "#"


class Kept(NamedTuple):
    in_record: str
    """The JSON itself, or `#BYTES:HASH_OF_TEXT:HASH_OF_CANONICAL_FORM`."""
    text: str | None = None
    """The JSON of a large value that came with this request, and so need not be read."""

    @classmethod
    def of(cls, value: Json) -> Self:
        text = values.dumps(value)
        if (size := len(text.encode())) <= _MOST_BYTES_IN_RECORD:
            return cls(text)
        return cls(f"{_REFERENCE}{size}:{digest(text)}:{digest(values.canonical(value))}", text)

    @property
    def part_name(self) -> str | None:
        """The hash that names its part, or None if it is in the record."""
        return self.in_record.split(":")[1] if self._is_reference else None

    @property
    def size(self) -> int:
        """In bytes of JSON."""
        if self._is_reference:
            return int(self.in_record[1:].partition(":")[0])
        return len(self.in_record.encode())

    def equals(self, other: "Kept | None") -> bool:
        """Compare as for keys' values: `1.0` equals `1`, and the order of members is ignored."""
        if other is None:
            return False
        return self.in_record == other.in_record or self._meaning == other._meaning

    @property
    def _is_reference(self) -> bool:
        return self.in_record.startswith(_REFERENCE)

    @property
    def _meaning(self) -> str:
        if self._is_reference:
            return self.in_record.rpartition(":")[2]
        return digest(values.canonical(values.loads(self.in_record)))
