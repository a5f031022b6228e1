"""The result of a request that was carried out, kept so that a resend gets it back.

A result can contain a key's value. When that key is erased, the result is removed, but the receipt
stays so that a resend still does not apply twice.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from wfstate.engine.engine import Engine
from wfstate.engine.entries import erased_in_this_unit
from wfstate.engine.history import erased_through
from wfstate.engine.layout import RECEIPTS, Workflow, key_hash_in
from wfstate.engine.unit import UnitOfWork
from wfstate.engine.workspace import Workspace
from wfstate.rules import values
from wfstate.rules.limits import BATCH_SIZE, RECEIPT_MS
from wfstate.rules.problems import IdempotencyMismatch, ResultErased
from wfstate.store.port import MOST_ROWS_PER_CALL, Address, Row


class _Shown(NamedTuple):
    """A key whose value is in a result."""

    key_hash: str | None
    """None means that it may be any key. Receipts from release 0.2 or earlier do not say which."""
    version: int
    """This is 0 for a `storage` key, because its results have no version."""


class Receipt(NamedTuple):
    address: Address
    fingerprint: str
    result_keys: Sequence[Address | None]
    """The key that the result is about or, for a commit, the key of each step."""

    def replay(self, unit: UnitOfWork) -> dict[str, Any] | None:
        if (stored := _in_force(unit, self.address, self.fingerprint)) is None:
            unit.read_again_if_nothing_is_written(self.address)
            return None
        if "result" not in stored.fields:
            raise ResultErased
        return {**values.loads(stored.fields["result"]), "replayed": True}

    def keep(self, workspace: Workspace, result: Mapping[str, Any]) -> None:
        unit = workspace.unit
        # The receipt is dated after the reads, so that a workflow's delete can tell whether this
        # write may have survived it.
        expires_at = unit.read_clock() + RECEIPT_MS
        record: dict[str, Any] = {"fingerprint": self.fingerprint, "expiresAt": expires_at}
        shown = [
            (key, version)
            for key, version in zip(self.result_keys, _versions_shown(result), strict=True)
            if key and version is not None
        ]
        # A commit can read a key and then erase it. Its result must not be kept then.
        if not any(
            0 < version <= (erased_in_this_unit(workspace, unit.peek(key)) or 0)
            for key, version in shown
        ):
            shows = " ".join(f"{key_hash_in(key)}:{version}" for key, version in shown)
            record |= {"result": values.dumps(result), "shows": shows or None}
        unit.put(self.address, record, expires_at)


class Progress(NamedTuple):
    """The receipt of a series: how many of its commands have been carried out, by any copy."""

    address: Address
    fingerprint: str

    def count(self, unit: UnitOfWork) -> int:
        stored = _in_force(unit, self.address, self.fingerprint)
        return stored.fields["through"] if stored else 0

    def keep(self, unit: UnitOfWork, count: int) -> None:
        expires_at = unit.read_clock() + RECEIPT_MS
        record = {"fingerprint": self.fingerprint, "expiresAt": expires_at, "through": count}
        unit.put(self.address, record, expires_at)


def _in_force(unit: UnitOfWork, address: Address, fingerprint: str) -> Row | None:
    stored = unit.peek(address)
    if stored is None or unit.now >= stored.fields["expiresAt"]:
        return None
    if stored.fields["fingerprint"] != fingerprint:
        raise IdempotencyMismatch
    return stored


def erase_with_workflow(workspace: Workspace, address: Address, started: int) -> None:
    """Remove a receipt, for a workflow's delete that began at `started` and has erased the keys."""
    unit = workspace.unit

    def is_erased(shown: _Shown) -> bool:
        if shown.key_hash is None:
            return True
        erasure = unit.peek(workspace.workflow.erasure(shown.key_hash))
        return shown.version <= erased_through(erasure, unit.now)

    stored = unit.read(address)
    if stored and stored.fields["expiresAt"] - RECEIPT_MS <= started:
        unit.delete(address)
    else:
        # The write may have survived the delete, so its receipt must stay to stop a second copy.
        _erase_result_if(is_erased, unit, address)


