"""`state/history`: the values that a key has had."""

from typing import Any, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from wfstate.engine.entries import Entry, has_value, live_entry
from wfstate.engine.history import KeyHistory, shown_until
from wfstate.engine.layout import digest
from wfstate.operations.keys.requests import KeyRequest
from wfstate.rules import limits, values
from wfstate.rules.keys import state_key
from wfstate.rules.problems import InvalidRequest
from wfstate.runner import permissions
from wfstate.runner.call import Call
from wfstate.runner.cursors import Cursors, PagedRequest
from wfstate.runner.declaration import Resend, operation
from wfstate.runner.fields import Version
from wfstate.store.port import Row

_PAGE = 100
# The most bytes that a version needs in a reply, apart from its value.
_VERSION_BYTES = 2048


class HistoryRequest(KeyRequest, PagedRequest):
    version: Version | None = Field(None, description="Only this version.")


class KeyVersion(TypedDict):
    version: int
    value: Any
    valueType: values.ValueType
    updatedAt: int
    expiresAt: int | None
    writtenBy: str
    runId: str | None
    deletedAt: NotRequired[int]
    deletedBy: NotRequired[str]


class HistoryResponse(TypedDict):
    versions: list[KeyVersion]
    cursor: str | None


@operation(
    "state/history",
    needs_write_access=False,
    resend=Resend.ALWAYS,
    permissions=permissions.GET | permissions.QUERY,
    example={"key": "cursor"},
)
def history(call: Call, request: HistoryRequest) -> HistoryResponse:
    """List a key's values, newest first: the live one, and those replaced or deleted."""
    if request.version is not None and request.cursor:
        raise InvalidRequest("cursor", "Send one of version and cursor, not both.")
    key = state_key(request.key)
    cursors, now = Cursors(call, "", key), call.engine.now()
    newest = limits.SAFE_INTEGER if request.version is None else request.version
    if request.cursor:
        newest = int(cursors.read_as(request.cursor, "([0-9]{1,15})")[0])
    address = call.workflow.entry("state", digest(key))
    row = call.engine.store.get([address])[address]
    if row is None:
        return HistoryResponse(versions=[], cursor=None)

    size = _PAGE if request.version is None else 1
    entries, next_version = past_values(call, digest(key), row, newest, size)
    if (live := live_entry(row, now)) and live.version <= newest:
        entries.insert(0, live)
    if request.version is not None:
        entries, next_version = [each for each in entries if each.version == request.version], None

    shown, room = [], limits.PAGE_BYTES
    for entry in entries:
        room -= len(entry.row.fields["value"].encode()) + _VERSION_BYTES
        if room < 0:
            next_version = entry.version
            break
        shown.append(described(entry))
    position = None if next_version is None else str(next_version)
    return HistoryResponse(versions=shown, cursor=cursors.write(position))


def past_values(
    call: Call, key_hash: str, row: Row, newest: int, size: int
) -> tuple[list[Entry], int | None]:
    """Read a page of the versions that may be shown, and the version to go on from.

    `row` is the key's present row.
    """
    engine, days, version = call.engine, call.limits.history_days, row.fields["version"]
    newest = min(newest, version - 1 if has_value(row) else version)
    if newest < 1 or not days or row.fields.get("reason") == "erased":
        return [], None
    history = KeyHistory(call.workflow, key_hash)
    stored, has_more = history.page_from(engine, newest, size)
    # The erasure is read after the versions, so that a purge in between still hides them.
    hidden_through = max(history.erased_through(engine), version - limits.HISTORY_VERSIONS)
    now = engine.now()
    shown = [
        each
        for each in stored
        if each.version > hidden_through and now < shown_until(each.row, days)
    ]
    next_version = stored[-1].version - 1 if stored and has_more else 0
    return shown, next_version if next_version > hidden_through else None


def described(entry: Entry) -> KeyVersion:
    value, fields = entry.value, entry.row.fields
    version = KeyVersion(
        version=entry.version,
        value=value,
        valueType=values.type_of(value),
        updatedAt=fields["updatedAt"],
        expiresAt=entry.expires_at,
        writtenBy=fields["writtenBy"],
        runId=fields.get("runId"),
    )
    if "deletedAt" in fields:
        version.update({"deletedAt": fields["deletedAt"], "deletedBy": fields["deletedBy"]})
    return version
