"""The Store port: what DynamoDB and SQLite must both provide. A store never retries."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol, TypeAlias

# This is the latest format of a stored row. Each row is written in the earliest format that can
# hold it, so that an earlier release can share the table and refuses only what it would misread.
FORMAT = 3
# DynamoDB's ceiling, both for one batch read and for one transaction.
MOST_ROWS_PER_CALL = 100
# A commit names at most this many keys and ids. A read of rows at one instant is cancelled by a
# write to any one of them.
MOST_READ_TOGETHER = 25


class Address(NamedTuple):
    partition: str
    name: str


class Row(NamedTuple):
    stamp: str
    """Random text that is new on each write: the commit's stamp, followed by any notes."""
    fields: Mapping[str, Any]
    """Strings, integers and booleans."""
    purge_at: int | None = None
    """The time, in epoch seconds, after which the store may remove the row. It may be late."""
    format: int = 1

    def was_written_in(self, commit_stamp: str) -> bool:
        return self.stamp.startswith(commit_stamp)


class Absent(NamedTuple):
    def holds(self, row: Row | None) -> bool:
        return row is None


class AtStamp(NamedTuple):
    stamp: str

    def holds(self, row: Row | None) -> bool:
        return row is not None and row.stamp == self.stamp


class LiveAtVersion(NamedTuple):
    version: int
    now: int

    def holds(self, row: Row | None) -> bool:
        if row is None or "dead" in row.fields or row.fields["version"] != self.version:
            return False
        return "expiresAt" not in row.fields or row.fields["expiresAt"] > self.now


class Unconditional(NamedTuple):
    def holds(self, _row: Row | None) -> bool:
        return True


Condition: TypeAlias = Absent | AtStamp | LiveAtVersion | Unconditional


class Put(NamedTuple):
    address: Address
    condition: Condition
    row: Row


class Delete(NamedTuple):
    address: Address
    condition: Condition


class Check(NamedTuple):
    address: Address
    condition: Condition


Action: TypeAlias = Put | Delete | Check
Rows: TypeAlias = dict[Address, Row | None]


class Page(NamedTuple):
    rows: dict[Address, Row]
    """The rows are sorted by the UTF-8 bytes of their names."""
    resume_after: str | None
    """The name to go on from, or None at the end."""


class Store(Protocol):
    def get(self, addresses: Sequence[Address]) -> Rows:
        """Read up to 100 rows. Each is up to date, but they are not read at one instant.

        An absent row maps to None. A row that the store did not get to is left out.
        """

    def get_together(self, addresses: Sequence[Address]) -> Rows:
        """Read up to 25 rows as they all were at one instant."""

    def query(self, partition: str, prefix: str, after: str | None, limit: int) -> Page:
        """Read the rows whose names start with `prefix`, from just past the name `after`."""

    def commit(self, actions: Sequence[Action], stamp: str) -> None:
        """Apply up to 100 actions if every condition holds, and otherwise none."""

    def shred(self) -> None:
        """Remove all traces of replaced and deleted rows from any files that the user can read."""


class StoreError(Exception):
    """The call failed and changed nothing. Trying again will not help."""


class StoreBusy(StoreError):
    """The call changed nothing and is worth repeating: throttling, a conflict, no connection."""


class StoreFull(StoreError):
    """There is no room to write. The message is for the caller."""


class ReplyLost(StoreError):
    """The call may have been carried out, or may yet be."""


class Rejected(Exception):
    """A condition failed. `found` has the rows that were there instead."""

    def __init__(self, found: Rows) -> None:
        super().__init__()
        self.found = found


class UnknownFormat(Exception):
    def __init__(self, found: object) -> None:
        super().__init__(
            f"The stored data has format {found}, and this version of wfstate reads formats "
            f"up to {FORMAT}. Upgrade wfstate."
        )
