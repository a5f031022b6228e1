"""A partition takes 1,000 write units a second, and gives about 1 MB to a batch read."""

import json
from itertools import takewhile

import pytest

from tests.support.api import pages
from tests.support.clock import SECOND
from tests.support.stores import Watched, raising
from wfstate.engine.engine import Engine
from wfstate.engine.history import KeyHistory, Upkeep, carry_out
from wfstate.engine.layout import Workflow, digest
from wfstate.store.port import Put, StoreError

FULL = "v" * 32_000
# One more full item can follow the last that fits in 300.
MOST_UNITS = 400


class Partition(Watched):
    """Charges as DynamoDB's guide says, apart from the product's own reckoning."""

    def __init__(self, store, clock):
        super().__init__(store)
        self._clock = clock
        self.units = []
        self.bytes_read = 0

    def get(self, addresses):
        self._clock.advance(300)
        before = self.bytes_read

        def fits(found):
            self.bytes_read += size_of(found[1])
            return self.bytes_read - before <= 2**20

        return dict(takewhile(fits, super().get(addresses).items()))

    def commit(self, actions, stamp):
        old = self._store.get([action.address for action in actions])
        sizes = [
            max(size_of(old[each.address]), size_of(each.row if isinstance(each, Put) else None))
            for each in actions
        ]
        self.units.append(sum(2 * (size // 1024 + 1) for size in sizes))
        super().commit(actions, stamp)


def size_of(item):
    return len(json.dumps(item.fields)) if item else 0


@pytest.fixture
def plain(api_on, sqlite_store):
    return api_on(sqlite_store).with_limits(state_keys=1000, state_value_bytes=32_768)


@pytest.fixture
def partition(sqlite_store, clock):
    return Partition(sqlite_store, clock)


@pytest.fixture
def api(plain, partition):
    return plain.with_store(partition)


def fill(api, count, **options):
    for start in range(0, count, 4):
        steps = [
            {"operation": "state/set", "key": f"k{number:03}", "value": FULL, **options}
            for number in range(start, start + 4)
        ]
        api.ok("workflow/commit", steps=steps)


def test_a_thousand_full_keys_are_listed_with_no_sleep_and_little_rereading(
    api, plain, partition, clock
):
    fill(plain, 1000)
    found = pages(api, "workflow/inspect", space="state")
    listed = [entry["key"] for page in found for entry in page["entries"]]
    assert listed == [f"k{number:03}" for number in range(1000)]
    assert clock.slept == []
    assert partition.bytes_read < 2.2 * 1000 * len(FULL)


def test_full_keys_are_deleted_in_commits_that_a_partition_takes(api, plain, partition):
    fill(plain, 100)
    pages(api, "workflow/delete")
    assert max(partition.units) <= MOST_UNITS
    assert plain.ok("workflow/inspect", space="state")["liveKeys"] == 0


def test_full_payloads_are_added_and_confirmed_in_commits_that_a_partition_takes(api, partition):
    api.ok("once/add", set="s", items=[{"id": n, "payload": FULL} for n in range(30)])
    assert len(api.ok("once/take", set="s", token="me")["items"]) == 30
    assert len(api.ok("once/confirm", set="s", ids=list(range(30)), token="me")["confirmed"]) == 30
    assert max(partition.units) <= MOST_UNITS


@pytest.mark.parametrize(("value", "commits"), [(FULL, 8), (1, 1)], ids=["full", "small"])
def test_a_history_is_erased_in_as_few_commits_as_a_partition_takes(
    api, plain, partition, value, commits
):
    for _ in range(41):
        plain.ok("state/set", key="k", value=value)
    history = KeyHistory(Workflow("acme", "wf"), digest("k"))
    carry_out(Engine(api.services), Upkeep(history, None, [], erased_through=40), {})
    assert max(partition.units) <= MOST_UNITS
    assert len(partition.units) == commits
    assert [each["version"] for each in plain.ok("state/history", key="k")["versions"]] == [41]


CREATES = [{"operation": "state/set", "key": f"new{n}", "value": 1} for n in range(25)]


def test_expired_keys_that_would_not_fit_are_dropped_in_earlier_commits(
    api, plain, partition, clock
):
    fill(plain, 28, ttl=1)
    clock.advance(SECOND)
    full = api.with_limits(state_keys=28)
    rehearsed = full.ok("workflow/commit", steps=CREATES, dryRun=True)
    assert partition.units == []
    assert full.ok("workflow/commit", steps=CREATES) == rehearsed
    assert max(partition.units) <= MOST_UNITS
    assert plain.ok("workflow/inspect", space="state")["liveKeys"] == 25


def test_dropping_expired_keys_does_not_put_a_failed_commit_in_doubt(plain, sqlite_store, clock):
    fill(plain, 28, ttl=1)
    clock.advance(SECOND)
    failing = plain.with_store(Watched(sqlite_store, {("commit", 2): raising(StoreError())}))
    failing.with_limits(state_keys=28).refused("unavailable", "workflow/commit", steps=CREATES)
