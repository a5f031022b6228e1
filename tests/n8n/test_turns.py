"""Lock and Throttle."""

import pytest

from tests.n8n.workflows import (
    TO_REGULAR_OUTPUT,
    chain,
    code,
    loop,
    pinned,
    send,
    stock,
    wfstate,
    with_ids,
)
from tests.support.waiting import until

BUSY = REFUSED = 1
LOCKS = "wfstate:locks"
SKIP = code("Skip", "return $input.all();")


def lock(name="Lock", **parameters):
    return wfstate(name, "lock/take", **({"key": "job"} | parameters))


def throttle(**parameters):
    rate = {"key": "vendor", "calls": 1, "per": "1h"}
    return wfstate("Throttle", "workflow/throttle", **(rate | parameters))


def test_as_many_executions_go_on_as_a_lock_has_slots(n8n, site, memory):
    job = chain(with_ids(1, 2), lock(slots=2), send(site), branches=[("Lock", BUSY, SKIP)])
    with site.holding_alerts() as wait_for:
        holders = [n8n.start(job), n8n.start(job)]
        wait_for(4)
        assert n8n.execute(job).succeeded().field("id", "Skip") == [1, 2]
    for started in holders:
        n8n.wait_for(started).succeeded()
    assert site.take() == [1, 1, 2, 2]
    until(lambda: memory.statuses(LOCKS) == {"job": "released", "job#2": "released"})


def test_an_item_does_not_vanish_at_a_lock_that_is_held(n8n, site, memory):
    memory.call("once/claim", set=LOCKS, ids="job")
    assert "wire Busy" in n8n.execute(chain(with_ids(1), lock(), send(site))).error
    n8n.execute(chain(with_ids(1), lock() | TO_REGULAR_OUTPUT, send(site)))
    assert site.alerts == []


def test_a_lock_waits_for_its_holder(n8n, site, memory):
    memory.call("once/claim", set=LOCKS, ids="job", token="other")
    waiting = n8n.start(chain(with_ids(1), lock(options={"wait": "1m"}), send(site)))
    until(lambda: site.operations().count("once/claim") > 1)
    assert site.alerts == []
    memory.call("once/release", set=LOCKS, ids="job", token="other")
    n8n.wait_for(waiting).succeeded()
    assert site.take() == [1]


def test_each_item_can_have_a_lock_of_its_own(n8n, site, memory):
    memory.call("once/claim", set=LOCKS, ids="c")
    count = wfstate("Count", "state/increment", key="n")
    nodes = with_ids(*"abcdefg"), lock(key="={{ $json.id }}"), count, send(site)
    n8n.execute(chain(*nodes, branches=[("Lock", BUSY, SKIP)])).succeeded()
    assert site.take() == list("abdefg")
    fences = [each["holding"] for name, each in site.calls if name == "state/increment"]
    assert [[held["id"] for held in each] for each in fences] == [[name] for name in "abdefg"]


@pytest.mark.parametrize("lost", ["outer", "inner"])
@pytest.mark.parametrize(
    "write",
    [
        wfstate("Write", "state/set", key="k", value="1"),
        wfstate("Write", "once/add", set="s", id="a"),
        wfstate("Write", "once/mark", set="s", id="a"),
        wfstate("Write", "workflow/commit", steps={"step": [{"set": "s", "id": "a"}]}),
    ],
    ids=lambda node: node["parameters"]["operation"],
)
def test_a_write_after_a_lock_is_refused_once_the_lock_is_lost(n8n, site, memory, write, lost):
    def lose(alert):
        memory.call("once/forget", set=LOCKS, ids=lost)
        return 200

    site.status_for = lose
    locks = lock("Outer", key="outer"), lock("Inner", key="inner")
    assert lost in n8n.execute(chain(*locks, send(site), write)).error
    assert (memory.value("k"), memory.ids()) == (None, {})


def test_each_lock_of_an_execution_is_renewed_for_its_own_lease(n8n, site):
    locks = (
        lock("Long", key="long", options={"leaseSeconds": "1h"}),
        lock(options={"leaseSeconds": "2s"}),
    )
    with site.holding_alerts() as wait_for:
        started = n8n.start(chain(with_ids(1), *locks, send(site)))
        wait_for(1)
        until(lambda: any(each.get("renewOnly") for _, each in site.calls))
    n8n.wait_for(started).succeeded()
    renewals = [each for _, each in site.calls if each.get("renewOnly")]
    assert {(*each["ids"], each["leaseSeconds"]) for each in renewals} == {("job", 2)}


LONG_WAIT = stock("Wait", "wait", 1.1, amount=66)


def test_a_lock_before_a_long_wait_needs_a_lease(n8n):
    assert "set a Lease that is longer" in n8n.execute(chain(lock(), LONG_WAIT)).error


