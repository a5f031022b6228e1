"""Listing the ids that a workflow remembers."""

from collections.abc import Callable, Iterator
from typing import Any, Literal, NamedTuple, NotRequired

from typing_extensions import TypedDict

from wfstate.engine.id_parts import part_address, text_in
from wfstate.engine.id_records import IdRecord, Status, remembered
from wfstate.engine.items import payload_text
from wfstate.engine.kept import Kept
from wfstate.engine.layout import once_parts, past_set
from wfstate.operations.workflows.id_pages import Pages
from wfstate.rules import limits, values
from wfstate.runner.call import Call
from wfstate.store.port import Address, Page, Rows
from wfstate.store.retries import Backoff

_PAGE = 1000
# A listing with a filter has to scan, so it returns a cursor after this many pages or this long.
_MOST_PAGES = 25
_SCAN_MS = 2 * limits.SECOND_MS
_REPLY_BYTES = 4096
_MEMBER_BYTES = len(',"pendingValue":')


class IdEntry(TypedDict):
    set: str
    id: str
    status: Status
    expiresAt: int | None
    attempts: int
    holder: str | None
    runId: str | None
    updatedAt: int
    failures: int
    error: str | None
    item: bool
    payload: Any
    position: str | None
    slidingSeconds: int | None
    notBefore: NotRequired[int]
    replaced: NotRequired[bool]
    value: NotRequired[Any]
    result: NotRequired[Any]
    pendingValue: NotRequired[Any]
    pendingRemoval: NotRequired[bool]


class IdSearch(NamedTuple):
    pages: Pages
    matches: Callable[[str, IdRecord, Status], bool]
    keeps_scanning: bool
    first_of_each_set: bool


class _Found(NamedTuple):
    address: Address
    record: IdRecord
    entry: IdEntry

    @property
    def contents(self) -> dict[Literal["value", "result", "pendingValue"], Kept]:
        record = self.record
        named: dict[Literal["value", "result", "pendingValue"], Kept | None]
        named = {"value": record.value, "result": record.result, "pendingValue": record.pending}
        return {member: kept for member, kept in named.items() if kept}

    @property
    def size(self) -> int:
        contents = sum(kept.size + _MEMBER_BYTES for kept in self.record.contents)
        return values.size_of(self.entry) + (self.record.payload_bytes or 0) + contents + 1


def ids(call: Call, search: IdSearch, after: str | None) -> tuple[list[IdEntry], str | None]:
    """A page, and the name to go on from."""
    engine = call.engine
    found: list[_Found] = []
    sets: set[str] = set()
    room, stop_at = limits.PAGE_BYTES - _REPLY_BYTES, engine.now() + _SCAN_MS
    for _ in range(_MOST_PAGES if search.keeps_scanning else 1):
        now = engine.now()
        page = search.pages(after)
        for each in _matching(page, search, now):
            if search.first_of_each_set and each.entry["set"] in sets:
                continue
            room -= each.size
            if room < 0 or len(found) == _PAGE:
                return _with_contents(call, search, found), _past(
                    search, found[-1].address.name, sets
                )
            found.append(each)
            sets.add(each.entry["set"])
        after = page.resume_after and _past(search, page.resume_after, sets)
        if after is None or engine.now() >= stop_at:
            break
    return _with_contents(call, search, found), after


def _past(search: IdSearch, name: str, sets: set[str]) -> str:
    """Once a set has shown its first id, jump over the rest of it."""
    set_name = once_parts(name)[0]
    return past_set(set_name) if search.first_of_each_set and set_name in sets else name


def _matching(page: Page, search: IdSearch, now: int) -> Iterator[_Found]:
    for address, row in page.rows.items():
        if (record := remembered(row, now)) is None:
            continue
        set_name, id_name = once_parts(address.name)
        once_id, status = record.long_id or id_name, record.status_at(now)
        if search.matches(once_id, record, status):
            entry = IdEntry(
                set=set_name,
                id=once_id,
                status=status,
                expiresAt=record.expires_at,
                attempts=record.attempts,
                holder=record.holder,
                runId=record.run_id,
                updatedAt=record.updated_at,
                failures=record.failures or 0,
                error=record.error,
                item=record.is_item,
                payload=None,
                position=record.due,
                slidingSeconds=record.slide_ms and record.slide_ms // limits.SECOND_MS,
            )
            if record.not_before and now < record.not_before:
                entry["notBefore"] = record.not_before
                entry["expiresAt"] = record.not_before if status == "waiting" else record.expires_at
            if record.replaced and record.status == "claimed":
                entry["replaced"] = True
            if record.removing:
                entry["pendingRemoval"] = True
            yield _Found(address, record, entry)


def _with_contents(
    call: Call, search: IdSearch, found: list[_Found], backoff: Backoff | None = None
) -> list[IdEntry]:
    parts = call.engine.store.get([part for each in found for part in _parts_of(call, each)])
    changed = {each.address for each in found if not _fill_in(call, each, parts)}
    if changed:
        backoff = backoff or call.engine.store.backoff()
        backoff.wait(None)
    now, entries = call.engine.now(), []
    fresh = call.engine.store.get([each.address for each in found if each.address in changed])
    for each in found:
        if each.address not in changed:
            entries.append(each.entry)
        elif row := fresh[each.address]:
            # It was finished or replaced between the two reads, so it is listed as it is now.
            again = _matching(Page({each.address: row}, None), search, now)
            entries += _with_contents(call, search, list(again), backoff)
    return entries


def _parts_of(call: Call, found: _Found) -> list[Address]:
    parts = [part_address(call.workflow, found.address, kept) for kept in found.record.contents]
    if found.record.payload_bytes:
        parts.append(call.workflow.payload(*once_parts(found.address.name)))
    # A value and a pending value that are the same share a part.
    return list(dict.fromkeys(filter(None, parts)))


def _fill_in(call: Call, found: _Found, parts: Rows) -> bool:
    """Add the id's values and payload to its entry. Returns False if they have changed since."""
    for member, kept in found.contents.items():
        address = part_address(call.workflow, found.address, kept)
        if (text := text_in(parts[address]) if address else kept.in_record) is None:
            return False
        found.entry[member] = values.loads(text)
    if found.record.payload_bytes:
        stored = parts[call.workflow.payload(*once_parts(found.address.name))]
        if (text := payload_text(found.record, stored)) is None:
            return False
        found.entry["payload"] = values.loads(text)
    return True
