"""Claims, takes and locks whose leases really run out, at the service as well as in the client."""

from base64 import b64encode
from contextlib import suppress

import pytest

from tests.client.harness import PNG, leaving_ids
from tests.scenarios.network import before, deliver, gateway, lose_reply, lose_request
from wfstate_client import errors, steps
from wfstate_client.locking import LOCK_SET

IDS = ["a", "b", "c"]
THROTTLED = gateway(429)
DISGUISED_SET = {"actionType": "State Set", "key": "cursor", "value": "x", "operation": "hostFile"}


@pytest.fixture(params=["claiming", "taking"])
def block(request, client):
    """Holds IDS in the set `s` for a minute."""
    if request.param == "claiming":
        return lambda **terms: leaving_ids(
            client.once.claiming("s", IDS, lease_seconds=60, **terms)
        )
    client.once.add("s", [{"id": each, "payload": 5} for each in IDS])
    return lambda **terms: client.once.taking("s", lease_seconds=60, **terms)


def rival_claims(rival, ids, set_name="s"):
    return rival.ok("once/claim", set=set_name, ids=ids)["claimed"]


def test_a_winner_whose_reply_is_lost_handles_what_it_won(client, network, rival, statuses):
    rival_claims(rival, "b")
    network.plan("once/claim", THROTTLED, lose_reply)
    network.plan("once/confirm", lose_reply, THROTTLED)
    with suppress(errors.IdsBusy), client.once.claiming("s", IDS) as claim:
        assert (list(claim), claim.busy) == (["a", "c"], ["b"])
        claim.confirm("a")
    assert statuses("s") == {"a": "done", "b": "claimed", "c": "released"}


def test_the_items_of_a_lost_reply_come_back_when_their_lease_ends(client, network, time):
    client.once.add("s", [{"id": each, "payload": {"n": 1}} for each in IDS])
    network.plan("once/take", lose_reply)
    with client.once.taking("s", limit=2, lease_seconds=60) as batch:
        assert [(item.id, item.payload) for item in batch] == [("c", {"n": 1})]
        batch.confirm(batch.items)
    time.sleep(60)
    assert sorted(item.id for item in client.once.take("s").items) == ["a", "b"]


def test_renewals_keep_ids_for_longer_than_a_lease_through_faults(block, network, rival, time):
    with block() as held:
        network.plan("once/claim", THROTTLED, lose_reply, lose_request)
        while time.now() < 130:
            time.step()
            assert rival_claims(rival, IDS) == []
        assert held.seconds_left == pytest.approx(60)
        held.confirm(list(held))


def test_a_run_whose_renewals_fail_stops_before_a_rival_can_start(block, network, rival, time):
    with pytest.raises(errors.LeaseLost) as raised, block() as held:  # noqa: PT012
        network.plan("once/claim", *[THROTTLED] * 50)
        entries = iter(held)
        held.confirm(next(entries))
        while not held.lost:
            assert rival_claims(rival, IDS) == []
            time.step()
        assert rival_claims(rival, IDS) == ["b", "c"]
        next(entries)
        pytest.fail("A lost id was handed out.")
    assert raised.value.ids == ["b", "c"]
    assert rival_claims(rival, IDS) == []  # the end of the block left the rival's claims alone


def test_a_renewal_notices_an_id_that_was_taken_away(block, rival, time, statuses):
    with pytest.raises(errors.LeaseLost) as raised, block() as held:  # noqa: PT012
        rival.ok("once/forget", set="s", ids="b")
        time.step()
        held.confirm("a")
    assert (raised.value.ids, statuses("s")) == (["b"], {"a": "done", "c": "released"})


def test_a_stalled_run_may_confirm_only_what_no_rival_has_taken(block, rival, time, statuses):
    with block() as held:
        time.sleep(61)
        rival_claims(rival, ["b", "c"])
        held.confirm("a")
        with pytest.raises(errors.LeaseLost):
            held.confirm("b")
        with pytest.raises(errors.LeaseLost):
            held.confirm_with("c", steps.state.increment("paid", 5))
    assert statuses("s") == {"a": "done", "b": "claimed", "c": "claimed"}
    assert not rival.ok("state/get", key="paid")["exists"]