@pytest.mark.n8n
def test_a_lock_is_released_at_the_end_of_an_execution_that_was_put_aside(real_n8n, memory):
    nodes = lock(options={"leaseSeconds": "1h"}), LONG_WAIT, wfstate("Get", "state/get", key="k")
    real_n8n.execute(chain(*nodes)).succeeded()
    assert memory.statuses(LOCKS) == {"job": "released"}


@pytest.mark.parametrize(
    ("node", "output"),
    [(lock(), "Busy"), (throttle(), "Refused"), (wfstate("Mark", "once/mark", set="s"), "Seen")],
    ids=["lock", "throttle", "mark"],
)
def test_no_output_may_end_a_loop_early(n8n, site, node, output):
    branches = [("Loop", 1, node, send(site), "Loop"), (node["name"], 1, SKIP)]
    error = n8n.execute(chain(with_ids(1, 2), loop(), branches=branches)).error
    assert f'by {output}. Wire that output back to "Loop"' in error
    assert site.alerts == []


def test_executions_that_loop_share_one_rate(n8n, site):
    turn = throttle(calls=20, per="1s", options={"replyField": "turn"})
    job = chain(with_ids(*range(5)), loop(), branches=[("Loop", 1, turn, send(site), "Loop")])
    for started in [n8n.start(job), n8n.start(job)]:
        n8n.wait_for(started).succeeded()
    assert site.take() == sorted([*range(5)] * 2)
    assert site.operations().count("workflow/throttle") == 10


def test_a_test_with_a_pinned_node_takes_no_lock_and_no_turn(n8n, site, memory):
    nodes = (
        with_ids(0),
        lock(),
        throttle(),
        wfstate("Count", "state/increment", key="n"),
        send(site),
    )
    for _ in range(2):
        execution = n8n.execute(pinned(chain(*nodes), "Items", {"id": 1})).succeeded()
        assert "writes nothing" in execution.hints("Lock")
    assert (site.take(), memory.ids(LOCKS), memory.value("n")) == ([1, 1], {}, None)


@pytest.mark.n8n
@pytest.mark.parametrize("rival", [None, "before the retry", "during the retry"])
def test_a_retry_by_hand_writes_only_if_no_run_has_had_the_lock(real_n8n, site, memory, rival):
    def come_and_go(operation="once/claim", request=None):
        if operation == "once/claim":
            memory.call("once/claim", set=LOCKS, ids="job", token="rival")
            memory.call("once/release", set=LOCKS, ids="job", token="rival")

    site.fail_once("state/set", 400)
    failed = real_n8n.execute(chain(lock(), wfstate("Set", "state/set", key="k", value="1")))
    until(lambda: memory.statuses(LOCKS) == {"job": "released"})
    if rival == "before the retry":
        come_and_go()
    elif rival:
        site.fault_for = come_and_go
    error = real_n8n.retry(failed).error or ""
    assert ("Another run has had the lock" in error) == bool(rival)
    assert memory.value("k") == (None if rival else 1)


def test_a_throttle_passes_an_item_only_when_its_turn_comes(n8n, site, memory):
    """The service says when the turn after this item's is, so the test needs no clock."""
    rate = {"name": "vendor", "limit": 1, "per": "1s", "dryRun": True}
    memory.call("workflow/throttle", **(rate | {"dryRun": False, "count": 3}))
    waits = []

    def note_the_next_turn(alert):
        waits.append(memory.call("workflow/throttle", **rate)["waitMs"])
        return 200

    site.status_for = note_the_next_turn
    n8n.execute(chain(with_ids(1), throttle(per="1s"), send(site))).succeeded()
    assert [wait <= 1000 for wait in waits] == [True]


def test_an_item_whose_turn_is_far_off_is_refused_and_does_not_vanish(n8n, site):
    nodes = with_ids(1), throttle(), send(site)
    n8n.execute(chain(*nodes)).succeeded()
    assert "wire Refused" in n8n.execute(chain(*nodes)).error
    wired = n8n.execute(chain(*nodes, branches=[("Throttle", REFUSED, SKIP)])).succeeded()
    assert (wired.field("id", "Skip"), site.take()) == ([1], [1])


def test_no_more_items_pass_a_throttle_together_than_its_burst(n8n, site):
    error = n8n.execute(chain(with_ids(1, 2, 3), throttle(), send(site))).error
    assert "Loop Over Items" in error
    assert site.operations() == site.alerts == []
    bursting = throttle(options={"burst": 3})
    n8n.execute(chain(with_ids(1, 2, 3), bursting, send(site))).succeeded()
    assert "no turn" in n8n.execute(chain(with_ids(4), bursting, send(site))).error
    assert site.take() == [1, 2, 3]
