"""A heartbeat's one row: when a job last succeeded, and by when it should succeed again."""

from typing import NamedTuple

from wfstate.engine import directory
from wfstate.engine.workspace import Workspace
from wfstate.rules.limits import LATE_COPY_MS
from wfstate.store.port import Address, Row


class Beat(NamedTuple):
    name: str
    last_at: int
    due_at: int


def beat_in(row: Row | None) -> Beat | None:
    if row is None or "dead" in row.fields:
        return None
    return Beat(row.fields["name"], row.fields["lastAt"], row.fields["dueAt"])


class StoredHeartbeat:
    def __init__(self, workspace: Workspace, address: Address) -> None:
        self._workspace, self._address = workspace, address
        self.last = beat_in(workspace.unit.read(address))

    def beat(self, name: str, within_ms: int) -> int:
        """Record a heartbeat, and return the time when the next one is due."""
        unit = self._workspace.unit
        # A slow call can read a beat that came after it read the clock.
        now = max(unit.now, self.last.last_at if self.last else 0)
        unit.put(self._address, {"name": name, "lastAt": now, "dueAt": now + within_ms}, None)
        directory.ensure_listed(self._workspace)
        return now + within_ms

    def stop(self) -> None:
        """Leaves a tombstone, so that a late copy of the first beat cannot land."""
        if self.last:
            unit = self._workspace.unit
            unit.put(self._address, {"dead": True}, unit.now + LATE_COPY_MS)