def test_an_error_fails_the_id_in_hand_once_and_frees_the_rest(block, network, rival):
    network.plan("once/release", lose_reply)
    with pytest.raises(ValueError, match="no route"), block(max_failures=2) as held:  # noqa: PT012
        network.plan("once/fail", lose_reply, THROTTLED)
        entries = iter(held)
        held.confirm(next(entries))
        next(entries)
        raise ValueError("no route")
    a, b, c = rival.ok("workflow/inspect", space="once")["entries"]
    assert (a["status"], c["status"]) == ("done", "released")
    assert (b["failures"], b["error"]) == (1, "ValueError: no route")


def test_work_that_was_done_is_never_given_back(block, network, statuses):
    with block() as held:
        network.plan("once/confirm", gateway(403))
        with pytest.raises(errors.Unauthorized):
            held.confirm("a")
        held.release(["a", "b"])
        held.fail(["a", "c"], "no", max_failures=1)
    assert statuses("s") == {"a": "done", "b": "released", "c": "parked"}


def test_steps_that_go_with_a_confirmation_happen_once(block, network, rival, time, statuses):
    pay = steps.state.increment("paid", 5, max=5)
    with block() as held:
        network.plan("workflow/commit", lose_reply, gateway(403))
        with pytest.raises(errors.OutcomeUnknown):
            held.confirm_with("a", pay)
        time.step()  # this renewal finds the id done, which is no loss
        assert held.confirm_with("a", pay).results[0].value == 5
        with pytest.raises(errors.OutOfRange):
            held.confirm_with("b", pay)
    assert rival.ok("state/get", key="paid")["value"] == 5
    assert statuses("s") == {"a": "done", "b": "released", "c": "released"}


def test_a_function_that_raises_for_one_id_holds_back_no_other(client, network, statuses):
    def send(each):
        if each == "a":
            raise ValueError("no route")

    network.plan("once/confirm", lose_reply, THROTTLED)
    claiming = client.once.claiming("s", IDS, retry_after=60)
    with pytest.raises(ExceptionGroup, match='failed for 1 in "s"') as raised, claiming as claim:
        claim.handle_each(send)
    assert "no route" in str(raised.value.exceptions[0])
    assert statuses("s") == {"a": "failed", "b": "done", "c": "done"}


def test_work_that_outlasts_its_lease_is_confirmed_and_no_more_is_begun(client, time, statuses):
    with pytest.raises(errors.LeaseLost), client.once.claiming("s", IDS, lease_seconds=60) as claim:
        claim.handle_each(lambda _: time.sleep(61))
    assert statuses("s") == {"a": "done", "b": "released", "c": "released"}


def test_a_drain_tries_each_item_once_though_failures_are_free_at_once(
    client, network, time, statuses
):
    tried = []

    def pay(item):
        tried.append(item.id)
        time.sleep(1)
        if item.payload == "bad":
            raise ValueError("refused")

    payloads = {"a": "bad", "b": "bad", "c": "good", "d": "bad", "e": "good"}
    client.once.add("s", [{"id": each, "payload": payloads[each]} for each in payloads])
    network.plan("once/take", THROTTLED)
    network.plan("once/fail", lose_reply)
    with pytest.raises(ExceptionGroup, match="failed for 3"):
        client.once.drain("s", pay, limit=2, retry_after=0)
    assert tried == list(payloads)
    assert [each for each, status in statuses("s").items() if status == "done"] == ["c", "e"]


@pytest.mark.parametrize(
    "terms",
    [
        *({"ttl": each} for each in ("soon", 0.5, "1M", "1e3", True, "1654w")),
        *({"retry_after": each} for each in (-1, 10**9)),
        {"retry_after": "2m", "max_retry_after": 60},
        {"sliding": True},
        {"max_failures": 0},
    ],
    ids=str,
)
def test_bad_terms_are_refused_before_anything_is_claimed(block, rival, network, terms):
    with pytest.raises(errors.InvalidRequest), block(**terms):
        pytest.fail("The block was entered.")
    assert rival_claims(rival, IDS) == IDS
    network.breaches.clear()  # Some of these are outside the schema too.


@pytest.mark.parametrize("ttl", ["30d", "PT1H", "3600", 3600])
def test_good_terms_cost_no_call(client, network, ttl):
    terms = {"ttl": ttl, "sliding": True, "retry_after": "1m", "max_retry_after": "1h"}
    with client.once.claiming("s", "a", **terms, max_failures=3) as claim:
        claim.confirm("a")
    assert (len(network.sent("once/confirm")), network.sent("once/fail")) == (1, [])


