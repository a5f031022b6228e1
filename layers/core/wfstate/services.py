"""Everything outside the process that an operation can depend on."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from random import Random, SystemRandom
from typing import NamedTuple

from wfstate.clock import Clock, SystemClock
from wfstate.rules.limits import Limits
from wfstate.store.file_port import Files
from wfstate.store.port import Address, Store


class Services(NamedTuple):
    # The ports are opened on first use, so that a function loads only the clients it needs.
    store: Callable[[], Store]
    files: Callable[[], Files]
    limits: Limits = Limits()
    clock: Clock = SystemClock()
    random: Random = SystemRandom()
    queue_for: Callable[[Address], AbstractContextManager[object]] = nullcontext
    """A process that serves several calls at once holds this around each write to a key."""

    def random_hex(self, bits: int) -> str:
        return f"{self.random.getrandbits(bits):0{bits // 4}x}"
