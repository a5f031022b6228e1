"""Time, as retries and leases need it. Tests pass a clock of their own."""

import sys
import time
from collections.abc import Callable
from contextlib import suppress
from threading import Event, Thread
from typing import TYPE_CHECKING

from wfstate_client.blocking import Flow, run

if TYPE_CHECKING:
    import asyncio  # Methods import it when they need it, since a blocking client starts sooner so.

Chore = Callable[[], Flow[float]]
"""It returns the seconds until it is due again."""


class Clock:
    def now(self) -> float:
        """Seconds from a fixed point. A lease runs on while a laptop sleeps, so this does too."""
        if sys.platform == "linux":
            return time.clock_gettime(time.CLOCK_BOOTTIME)
        if sys.platform == "darwin":
            return time.clock_gettime(time.CLOCK_MONOTONIC)
        return time.monotonic()

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    def wait(self, event: Event, seconds: float) -> bool:
        """Sleep unless the event is set first, and say whether it was."""
        return event.wait(seconds)

    def repeat(self, chore: Chore, first_pause: float) -> Callable[[], Flow[None]]:
        """Do a chore in the background. Returns the flow that stops it."""
        stopping = Event()

        def keep_on(pause: float) -> None:
            while not self.wait(stopping, pause):
                pause = run(chore())

        async def stop() -> None:
            stopping.set()
            thread.join()

        thread = Thread(target=keep_on, args=[first_pause], name="wfstate-lease", daemon=True)
        thread.start()
        return stop

    async def async_sleep(self, seconds: float) -> None:
        import asyncio

        await asyncio.sleep(seconds)

    async def async_wait(self, event: "asyncio.Event", seconds: float) -> bool:
        import asyncio

        with suppress(TimeoutError):
            await asyncio.wait_for(event.wait(), seconds)
        return event.is_set()

    def async_repeat(self, chore: Chore, first_pause: float) -> Callable[[], Flow[None]]:
        import asyncio

        stopping = asyncio.Event()

        async def keep_on(pause: float) -> None:
            while not await self.async_wait(stopping, pause):
                pause = await chore()

        async def stop() -> None:
            stopping.set()
            task.cancel()
            await asyncio.wait([task])

        task = asyncio.create_task(keep_on(first_pause), name="wfstate-lease")
        return stop
