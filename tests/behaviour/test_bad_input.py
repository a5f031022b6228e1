"""Each refusal names its field, and leaves storage as it was."""

from decimal import Decimal

import pytest

from tests.support.api import document_of, limit_of
from tests.support.stores import contents, raising

SET = {"key": "k", "value": 1}
IDS = {"set": "s", "ids": ["a"], "token": "t"}
LOCK = {"set": "locks", "id": "job", "token": "t"}

RATE = {"name": "vendor", "limit": 10, "per": "1m"}
BAD_FIELDS = [
    ("state/set", SET, "key", [None, "", " \t", True, Decimal("1.5"), ["k"], "\ud83d"]),
    ("state/set", SET, "value", [None, "", "  ", "\udc00", {"\ud800": 1}]),
    ("state/set", SET, "valueText", ["also"]),
    ("state/set", {"key": "k"}, "valueText", [42, '["\\ud800"]']),
    ("state/set", SET, "ttl", [0, Decimal("0.9"), -1, "soon", "1e3", "\u0661", "1_0", True, [1]]),
    ("state/set", SET, "ttlSeconds", [0]),
    ("state/set", {**SET, "ttl": 5}, "ttlSeconds", [6, [5]]),
    ("state/set", {**SET, "ttl": True}, "ttlSeconds", [1]),
    ("once/claim", {**IDS, "ids": "x" * 300}, "leaseSeconds", [0]),
    ("state/set", SET, "expectedVersion", [None, "", " ", -1, "1.5", True, "NaN", 10**40]),
    ("state/set", SET, "dryRun", [None, "", "yes", 1]),
    ("state/set", SET, "ifChanged", ["TRUE", 0]),
    ("state/set", SET, "idempotencyKey", [None, " ", {}, True]),
    ("state/set", SET, "owner", ["other"]),
    ("state/set", SET, "workflowId", ["wf"]),
    ("state/get", {"key": "k"}, "dryRun", [True]),
    ("state/increment", {"key": "k"}, "by", [None, "", "one", True, "Infinity"]),
    ("storage/set", SET, "key", ["a b", "é", "a/b", "a\nb"]),
    ("storage/set", SET, "ttlSeconds", [0, "-0.1"]),
    ("storage/set", SET, "valueShape", ["list", 1]),
    ("storage/set", {**SET, "valueShape": "json"}, "value", ["{broken", "", "NaN"]),
    ("storage/append-unique", SET, "value", [None, " ", [1], {}]),
    ("storage/remove-from-list", {**SET, "valueShape": "json"}, "value", ["", "null", "[1]"]),
    ("storage/has", {"key": "k"}, "listMembershipValue", [[1], {}]),
    ("storage/upload-file", {}, "sizeBytes", [0, -1, "1.5", None]),
    ("storage/upload-file", {"sizeBytes": 1}, "dryRun", [True]),
    ("once/claim", IDS, "set", ["", "a b", "a#b", None]),
    ("once/claim", IDS, "ids", [None, "", {}, True, [["a"]]]),
    ("once/claim", IDS, "leaseSeconds", [0, 86_401, "long"]),
    ("once/claim", IDS, "token", [None, "", [1]]),
    ("once/mark", IDS, "ttl", [0]),
    ("once/forget", {"set": "s", "all": True}, "ids", [["a"]]),
    ("once/forget", {"set": "s", "all": True}, "cursor", ["made-up", "é", 5]),
    ("state/set", SET, "ifGreater", [None, "", "yes"]),
    ("state/set", {**SET, "ifChanged": True}, "ifGreater", [True]),
    ("state/set", SET, "keepTtl", [None, " "]),
    ("storage/set", SET, "keepTtl", [None, ""]),
    ("state/set", SET, "ttl", ["1M", "1mo", "P1M", "P1Y", "PT", "1h-", "h", "5 ms", "-1h"]),
    ("state/get", {"key": "k"}, "expectedVersion", [None, ""]),
    ("state/increment", {"key": "k"}, "min", [None, "", "low"]),
    ("state/increment", {"key": "k"}, "max", [None, "", [1]]),
    ("state/increment", {"key": "k", "max": 1}, "min", [2]),
    ("state/increment", {"key": "k"}, "ttl", [31_536_001, "366d", 1_800_000_000]),
    ("state/set", SET, "holding", [None, "", "lock", {}, [], [LOCK] * 5, {**LOCK, "lease": 1}]),
    ("state/set", SET, "holding", [{**LOCK, member: ""} for member in LOCK]),
    ("state/set", SET, "holding", [{**LOCK, "set": "a b"}]),
    ("once/confirm", IDS, "holding", ["", [LOCK, None], [[LOCK]]]),
    ("tokens/list", {}, "holding", [LOCK]),
    ("once/mark", IDS, "ids", ["undefined", "[object Object]", '["a","b"]', " [1, 2] "]),
    ("once/mark", IDS, "token", ["a", " a "]),
    ("once/claim", IDS, "idempotencyKey", ["a"]),
    ("once/claim", {**IDS, "ids": [41, 42]}, "token", ["42"]),
    ("once/mark", IDS, "ttl", [1_000_000_000, "1800000000000"]),
    ("once/mark", IDS, "sliding", [True]),
    ("once/add", {"set": "s"}, "items", [None, "a", ["a"], [{}], [{"id": "a", "body": 1}]]),
    ("once/add", {"set": "s"}, "items", [[{"id": "undefined"}], [{"id": 1, "payload": "\ud800"}]]),
    ("once/take", {"set": "s"}, "limit", [0, 1001, "all"]),
    ("once/fail", IDS, "retryAfter", [-1, "later", 1_800_000_000]),
    ("once/fail", IDS, "maxFailures", [0, "1.5"]),
    ("once/retry", {"set": "s", "all": True}, "ids", [["a"]]),
    ("workflow/heartbeat", {"within": "1h"}, "within", [None, "", 0, "hourly", 1_800_000_000]),
    ("workflow/heartbeat", {"within": "1h"}, "stop", ["yes", 1]),
    ("workflow/status", {}, "waitingFor", [0, "a day", -1]),
    ("workflow/status", {}, "heldFor", [0, "long"]),
    ("workflow/throttle", RATE, "name", [None, " ", ["a"]]),
    ("workflow/throttle", RATE, "limit", [None, "", 0, -1, "1.5", "10/s", True, 10**9 + 1]),
    ("workflow/throttle", RATE, "per", [None, "", 0, "0s", -1, "second", "1M", 1_800_000_000]),
    ("workflow/throttle", RATE, "count", [None, "", 0, "0.5", 10**9]),
    ("workflow/throttle", RATE, "burst", [0, "all", 10**9]),
    ("workflow/throttle", RATE, "maxWait", [-1, "never", "2d"]),
    ("workflow/commit", {}, "steps", [None, [], {}, "state/get", ["state/get"]]),
    ("workflow/inspect", {"space": "once"}, "status", ["busy"]),
    ("workflow/inspect", {"space": "state"}, "status", ["done"]),
    ("workflow/inspect", {"space": "storage"}, "deleted", [True]),
    ("state/history", {"key": "k"}, "cursor", ["made-up"]),
    ("workflow/inspect", {}, "space", ["files", None]),
    ("workflow/inspect", {"space": "state"}, "set", ["s"]),
    ("workflow/delete", {}, "dryRun", [True]),
    ("workflow/import-ids", {"set": "s"}, "ids", ["a", ["a"], [{"id": "a", "expiresAt": "x"}]]),
    ("workflow/import-key", {"space": "state", "key": "k"}, "value", [None, " "]),
    ("tokens/create", {}, "workflowId", ["..", "a b", "x" * 129, None]),
    ("tokens/create", {"allWorkflows": True}, "workflowId", ["wf"]),
]


