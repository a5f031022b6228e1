from unittest.mock import ANY

import pytest

from tests.support.api import pages
from tests.support.clock import DAY, SECOND, START
from tests.support.stores import Watched, contents, raising
from wfstate.engine.layout import Workflow, digest
from wfstate.store.port import Absent, AtStamp, Delete, Put, StoreError


def inspect(api, space, **options):
    found = pages(api, "workflow/inspect", space=space, **options)
    return [entry for page in found for entry in page["entries"]]


def listed(api):
    return [each for page in pages(api, "workflows/list") for each in page["workflows"]]


def test_inspect_shows_live_keys_sorted_with_their_last_writer(api, clock):
    api.ok("state/set", key="expired", value=1, ttl=1)
    api.ok("state/set", key="b", value=[1], ttl=60, runId="run-7")
    clock.advance(SECOND)
    api.invoke("state/set", key="a", value="x")
    first, second = inspect(api, "state")
    assert (first["key"], first["writtenBy"], first["runId"]) == ("a", "direct", None)
    assert second == {
        "key": "b",
        "value": [1],
        "valueType": "array",
        "sizeBytes": 3,
        "version": 1,
        "expiresAt": START + 60 * SECOND,
        "updatedAt": START,
        "writtenBy": api.context["tokenId"],
        "runId": "run-7",
    }


def test_inspect_gives_the_limits_and_the_count_whatever_the_prefix(api):
    for key in ("cursor:a", "cursor:b", "other"):
        api.ok("storage/set", key=key, value=1)
    page = api.with_limits(storage_keys=7).ok("workflow/inspect", space="storage", prefix="cursor")
    assert [entry["key"] for entry in page["entries"]] == ["cursor:a", "cursor:b"]
    assert (page["liveKeys"], page["limits"]["keys"], page["limits"]["listEntries"]) == (3, 7, 500)


def test_large_keys_come_in_pages(api):
    roomy, keys = api.with_limits(state_value_bytes=32_768), [f"k{n:02}" for n in range(35)]
    for key in keys:
        roomy.ok("state/set", key=key, value="v" * 32_000)
    found = pages(roomy, "workflow/inspect", space="state")
    assert [page["liveKeys"] for page in found] == [35, 35]
    assert [entry["key"] for page in found for entry in page["entries"]] == keys


def test_inspect_shows_every_id_that_is_remembered(api, clock):
    api.ok("once/mark", set="s", ids=["done", "forgotten"])
    api.ok("once/mark", set="s", ids="expired", ttl=1)
    api.ok("once/claim", set="s", ids="lapsed", leaseSeconds=1)
    api.ok("once/claim", set="t", ids=["claimed", "released", "failed", "parked"], token="me")
    api.ok("once/release", set="t", ids="released", token="me")
    api.ok("once/fail", set="t", ids="failed", token="me")
    api.ok("once/fail", set="t", ids="parked", token="me", maxFailures=1)
    api.ok("once/add", set="t", items=[{"id": "waiting"}])
    api.ok("once/forget", set="s", ids="forgotten")
    clock.advance(SECOND)
    statuses = ["done", "lapsed", "claimed", "failed", "parked", "released", "waiting"]
    assert [(e["id"], e["status"]) for e in inspect(api, "once")] == [(s, s) for s in statuses]
    for status in statuses:
        assert [entry["id"] for entry in inspect(api, "once", status=status)] == [status]
    assert [entry["id"] for entry in inspect(api, "once", status="open")] == statuses[1:]
    started = ["lapsed", "claimed", "released"]
    assert [entry["id"] for entry in inspect(api, "once", status="started")] == started


def test_inspect_says_why_an_id_was_never_handled(api, clock):
    api.ok("once/add", set="orders", items=[{"id": "Order-10417", "payload": {"total": 60}}])
    api.ok("once/take", set="orders", token="me", runId="run-7")
    clock.advance(SECOND)
    api.ok(
        "once/fail", set="orders", ids="Order-10417", token="me", error="No address", retryAfter=60
    )
    assert inspect(api, "once", contains="oRDER-104") == [
        {
            "set": "orders",
            "id": "Order-10417",
            "status": "failed",
            "expiresAt": START + 61 * SECOND,
            "attempts": 1,
            "holder": "me",
            "runId": "run-7",
            "updatedAt": START + SECOND,
            "failures": 1,
            "error": "No address",
            "item": True,
            "payload": {"total": 60},
            "position": ANY,
            "slidingSeconds": None,
        }
    ]
    assert inspect(api, "once", contains=10418) == []


