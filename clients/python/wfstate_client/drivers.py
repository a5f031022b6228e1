"""All of the client's I/O, done in two ways. Everything else is written once, against `Driver`."""

import asyncio
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import AbstractAsyncContextManager, suppress
from contextvars import copy_context
from threading import Lock
from typing import Any, TypeVar

import httpx

from wfstate import __version__
from wfstate_client.blocking import Flow, run
from wfstate_client.clock import Chore, Clock
from wfstate_client.errors import ConfigurationError
from wfstate_client.in_process import InProcessTransport

T = TypeVar("T")

CANCELLED_GRACE_SECONDS = 5

_HTTP_OPTIONS: dict[str, Any] = {
    # A proxy in the environment cannot reach this machine's service, and must not see its token.
    "mounts": dict.fromkeys(["all://localhost", "all://127.0.0.1", "all://[::1]"]),
    "headers": {"user-agent": f"wfstate/{__version__}"},
}


class Driver(ABC):
    clock: Clock
    _connected_in: int | None = None
    _transport: object

    @property
    def _has_inherited_connections(self) -> bool:
        """A forked child shares its parent's sockets, so either could read the other's replies."""
        has_sockets = not isinstance(self._transport, InProcessTransport)
        return has_sockets and self._connected_in not in (None, os.getpid())

    @abstractmethod
    async def request(self, method: str, url: str, **parts: Any) -> httpx.Response: ...

    @abstractmethod
    async def sleep(self, seconds: float) -> None: ...

    @abstractmethod
    async def offload(self, slow: Callable[[], T]) -> T:
        """Call a function that may block."""

    @abstractmethod
    def repeat(self, chore: Chore, first_pause: float) -> Callable[[], Flow[None]]:
        """Do a chore in the background. Returns the flow that stops it."""

    @abstractmethod
    async def together(self, flows: Sequence[Flow[None]], wind_down: Callable[[], None]) -> None:
        """Run flows side by side. If one fails, `wind_down` tells the others to end soon."""

    @abstractmethod
    def new_mutex(self) -> AbstractAsyncContextManager[object]:
        """For flows that run `together`."""

    @abstractmethod
    async def uninterrupted(self, flow: Flow[T]) -> T:
        """If the caller is cancelled, the flow still gets a little time to finish."""

    @abstractmethod
    async def clean_up(self, flow: Flow[None], after: BaseException) -> None:
        """The same, after a failure, which may itself be a cancellation."""

    @abstractmethod
    async def close(self) -> None: ...


class BlockingDriver(Driver):
    def __init__(self, transport: httpx.BaseTransport | None, clock: Clock) -> None:
        self._transport: httpx.BaseTransport | None = transport
        self._http = httpx.Client(transport=transport, **_HTTP_OPTIONS)
        self.clock = clock

    async def request(self, method: str, url: str, **parts: Any) -> httpx.Response:
        if self._has_inherited_connections:
            if self._transport:
                self._transport.close()  # only this process's copies of its sockets
            self._http = httpx.Client(transport=self._transport, **_HTTP_OPTIONS)
        self._connected_in = os.getpid()
        return self._http.request(method, url, **parts)

    async def sleep(self, seconds: float) -> None:
        self.clock.sleep(seconds)

    async def offload(self, slow: Callable[[], T]) -> T:
        return slow()

    def repeat(self, chore: Chore, first_pause: float) -> Callable[[], Flow[None]]:
        return self.clock.repeat(chore, first_pause)

    async def together(self, flows: Sequence[Flow[None]], wind_down: Callable[[], None]) -> None:
        if len(flows) == 1:
            return await flows[0]
        with ThreadPoolExecutor(len(flows), "wfstate-worker") as threads:
            # Each has a copy of this thread's context, and so is under the same locks.
            started = [threads.submit(copy_context().run, run, flow) for flow in flows]
            try:
                wait(started, return_when=FIRST_EXCEPTION)
            finally:
                wind_down()
        for each in started:
            each.result()
        return None

    def new_mutex(self) -> AbstractAsyncContextManager[object]:
        return _ThreadMutex()

    async def uninterrupted(self, flow: Flow[T]) -> T:
        return await flow

    async def clean_up(self, flow: Flow[None], after: BaseException) -> None:
        await flow

    async def close(self) -> None:
        if not self._has_inherited_connections:
            self._http.close()


class _ThreadMutex:
    def __init__(self) -> None:
        self._lock = Lock()

    async def __aenter__(self) -> None:
        self._lock.acquire()

    async def __aexit__(self, *_: object) -> None:
        self._lock.release()


class AsyncioDriver(Driver):
    def __init__(self, transport: httpx.AsyncBaseTransport | None, clock: Clock) -> None:
        self._transport = transport
        self._http = httpx.AsyncClient(transport=transport, **_HTTP_OPTIONS)
        self.clock = clock

    async def request(self, method: str, url: str, **parts: Any) -> httpx.Response:
        if self._has_inherited_connections:
            # Closing an asyncio connection would end it for the parent too.
            if self._transport:
                raise ConfigurationError(
                    "This client's transport was in use before the process forked. "
                    "Make a new transport and a new AsyncClient in the child."
                )
            self._http = httpx.AsyncClient(**_HTTP_OPTIONS)
        self._connected_in = os.getpid()
        return await self._http.request(method, url, **parts)

    async def sleep(self, seconds: float) -> None:
        await self.clock.async_sleep(seconds)

    async def offload(self, slow: Callable[[], T]) -> T:
        return await asyncio.to_thread(slow)

    def repeat(self, chore: Chore, first_pause: float) -> Callable[[], Flow[None]]:
        return self.clock.async_repeat(chore, first_pause)

    async def together(self, flows: Sequence[Flow[None]], wind_down: Callable[[], None]) -> None:
        async def watched(flow: Flow[None]) -> None:
            try:
                await flow
            except BaseException:
                wind_down()
                raise

        if len(flows) == 1:
            return await flows[0]
        for ending in await asyncio.gather(*map(watched, flows), return_exceptions=True):
            if ending:
                raise ending
        return None

    def new_mutex(self) -> AbstractAsyncContextManager[object]:
        return asyncio.Lock()

    async def uninterrupted(self, flow: Flow[T]) -> T:
        task = asyncio.create_task(flow)
        try:
            await asyncio.wait([task])
        except asyncio.CancelledError:
            await _allow_to_finish(task)
            raise
        return task.result()

    async def clean_up(self, flow: Flow[None], after: BaseException) -> None:
        if isinstance(after, asyncio.CancelledError):
            await _allow_to_finish(asyncio.create_task(flow))
        else:
            await self.uninterrupted(flow)

    async def close(self) -> None:
        if not self._has_inherited_connections:
            await self._http.aclose()


async def _allow_to_finish(task: asyncio.Task[Any]) -> None:
    """For a caller that was cancelled, and will say so whatever becomes of the task."""
    deadline = asyncio.get_running_loop().call_later(CANCELLED_GRACE_SECONDS, task.cancel)
    while not task.done():
        # anyio's scopes, and so Starlette, cancel again at every await.
        with suppress(asyncio.CancelledError):
            await asyncio.wait([task])
    deadline.cancel()
    if not task.cancelled():
        task.exception()  # or asyncio would log it as forgotten
