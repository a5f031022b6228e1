"""A key's stored row: either an entry, which has a value, or a tombstone with the last version."""

from typing import Literal, NamedTuple

from wfstate.engine.workspace import Workspace
from wfstate.rules import values
from wfstate.rules.expiry import is_live
from wfstate.rules.limits import VERSION_MEMORY_MS
from wfstate.rules.values import Json
from wfstate.store.port import Address, Row

Reason = Literal["deleted", "expired", "erased"]


class Entry(NamedTuple):
    row: Row

    @property
    def key(self) -> str:
        return str(self.row.fields["key"])

    @property
    def value(self) -> Json:
        value: Json = values.loads(self.row.fields["value"])
        return value

    @property
    def version(self) -> int:
        return int(self.row.fields["version"])

    @property
    def expires_at(self) -> int | None:
        return self.row.fields.get("expiresAt")


def has_value(row: Row | None) -> bool:
    return row is not None and "dead" not in row.fields


def live_entry(row: Row | None, now: int) -> Entry | None:
    if row and has_value(row) and is_live(row.fields.get("expiresAt"), now):
        return Entry(row)
    return None


def written_at(row: Row) -> int:
    # The first release's tombstones have no `updatedAt`, so it is worked out from their purge time.
    return int(row.fields.get("updatedAt", (row.purge_at or 0) * 1000 - VERSION_MEMORY_MS))


def erased_in_this_unit(workspace: Workspace, row: Row | None) -> int | None:
    """The version up to which this unit of work has erased the key's history, if it has.

    The stream sees only a commit's last write to a key, so that write must repeat the erasure.
    """
    is_ours = row is not None and row.stamp == workspace.unit.stamp
    return row.fields.get("erasedThrough") if row and is_ours else None


def leave_tombstone(workspace: Workspace, address: Address, reason: Reason) -> None:
    """A row that DynamoDB has purged needs no tombstone, but must still be absent at the commit."""
    unit = workspace.unit
    if row := unit.read(address):
        version, is_erased = row.fields["version"], reason == "erased"
        tombstone = {
            "dead": True,
            "version": version,
            "reason": reason,
            "key": None if is_erased else row.fields.get("key"),
            "erasedThrough": version if is_erased else erased_in_this_unit(workspace, row),
            "updatedAt": unit.now,
            "writtenBy": workspace.written_by,
            "runId": workspace.run_id,
        }
        unit.put(address, tombstone, unit.now + VERSION_MEMORY_MS)
