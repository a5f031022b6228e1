"""`holding`: no write lands once its run has lost a lock."""

import pytest

from tests.support.api import Api, AsAStep
from tests.support.clock import DAY, SECOND
from tests.support.stores import Watched, contents
from wfstate.operations.catalogue import OPERATIONS

LOCK = {"set": "wfstate:locks", "id": "job", "token": "me"}
OTHER_LOCKS = [{**LOCK, "id": name} for name in "abc"]
HELD = {"set": "s", "token": "worker"}
SET_NODE = {"actionType": "State Set", "key": "n", "value": "2"}
IMAGE = OPERATIONS["storage/host-file"].example["value"]
MANY = list(range(250))

FENCED = [
    ("state/set", {"key": "n", "value": 2}),
    ("state/set", {"key": "n", "value": 2, "expectedVersion": 1}),
    ("state/increment", {"key": "new"}),
    ("state/delete", {"key": "n"}),
    ("storage/set", {"key": "list", "value": 2}),
    ("storage/append-unique", {"key": "list", "value": "b"}),
    ("storage/remove-from-list", {"key": "list", "value": "a"}),
    ("storage/delete", {"key": "list"}),
    ("once/claim", {"set": "s", "ids": "new"}),
    ("once/mark", {"set": "s", "ids": "new"}),
    ("once/add", {"set": "s", "items": [{"id": "new"}]}),
    ("once/forget", {"set": "s", "ids": "done"}),
]
FENCED_ALONE = [
    ("once/take", {"set": "s"}),
    ("once/forget", {"set": "s", "all": True}),
    ("once/retry", {"set": "s", "ids": "failed"}),
    ("once/retry", {"set": "s", "all": True}),
    ("workflow/import-ids", {"set": "s", "ids": [{"id": "new"}]}),
    ("workflow/import-key", {"space": "state", "key": "new", "value": 1}),
    ("workflow/heartbeat", {"within": 60}),
    ("workflow/throttle", {"name": "t", "limit": 1, "per": 1}),
    ("nodes/run", {"config": SET_NODE}),
    ("nodes/run", {"config": {**SET_NODE, "operation": "hostFile"}}),
    ("nodes/run", {"config": {**SET_NODE, "holding": OTHER_LOCKS[0]}}),
    ("nodes/run", {"config": {"actionType": "Storage", "operation": "Delete", "key": "list"}}),
]
WRITING_NOTHING = [
    ("once/claim", {"set": "s", "ids": "done"}),
    ("once/claim", {"set": "s", "ids": []}),
    ("once/mark", {"set": "s", "ids": "done"}),
    ("once/add", {"set": "s", "items": []}),
    ("once/take", {"set": "empty"}),
    ("once/forget", {"set": "empty", "all": True}),
    ("once/retry", {"set": "s", "ids": "done"}),
    ("once/mark", {"set": "s", "ids": "new", "dryRun": True}),
    ("state/delete", {"key": "missing"}),
    ("workflow/commit", {"steps": [{"operation": "state/get", "key": "n"}]}),
]
IGNORING = [
    *(
        (name, {"key": "n"})
        for name in ("state/get", "state/history", "storage/get", "storage/has")
    ),
    *((f"once/{name}", {**HELD, "ids": "held"}) for name in ("confirm", "release", "fail")),
    ("once/claim", {**HELD, "ids": "held", "renewOnly": True}),
    ("workflow/inspect", {"space": "once"}),
    ("workflow/status", {}),
    ("storage/host-file", {"value": IMAGE}),
    ("storage/upload-file", {"sizeBytes": 1}),
    ("nodes/run", {"config": {"actionType": "State Get", "key": "n"}}),
    ("nodes/run", {"config": {"actionType": "Storage", "operation": "hostFile", "value": IMAGE}}),
]


@pytest.fixture
def api(api_on, sqlite_store):
    api = api_on(sqlite_store)
    api.ok("state/set", key="n", value=1)
    api.ok("storage/set", key="list", value=["a"])
    api.ok("once/mark", set="s", ids="done")
    api.ok("once/add", set="s", items=[{"id": each} for each in ("waiting", "held", "failed")])
    api.ok("once/claim", **HELD, ids=["held", "failed"])
    api.ok("once/fail", **HELD, ids="failed")
    api.ok("once/claim", set=LOCK["set"], ids="job", token="me", leaseSeconds=1)
    api.ok("once/claim", set=LOCK["set"], ids=[each["id"] for each in OTHER_LOCKS], token="me")
    return api


@pytest.fixture(params=[Api, AsAStep], ids=["alone", "as a step"])
def way(request, api):
    return request.param(api.services)


def take_over(api, clock):
    clock.advance(SECOND)
    assert api.ok("once/claim", set=LOCK["set"], ids="job", token="successor")["claimed"]


@pytest.mark.parametrize("holding", [LOCK, [LOCK, *OTHER_LOCKS], [*OTHER_LOCKS, LOCK]])
@pytest.mark.parametrize(
    ("kind", "operation", "fields"),
    [(Api, *each) for each in FENCED + FENCED_ALONE] + [(AsAStep, *each) for each in FENCED],
)
def test_a_run_that_was_succeeded_cannot_write(
    api, sqlite_store, clock, kind, operation, fields, holding
):
    before = []

    def succeed():
        take_over(api, clock)
        before.extend(contents(sqlite_store))

    slow = kind(api.with_store(Watched(sqlite_store, {("commit", 1): succeed})).services)
    problem = slow.refused("lease_lost", operation, **fields, holding=holding)
    assert (problem["status"], problem["set"], problem["id"]) == (409, LOCK["set"], "job")
    assert "partial" not in problem
    assert contents(sqlite_store) == before