@pytest.fixture
def guarded(api, store):
    api.ok("state/set", key="k", value="kept")
    before = contents(store)
    yield api
    assert contents(store) == before


def test_a_bad_field_is_named(guarded):
    for operation, good, field, bad_values in BAD_FIELDS:
        for bad in bad_values:
            problem = guarded.call(operation, **{**good, field: bad})
            found = problem.get("code"), problem.get("field")
            assert found == ("invalid_request", field), (operation, bad, problem)


def test_a_missing_field_is_named(guarded):
    missing = [
        ("state/get", {}, "key"),
        ("storage/set", {"key": "k"}, "value"),
        ("once/mark", {"set": "s"}, "ids"),
        ("once/confirm", {"set": "s", "ids": "a"}, "token"),
        ("once/forget", {"set": "s", "all": False}, "ids"),
    ]
    for operation, fields, field in missing:
        assert guarded.refused("invalid_request", operation, **fields)["field"] == field


def test_state_set_without_a_value_has_its_fixed_wording(guarded):
    for fields in ({}, {"value": None}, {"value": " "}, {"valueText": ""}):
        problem = guarded.refused("invalid_request", "state/set", key="k", **fields)
        assert problem["detail"] == 'State Set requires a "value"'


def test_a_misspelt_field_never_becomes_an_unconditional_write(guarded):
    for typo in ("expectedversion", "expected_version", "expectedVerison"):
        problem = guarded.refused("invalid_request", "state/set", **SET, **{typo: 7})
        assert problem["field"] == typo
        assert '"expectedVersion"' in problem["detail"]


