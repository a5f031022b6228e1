"""The one way to write: decide in a unit of work, commit on condition, and start over if stale."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from typing import TypeVar

from wfstate.engine.unit import Source, Stale, UnitOfWork
from wfstate.rules.problems import Problem, Unavailable
from wfstate.services import Services
from wfstate.store.port import Address, Rejected, Rows, StoreBusy
from wfstate.store.retries import RetryingStore

T = TypeVar("T")


class Engine:
    """One call's way to the store."""

    def __init__(self, services: Services) -> None:
        self.services = services
        self.store = RetryingStore(services.store, services.clock, services.random)

    def now(self) -> int:
        return self.services.clock.now()

    def transact(
        self,
        decide: Callable[[UnitOfWork], T],
        dry_run: bool = False,
        known: Rows | None = None,
        queue: Address | None = None,
        keeps_reads: bool = False,
    ) -> T:
        """Run `decide` and commit its writes, starting again until a commit lands.

        `known` has rows that were read a moment ago, which the first attempt need not read again.
        `queue` is a row that others probably write too. Its writers in one process take turns.
        With `keeps_reads`, the first commit that is rejected is decided again without a new read.
        """
        backoff = self.store.backoff()
        source = Source(
            partial(self.store.get, backoff=backoff),
            partial(self.store.get_together, backoff=backoff),
            self.now,
        )
        with self.services.queue_for(queue) if queue else nullcontext():
            now, known, has_lost_before = self.now(), known or {}, False
            while True:
                unit = UnitOfWork(source, now, self.services.random_hex(128), known, dry_run)
                try:
                    return self._attempt(unit, decide)
                except (Rejected, Stale) as failure:
                    if unit.presumed.keys() & failure.found.keys():
                        # The failure returned the rows whose read was skipped, so the next attempt
                        # uses those, and keeps the same `now`.
                        known = known | failure.found
                        continue
                    if keeps_reads and isinstance(failure, Rejected):
                        now, known, keeps_reads = self.now(), unit.fetched | failure.found, False
                        continue
                    backoff.wait(failure)
                except StoreBusy as failure:
                    backoff.wait(failure)
                if queue and has_lost_before:
                    self.store.wait_for_a_lull(unit.rewritten, backoff)
                now, known, has_lost_before = self.now(), {}, True

    def _attempt(self, unit: UnitOfWork, decide: Callable[[UnitOfWork], T]) -> T:
        try:
            result = decide(unit)
        except Problem as refusal:
            if not isinstance(refusal, Unavailable):
                unit.confirm_reads()
            raise
        if not unit.dry_run and (actions := unit.actions()):
            self.store.commit(actions, unit.stamp)
            unit.has_landed = True
        else:
            unit.confirm_reads()
        return result
