"""What format 2 stored must open whole in every later version. Never regenerate these files."""

from tests.support.clock import SECOND


def taken(api):
    items = api.ok("once/take", set="s")["items"]
    assert all(item["payload"] in (None, {"for": item["id"], "amount": 10**22}) for item in items)
    return [(item["id"], item["payload"] is not None, item["failures"]) for item in items]


def test_items_keep_their_order_payloads_leases_delays_and_failures(api, clock):
    assert taken(api) == [("waiting", True, 0), ("bare", False, 0)]
    assert api.ok("once/confirm", set="s", ids="taken", token="run-1")["confirmed"] == ["taken"]
    clock.advance(60 * SECOND)
    assert taken(api) == [("failed", True, 1)]
    (parked,) = api.ok("workflow/inspect", space="once", status="parked")["entries"]
    assert (parked["error"], parked["runId"]) == ("No address", "r")
    api.ok("once/retry", set="s", ids="parked")
    assert taken(api) == [("parked", True, 0)]


def test_long_and_sliding_ids_stay_done(api, clock):
    ids = ["sliding", "é" * 300]
    for _ in range(2):
        clock.advance(100 * SECOND)
        assert api.ok("once/mark", set="t", ids=ids)["seen"] == ids


def test_history_and_a_commits_receipt_carry_on(api):
    def history(key):
        return [each["value"] for each in api.ok("state/history", key=key)["versions"]]

    assert [history(key) for key in ("kept", "deleted", "purged")] == [[2, 1], [2, 1], []]
    (deleted,) = api.ok("workflow/inspect", space="state", deleted=True)["entries"]
    assert deleted["key"] == "deleted"
    steps = [{"operation": "state/increment", "key": "n", "by": 5}]
    assert api.ok("workflow/commit", steps=steps, idempotencyKey="first")["replayed"]


def test_failed_and_parked_ids_show_in_the_status(api):
    status = api.ok("workflow/status")
    assert [(each["kind"], each["set"]) for each in status["problems"]] == [("parked", "s")]
    (counts,) = status["sets"]
    assert [counts[name] for name in ("waiting", "scheduled", "failed", "parked")] == [2, 2, 1, 1]
