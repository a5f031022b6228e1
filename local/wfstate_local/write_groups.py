"""Writes to keys run on one thread, and those that arrive together share one sync to the disk.

A group is one SQLite transaction. Each call in it sees the calls before it, no other reader sees
any of them until the sync, and no reply leaves before then. Every call waits for all the others, so
only small requests join a group, and only once they have been read and checked.
"""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from typing import NamedTuple

from wfstate.engine.engine import Engine
from wfstate.gateway.responses import Response
from wfstate.services import Services
from wfstate.store.port import ReplyLost, Store, StoreError
from wfstate.store.retries import CALL_MS, InDoubt
from wfstate_local.sqlite_store import SqliteStore

Serve = Callable[[Engine], Response]

_MOST_CALLS = 64


class _Waiting(NamedTuple):
    serve: Serve
    arrived_at: int
    reply: asyncio.Future[Response | None]


class WriteGroups:
    def __init__(self, store: SqliteStore, services: Services) -> None:
        self._store = store
        # A group has the database to itself, and the head of a key's queue may be waiting for it.
        self._services = services._replace(queue_for=nullcontext)
        self._thread = ThreadPoolExecutor(1)
        self._waiting: list[_Waiting] = []
        self._draining: asyncio.Task[None] | None = None

    async def run(self, serve: Serve) -> Response | None:
        """None if the call wrote nothing and must be served alone, which will tell it why."""
        reply = asyncio.get_running_loop().create_future()
        self._waiting.append(_Waiting(serve, self._services.clock.now(), reply))
        if self._draining is None or self._draining.done():
            self._draining = asyncio.create_task(self._drain())
        response: Response | None = await reply
        return response

    async def _drain(self) -> None:
        loop = asyncio.get_running_loop()
        while self._waiting:
            group, self._waiting = self._waiting[:_MOST_CALLS], self._waiting[_MOST_CALLS:]
            outcomes = await loop.run_in_executor(self._thread, self._serve, group)
            for call, outcome in zip(group, outcomes, strict=True):
                if call.reply.cancelled():
                    continue
                if isinstance(outcome, Exception):
                    call.reply.set_exception(outcome)
                else:
                    call.reply.set_result(outcome)

    def _serve(self, group: Sequence[_Waiting]) -> Sequence[Response | Exception | None]:
        too_late = self._services.clock.now() - CALL_MS
        try:
            with self._store.one_transaction() as rows:
                services = self._services._replace(store=lambda: rows)
                return [
                    _outcome(call, services) if call.arrived_at > too_late else None
                    for call in group
                ]
        except ReplyLost:
            # Serving them again could apply them twice. Each operation words its own doubt.
            return [_outcome(call, self._services._replace(store=in_doubt)) for call in group]
        except StoreError:
            return [None] * len(group)
        except Exception as bug:
            return [bug] * len(group)


def _outcome(call: _Waiting, services: Services) -> Response | Exception:
    """One call's refusal, or its bug, must not undo the others."""
    try:
        return call.serve(Engine(services))
    except Exception as failure:
        return failure


def in_doubt() -> Store:
    raise InDoubt
