"""What the clients send, and what they make of a network that fails."""

from decimal import Decimal

import pytest

from tests.client.harness import closed_url  # noqa: F401
from tests.scenarios.network import (
    before,
    breaches,
    cut_reply,
    deliver,
    gateway,
    lose_reply,
    lose_request,
    stall,
)
from wfstate.operations.catalogue import OPERATIONS
from wfstate.runner.declaration import Resend
from wfstate_client import errors, steps

THROTTLED = gateway(429)


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/v1/workflows/wf/state/got", {"key": "k"}),
        ("/v1/workflows/wf/state/get", {}),
        ("/v1/workflows/wf/state/get", {"key": "k", "expected_version": 1}),
        ("/v1/workflows/wf/state/set", {"key": "k", "value": 1, "ttl": None}),
        ("/v1/workflows/wf/workflow/commit", {"steps": [{"operation": "once/take", "set": "s"}]}),
    ],
)
def test_a_request_that_openapi_does_not_describe_is_caught(path, body):
    assert breaches(path, body)


def test_every_operation_is_resent_after_a_lost_reply_exactly_if_that_is_safe(client, network):
    for name, operation in OPERATIONS.items():
        network.plan(name, lose_request, gateway(404))
        with pytest.raises(errors.OutcomeUnknown):
            client.call(name, operation.example)
        first, *resent = network.sent(name)
        is_safe = operation.resend not in (Resend.IF_UNWRITTEN, Resend.NEVER)
        assert resent == [first] * is_safe, name
        if operation.resend in (Resend.WITH_IDEMPOTENCY_KEY, Resend.WITH_TOKEN):
            assert first.keys() & {"idempotencyKey", "token"}, name


def test_every_operation_but_a_workflows_delete_is_resent_after_a_429(client, network):
    for name, operation in OPERATIONS.items():
        network.plan(name, THROTTLED, gateway(404))
        is_resent = operation.resend is not Resend.NEVER
        with pytest.raises(errors.NotFound if is_resent else errors.Unavailable):
            client.call(name, operation.example)


def test_an_increment_counts_once_however_its_replies_are_lost(connect, network, rival):
    client = connect(timeout=0.25, attempts=20)
    network.plan("state/increment", lose_reply, cut_reply, gateway(504, landed=True), stall)
    assert client.state.increment("n", 5).value == 5
    assert client.state.increment("n", 5).value == rival.ok("state/get", key="n")["value"] == 10


def test_throttling_is_waited_out_for_as_long_as_is_asked_within_reason(client, network, time):
    asked = [gateway(429, retry_after=seconds) for seconds in (7, 86_400)]
    network.plan("state/set", THROTTLED, THROTTLED, *asked)
    assert client.state.set("k", 1).version == 1
    bounds = [(0.05, 0.1), (0.1, 0.2), (7.2, 7.4), (30.4, 30.8)]
    assert all(low <= slept <= high for slept, (low, high) in zip(time.slept, bounds, strict=True))


def test_each_failure_has_its_error_and_its_number_of_tries(client, network):
    for faults, kind in [
        ([THROTTLED] * 6, errors.Unavailable),
        ([lose_request] * 6, errors.OutcomeUnknown),
        ([gateway(502)] * 6, errors.OutcomeUnknown),
        ([lose_reply, *[THROTTLED] * 5], errors.OutcomeUnknown),
        ([lose_reply, gateway(403)], errors.OutcomeUnknown),
        ([gateway(200)], errors.OutcomeUnknown),
        ([gateway(403)], errors.Unauthorized),
        ([gateway(413)], errors.LimitExceeded),
        ([gateway(307, location="/v1/workflows/other/state/set")], errors.Refused),
    ]:
        network.sent("state/set").clear()
        network.plan("state/set", *faults)
        with pytest.raises(errors.WfstateError) as raised:
            client.state.set("k", 1)
        assert (raised.type, len(network.sent("state/set"))) == (kind, len(faults))


def test_a_service_that_is_not_there_has_written_nothing(connect, closed_url):  # noqa: F811
    with pytest.raises(errors.Unavailable, match="Cannot reach"):
        connect(url=closed_url).once.forget("s", "a")


