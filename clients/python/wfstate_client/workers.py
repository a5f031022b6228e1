"""`once.drain`: workers that take items a few at a time, and handle each."""

import logging
import random
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace

from wfstate.rules.limits import DEFAULT_TAKE, SECOND_MS
from wfstate.rules.problems import quoted
from wfstate_client.batches import check_count
from wfstate_client.caller import Caller
from wfstate_client.errors import LeaseLost, OutcomeUnknown, Unavailable
from wfstate_client.handling import Handler
from wfstate_client.lease import Lease
from wfstate_client.results import Item, Taken
from wfstate_client.stopping import Flag, hearing_sigterm
from wfstate_client.terms import Terms

log = logging.getLogger("wfstate")

PASSING = (Unavailable, OutcomeUnknown, LeaseLost)
"""What a worker that follows its set outlives."""

# A batch should take about this long, so that other workers get their share of slow items.
_BATCH_SECONDS = 2
_LONGEST_BATCH_SECONDS = 5
_FASTEST_GROWTH = 4
_FIRST_POLL_SECONDS = 0.25
_LONGEST_POLL_SECONDS = 5
_STOP_CHECK_SECONDS = 0.25


class Workers:
    def __init__(
        self,
        caller: Caller,
        terms: Terms,
        function: Callable[[Item], object],
        *,
        limit: int | None,
        concurrency: int,
        follow: bool,
        stop: Flag | None,
    ) -> None:
        self._most = DEFAULT_TAKE if limit is None else limit
        check_count("concurrency", concurrency)
        check_count("limit", self._most)
        self._caller, self._follows = caller, follow
        self._terms, self._are_terms_checked = replace(terms, shared=concurrency > 1), False
        self._driver = driver = caller.connection.driver
        self._handler = Handler(function, driver, _log_failure if follow else None)
        self._terminated, self._given_up = threading.Event(), threading.Event()
        self._flags = [self._terminated, self._given_up, *([stop] if stop else [])]
        self._turns = [driver.new_mutex() for _ in range(concurrency)]

    async def run(self) -> None:
        # A worker that follows has no other way to end. Any other was cut short.
        with hearing_sigterm(self._terminated, ends_the_process=not self._follows):
            workers = [self._work(number) for number in range(len(self._turns))]
            await self._driver.together(workers, self._given_up.set)
        self._handler.raise_failures(self._terms.set_name)
        if self._terminated.is_set() and not self._follows:
            raise InterruptedError("SIGTERM stopped the drain, so items may be left.")

    @property
    def _should_stop(self) -> bool:
        return any(flag.is_set() for flag in self._flags)

    async def _work(self, number: int) -> None:
        limit, poll = 1, _FIRST_POLL_SECONDS
        while not self._should_stop:
            started = self._driver.clock.now()
            try:
                taken, handled, free_in = await self._handle_a_batch(number, limit)
            except PASSING as error:
                if not self._follows or self._given_up.is_set():
                    raise
                log.warning("%s The worker goes on.", error.detail)
                limit, free_in = 1, None
            else:
                if handled:
                    limit = self._next_limit(limit, (self._driver.clock.now() - started) / handled)
                    poll = _FIRST_POLL_SECONDS
                # Items come in the order in which they came free. So once a failed one is back,
                # all that waited before it have had their turn.
                if self._handler.has_come_round:
                    return
                # More may have come while the batch was handled.
                if taken.more or taken.items:
                    continue
                if not self._follows:
                    return
            pause = random.uniform(poll / 2, poll)
            await self._rest(pause if free_in is None else min(pause, free_in))
            poll = min(2 * poll, _LONGEST_POLL_SECONDS)

    async def _handle_a_batch(self, number: int, limit: int) -> tuple[Taken, int, float | None]:
        """Also returns how many items it handled, and the seconds until the next comes free."""
        lease, clock, handled = Lease(self._caller, self._terms), self._driver.clock, 0
        async with lease.kept():
            taken, started = await self._take(lease, limit), clock.now()
            for once_id in taken.parked:
                log.warning("%s is parked, because its runs kept dying.", quoted(str(once_id)))
            for name, item in lease.hand_out((each.id, each) for each in taken.items):
                is_overdue = handled and clock.now() - started > _LONGEST_BATCH_SECONDS
                if self._should_stop or is_overdue:
                    break
                async with self._turn_of(number, alone=lease.has_lapsed_before(name)):
                    # The turn may have been long in coming.
                    if not self._should_stop and lease.is_to_handle(name):
                        await self._handler.handle(lease, name, item)
                        handled += 1
        if taken.next_at is None:
            return taken, handled, None
        free_in = lease.seconds_until(taken.next_at, taken) - (clock.now() - started)
        return taken, handled, max(free_in, 1 / SECOND_MS)

    async def _take(self, lease: Lease, limit: int) -> Taken:
        if not self._are_terms_checked:
            await lease.check_terms()
            self._are_terms_checked = True
        try:
            return await lease.take(limit)
        except LeaseLost:
            self._given_up.set()  # It is a lock around the drain, which no later Take will have.
            raise

    @asynccontextmanager
    async def _turn_of(self, number: int, alone: bool) -> AsyncIterator[None]:
        """An item that may have killed its last runner must take no other down with it."""
        async with AsyncExitStack() as held:
            for mutex in self._turns if alone else [self._turns[number]]:
                await held.enter_async_context(mutex)
            yield

    def _next_limit(self, limit: int, seconds_each: float) -> int:
        fitting = int(_BATCH_SECONDS / max(seconds_each, _BATCH_SECONDS / self._most))
        return max(1, min(fitting, _FASTEST_GROWTH * limit))

    async def _rest(self, seconds: float) -> None:
        until = self._driver.clock.now() + seconds
        while not self._should_stop and (left := until - self._driver.clock.now()) > 0:
            await self._driver.sleep(min(left, _STOP_CHECK_SECONDS))


def _log_failure(name: str, error: Exception) -> None:
    log.warning("Handling %s failed.", quoted(name), exc_info=error)
