"""How a workflow differs from the one that it was copied from."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from typing import Any, NamedTuple, get_args

from wfstate.rules import values
from wfstate.rules.problems import quoted
from wfstate.rules.text import counted
from wfstate_cli.output import cut_short, moment
from wfstate_client.batches import in_batches
from wfstate_client.locking import LOCK_SET
from wfstate_client.results import Space
from wfstate_client.workflow import Workflow

_Entry = Mapping[str, Any]
_Entries = Mapping[str, _Entry]

_IDS_SHOWN_OF_A_SET = 20
_LONGEST_VALUE = 200
_OF_AN_ID = {"value": "value", "pendingValue": "pending value", "result": "result"}


class _Change(NamedTuple):
    space: str
    name: str
    before: _Entry | None
    after: _Entry | None


def report(before: Workflow, after: Workflow, ids: Iterable[tuple[str, str]]) -> Iterator[str]:
    """A line for each key that differs, and for each of these ids, by set, that does.

    Both workflows are read now, so whatever has only expired meanwhile is missing from both.
    """
    for space in get_args(Space):
        sides = ({key.key: key.response for key in each.keys(space)} for each in (before, after))
        yield from map(_key_line, _differences(space, *sides))
    for set_name, members in groupby(ids, lambda each: each[0]):
        changes = (
            change
            for some in in_batches(once_id for _, once_id in members)
            for change in _differences(
                "once", *(_ids(each, set_name, some) for each in (before, after))
            )
        )
        yield from _set_lines(set_name, changes)


def _ids(workflow: Workflow, set_name: str, ids: list[str]) -> _Entries:
    entries = workflow.ids(set_name, ids=ids)
    # A lock that was taken and given back is as it was.
    return {
        each.id: each.response
        for each in entries
        if (set_name, each.status) != (LOCK_SET, "released")
    }


def _differences(space: str, before: _Entries, after: _Entries) -> Iterator[_Change]:
    for name in sorted(before.keys() | after.keys()):
        if values.dumps(before.get(name)) != values.dumps(after.get(name)):
            yield _Change(space, name, before.get(name), after.get(name))


def _key_line(change: _Change) -> str:
    before, after = change.before, change.after
    subject = f"{change.space} {quoted(change.name)}"
    if before and not after:
        return f"- {subject}: {_shown(before['value'])}"
    assert after
    if not before:
        return f"+ {subject}: {_shown(after['value'])}{_expiry(change)}"
    if values.equal(before["value"], after["value"]):
        return f"~ {subject}: written with the same value{_expiry(change)}"
    return f"~ {subject}: {_shown(before['value'])} -> {_shown(after['value'])}{_expiry(change)}"


def _set_lines(set_name: str, changes: Iterator[_Change]) -> Iterator[str]:
    unshown: Counter[str] = Counter()
    for position, change in enumerate(changes):
        status = change.after["status"] if change.after else "forgotten"
        subject = f"once {set_name} {quoted(change.name)}"
        details = _carried(change) + (_expiry(change) if change.after else "")
        if position >= _IDS_SHOWN_OF_A_SET:
            unshown[status] += 1
        elif not change.before:
            yield f"+ {subject}: {status}{details}"
        elif not change.after:
            yield f"- {subject}: {change.before['status']}{details}"
        else:
            yield f"~ {subject}: {change.before['status']} -> {status}{details}"
    if unshown:
        counts = ", ".join(f"{count:,} {status}" for status, count in sorted(unshown.items()))
        yield f"  once {set_name}: {counted(unshown.total(), 'more id')} ({counts})"


def _carried(change: _Change) -> str:
    """What differs in an id's values, result and payload."""
    notes = []
    for member, label in _OF_AN_ID.items():
        sides = [entry for entry in (change.before, change.after) if entry]
        texts = [values.dumps(entry[member]) if member in entry else "none" for entry in sides]
        if set(texts) != {"none"} and len(set(texts)) == len(texts):
            notes.append(f", {label} " + " -> ".join(cut_short(t, _LONGEST_VALUE) for t in texts))
    if change.before and change.after and change.before["item"] and change.after["item"]:
        was, becomes = (_shown(entry["payload"]) for entry in (change.before, change.after))
        if not values.equal(change.before["payload"], change.after["payload"]):
            notes.append(f", payload {was} -> {becomes}")
    if change.after and change.after.get("pendingRemoval"):
        notes.append(", to be removed")
    return "".join(notes)


def _shown(value: object) -> str:
    return cut_short(values.dumps(value), _LONGEST_VALUE)


def _expiry(change: _Change) -> str:
    was, becomes = (entry and entry["expiresAt"] for entry in (change.before, change.after))
    if was == becomes:
        return ""
    return f", until {moment(becomes)}" if isinstance(becomes, int) else ", with no expiry"
