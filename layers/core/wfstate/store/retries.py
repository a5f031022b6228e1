"""The store as one call sees it: reads that are tried again, and commits that are resent."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from random import Random
from typing import TypeVar

from wfstate.clock import Clock
from wfstate.rules.limits import SECOND_MS
from wfstate.rules.problems import OutcomeUnknown, Unavailable
from wfstate.store.port import (
    MOST_READ_TOGETHER,
    MOST_ROWS_PER_CALL,
    Action,
    Address,
    Page,
    Rejected,
    ReplyLost,
    Rows,
    Store,
    StoreBusy,
    StoreError,
    StoreFull,
)

T = TypeVar("T")

PATIENCE_MS = 5 * SECOND_MS
# DynamoDB settles a stuck transaction when it is resent more than 5 s after it was first sent.
RESEND_MS = 8 * SECOND_MS
# A call starts nothing new after this, so that its last resend ends within the gateway's 30 s.
CALL_MS = 15 * SECOND_MS

_LONGEST_WAIT_MS = 400
# This is longer than a rival writer takes from one write to its next.
_LULL_MS = 30
_CHANCE_REGARDLESS = 0.05


class InDoubt(OutcomeUnknown):
    """A commit may have landed. Only its operation knows what the caller should do next."""


def batches(items: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))


class Backoff:
    def __init__(self, clock: Clock, random: Random, deadline: int) -> None:
        self._clock, self._random, self._deadline = clock, random, deadline
        self._failures = 0

    def wait(self, cause: Exception | None) -> None:
        """Sleep before another try, or give up."""
        if (left := self._deadline - self._clock.now()) <= 0:
            raise Unavailable from cause
        self._failures += 1
        longest = min(_LONGEST_WAIT_MS, 20 * 2**self._failures, left)
        self._clock.sleep(self._random.uniform(0, longest))


class RetryingStore:
    def __init__(self, open_store: Callable[[], Store], clock: Clock, random: Random) -> None:
        self.commits = 0
        """How many commits this call has sent, failed ones included."""
        self.wrote = False
        self._store, self._clock, self._random = open_store, clock, random
        self.started_at = clock.now()
        self._deadline = self.started_at + CALL_MS

    def backoff(self) -> Backoff:
        """Start the time for which one piece of work may be tried again."""
        now = self._clock.now()
        if now >= self._deadline:
            raise Unavailable
        return Backoff(self._clock, self._random, min(now + PATIENCE_MS, self._deadline))

    def get(self, addresses: Sequence[Address], backoff: Backoff | None = None) -> Rows:
        found: Rows = {}
        while unread := [address for address in addresses if address not in found]:
            backoff = backoff or self.backoff()
            if read := self._read(partial(self._store().get, unread[:MOST_ROWS_PER_CALL]), backoff):
                # A reply holds only so many bytes, so a partial read counts as progress.
                found, backoff = found | read, None
            else:
                backoff.wait(None)
        return found

    def get_together(self, addresses: Sequence[Address], backoff: Backoff) -> Rows:
        """Rows that do not fit in one call are read in batches, each at its own instant."""
        found: Rows = {}
        for batch in batches(addresses, MOST_READ_TOGETHER):
            read = partial(self._store().get_together, batch)
            found |= self._read(read, self.backoff() if found else backoff)
        return found

    def query(self, partition: str, prefix: str, after: str | None, limit: int) -> Page:
        query = partial(self._store().query, partition, prefix, after, limit)
        return self._read(query, self.backoff())

    def commit(self, actions: Sequence[Action], stamp: str) -> None:
        """After Rejected or StoreBusy nothing was written, and the caller may decide again."""
        try:
            self._send(actions, stamp)
        except ReplyLost as lost:
            self._resend(actions, stamp, lost)
        except StoreBusy:
            raise
        except StoreFull as failure:
            raise Unavailable(str(failure)) from failure
        except StoreError as failure:
            raise Unavailable from failure
        self.wrote = True

    def shred(self) -> None:
        self._read(self._store().shred, self.backoff())

    def wait_for_a_lull(self, addresses: Sequence[Address], backoff: Backoff) -> None:
        """Wait until other writers leave these rows alone for a moment.

        DynamoDB charges for a commit that loses, and a read costs far less. The wait also ends at
        random now and then, in case the others never pause.
        """
        while addresses:
            before = self.get(addresses, backoff)
            self._clock.sleep(_LULL_MS)
            if self.get(addresses, backoff) == before or self._random.random() < _CHANCE_REGARDLESS:
                return
            backoff.wait(None)

    @contextmanager
    def tidying(self) -> Iterator[None]:
        """Wrap commits that no caller can observe, so that they do not count as its writes."""
        wrote = self.wrote
        try:
            yield
        except InDoubt as failure:
            raise Unavailable from failure.__cause__
        finally:
            self.wrote = wrote

    def _read(self, read: Callable[[], T], backoff: Backoff) -> T:
        while True:
            try:
                return read()
            except (ReplyLost, StoreBusy) as failure:
                backoff.wait(failure)
            except StoreError as failure:
                raise Unavailable from failure

    def _resend(self, actions: Sequence[Action], stamp: str, lost: StoreError) -> None:
        """Deciding again could apply the write twice, so only the same commit may be sent."""
        deadline = min(self._clock.now(), self._deadline) + RESEND_MS
        backoff = Backoff(self._clock, self._random, deadline)
        while True:
            try:
                backoff.wait(lost)
                return self._send(actions, stamp)
            except (ReplyLost, StoreBusy) as failure:
                lost = failure
            except (Rejected, StoreError, Unavailable):
                raise InDoubt from lost

    def _send(self, actions: Sequence[Action], stamp: str) -> None:
        self.commits += 1
        try:
            self._store().commit(actions, stamp)
        except Rejected as rejection:
            # If a row has this commit's stamp, an earlier copy of the commit has landed.
            if not any(row and row.was_written_in(stamp) for row in rejection.found.values()):
                raise
