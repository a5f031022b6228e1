"""Listing a space's keys, live or deleted."""

from collections.abc import Callable

from typing_extensions import TypedDict

from wfstate.engine.entries import Entry, has_value, live_entry, written_at
from wfstate.engine.key_count import hashes_in
from wfstate.engine.layout import STATE, SpaceName, digest, key_hash_in
from wfstate.operations.keys.history import KeyVersion, described, past_values
from wfstate.rules import limits, values
from wfstate.runner.call import Call
from wfstate.runner.cursors import Cursors
from wfstate.store.port import MOST_ROWS_PER_CALL, Row
from wfstate.store.retries import batches

# Each deleted key costs two more reads.
_DELETED_PAGE = 25
# The bytes that a reply needs apart from its entries, including the longest cursor.
_REPLY_BYTES = 48 * 1024
_HASH_DIGITS = 32


class KeyEntry(KeyVersion, TypedDict):
    key: str
    sizeBytes: int


def live_keys(
    call: Call,
    space: SpaceName,
    matches: Callable[[str], bool],
    cursors: Cursors,
    cursor: str | None,
) -> tuple[list[KeyEntry], int, str | None]:
    """Return a page of keys, the number of live keys, and the cursor.

    Keys are stored under their hashes, so sorting them means reading them all. The first page does
    that, and its cursor lists the remaining keys in order.
    """
    if cursor is None:
        address = call.workflow.key_count(space)
        live = live_among(call, space, hashes_in(call.engine.store.get([address])[address]))
        entries = sorted((each for each in live if matches(each.key)), key=lambda each: each.key)
        count, unread = len(live), []
    else:
        counted, digits = cursors.read_as(cursor, "([0-9]{1,9}) ((?:[0-9a-f]{32}){1,1000})")
        count, entries = int(counted), []
        unread = ["".join(each) for each in batches(digits, _HASH_DIGITS)]

    largest = call.limits.state_value_bytes if space == "state" else call.limits.storage_value_bytes
    at_once = min(MOST_ROWS_PER_CALL, limits.PAGE_BYTES // largest)
    shown: list[KeyEntry] = []
    room = limits.PAGE_BYTES - _REPLY_BYTES
    while entries or unread:
        if not entries:
            entries, unread = live_among(call, space, unread[:at_once]), unread[at_once:]
            continue
        entry = _described(entries[0])
        if (room := room - values.size_of(entry) - 1) < 0:
            rest = "".join([*(digest(each.key) for each in entries), *unread])
            return shown, count, cursors.write(f"{count} {rest}")
        shown.append(entry)
        del entries[0]
    return shown, count, None


def deleted_keys(
    call: Call, matches: Callable[[str], bool], cursors: Cursors, cursor: str | None
) -> tuple[list[KeyEntry], str | None]:
    """List deleted keys, each with the newest value in its history. Each page is sorted alone."""
    partition, after = call.workflow.partition, cursors.read(cursor)
    page = call.engine.store.query(partition, STATE, after, limits.BATCH_SIZE)
    shown, looked_up, last = [], 0, page.resume_after
    for address, row in page.rows.items():
        # A tombstone from the first release has neither a reason nor its key.
        was_deleted = not has_value(row) and row.fields.get("reason", "deleted") == "deleted"
        if not was_deleted or ("key" in row.fields and not matches(row.fields["key"])):
            continue
        entry = _newest_kept(call, key_hash_in(address), row)
        if entry and matches(entry.key):
            deleted_by = row.fields.get("writtenBy", "unknown")
            deleted = _described(entry)
            deleted.update({"deletedAt": written_at(row), "deletedBy": deleted_by})
            shown.append(deleted)
        if (looked_up := looked_up + 1) == _DELETED_PAGE:
            last = address.name
            break
    return sorted(shown, key=lambda each: each["key"]), cursors.write(last)


def _newest_kept(call: Call, key_hash: str, tombstone: Row) -> Entry | None:
    newest, size = tombstone.fields["version"], 1
    while newest is not None:
        entries, newest = past_values(call, key_hash, tombstone, newest, size)
        if entries:
            return entries[0]
        size = limits.BATCH_SIZE
    return None


def live_among(call: Call, space: SpaceName, key_hashes: list[str]) -> list[Entry]:
    now, addresses = call.engine.now(), [call.workflow.entry(space, each) for each in key_hashes]
    rows = call.engine.store.get(addresses)
    return [entry for each in addresses if (entry := live_entry(rows[each], now))]


def _described(entry: Entry) -> KeyEntry:
    size = len(entry.row.fields["value"].encode())
    return {"key": entry.key, **described(entry), "sizeBytes": size}