def test_a_filter_scans_for_a_bounded_time_and_misses_nothing(api_on, sqlite_store, clock):
    api = api_on(sqlite_store)
    for start in range(0, 5000, 1000):
        api.ok("once/mark", set="s", ids=[f"{n:04}" for n in range(start, start + 1000)])
    slow = {("query", n): lambda: clock.advance(SECOND) for n in range(1, 6)}
    watched = api.with_store(Watched(sqlite_store, slow))
    found = pages(watched, "workflow/inspect", space="once", contains="999")
    assert [len(page["entries"]) for page in found] == [2, 2, 1]


def test_a_page_of_ids_is_at_most_a_mebibyte(api_on, sqlite_store):
    api = api_on(sqlite_store)
    for start in (0, 20):
        items = [{"id": f"{n:02}", "payload": "p" * 32_000} for n in range(start, start + 20)]
        api.ok("once/add", set="s", items=items)
    assert 2**19 < len(api.send("workflow/inspect", '{"space": "once"}')["body"]) <= 2**20
    assert [(int(e["id"]), len(e["payload"])) for e in inspect(api, "once")] == [
        (n, 32_000) for n in range(40)
    ]


def test_an_item_finished_while_it_is_listed_is_not_shown_without_its_payload(api, store):
    api.ok("once/add", set="s", items=[{"id": "a", "payload": 1}])
    api.ok("once/take", set="s", token="me")
    finish = {("get", 1): lambda: api.ok("once/confirm", set="s", ids="a", token="me")}
    (entry,) = inspect(api.with_store(Watched(store, finish)), "once")
    assert (entry["status"], entry["payload"]) == ("done", None)


def test_ids_can_be_narrowed_by_set_and_prefix(api):
    api.ok("once/mark", set="s", ids=["ab", "a\U0010ffffz", "b"])
    api.ok("once/mark", set="s2", ids=["ac"])
    assert [e["id"] for e in inspect(api, "once", set="s", prefix="a")] == ["ab", "a\U0010ffffz"]
    assert [e["id"] for e in inspect(api, "once", prefix="a")] == ["ab", "a\U0010ffffz", "ac"]


def test_sets_are_found_without_reading_all_their_ids(busy_api, busy_store):
    for name in ("a", "a-b", "emptied", "z"):
        busy_api.ok("once/mark", set=name, ids=list(range(350 if name == "a" else 2)))
    busy_api.ok("once/forget", set="emptied", all=True)
    watched = Watched(busy_store)
    firsts = inspect(busy_api.with_store(watched), "once", firstOfEachSet=True)
    assert [entry["set"] for entry in firsts] == ["a", "a-b", "z"]
    assert watched.calls == ["query", "query"]


def test_a_cursor_works_only_in_the_listing_that_gave_it(busy_api):
    busy_api.ok("once/mark", set="s", ids=list(range(1000)))
    busy_api.ok("once/mark", set="s", ids="last")
    cursor = busy_api.ok("workflow/inspect", space="once")["cursor"]
    rest = busy_api.ok("workflow/inspect", space="once", cursor=cursor)["entries"]
    assert [entry["id"] for entry in rest] == ["last"]
    for stranger in (busy_api.on("other"), busy_api.with_token(owner="other")):
        stranger.refused("invalid_request", "workflow/inspect", space="once", cursor=cursor)
    busy_api.refused("invalid_request", "workflow/delete", cursor=cursor)


def test_a_workflow_is_listed_from_its_first_write(api):
    api.on("by-claim").ok("once/claim", set="s", ids="a")
    api.on("by-key").ok("storage/set", key="k", value=1)
    api.on("only-read").ok("state/get", key="k")
    api.on("only-rehearsed").ok("state/set", key="k", value=1, dryRun=True)
    api.with_token(owner="other").on("not-ours").ok("state/set", key="k", value=1)
    assert listed(api) == ["by-claim", "by-key"]


def test_delete_leaves_nothing_readable_and_touches_no_other_workflow(api_on, sqlite_store, clock):
    api = api_on(sqlite_store)
    api.on("wf2").ok("state/set", key="k", value="kept", idempotencyKey="i")
    api.on("wf2").ok("once/add", set="s", items=[{"id": "kept", "payload": 1}])
    neighbour = contents(sqlite_store)
    for key in ("secret", "secret", "deleted secret"):
        api.ok("state/set", key=key, value="secret")
    api.ok("state/set", key="secret", value="secret 2", ifChanged=True, idempotencyKey="i")
    api.ok("state/delete", key="deleted secret")
    api.ok("state/set", key="expired", value="secret", ttl=1)
    api.ok("storage/set", key="secret", value="secret")
    api.ok("once/mark", set="s", ids=list(range(5)), token="secret")
    api.ok("once/add", set="t", items=[{"id": n, "payload": "secret"} for n in range(2)])
    api.ok("once/take", set="t", limit=1, token="secret")
    clock.advance(SECOND)
    pages(api, "workflow/delete")
    left = set(contents(sqlite_store)) - set(neighbour)
    assert [row for row in left if "secret" in row or "due#" in row or "receipt#" in row] == []
    assert set(neighbour) <= set(contents(sqlite_store))
    assert listed(api) == ["wf2"]