@pytest.mark.parametrize(("operation", "fields"), FENCED)
def test_a_lapsed_lease_that_nobody_took_still_fences(way, clock, operation, fields):
    clock.advance(DAY)
    assert way.call(operation, **fields, holding=LOCK)["success"]


@pytest.mark.parametrize("ending", ["release", "confirm", "fail", "forget"])
def test_a_finished_claim_fences_nothing(way, api, ending):
    token = {} if ending == "forget" else {"token": "me"}
    api.ok(f"once/{ending}", set=LOCK["set"], ids="job", **token)
    way.refused("lease_lost", "state/set", key="n", value=2, expectedVersion=9, holding=LOCK)


def test_a_replay_comes_before_any_condition_even_under_a_new_lock(way, api, clock):
    request = {"key": "n", "max": 2, "idempotencyKey": "i"}
    way.ok("state/increment", **request, holding=LOCK)
    take_over(api, clock)
    for token in ("me", "successor"):
        assert way.ok("state/increment", **request, holding={**LOCK, "token": token})["replayed"]


def test_every_operation_on_a_workflow_is_fenced_or_ignores_the_fence():
    tried = {operation for operation, _ in FENCED + FENCED_ALONE + WRITING_NOTHING + IGNORING}
    on_workflows = {name for name, each in OPERATIONS.items() if each.scope == "workflow"}
    assert on_workflows - tried == {"workflow/delete"}


@pytest.mark.parametrize(("operation", "fields"), WRITING_NOTHING)
def test_a_call_that_would_write_nothing_still_learns_of_the_loss(api, clock, operation, fields):
    api.ok(operation, **fields, holding=LOCK)
    take_over(api, clock)
    api.refused("lease_lost", operation, **fields, holding=LOCK)


@pytest.mark.parametrize(("operation", "fields"), IGNORING)
def test_reading_settling_renewing_and_hosting_go_on_without_the_lock(
    api, clock, operation, fields
):
    take_over(api, clock)
    assert not api.ok(operation, **fields, holding=[LOCK]).get("lost")


def test_a_workflow_cannot_be_deleted_under_a_lock(api, sqlite_store):
    before = contents(sqlite_store)
    problem = api.refused("invalid_request", "workflow/delete", holding=LOCK)
    assert (problem["field"], "outside the lock" in problem["detail"]) == ("holding", True)
    assert contents(sqlite_store) == before


def test_a_claim_in_a_nodes_config_fences_it_beside_the_callers(api, clock):
    take_over(api, clock)
    config = {**SET_NODE, "holding": LOCK}
    assert api.refused("lease_lost", "nodes/run", config=config, holding=OTHER_LOCKS)["id"] == "job"


@pytest.mark.parametrize(
    ("operation", "fields"),
    [
        ("once/claim", {"set": "new", "ids": MANY, "token": "t"}),
        ("once/mark", {"set": "new", "ids": MANY, "token": "t"}),
        ("once/add", {"set": "new", "items": [{"id": each, "payload": 1} for each in MANY]}),
        ("once/take", {"set": "many", "limit": 250, "token": "t"}),
        ("once/forget", {"set": "many", "all": True}),
    ],
)
def test_a_call_that_loses_its_lock_part_way_stops_and_says_so(
    api, sqlite_store, clock, operation, fields
):
    api.ok("once/add", set="many", items=[{"id": each} for each in MANY])
    at_the_loss = []

    def succeed():
        take_over(api, clock)
        at_the_loss.extend(contents(sqlite_store))

    slow = api.with_store(Watched(sqlite_store, {("commit", 2): succeed}))
    problem = slow.refused("lease_lost", operation, **fields, holding=[*OTHER_LOCKS, LOCK])
    assert (problem["partial"], problem["id"]) == (True, "job")
    assert problem.get("token") == fields.get("token")
    assert "nothing was written" not in problem["detail"]
    assert contents(sqlite_store) == at_the_loss


def test_a_dry_run_tells_which_ids_a_mark_took_before_it_lost_its_lock(api, sqlite_store, clock):
    slow = api.with_store(Watched(sqlite_store, {("commit", 2): lambda: take_over(api, clock)}))
    token = slow.refused("lease_lost", "once/mark", set="new", ids=MANY, holding=LOCK)["token"]
    marked = api.ok("once/mark", set="new", ids=MANY, token=token, dryRun=True)["replayed"]
    assert marked
    assert api.ok("once/mark", set="new", ids=MANY)["seen"] == marked


def test_the_resend_of_a_mark_that_landed_gets_its_answer_without_the_lock(api, clock):
    mark = {"set": "s", "token": "t", "holding": LOCK}
    api.ok("once/mark", **mark, ids=["done", *MANY])
    take_over(api, clock)
    assert api.ok("once/mark", **mark, ids=["done", *MANY])["new"] == MANY
    api.refused("lease_lost", "once/mark", **mark, ids=[*MANY, "one more"])


def test_a_lock_that_is_one_of_the_ids_still_fences_the_others(api, sqlite_store, clock):
    slow = api.with_store(Watched(sqlite_store, {("commit", 1): lambda: take_over(api, clock)}))
    items = [{"id": "new"}]
    api.ok("once/add", set=LOCK["set"], items=[{"id": "job"}])
    slow.refused(
        "lease_lost", "once/add", set=LOCK["set"], items=[{"id": "job"}, *items], holding=LOCK
    )