def test_a_lock_is_waited_for_until_its_holders_lease_ends(client, rival, time, statuses):
    expires_at = rival.ok("once/claim", set=LOCK_SET, ids="job", leaseSeconds=3)["leaseExpiresAt"]
    with pytest.raises(errors.LockBusy) as raised, client.lock("job", wait=1):
        pytest.fail("The block was entered.")
    assert (raised.value.busy_until, time.now()) == (expires_at, pytest.approx(1))
    with client.lock("job", wait="1m") as lock:
        assert 3 <= time.now() < 4
        lock.state.set("cursor", 1)
    assert statuses(LOCK_SET) == {"job": "released"}


def test_a_run_that_stalled_past_its_lock_writes_nothing(client, network, rival, time, statuses):
    with client.lock("job") as lock:
        assert lock.once.add("s", [{"id": each} for each in range(30)]).added == list(range(30))
        assert lock.once.forget("s", [*range(1, 30), "unknown"]).forgotten == 29
        time.sleep(61)
        rival_claims(rival, "job", LOCK_SET)
        for write in [
            lambda: lock.state.set("cursor", 1),
            lambda: lock.storage.append_unique("list", 1),
            lambda: lock.commit(steps.state.increment("cursor", 1)),
            lambda: lock.once.add("s", [{"id": "late"}]),
            lambda: lock.once.mark("s", "late"),
            lambda: lock.once.take("s"),
            lambda: lock.once.forget_all("s"),
            lambda: lock.call("once/forget", {"set": "s", "ids": 0}),
            lambda: lock.call("nodes/run", {"node": DISGUISED_SET}),
        ]:
            with pytest.raises(errors.LeaseLost):
                write()
        with pytest.raises(errors.InvalidRequest):
            lock.workflow.delete()
        assert "'holding' was unexpected" in network.breaches.pop()
        assert lock.lost
        assert not lock.state.get("cursor").exists
    assert (statuses("s"), statuses(LOCK_SET)) == ({"0": "waiting"}, {"job": "claimed"})


def test_a_held_lock_changes_no_answer(client, embedded):
    host = {"actionType": "Storage", "operation": "hostFile", "value": b64encode(PNG).decode()}
    with client.lock("job") as lock:
        assert lock.once.forget("s", " a").forgotten == 0
        if not embedded:  # only a service hosts files
            assert "url" in str(lock.call("nodes/run", {"node": host}))


def test_a_long_list_that_loses_its_lock_between_requests_says_so(client, network, rival):
    take_away = before(lambda: rival.ok("once/forget", set=LOCK_SET, ids="job"))
    with client.lock("job") as lock:
        network.plan("once/mark", deliver, take_away)
        with pytest.raises(errors.LeaseLost, match="first part") as raised:
            lock.once.mark("s", list(range(1001)), token="run")
    assert (raised.value.partial, raised.value.ids, raised.value.token) == (True, ["job"], "run")


def test_a_write_that_landed_before_the_lock_was_lost_is_a_success(client, network, rival, time):
    def take_over():
        time.sleep(61)
        rival_claims(rival, "job", LOCK_SET)

    network.plan("state/increment", lose_reply, before(take_over))
    with pytest.raises(errors.LeaseLost), client.lock("job") as lock:
        written = lock.state.increment("n", 1)
    assert written.value == 1


def test_a_lock_that_was_taken_away_unnoticed_is_reported_at_the_end(client, rival):
    with pytest.raises(errors.LeaseLost), client.lock("job"):
        rival.ok("once/forget", set=LOCK_SET, ids="job")


def test_a_next_holder_between_a_release_and_its_resend_is_no_loss(client, network, rival):
    taken = []
    next_run = before(lambda: taken.extend(rival_claims(rival, "job", LOCK_SET)))
    network.plan("once/release", lose_reply, next_run)
    with client.lock("job"):
        pass
    assert taken == ["job"]


def test_a_lock_that_was_marked_done_is_not_waited_for(client, rival):
    rival.ok("once/mark", set=LOCK_SET, ids="job")
    with pytest.raises(errors.ConditionFailed, match="Forget"), client.lock("job", wait=60):
        pytest.fail("The block was entered.")