def finish_purges(engine: Engine, workflow: Workflow, keys: Sequence[Address]) -> None:
    """After these keys were erased, remove what is left of their values in receipts and files."""
    addresses = {key_hash: workflow.erasure(key_hash) for key_hash in map(key_hash_in, keys)}
    erasures = engine.store.get(list(addresses.values()))
    for key_hash, address in addresses.items():
        if erasure := erasures[address]:
            _erase_results_showing(engine, workflow, key_hash, erasure)
    # A key that expired long ago has no `erased#` row, but the store's files may still have traces.
    engine.store.shred()


def _erase_results_showing(engine: Engine, workflow: Workflow, key_hash: str, erasure: Row) -> None:
    """A write that read the key cannot land after its erasure, so one pass finds every receipt."""
    address, through = workflow.erasure(key_hash), erased_through(erasure, engine.now())

    def is_erased(shown: _Shown) -> bool:
        return shown.key_hash in (key_hash, None) and 0 < shown.version <= through

    def save_position(after: str, unit: UnitOfWork) -> None:
        if (latest := unit.read(address)) and latest.fields["through"] == through:
            keep_until = (latest.purge_at or 0) * 1000
            unit.put(address, {**latest.fields, "receiptsAfter": after}, keep_until)

    after = erasure.fields.get("receiptsAfter")
    while True:
        page = engine.store.query(workflow.partition, RECEIPTS, after, BATCH_SIZE)
        rows, now = page.rows.items(), engine.now()
        left = [each for each, row in rows if any(map(is_erased, _shown_by(row, now)))]
        while left:
            erase = partial(_erase_what_fits, is_erased, left)
            left = engine.transact(erase, known=dict(page.rows))
        if (after := page.resume_after) is None:
            return
        # A busy workflow has more receipts than one call can read, so the position is saved for the
        # next purge of this key.
        engine.transact(partial(save_position, after), queue=address)


def _erase_what_fits(
    is_erased: Callable[[_Shown], bool], addresses: list[Address], unit: UnitOfWork
) -> list[Address]:
    """Erase as many results as fit in this commit, and return the receipts that are left."""
    unit.load(addresses[:MOST_ROWS_PER_CALL])
    for count, address in enumerate(addresses):
        if not unit.has_room:
            return addresses[count:]
        _erase_result_if(is_erased, unit, address)
    return []


def _erase_result_if(
    is_erased: Callable[[_Shown], bool], unit: UnitOfWork, address: Address
) -> None:
    if (stored := unit.read(address)) and any(map(is_erased, _shown_by(stored, unit.now))):
        record = {name: stored.fields[name] for name in ("fingerprint", "expiresAt")}
        unit.put(address, record, record["expiresAt"])


def _shown_by(receipt: Row, now: int) -> list[_Shown]:
    if "shows" in receipt.fields:
        pairs = (each.split(":") for each in receipt.fields["shows"].split())
        shown = [_Shown(key_hash, int(version)) for key_hash, version in pairs]
    else:
        versions = _versions_shown(values.loads(receipt.fields.get("result", "{}")))
        shown = [_Shown(None, version) for version in versions if version is not None]
    # An expired receipt can be older than its key, whose versions may have started again from 1. So
    # it counts as showing version 1, which every erasure covers.
    is_expired = now >= receipt.fields["expiresAt"]
    return [each._replace(version=min(each.version, 1)) for each in shown] if is_expired else shown


def _versions_shown(result: Mapping[str, Any]) -> list[int | None]:
    """The version of the key whose value a result shows, or None. A commit has one per step."""
    return [
        None if each.get("value", each.get("previousValue")) is None else each.get("version", 0)
        for each in result.get("results", [result])
    ]
