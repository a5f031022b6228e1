"""Eight processes and a service on one folder, each of which may be killed at any moment."""

import signal
import subprocess
import sys
from collections import defaultdict
from contextlib import ExitStack
from itertools import pairwise
from random import Random

import pytest

from tests.local.folders import rows
from tests.no_service import worker
from tests.support.clock import SECOND
from tests.support.processes import WFSTATE, serving
from tests.support.waiting import until
from wfstate_client import Client

pytestmark = pytest.mark.slow
PROCESSES, ROUNDS, ITEMS_A_ROUND = 8, 16, 60


def test_eight_first_runs_at_once_make_one_folder(folder):
    runs = [subprocess.Popen([WFSTATE, "increment", "n"], stdout=subprocess.PIPE) for _ in range(8)]
    assert sorted(int(run.communicate()[0]) for run in runs) == list(range(1, 9))
    with Client() as client:
        assert len(client.tokens.list()) == 1


def test_kills_lose_nothing_and_no_lease_is_shared(folder, tmp_path):
    log, random = tmp_path / "log", Random(9)
    log.touch()

    def start(*settings):
        process = subprocess.Popen([sys.executable, worker.__file__, log, *settings])
        crowd.callback(process.wait)
        crowd.callback(process.kill)
        return process

    def paid():
        with Client() as client:
            return client.state.get("paid").value or 0

    def add(number):
        with Client() as client:
            client.once.add("jobs", {f"{number}-{each}": 1 for each in range(ITEMS_A_ROUND)})

    with ExitStack() as crowd:
        users = [start(folder.path.as_uri()) for _ in range(PROCESSES)]
        for number in range(ROUNDS):
            if number % 4 == 0:
                service = crowd.enter_context(serving(tmp_path))
                caller = start(service.url, service.token)
            add(number)
            some = number * ITEMS_A_ROUND + random.randrange(1, ITEMS_A_ROUND // 2)
            until(lambda: paid() >= some)  # noqa: B023
            # The last to be granted an item is likely to be at work. Once, all die together.
            latest = log.read_text().split("\n")[-2].split()[0]
            for index, user in enumerate(users):
                if str(user.pid) == latest or number == ROUNDS // 2 - 1:
                    user.kill()
                    assert user.wait() == -signal.SIGKILL
                    users[index] = start(folder.path.as_uri())
            if number % 4 == 3:
                service.process.kill()
                caller.kill()
                service.process.wait()
        until(lambda: paid() >= ROUNDS * ITEMS_A_ROUND)
        assert [user.poll() for user in users] == [None] * PROCESSES

    events = [line.split() for line in log.read_text().splitlines()]
    payments = [(item, total) for _, event, item, total in events if event == "paid"]
    # A total that was given out twice would mean that an acknowledged write had been lost.
    assert len(dict(payments)) == len({total for _, total in payments}) == len(payments)
    lease_ends = defaultdict(list)
    for _, event, item, ends_at in events:
        if event == "held":
            lease_ends[item].append(int(ends_at))
    gaps = [b - a for ends in lease_ends.values() for a, b in pairwise(sorted(ends))]
    assert gaps, "No process was killed while it held an item."
    assert min(gaps) >= worker.LEASE_SECONDS * SECOND
    with Client() as client:
        statuses = [entry.status for entry in client.workflow.ids("jobs")]
    assert statuses == ["done"] * ROUNDS * ITEMS_A_ROUND == ["done"] * paid()
    assert rows(folder.database)