def test_a_bad_id_is_named_by_its_position_before_anything_is_written(guarded):
    for bad in ("", None, Decimal("1.5"), False, "x" * 4097, "undefined", " [object Object]"):
        problem = guarded.call("once/mark", set="s", ids=[*range(700), bad])
        assert "ids[700]" in problem["detail"]


def test_stated_limits_give_their_figures(guarded):
    over = [
        ("storage/get", {"key": "k" * 129}, ("keyLength", 128, 129)),
        ("once/mark", {"set": "s", "ids": list(range(1001))}, ("batchSize", 1000, 1001)),
        ("state/set", {**SET, "idempotencyKey": "i" * 257}, ("keyLength", 256, 257)),
        ("storage/upload-file", {"sizeBytes": 2**24 + 1}, ("fileBytes", 2**24, 2**24 + 1)),
    ]
    for operation, fields, figures in over:
        assert limit_of(guarded.call(operation, **fields)) == figures
    too_long = document_of(guarded.send("state/set", " " * (2**20 + 1)))
    assert limit_of(too_long) == ("requestBytes", 2**20, 2**20 + 1)


def test_checks_come_in_their_stated_order(guarded):
    everything = {"ttl": 0, "key": "k" * 300, "value": "v" * 9000, "expectedVersion": 9}
    guarded.with_token(access="read").refused("forbidden", "state/set", **everything)
    assert guarded.call("state/set", **everything)["field"] == "ttl"
    del everything["ttl"]
    assert guarded.call("state/set", **everything)["limit"] == "keyLength"
    everything["key"] = "new"
    assert guarded.call("state/set", **everything)["limit"] == "valueBytes"
    everything["value"] = "v"
    guarded.with_limits(state_keys=1).refused("version_conflict", "state/set", **everything)


@pytest.mark.parametrize(
    ("operation", "fields", "start"),
    [
        ("once/add", {"items": [{"id": 1}, {"payload": 1}]}, "items[1].id must be text or"),
        ("once/add", {"items": [{"id": 1, "body": 1}]}, 'items[0] has "body". Its members are id,'),
        (
            "once/add",
            {"items": [{"id": "\0"}, "\0"]},
            'items[1] must be an object, but it is "\\u0000"',
        ),
        ("once/mark", {"ids": 1, "holding": {**LOCK, "id": " "}}, "holding.id is blank"),
        ("once/mark", {"ids": 1, "holding": [LOCK, {**LOCK, "token": []}]}, "holding[1].token"),
        ("once/mark", {"ids": 1, "ttlSeconds": 0}, "ttlSeconds must be a duration"),
        ("workflow/import-ids", {"ids": [{"id": 1, "attempts": "2"}]}, "ids[0].attempts must be"),
        ("workflow/import-ids", {"ids": [{"id": 1, "payload": 2}]}, "ids[0] is done, so it is no"),
    ],
)
def test_a_message_says_where_in_the_request_the_fault_is(guarded, operation, fields, start):
    problem = guarded.refused("invalid_request", operation, set="s", **fields)
    assert problem["detail"].startswith(start)
    assert problem["field"] == list(fields)[-1]


def test_a_bug_in_a_rule_does_not_pass_for_bad_input(guarded, monkeypatch):
    monkeypatch.setattr("wfstate.rules.durations.seconds_in", raising(ValueError("a secret")))
    assert "secret" not in str(guarded.refused("internal", "state/set", **SET, ttl="1h"))