def test_numbers_keep_every_digit_both_ways(client, rival):
    value = {
        "id": 9007199254740993,
        "wei": [-(10**40) - 1, Decimal("0.1000000000000000000001"), Decimal("1E+400")],
        "text": ['9007199254740993 " 1e400 \\', "9007199254740993"],
    }
    client.state.set("written", value)
    rival.ok("state/set", key="read", value=value)
    assert rival.ok("state/get", key="written")["value"] == client.state.get("read").value == value
    assert client.once.mark("s", [2**53, 2**53 + 1, str(2**53)]).new == [2**53, 2**53 + 1]
    client.state.increment("sum", 2**53)
    with pytest.raises(errors.OutOfRange) as raised:
        client.state.increment("sum", 2, max=client.state.increment("sum", 1).value + 1)
    assert raised.value.value == 2**53 + 1


def test_update_applies_once_through_a_rival_and_a_lost_reply(client, network, rival):
    rival.ok("state/set", key="n", value=1, ttl=60)
    expires_at = rival.ok("state/get", key="n")["expiresAt"]
    cut_in = before(lambda: rival.ok("state/increment", key="n", by=1))
    network.plan("state/set", cut_in, lose_reply)
    updated = client.state.update("n", lambda old: old * 10)
    assert (updated.value, updated.version, updated.expires_at) == (20, 3, expires_at)
    assert client.state.update("n", lambda old: old).version == 3
    assert client.state.update("new", lambda old: [*old, 1], default=[0]).value == [0, 1]


def test_a_commit_whose_reply_is_lost_happens_once_and_says_that_it_did(client, network, rival):
    def reserve(invoice):
        return client.commit(
            steps.once.mark("reserved", invoice),
            steps.state.increment("spent", 60, max=100),
            steps.once.add("payments", [(invoice, {"amount": 60})]),
        )

    network.plan("workflow/commit", THROTTLED, lose_reply)
    assert reserve("inv-1").results[1].value == 60
    for invoice, kind, step in (
        ("inv-1", errors.ConditionFailed, 0),
        ("inv-2", errors.OutOfRange, 1),
    ):
        with pytest.raises(kind) as raised:
            reserve(invoice)
        assert raised.value.step == step
    assert [item["id"] for item in rival.ok("once/take", set="payments")["items"]] == ["inv-1"]


def test_a_long_list_that_fails_part_way_is_recovered_with_the_errors_token(client, network):
    ids = [f"{number:04}".ljust(4000, "x") for number in range(270)]  # more than one request holds
    network.plan("once/mark", deliver, *[THROTTLED] * 6)
    with pytest.raises(errors.OutcomeUnknown) as raised:
        client.once.mark("s", ids)
    assert client.once.mark("s", ids + ids[:1], token=raised.value.token).new == ids


def test_a_restore_survives_a_lost_reply_and_never_overwrites_a_run(client, network, rival):
    for value in "good", "bad":
        rival.ok("state/set", key="k", value=value)
    network.plan("state/set", lose_reply, deliver)
    assert client.state.restore("k", 1).version == 3
    network.plan("state/set", before(lambda: rival.ok("state/set", key="k", value="run")))
    with pytest.raises(errors.VersionConflict):
        client.state.restore("k", 2)
    with pytest.raises(errors.VersionConflict):
        client.state.restore("k", 2, expected_version=3)
    with pytest.raises(errors.NotFound):
        client.state.restore("k", 9)
    assert [each.value for each in client.state.history("k")] == ["run", "good", "bad", "good"]


def test_the_other_methods_send_what_openapi_describes(client):
    state, storage, once = client.state, client.storage, client.once
    assert state.set("k", 1, ttl="1h", if_greater=True, run_id="r", dry_run=True).changed
    assert not state.delete("k", purge=True).deleted
    assert storage.append_unique("list", 7, ttl=60).added
    assert (storage.contains("list", 8).exists, storage.has("list").exists) == (False, True)
    assert storage.remove_from_list("list", 7).removed
    storage.set("null", None)
    assert storage.get("null").found
    assert storage.delete("null", expected_value=None).deleted
    token = once.claim("s", ["a", "b", "c", "d"], lease_seconds="1m").token
    assert once.confirm("s", "a", token, ttl=60, sliding=True).confirmed == ["a"]
    assert once.release("s", "b", token).released == ["b"]
    assert once.fail("s", ["c", "d"], token, error="no", max_failures=1).parked == ["c", "d"]
    assert (once.retry("s", "c").retried, once.retry_all("s").retried) == (1, 1)
    assert [entry.id for entry in client.workflow.ids("s", status="done")] == ["a"]
    once.mark("s", ["e", "f"])
    assert (once.forget("s", "a").forgotten, once.forget_all("s").forgotten) == (1, 5)
    state.set("k", 1)
    assert [entry.key for entry in client.workflow.keys("state")] == ["k"]
    client.workflow.delete()
    assert not state.get("k").exists
