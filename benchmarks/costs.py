"""What each call costs on AWS, sent as the Python client sends it."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from benchmarks import prices
from benchmarks.metered import MeteredStack, Usage
from wfstate.rules.limits import BOUNDS, COMMIT_STEPS
from wfstate_client import Client, steps

MOST_KEYS = BOUNDS["state_keys"][1]

_HEAD = """\
| Call | Read units | Write units | $ a million: DynamoDB | In all |
|---|--:|--:|--:|--:|"""
_VALUE = "v" * 100
_HUNDRED = [f"{number:064x}" for number in range(100)]


class Case(NamedTuple):
    name: str
    """Empty for work that only prepares for the next."""
    work: Callable[[Client], object]


def fill_with_keys(client: Client, count: int) -> None:
    missing = [f"key-{n}" for n in range(len(list(client.workflow.keys())), count)]
    for start in range(0, len(missing), COMMIT_STEPS):
        client.commit(*(steps.state.set(key, 1) for key in missing[start : start + COMMIT_STEPS]))


def cases(stack: MeteredStack) -> list[Case]:
    """In order: each finds what the earlier ones left."""

    def with_lock(client: Client) -> None:
        with client.lock("job") as lock:
            lock.state.set("k", _VALUE)

    def first_writes(client: Client) -> None:
        client.state.increment("counter")
        client.storage.set("list", [])

    revoked = stack.client.tokens.create(all_workflows=True).token_id
    bare = {"key": "k", "value": _VALUE}
    mark_and_add = steps.once.mark("s", "c"), steps.state.increment("counter")
    return [
        Case(*each)
        for each in [
            ("", first_writes),
            ("`state/get`", lambda c: c.state.get("counter")),
            ("`state/set`, creating", lambda c: c.state.set("k", _VALUE)),
            ("`state/set`, overwriting", lambda c: c.state.set("k", _VALUE)),
            ("`state/set`, at a version", lambda c: c.state.set("k", _VALUE, expected_version=2)),
            (
                "`state/set`, at a version, with no `idempotencyKey`",
                lambda _: stack.post_bare("state/set", **bare, expectedVersion=3),
            ),
            (
                "`state/set`, `ifChanged`, with no change",
                lambda c: c.state.set("k", _VALUE, if_changed=True),
            ),
            ("", lambda c: c.state.set("large", "v" * 8000)),
            ("`state/set`, overwriting 8 KB", lambda c: c.state.set("large", "w" * 8000)),
            ("`state/increment`", lambda c: c.state.increment("counter")),
            ("`state/history`, 4 versions", lambda c: list(c.state.history("k"))),
            ("Taking a lock, a `state/set` under it, and releasing it", with_lock),
            ("`state/delete`", lambda c: c.state.delete("k")),
            ("`storage/get`", lambda c: c.storage.get("list")),
            ("`storage/has`", lambda c: c.storage.has("list")),
            ("`storage/set`, overwriting", lambda c: c.storage.set("list", [])),
            ("`storage/append-unique`, adding", lambda c: c.storage.append_unique("list", "a")),
            (
                "`storage/append-unique`, already there",
                lambda c: c.storage.append_unique("list", "a"),
            ),
            ("`storage/remove-from-list`", lambda c: c.storage.remove_from_list("list", "a")),
            ("`storage/delete`", lambda c: c.storage.delete("list")),
            ("`storage/upload-file`", lambda c: c.storage.upload_file(1)),
            ("`storage/host-file`", lambda c: c.storage.host_file(b"GIF89a")),
            ("`once/claim`, 1 new id", lambda c: c.once.claim("s", "a", token="run")),
            ("`once/release`, 1 id", lambda c: c.once.release("s", "a", "run")),
            ("`once/confirm`, 1 id", lambda c: c.once.confirm("s", "a", "run")),
            ("`once/forget`, 1 id", lambda c: c.once.forget("s", "a")),
            ("`once/mark`, 1 new id", lambda c: c.once.mark("s", "b")),
            ("`once/claim`, 100 new ids", lambda c: c.once.claim("t", _HUNDRED, token="run")),
            ("`once/confirm`, 100 ids", lambda c: c.once.confirm("t", _HUNDRED, "run")),
            ("`once/claim`, 100 done ids", lambda c: c.once.claim("t", _HUNDRED)),
            ("`once/add`, 1 item", lambda c: c.once.add("q", {"a": _VALUE})),
            ("`once/take`, 1 item", lambda c: c.once.take("q", token="run")),
            ("`once/take`, with none free", lambda c: c.once.take("q")),
            ("`once/fail`, 1 item", lambda c: c.once.fail("q", "a", "run")),
            ("`once/retry`, 1 item", lambda c: c.once.retry("q", "a")),
            ("`workflow/commit`, a mark and an increment", lambda c: c.commit(*mark_and_add)),
            ("`workflow/throttle`", lambda c: c.throttle("vendor", 10, per=1)),
            ("`workflow/heartbeat`", lambda c: c.heartbeat("90m")),
            ("`workflow/status`, of all the above", lambda c: c.workflow.status()),
            (
                "`nodes/run`, a State Get",
                lambda c: c.nodes.run({"actionType": "State Get", "key": "counter"}),
            ),
            ("`workflow/inspect`, 100 ids", lambda c: list(c.workflow.ids("t"))),
            ("`workflow/import-key`", lambda c: c.workflow.import_key("state", "i", _VALUE, None)),
            (
                "`workflow/import-ids`, 100 ids",
                lambda c: c.workflow.import_ids("u", [(each, None) for each in _HUNDRED]),
            ),
            ("`workflows/list`", lambda c: c.workflows()),
            ("`workflow/delete`, of all the above", lambda c: c.workflow.delete()),
            ("`tokens/create`", lambda c: c.tokens.create(all_workflows=True)),
            ("`tokens/list`", lambda c: c.tokens.list()),
            ("`tokens/current`", lambda c: c.tokens.current()),
            ("`tokens/revoke`", lambda c: c.tokens.revoke(revoked)),
        ]
    ]


def usage_to_create(nth_key: int) -> Usage:
    stack = MeteredStack(StateKeys=MOST_KEYS)
    stack.usage_of(lambda client: fill_with_keys(client, nth_key - 1))
    return stack.usage_of(lambda client: client.state.set("last", _VALUE))


def cost_table() -> str:
    return "\n".join([_HEAD, *_rows()])


def _rows() -> Iterator[str]:
    stack = MeteredStack()
    for name, work in cases(stack):
        usage = stack.usage_of(work)
        if name:
            yield _row(name, usage)
        if name == "`state/set`, creating":
            for nth in (100, MOST_KEYS):
                yield _row(f"{name} the {nth:,}th key", usage_to_create(nth))


def _row(name: str, usage: Usage) -> str:
    dynamodb = prices.for_dynamodb(usage) * prices.MILLION
    in_all = sum(prices.by_service(usage).values()) * prices.MILLION
    units = f"{usage['read_units']} | {usage['write_units']}"
    return f"| {name} | {units} | {dynamodb:.2f} | {in_all:.2f} |"
