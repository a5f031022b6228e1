"""`workflow/import-*`: writing exported state back, with its own expiry times.

The ordinary writes cannot do this. They take a TTL, which would shift every expiry and need a call
for each distinct one. Also, `storage/set` cannot refuse to overwrite.
"""

from typing import Annotated, Any, Literal, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from wfstate.engine.id_records import IdRecord
from wfstate.engine.ids import StoredId
from wfstate.engine.keys import StoredKey
from wfstate.engine.layout import SpaceName
from wfstate.operations.ids.commands import Outcomes, over_ids
from wfstate.operations.ids.requests import SetRequest
from wfstate.operations.keys import state, storage
from wfstate.operations.keys.commands import Intent, on_key
from wfstate.operations.keys.requests import KeyWriteRequest
from wfstate.operations.workflows.exported_ids import A_TIME, ExportedId
from wfstate.rules import keys, values
from wfstate.rules.expiry import is_live, outlasts, storage_expiry
from wfstate.rules.limits import SAFE_INTEGER, SECOND_MS
from wfstate.rules.problems import VersionConflict
from wfstate.rules.text import is_blank
from wfstate.runner.call import Call
from wfstate.runner.declaration import id_write, key_write
from wfstate.runner.fields import (
    Batch,
    Flag,
    Value,
    choice,
    number,
    prepared_by,
)
from wfstate.runner.models import refuse
from wfstate.runner.plans import Command, Plan

Outcome = Literal["imported", "unchanged", "expired"]


class ImportKeyRequest(KeyWriteRequest):
    space: Annotated[SpaceName, choice("state", "storage")]
    value: Value
    expires_at: (
        Annotated[int, number(A_TIME, whole=True, minimum=0, maximum=SAFE_INTEGER)] | None
    ) = Field(None, description="Without it, as for a write that gives no TTL.")
    overwrite: Flag = Field(False, description="Replace a live key, whatever it holds.")


class ImportKeyResponse(TypedDict):
    outcome: Outcome
    replayed: NotRequired[bool]


@key_write(
    "workflow/import-key",
    example={"space": "state", "key": "start-block", "value": 20000000},
    is_step=False,
)
def import_key(call: Call, request: ImportKeyRequest) -> Command[ImportKeyResponse]:
    """Write an exported key, unless the key holds a different value."""
    if request.space == "state":
        if is_blank(request.value):
            refuse("value", request.value, "a value that state/set takes")
        key, longest = keys.state_key(request.key), call.limits.state_max_ttl_seconds
        state.check_value(request.value, call)
    else:
        key, longest = keys.storage_key(request.key), call.limits.storage_max_ttl_seconds
        storage.check_value(request.value, call)

    def decide(stored: StoredKey) -> ImportKeyResponse:
        expires_at = request.expires_at and min(
            request.expires_at, stored.now + longest * SECOND_MS
        )
        if _has_passed(expires_at, call):
            return ImportKeyResponse(outcome="expired")
        if expires_at is None and request.space == "storage":
            expires_at = storage_expiry(stored.now, None, call.limits)
        if entry := stored.entry:
            same_value = values.equal(entry.value, request.value)
            if not (same_value or request.overwrite):
                raise VersionConflict(key, 0, entry.version)
            # An import may always lengthen an expiry, but shortens one only with `overwrite`.
            keeps_expiry = entry.expires_at == expires_at or not (
                request.overwrite or outlasts(expires_at, entry.expires_at)
            )
            if same_value and keeps_expiry:
                return ImportKeyResponse(outcome="unchanged")
        stored.put(key, request.value, expires_at)
        return ImportKeyResponse(outcome="imported")

    return on_key(call.workflow, request.space, key, decide, Intent.CREATE)


def _a_list(given: Any, name: str) -> list[Any]:
    return given if isinstance(given, list) else refuse(name, given, "a list")


class ImportIdsRequest(SetRequest):
    ids: Annotated[Batch[ExportedId], prepared_by(_a_list)] = Field(
        description="Up to 1,000 ids, each done unless it gives another status."
    )

    def by_id(self) -> dict[str, ExportedId]:
        ids: dict[str, ExportedId] = {}
        for each in self.ids:
            if each.id not in ids or each.replaces(ids[each.id]):
                ids[each.id] = each
        return ids


class ImportIdsResponse(TypedDict):
    imported: int
    unchanged: int
    expired: int


@id_write(
    "workflow/import-ids",
    example={"set": "alerts", "ids": [{"id": "tx-0", "expiresAt": None}]},
    is_step=False,
)
def import_ids(call: Call, request: ImportIdsRequest) -> Plan[ImportIdsResponse]:
    """Write exported ids: done ones, items, and those that are unfinished or parked."""
    # Nobody is told this name, so no run can be the holder of an imported id.
    holder = call.engine.services.random_hex(128)
    ids = request.by_id()

    def decide(stored: StoredId) -> Outcome:
        exported = ids[stored.id]
        record = exported.record()._replace(updated_at=stored.now, run_id=request.run_id)
        if record.status != "done":
            return _import_open(stored, exported, record)
        if _has_passed(record.expires_at, call):
            return "expired"
        return _import_done(stored, record._replace(holder=holder))

    def reply(outcomes: Outcomes) -> ImportIdsResponse:
        return ImportIdsResponse(
            imported=len(outcomes["imported"]),
            unchanged=len(outcomes["unchanged"]),
            expired=len(outcomes["expired"]),
        )

    return over_ids(call, request.set_name, {each: each for each in ids}, decide, reply)


def _import_done(stored: StoredId, record: IdRecord) -> Outcome:
    here = stored.record
    if here and here.status == "done":
        merged = here._replace(
            value=here.value or record.value, result=here.result or record.result
        )
        if outlasts(record.expires_at, here.expires_at):
            slide_ms = record.slide_ms or here.slide_ms
            merged = merged._replace(expires_at=record.expires_at, slide_ms=slide_ms)
        if merged == here:
            return "unchanged"
        record = merged
    elif here and (here.follows_a_source or here.replaced):
        # The stored id may have a change that is half done, or a newer payload, so it is kept.
        return "unchanged"
    elif here:
        record = record._replace(result=here.result or record.result)
    stored.put(record)
    return "imported"


def _import_open(stored: StoredId, exported: ExportedId, record: IdRecord) -> Outcome:
    """Import an unfinished id. What runs have already done with it here takes precedence."""
    if record.status in ("released", "failed"):
        record = record._replace(expires_at=max(record.expires_at or 0, stored.now))
    has_contents = stored.record is not None and not stored.record.is_plain
    keeps_standing = stored.status in ("claimed", "failed", "parked") or has_contents
    if stored.status == "done" or stored.is_item or (keeps_standing and not exported.is_item):
        return "unchanged"
    if exported.is_item:
        stored.add(exported.payload, exported.not_before, None if keeps_standing else record)
    else:
        stored.put(record)
    return "imported"


def _has_passed(expires_at: int | None, call: Call) -> bool:
    """The clock is read after the row, because the row may show work done since `expires_at`."""
    return not is_live(expires_at, call.engine.now())
