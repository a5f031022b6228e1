"""Promises about keys. Each holds under the lowest limits that a deployment can set."""

import math
from collections.abc import Generator
from decimal import Decimal

from wfstate.rules.limits import COMMIT_STEPS
from wfstate.rules.text import counted
from wfstate.store.retries import batches
from wfstate_cli.check.findings import Broken, Skipped, Suspect
from wfstate_cli.check.probe import AT_ONCE, Probe

HISTORY_KEY = "history"
_ROUNDS = 3
_EXACT = {"wei": 2**64 + 1, "price": Decimal("1.50"), "id": "007", "on": False, "é": None}
# A second, and a little for two machines' clocks to differ by.
PAST_ONE_SECOND = 1.25
_LONG_ENOUGH_SECONDS = 60


def holding(probe: Probe, name: str) -> dict[str, str]:
    """A claim to write under. On AWS such a write needs one more IAM action than a plain one."""
    holder = probe.call("once/claim", set="locks", ids=[name]).of("token")
    return {"set": "locks", "id": name, "token": holder}


def versions(probe: Probe) -> str:
    key = probe.new_key("versions")
    probe.call("state/set", key=key, value=1, expectedVersion=0).has(version=1)
    probe.call("state/set", key=key, value=_EXACT, expectedVersion=1).has(version=2)
    # The service sends this write unread, so only the store's condition can stop it.
    stale = {"key": key, "value": 3, "expectedVersion": 1}
    probe.refused(
        "version_conflict", "state/set", what="a stale version", suspect=Suspect.CONDITIONS, **stale
    )
    probe.call("state/get", key=key).has(value=_EXACT, version=2)
    probe.call("state/delete", key=key, holding=holding(probe, key)).has(deleted=True)
    return "A value keeps its types and digits, and a write at a stale version is refused."


def racing_writers(probe: Probe) -> str:
    key = probe.new_key("race")
    for version in range(_ROUNDS):
        writes = [{"key": key, "value": 0, "expectedVersion": version}] * AT_ONCE
        if (winners := len(probe.race("state/set", writes, "version_conflict"))) != 1:
            detail = f"{winners} of {AT_ONCE} writers won version {version + 1}."
            raise Broken("state/set", detail, Suspect.CONDITIONS)
    for _ in range(_ROUNDS):
        probe.race("state/increment", [{"key": key}] * AT_ONCE)
    if (total := probe.call("state/get", key=key).of("value")) != _ROUNDS * AT_ONCE:
        detail = f"{_ROUNDS * AT_ONCE} racing increments added up to {total}."
        raise Broken("state/increment", detail, Suspect.CONDITIONS)
    probe.refused("out_of_range", "state/increment", what="a sum over max", key=key, max=total)
    return f"Of {AT_ONCE} writers at one version, one wins, and no racing increment is lost."


def retries(probe: Probe) -> str:
    key = probe.new_key("retries")
    request = {"key": key, "idempotencyKey": "retried", "holding": holding(probe, key)}
    probe.race("state/increment", [request] * AT_ONCE)
    if (writes := probe.call("state/get", key=key).of("version")) != 1:
        detail = f"One request, sent {AT_ONCE} times, was applied {writes} times."
        raise Broken("state/increment", detail, Suspect.CONDITIONS)
    probe.call("state/increment", **request).has(value=1, replayed=True)
    return f"A request that is sent {AT_ONCE + 1} times with one idempotency key applies once."


def expiry(probe: Probe) -> str:
    key = probe.new_key("expiry")
    if probe.limits["state"]["maxTtlSeconds"] >= _LONG_ENOUGH_SECONDS:
        probe.call("state/set", key=key, value=1, ttl=_LONG_ENOUGH_SECONDS)
        probe.call("state/get", key=key).has(exists=True)
    probe.call("state/set", key=key, value=2, ttl=1)
    # No other promise may run meanwhile: it could delete this key to make room for its own.
    probe.clock.sleep(PAST_ONE_SECOND)
    probe.call("state/get", key=key).has(exists=False)
    return "A key is missing once its TTL has passed."


