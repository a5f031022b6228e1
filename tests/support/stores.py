"""Looking into a store, and standing between it and the engine."""

import sqlite3
from contextlib import closing

from wfstate.store.port import Put
from wfstate_local.sqlite_store import SqliteStore


def contents(store):
    """Every stored row, as text."""
    if isinstance(store, SqliteStore):
        with closing(sqlite3.connect(store._path)) as database:
            return sorted(map(repr, database.execute("SELECT * FROM items")))
    pages = store._client.get_paginator("scan").paginate(TableName=store._table)
    return sorted(repr(sorted(row.items())) for page in pages for row in page["Items"])


class Watched:
    """Records calls. `before` maps a call, such as ("commit", 1), to what happens just before."""

    def __init__(self, store, before=None):
        self._store = store
        self._before = before or {}
        self.calls = []
        self.actions = []

    def get(self, addresses):
        self._note("get")
        return self._store.get(addresses)

    def get_together(self, addresses):
        self._note("get")
        return self._store.get_together(addresses)

    def query(self, *arguments):
        self._note("query")
        return self._store.query(*arguments)

    def commit(self, actions, stamp):
        self._note("commit")
        self.actions += actions
        self._store.commit(actions, stamp)

    def shred(self):
        self._note("shred")
        self._store.shred()

    def _note(self, kind):
        self.calls.append(kind)
        if interruption := self._before.get((kind, self.calls.count(kind))):
            interruption()


class EarlierRelease(Watched):
    """It drops from each commit what release 0.2 does not write."""

    def commit(self, actions, stamp):
        kept = [each for each in actions if not each.address.name.startswith("index#")]
        self._store.commit(list(map(_without_what_is_new, kept)), stamp)


def _without_what_is_new(action):
    if not isinstance(action, Put):
        return action
    fields = {name: value for name, value in action.row.fields.items() if name != "indexed"}
    stamp = action.row.stamp.partition("+")[0]
    return action._replace(row=action.row._replace(stamp=stamp, fields=fields))


def raising(error):
    def interruption(*_):
        raise error

    return interruption