def test_a_receipt_does_not_outlive_its_workflow(api):
    api.ok("state/increment", key="n", idempotencyKey="i")
    pages(api, "workflow/delete")
    assert "replayed" not in api.ok("state/increment", key="n", idempotencyKey="i")
    assert api.ok("state/get", key="n")["value"] == 1


def test_a_write_that_survives_a_delete_keeps_its_receipt(api, store, clock):
    def write():
        clock.advance(1)
        api.ok("state/increment", key="n", idempotencyKey="i")

    api.ok("once/mark", set="s", ids="a")
    api.with_store(Watched(store, {("query", 3): write})).ok("workflow/delete")
    assert api.ok("state/increment", key="n", idempotencyKey="i")["value"] == 1


@pytest.mark.parametrize(("commit", "code"), [(1, "unavailable"), (2, "outcome_unknown")])
def test_a_failed_delete_is_never_retryable(api, store, commit, code):
    api.ok("once/mark", set="s", ids="pay-1")
    failing = Watched(store, {("commit", commit): raising(StoreError())})
    assert not api.with_store(failing).refused(code, "workflow/delete")["retryable"]


def test_a_workflow_whose_keys_native_ttl_took_is_unlisted(api, store, clock):
    api.ok("storage/set", key="k", value=1, ttl=1)
    clock.advance(SECOND)
    address = Workflow("acme", "wf").entry("storage", digest("k"))
    store.commit([Delete(address, AtStamp(store.get([address])[address].stamp))], "purge")
    pages(api, "workflow/delete")
    assert listed(api) == []


def test_a_slow_delete_gives_way_with_a_cursor_and_still_finishes(api_on, sqlite_store, clock):
    api = api_on(sqlite_store)
    for key in range(60):
        api.ok("state/set", key=key, value="v" * 8000, idempotencyKey="i")
    slow = Watched(sqlite_store, {("commit", n): lambda: clock.advance(3000) for n in range(20)})
    assert len(pages(api.with_store(slow), "workflow/delete")) > 2
    assert [row for row in contents(sqlite_store) if "vvv" in row or "receipt#" in row] == []
    assert listed(api) == []


def test_versions_count_on_after_a_workflow_is_deleted(api):
    api.ok("state/set", key="k", value=1)
    pages(api, "workflow/delete")
    assert api.ok("state/set", key="k", value=1, expectedVersion=0)["version"] == 2
    assert listed(api) == ["wf"]


def test_deleting_an_unknown_workflow_writes_nothing(api, store):
    assert api.ok("workflow/delete") == {"cursor": None}
    assert contents(store) == []


def test_a_key_made_during_a_delete_is_counted_and_keeps_the_workflow_listed(api, store):
    small = api.with_limits(state_keys=2)
    small.ok("state/set", key="old", value=1)
    create = {("commit", 2): lambda: small.ok("state/set", key="survivor", value=1)}
    small.with_store(Watched(store, create)).ok("workflow/delete")
    assert [entry["key"] for entry in inspect(small, "state")] == ["survivor"]
    assert listed(small) == ["wf"]
    small.ok("state/set", key="second", value=1)
    small.refused("limit_exceeded", "state/set", key="third", value=1)


def test_a_create_that_a_whole_delete_overtakes_lists_the_workflow_again(api, store):
    api.ok("storage/set", key="old", value=1)
    overtaken = api.with_store(Watched(store, {("commit", 1): lambda: api.ok("workflow/delete")}))
    overtaken.ok("state/set", key="late", value=1)
    assert listed(api) == ["wf"]


def test_ids_are_deleted_a_thousand_to_a_call(api_on, sqlite_store):
    api = api_on(sqlite_store)
    api.ok("once/mark", set="s", ids="first")
    first = Workflow("acme", "wf").once("s", "first")
    done = sqlite_store.get([first])[first]
    copies = [Put(first._replace(name=f"{first.name}{n}"), Absent(), done) for n in range(9_999)]
    sqlite_store.commit(copies, done.stamp)
    watched = Watched(sqlite_store)
    assert len(pages(api.with_store(watched), "workflow/delete")) == 11
    assert watched.calls.count("commit") == 102
    assert not [row for row in contents(sqlite_store) if "done" in row]


