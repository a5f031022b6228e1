"""Nothing outside the service can keep a caller waiting without end."""

import asyncio
import json
import os
import sqlite3
import subprocess
import threading
from contextlib import closing

import httpx
import pytest

from tests.local.in_thread import in_own_loop, posting_to_app
from tests.support.clock import SECOND, START, FakeClock
from tests.support.processes import WFSTATE
from tests.support.waiting import until
from wfstate.auth import credentials
from wfstate.engine.engine import Engine
from wfstate.rules.problems import Unavailable
from wfstate_local import app, calls
from wfstate_local.log_stream import LogStream
from wfstate_local.workers import Workers
from wfstate_local.write_groups import WriteGroups


def test_a_log_that_nobody_reads_holds_up_neither_calls_nor_a_stop(tmp_path):
    command = [WFSTATE, "serve", "--port", "0", "--data", tmp_path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        try:
            url = process.stdout.readline().split()[-1].decode()
            headers = {"authorization": f"Bearer {(tmp_path / 'token').read_text().strip()}"}
            with httpx.Client(base_url=url, headers=headers, timeout=10) as web:
                for _ in range(500):  # twice what a pipe holds
                    web.post("/v1/tokens/current").raise_for_status()
            process.terminate()
            assert process.wait(30) == 0
        finally:
            process.kill()


def test_every_log_line_is_written_whole_or_counted_as_dropped():
    reading_end, writing_end = os.pipe()
    with closing(LogStream(writing_end, most_bytes=10_000)) as log, os.fdopen(reading_end) as pipe:
        for number in range(20_000):
            log.write(f'{{"number": {number}}}\n')
        expected = dropped = 0
        while expected < 20_000:
            line = json.loads(pipe.readline())
            assert line.get("number", expected) == expected
            expected, dropped = expected + line.get("lines", 1), dropped + line.get("lines", 0)
    os.close(writing_end)
    assert expected == 20_000
    assert dropped


class HeldClock(FakeClock):
    """Sleepers stay asleep until it is released."""

    def __init__(self):
        super().__init__()
        self.released = threading.Event()

    def sleep(self, milliseconds):
        assert self.released.wait(60)
        super().sleep(milliseconds)


def test_on_a_locked_database_reads_go_on_and_writers_give_up_together(
    api_on, sqlite_store, monkeypatch
):
    monkeypatch.setattr(calls, "_WRITERS", 2)
    clock, arrived = HeldClock(), []
    services = api_on(sqlite_store).services._replace(clock=clock)
    token, _ = credentials.issue(Engine(services), "acme", None, False, None)
    run = Workers.run
    monkeypatch.setattr(Workers, "run", lambda *call: arrived.append(call) or run(*call))

    async def crowd():
        transport, headers = (
            httpx.ASGITransport(app.App(services)),
            {"authorization": f"Bearer {token}"},
        )
        async with httpx.AsyncClient(transport=transport, headers=headers) as web:
            url = "http://127.0.0.1:9/v1/workflows"
            await web.post(f"{url}/list")
            arrived.clear()
            writes = asyncio.gather(
                *(web.post(f"{url}/wf/state/increment", json={"key": n % 3}) for n in range(20))
            )
            await asyncio.to_thread(until, lambda: len(arrived) == 20)
            assert (await web.post(f"{url}/list")).status_code == 200
            clock.released.set()
            return [reply.json()["code"] for reply in await writes]

    with closing(sqlite3.connect(sqlite_store._path)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert in_own_loop(crowd()) == ["unavailable"] * 20
    assert 5 * SECOND <= clock.now() - START < 6 * SECOND


def test_work_that_has_queued_for_15_seconds_is_refused_and_not_done(clock):
    workers, done, both_queued = Workers(1, clock), [], threading.Event()

    async def queue():
        slow = workers.run(lambda: both_queued.wait(60) and clock.advance(15 * SECOND))
        both = asyncio.gather(slow, workers.run(lambda: done.append(True)))
        await asyncio.sleep(0)
        both_queued.set()
        await both

    with pytest.raises(Unavailable, match="too much work"):
        in_own_loop(queue())
    assert done == []


def test_a_write_that_was_too_late_for_its_group_is_not_carried_out_alone(
    api_on, sqlite_store, clock, monkeypatch
):
    api, begin = api_on(sqlite_store), WriteGroups._start_a_group
    monkeypatch.setattr(
        WriteGroups, "_start_a_group", lambda *call: (clock.advance(15 * SECOND), begin(*call))[1]
    )
    assert posting_to_app(api)("workflows/wf/state/increment", key="n")["code"] == "unavailable"
    assert not api.ok("state/get", key="n")["exists"]
