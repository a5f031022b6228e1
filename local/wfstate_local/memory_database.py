"""A database that lasts as long as its one connection."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from wfstate.store.port import StoreBusy, StoreError


class MemoryDatabase:
    """It stands in for `Database`. Readers and writers take turns."""

    is_in_shared_wal_mode = False

    def __init__(self) -> None:
        self._connection = sqlite3.connect(
            ":memory:", isolation_level=None, check_same_thread=False
        )
        self._turn = threading.RLock()

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        with self._turn:
            try:
                yield self._connection
            except sqlite3.DatabaseError as error:
                raise StoreError(str(error)) from error

    @contextmanager
    def writing(self, waits: bool = True) -> Iterator[sqlite3.Connection]:
        if not waits:
            raise StoreBusy("A write has to wait its turn with the readers")
        with self.reading() as writer, writer:
            writer.execute("BEGIN")
            yield writer

    def rebuild(self) -> None:
        """There is no file in which an erased value could stay."""

    shrink = rebuild

    def close(self) -> bool:
        with self._turn:
            self._connection.close()
        return True

    disconnect = close
