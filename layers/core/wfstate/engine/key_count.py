"""The key count: a row that lists the keys which count towards the limit.

A workflow has one for `state` and one for `storage`, and it lists every key whose row has a value.
Creating a key, writing an expired one and deleting one all rewrite it. So while its stamp is
unchanged, no key has been added.
"""

from typing import NamedTuple

from wfstate.engine.entries import has_value, leave_tombstone
from wfstate.engine.layout import SpaceName
from wfstate.engine.workspace import Workspace
from wfstate.rules.limits import COMMIT_SUBJECTS, LATE_COPY_MS
from wfstate.rules.problems import LimitExceeded
from wfstate.store.port import Address, Row

# Expired keys are dropped only while a commit is this small, so that its own steps still fit.
_MOST_ACTIONS_WHILE_DROPPING = 20


class TooManyExpiredKeys(Exception):
    """More expired keys must be dropped than fit in this commit, so that must be done first."""

    def __init__(self, space: SpaceName, key_hashes: list[str]) -> None:
        super().__init__()
        self.space, self.key_hashes = space, key_hashes


def hashes_in(key_count: Row | None) -> list[str]:
    return str(key_count.fields["holders"]).split() if key_count else []


class KeyCount(NamedTuple):
    workspace: Workspace
    space: SpaceName

    @property
    def address(self) -> Address:
        return self.workspace.workflow.key_count(self.space)

    @property
    def hashes(self) -> list[str]:
        return hashes_in(self.workspace.unit.read(self.address))

    def add(self, key_hash: str) -> None:
        limits = self.workspace.limits
        limit = limits.state_keys if self.space == "state" else limits.storage_keys
        others = [each for each in self.hashes if each != key_hash]
        if len(others) >= limit:
            self._make_room(others, limit)
        self._save([*(each for each in self.hashes if each != key_hash), key_hash])

    def remove(self, key_hash: str) -> None:
        self._save([each for each in self.hashes if each != key_hash])

    def restamp(self) -> None:
        """Rewrite the row, so that any write that is about to create a key must start again."""
        unit, hashes = self.workspace.unit, self.hashes
        keep_until = None if hashes else unit.now + LATE_COPY_MS
        unit.put(self.address, {"holders": " ".join(hashes)}, keep_until)

    def drop_if_expired(self, key_hash: str) -> None:
        if key_hash in self.hashes and not self._is_live(key_hash):
            leave_tombstone(self.workspace, self._entry(key_hash), "expired")
            self.remove(key_hash)

    def _make_room(self, others: list[str], limit: int) -> None:
        unit = self.workspace.unit
        unit.load(map(self._entry, others))
        expired = [each for each in others if not self._is_live(each)]
        live = len(others) - len(expired)
        if live >= limit:
            # The keys were not read at one instant, so they may never all have been live together.
            # Reading them through the unit has that tested before the refusal is sent.
            for key_hash in others:
                unit.read(self._entry(key_hash))
            raise LimitExceeded(
                "keys",
                limit,
                live + 1,
                what=f"With this key, the number of live {self.space} keys",
                advice="Delete a key or let one expire. To remember many ids, use once/mark.",
            )
        # More than one key must be dropped only if the limit has been lowered.
        needed = len(others) + 1 - limit
        for dropped, key_hash in enumerate(expired):
            if not (unit.has_room and unit.action_count <= _MOST_ACTIONS_WHILE_DROPPING):
                if dropped >= needed:
                    return
                if not unit.dry_run:
                    raise TooManyExpiredKeys(self.space, expired[: needed + COMMIT_SUBJECTS])
            self.drop_if_expired(key_hash)

    def _is_live(self, key_hash: str) -> bool:
        unit = self.workspace.unit
        row = unit.peek(self._entry(key_hash))
        return row is not None and has_value(row) and unit.is_live(row.fields.get("expiresAt"))

    def _entry(self, key_hash: str) -> Address:
        return self.workspace.workflow.entry(self.space, key_hash)

    def _save(self, hashes: list[str]) -> None:
        self.workspace.unit.put(self.address, {"holders": " ".join(hashes)}, None)
