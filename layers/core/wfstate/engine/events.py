"""The events that a change to a row causes. No event has a value, a payload or an error."""

from typing import Any, NamedTuple

from wfstate.engine.entries import has_value, live_entry, written_at
from wfstate.engine.id_records import record_in
from wfstate.engine.layout import ONCE, STATE, Workflow, once_parts
from wfstate.store.port import Address, Row


class Event(NamedTuple):
    detail_type: str
    detail: dict[str, Any]


def events_for(address: Address, old: Row | None, new: Row) -> list[Event]:
    if (workflow := Workflow.of(address)) is None:
        return []
    events = []
    if address.name.startswith(STATE):
        events = _of_key(old, new)
    elif address.name.startswith(ONCE):
        events = _of_id(address, old, new)
    where = {"owner": workflow.owner, "workflowId": workflow.id}
    return [event._replace(detail=where | event.detail) for event in events]


def _of_key(old: Row | None, new: Row) -> list[Event]:
    if has_value(new):
        key = new.fields["key"]
    elif new.fields.get("reason") != "expired" and (deleted := live_entry(old, written_at(new))):
        key = deleted.key
    else:
        return []
    detail = {
        "key": key,
        "version": new.fields["version"],
        "deleted": not has_value(new),
        "runId": new.fields.get("runId"),
    }
    return [Event("Key Changed", detail)]


def _of_id(address: Address, old: Row | None, new: Row) -> list[Event]:
    before, after = record_in(old), record_in(new)
    if after is None:
        return []
    set_name, id_name = once_parts(address.name)
    detail = {"set": set_name, "id": after.long_id or id_name}
    is_new = after.added_in is not None and new.was_written_in(after.added_in)
    # An item that was replaced while it was held is announced again when it comes free, because a
    # worker that the first event woke could not take it.
    waits_again = after.status == "waiting" and before is not None and before.status == "claimed"
    happened = {
        "Item Added": is_new or waits_again,
        "Item Parked": after.status == "parked" and not (before and before.status == "parked"),
    }
    return [Event(detail_type, detail) for detail_type, did in happened.items() if did]