def test_import_keeps_a_keys_expiry_to_the_millisecond_within_the_limit(api):
    expiries = {"a": START + 1234, "b": None, "c": START + 999 * DAY, "d": START}
    outcomes = [
        api.ok("workflow/import-key", space="state", key=key, value=1, expiresAt=at)["outcome"]
        for key, at in expiries.items()
    ]
    assert outcomes == ["imported", "imported", "imported", "expired"]
    kept = [entry["expiresAt"] for entry in inspect(api, "state")]
    assert kept == [START + 1234, None, START + 365 * DAY]


def test_import_overwrites_a_different_value_only_when_told_to(api):
    api.ok("storage/set", key="k", value="live")
    key = {"space": "storage", "key": "k", "expiresAt": START + DAY}
    assert api.ok("workflow/import-key", **key, value="live") == {"outcome": "unchanged"}
    api.refused("version_conflict", "workflow/import-key", **key, value="old")
    api.ok("workflow/import-key", **key, value="old", overwrite=True)
    assert api.ok("storage/get", key="k")["value"] == "old"


def test_imported_ids_keep_their_own_expiries(api):
    api.ok("once/mark", set="s", ids="there")
    ids = [{"id": "a", "expiresAt": START + 5}, {"id": "gone", "expiresAt": 1}, {"id": "there"}]
    counts = api.ok("workflow/import-ids", set="s", ids=ids)
    assert counts == {"imported": 1, "unchanged": 1, "expired": 1}
    shown = [(entry["id"], entry["expiresAt"]) for entry in inspect(api, "once")]
    assert shown == [("a", START + 5), ("there", None)]


def test_an_id_imported_twice_keeps_the_later_expiry(api):
    expiries = {"a": (START + 5, START + 9), "b": (START + 9, START + 5), "c": (None, START + 5)}
    ids = [{"id": name, "expiresAt": time} for name, times in expiries.items() for time in times]
    api.ok("workflow/import-ids", set="s", ids=ids)
    assert [entry["expiresAt"] for entry in inspect(api, "once")] == [START + 9, START + 9, None]


def test_items_failures_and_sliding_come_through_an_import(api):
    ids = [
        {"id": "a", "status": "waiting", "payload": {"n": 1}, "attempts": 2},
        {"id": "b", "status": "parked", "item": True, "failures": 3, "error": "Boom"},
        {"id": "c", "status": "failed", "failures": 1, "expiresAt": START + 5},
        {"id": "d", "status": "done", "slidingSeconds": 60, "expiresAt": START + 99 * SECOND},
    ]
    assert api.ok("workflow/import-ids", set="s", ids=ids)["imported"] == 4
    for entry, given in zip(inspect(api, "once"), ids, strict=True):
        assert {name: entry[name] for name in given} == given
    assert api.ok("workflow/import-ids", set="s", ids=ids)["unchanged"] == 4
    taken = api.ok("once/take", set="s")["items"]
    assert taken == [{"id": "a", "payload": {"n": 1}, "attempts": 3, "failures": 0}]


def test_imported_items_keep_their_order_and_one_that_was_held_is_free(api, clock):
    order = ["held", "z", "m", "a"]
    api.ok("once/add", set="s", items=[{"id": each} for each in order])
    api.ok("once/take", set="s", limit=1)
    clock.advance(1)
    ids = [
        {"id": e["id"], "status": "waiting", "position": e["position"]}
        for e in inspect(api, "once")
    ]
    api.on("copy").ok("workflow/import-ids", set="s", ids=ids)
    taken = api.on("copy").ok("once/take", set="s")["items"]
    assert [item["id"] for item in taken] == [*order[1:], "held"]


def test_an_imported_item_neither_undoes_a_done_id_nor_breaks_a_lease(api):
    api.ok("once/mark", set="s", ids="done")
    api.ok("once/claim", set="s", ids="held", token="me")
    api.ok(
        "workflow/import-ids",
        set="s",
        ids=[{"id": n, "status": "waiting"} for n in ("done", "held")],
    )
    assert [(e["status"], e["item"]) for e in inspect(api, "once")] == [
        ("done", False),
        ("claimed", True),
    ]
    assert api.ok("once/take", set="s")["items"] == []


def test_import_lengthens_a_shorter_expiry_and_never_shortens_one_unasked(api):
    expiries = {"brief": None, "lasting": START + SECOND}
    for name, ttl in (("brief", 3), ("lasting", None)):
        api.ok("state/set", key=name, value=1, ttl=ttl)
        api.ok("once/mark", set="s", ids=name, ttl=ttl)
        api.ok("workflow/import-key", space="state", key=name, value=1, expiresAt=expiries[name])
        api.ok("workflow/import-ids", set="s", ids=[{"id": name, "expiresAt": expiries[name]}])
    assert [entry["expiresAt"] for entry in inspect(api, "state") + inspect(api, "once")] == [
        None
    ] * 4
