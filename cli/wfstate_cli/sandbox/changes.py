"""What a workflow holds at two moments, and how the second differs."""

import sqlite3
import time
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import Any, NamedTuple, get_args

from wfstate.rules import values
from wfstate.rules.expiry import is_live
from wfstate.rules.problems import quoted
from wfstate.rules.text import counted
from wfstate_cli.output import cut_short, moment, progress
from wfstate_client.locking import LOCK_SET
from wfstate_client.results import Space
from wfstate_client.workflow import Workflow

_Entry = dict[str, Any]

_IDS_SHOWN_OF_A_SET = 20
_LONGEST_VALUE = 200
_OF_AN_ID = {"value": "value", "pendingValue": "pending value", "result": "result"}
_DIFFERENCES = """
    SELECT space, once_set, name, before, after FROM entries WHERE before IS NOT after
    ORDER BY space = 'once', space, once_set, name
"""


class _Change(NamedTuple):
    space: str
    set: str
    name: str
    before: _Entry | None
    after: _Entry | None


class Comparison:
    """Reads a workflow when it is made, and again for the report.

    A set may have millions of ids, so they go into SQLite's nameless temporary database.
    """

    def __init__(self, workflow: Workflow) -> None:
        self._workflow = workflow
        self._database = sqlite3.connect("")
        self._database.execute(
            "CREATE TABLE entries (space, once_set, name, before, after, "
            "PRIMARY KEY (space, once_set, name)) WITHOUT ROWID"
        )
        self._read_into("before")

    def close(self) -> None:
        self._database.close()

    def report(self) -> Iterator[str]:
        """A line for each key and id that differs. Expiring meanwhile is no change."""
        self._read_into("after")
        for (space, set_name), changes in groupby(self._changes(), lambda change: change[:2]):
            yield from _lines(space, set_name, changes)

    def _read_into(self, column: str) -> None:
        with progress("Read", self._entries()) as entries:
            self._database.executemany(
                f"INSERT INTO entries (space, once_set, name, {column}) VALUES (?, ?, ?, ?) "
                f"ON CONFLICT (space, once_set, name) DO UPDATE SET {column} = excluded.{column}",
                entries,
            )

    def _entries(self) -> Iterator[tuple[str, str, str, str]]:
        for space in get_args(Space):
            for key in self._workflow.keys(space).entries:
                yield space, "", key.key, values.dumps(key.response)
        for entry in self._workflow.ids():
            # A lock that was taken and given back is as it was.
            if (entry.set, entry.status) != (LOCK_SET, "released"):
                yield "once", entry.set, entry.id, values.dumps(entry.response)

    def _changes(self) -> Iterator[_Change]:
        now = time.time_ns() // 1_000_000
        for space, set_name, name, *texts in self._database.execute(_DIFFERENCES):
            before, after = (text and values.loads(text) for text in texts)
            # An unfinished id does not expire: its time is only the end of a lease or a delay.
            if after or before.get("status", "done") != "done" or is_live(before["expiresAt"], now):
                yield _Change(space, set_name, name, before, after)


def _lines(space: str, set_name: str, changes: Iterator[_Change]) -> Iterator[str]:
    return _set_lines(set_name, changes) if space == "once" else map(_key_line, changes)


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
