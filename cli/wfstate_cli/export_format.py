"""The export file: JSON Lines, with a header and an end record. See docs/reference/cli.md."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from wfstate.rules import values
from wfstate.rules.keys import once_id, state_key, storage_key
from wfstate.rules.limits import SAFE_INTEGER
from wfstate.rules.problems import Problem, quoted
from wfstate.rules.text import shown
from wfstate_cli.failures import Exit, Failure
from wfstate_cli.lines import Line, bad_line, object_in
from wfstate_client.results import IdEntry, Space

FORMAT = "wfstate-export"
VERSION = 3

_REQUIRED = {
    "key": {"type", "space", "key", "value", "expiresAt"},
    "id": {"type", "set", "id", "expiresAt"},
    "end": {"type", "records"},
}
# By the file's version: what an id may have beside those, as `workflow/import-ids` takes it.
_STANDING = {
    "status",
    "item",
    "payload",
    "position",
    "attempts",
    "failures",
    "error",
    "slidingSeconds",
}
_CARRIED = ("value", "result", "pendingValue", "pendingRemoval")
_OPTIONAL_OF_AN_ID = {1: set(), 2: _STANDING, 3: {*_STANDING, *_CARRIED, "notBefore"}}
_COUNTS = ("attempts", "failures", "slidingSeconds", "notBefore")


class KeyRecord(NamedTuple):
    space: Space
    key: str
    value: Any
    expires_at: int | None


class IdRecord(NamedTuple):
    set: str
    entry: dict[str, Any]
    """One of the `ids` of `workflow/import-ids`."""


Record = KeyRecord | IdRecord


def id_record(listed: IdEntry) -> IdRecord | None:
    """None for a plain claim, whose source will show the id again. No lease is carried over."""
    fields = listed.response
    entry = {"id": listed.id, "expiresAt": listed.expires_at}
    # Null is a value like any other, so these are kept whenever they are there.
    carried = {name: fields[name] for name in _CARRIED if name in fields}
    if listed.status == "done":
        kept = ["slidingSeconds"]
    elif fields["item"] or listed.status == "parked" or carried:
        kept = ["item", "payload", "notBefore", "attempts", "failures", "error"]
        free = "waiting" if fields["item"] else "released"
        entry["status"] = listed.status if listed.status in ("failed", "parked") else free
        if listed.status != "failed":
            entry["expiresAt"] = None
        # One that is held or delayed gets its place when it comes free.
        if listed.status in ("waiting", "released", "lapsed"):
            kept.append("position")
    else:
        return None
    entry |= {name: fields[name] for name in kept if fields.get(name) is not None}
    return IdRecord(listed.set, entry | carried)


def lines_of(records: Iterable[Record], workflow_id: str, exported_at: int) -> Iterator[str]:
    yield values.dumps(
        {"format": FORMAT, "version": VERSION, "workflowId": workflow_id, "exportedAt": exported_at}
    )
    count = 0
    for record in records:
        count += 1
        if isinstance(record, IdRecord):
            yield values.dumps({"type": "id", "set": record.set, **record.entry})
        else:
            fields = record._asdict()
            fields["expiresAt"] = fields.pop("expires_at")
            yield values.dumps({"type": "key", **fields})
    yield values.dumps({"type": "end", "records": count})


def records_in(lines: Iterable[Line]) -> Iterator[tuple[int, Record]]:
    """Each record with its line number. Only at its end is the file known to be whole."""
    number, count, version, ended = 0, 0, 0, False
    for number, text in lines:
        try:
            if ended:
                raise ValueError("it comes after the end record. Import one export at a time.")
            if not version:
                version = _version_in(text)
            elif (fields := _fields_in(text, version))["type"] == "end":
                _check_count(fields["records"], count)
                ended = True
            else:
                count += 1
                yield number, _record(fields)
        except (ValueError, Problem) as fault:
            raise bad_line(number, fault) from None
    if not version:
        raise Failure(Exit.REFUSED, "The file is empty. If it came by a pipe, the export failed.")
    if not ended:
        raise bad_line(number, "the file stops here, without an end record: it was cut short.")


def _version_in(text: str) -> int:
    header = object_in(text)
    if header.get("format") != FORMAT:
        raise ValueError("it is not the header that `wfstate export` writes first.")
    if not any(values.equal(header.get("version"), known) for known in _OPTIONAL_OF_AN_ID):
        raise ValueError(
            f"the format's version is {shown(header.get('version'))}, and this wfstate "
            f"reads up to {VERSION}. Import with the wfstate that made the file, or a later one."
        )
    return int(header["version"])


def _fields_in(text: str, version: int) -> dict[str, Any]:
    fields = object_in(text)
    if "type" not in fields:
        raise ValueError("type is missing.")
    if not isinstance(kind := fields["type"], str) or kind not in _REQUIRED:
        raise ValueError(f'type must be "key", "id" or "end", but it is {shown(kind)}.')
    known = _REQUIRED[kind] | (_OPTIONAL_OF_AN_ID[version] if kind == "id" else set())
    if unknown := fields.keys() - known:
        listed = ", ".join(sorted(known))
        raise ValueError(f"the field {quoted(min(unknown))} is not one of {listed}.")
    if missing := _REQUIRED[kind] - fields.keys():
        raise ValueError(f"{min(missing)} is missing.")
    return fields


def _check_count(stated: values.Json, count: int) -> None:
    if not values.equal(stated, count):
        raise ValueError(
            f"the end record counts {shown(stated)} records, but the file has {count}. "
            "If you added or removed some on purpose, correct the count."
        )


def _record(fields: dict[str, Any]) -> Record:
    expires_at = _expiry(fields["expiresAt"])
    if fields["type"] == "id":
        set_name = storage_key(_name(fields, "set"), "set")
        entry = {name: fields[name] for name in fields if name not in ("type", "set")}
        entry |= {name: _plain(entry[name]) for name in _COUNTS if name in entry}
        entry |= {"id": once_id(_name(fields, "id"), "id", "id"), "expiresAt": expires_at}
        return IdRecord(set_name, entry)
    if (space := fields["space"]) not in ("state", "storage"):
        raise ValueError(f'space must be "state" or "storage", but it is {shown(space)}.')
    key = (state_key if space == "state" else storage_key)(_name(fields, "key"))
    return KeyRecord(space, key, values.admit(fields["value"], "value"), expires_at)


def _plain(given: Any) -> Any:
    """Tools that rewrite JSON may spell a whole number with a point or an exponent."""
    return int(given) if values.type_of(given) == "number" and given == int(given) else given


def _expiry(given: Any) -> int | None:
    time = _plain(given)
    if time is None or (type(time) is int and 0 <= time <= SAFE_INTEGER):
        return time
    raise ValueError(f"expiresAt must be null or epoch milliseconds, but it is {shown(given)}.")


def _name(fields: dict[str, Any], field: str) -> str:
    if type(fields[field]) not in (str, int):
        raise ValueError(f"{field} must be text or an integer, but it is {shown(fields[field])}.")
    return str(fields[field])
