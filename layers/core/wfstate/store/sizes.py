"""What DynamoDB allows and charges. The limits apply to both stores, so that they behave alike."""

from wfstate.store.port import Address, Row

MOST_ROW_BYTES = 400 * 1024
MOST_COMMIT_BYTES = 4 * 1024 * 1024
# A partition takes 1,000 write units a second, and is charged for cancelled transactions too.
COMFORTABLE_UNITS = 300

# This allows for the stamp, the format and the purge time, and for the names `pk` and `sk`.
_OVERHEAD_BYTES = 64
_NUMBER_BYTES = 9


def bytes_of(address: Address, row: Row | None) -> int:
    if row is None:
        return 0
    size = _OVERHEAD_BYTES + len(address.partition) + len(address.name.encode())
    for name, value in row.fields.items():
        size += len(name) + (len(value.encode()) if isinstance(value, str) else _NUMBER_BYTES)
    return size


def write_units(size: int) -> int:
    """The cost of writing `size` bytes in a transaction, which is double that of a plain write."""
    return 2 * max(1, -(-size // 1024))