def commit(probe: Probe) -> str:
    key = probe.new_key("commit")
    lock = holding(probe, key)

    def reserving(invoice: str) -> list[dict[str, object]]:
        return [
            {"operation": "once/mark", "set": "reserved", "ids": [invoice]},
            {"operation": "state/increment", "key": key, "by": 60, "max": 100},
        ]

    probe.call("workflow/commit", steps=reserving("a"), holding=lock)
    probe.refused("out_of_range", "workflow/commit", what="a sum over max", steps=reserving("b"))
    reads = [{"operation": "state/get", "key": name} for name in (key, "absent")]
    snapshot = probe.call("workflow/commit", steps=reads)
    snapshot.expect("values", [each["value"] for each in snapshot.of("results")], [60, None])
    probe.call("once/mark", set="reserved", ids=["a", "b"]).has(seen=["a"], new=["b"])
    return "A commit applies all of its steps, or none."


def history(probe: Probe) -> Generator[None, None, str]:
    key, started = probe.new_key(HISTORY_KEY), probe.clock.now()
    for value in ("old", "new"):
        probe.call("state/set", key=key, value=value)

    def is_kept() -> bool:
        return "old" in [
            each["value"] for each in probe.listed("versions", "state/history", key=key)
        ]

    if not probe.limits["state"]["historyDays"]:
        if is_kept():
            raise Broken("state/history", "History is off, and yet shows a replaced value.")
        return "History is off, and shows no replaced value."
    while not is_kept():
        if (waited := probe.clock.now() - started) >= probe.history_seconds:
            detail = f"A replaced value is not in history after {waited:.0f} s."
            raise Broken("state/history", detail, Suspect.STREAM)
        yield
    return f"A replaced value was in history within {math.ceil(probe.clock.now() - started)} s."


def storage(probe: Probe) -> str:
    if (seconds := probe.limits["storage"]["maxTtlSeconds"]) < _LONG_ENOUGH_SECONDS:
        raise Skipped(f"Its keys last {seconds} s at most, too short to be sure of reading back.")
    write = {"key": "list", "holding": holding(probe, "list")}
    lasting = {**write, "ttlSeconds": _LONG_ENOUGH_SECONDS}
    probe.call("storage/set", **lasting, value=[])
    appends = probe.race("storage/append-unique", [{**lasting, "value": "a"}] * AT_ONCE)
    if (added := sum(reply.of("added") for reply in appends)) != 1:
        detail = f"{added} of {AT_ONCE} runs added one entry."
        raise Broken("storage/append-unique", detail, Suspect.CONDITIONS)
    probe.call("storage/has", key="list", listMembershipValue="a").has(exists=True)
    probe.call("storage/remove-from-list", **write, value="a").has(count=0)
    probe.call("storage/get", key="list").has(value=[])
    probe.call("storage/delete", **write).has(deleted=True)
    return f"Of {AT_ONCE} runs that append one entry to a list, one adds it."


def nodes(probe: Probe) -> str:
    key = probe.new_key("node")
    config = {"actionType": "State Set", "key": key, "value": "{{@scan:Scan.last}}"}
    probe.call(
        "nodes/run", config=config, outputs={"scan": {"last": 7}}, holding=holding(probe, key)
    )
    probe.call("state/get", key=key).has(value=7)
    return "An editor's node runs, with its template filled in."


def importing(probe: Probe) -> str:
    key = probe.new_key("import")
    probe.call("workflow/import-key", space="state", key=key, value=7, holding=holding(probe, key))
    probe.call("state/get", key=key).has(value=7)
    probe.call("workflow/import-ids", set="imported", ids=[{"id": "a"}, {"id": "b"}])
    probe.call("once/mark", set="imported", ids=["a", "b"]).has(new=[])
    return "An imported key can be read, and imported ids are done."


def key_limit(probe: Probe) -> str:
    """It fills the workflow, so it comes after every promise that makes a key."""
    limit = probe.limits["state"]["keys"]
    probe.new_key("last")
    live = probe.call("workflow/inspect", space="state", prefix="last").of("liveKeys")
    for numbers in batches(range(limit - live - 1), COMMIT_STEPS):
        steps = [{"operation": "state/set", "key": f"fill-{each}", "value": 1} for each in numbers]
        probe.call("workflow/commit", steps=steps)
    # Only two, since each that is refused reads every key.
    writes = [{"key": f"last-{each}", "value": 1} for each in range(2)]
    if (winners := len(probe.race("state/set", writes, "limit_exceeded"))) != 1:
        detail = f"{winners} of 2 writers got the last of {counted(limit, 'place')}."
        raise Broken("state/set", detail, Suspect.CONDITIONS if winners else Suspect.CODE)
    return f"At the limit of {counted(limit, 'key')}, one of 2 writers gets the last place."
