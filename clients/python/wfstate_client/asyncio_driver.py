"""The driver of an AsyncClient. It is apart so that no other program has to load asyncio."""

import asyncio
import os
from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager, suppress
from typing import Any, TypeVar

import httpx

from wfstate_client.blocking import Flow
from wfstate_client.clock import Chore, Clock
from wfstate_client.drivers import Driver, http_options
from wfstate_client.errors import ConfigurationError

T = TypeVar("T")

CANCELLED_GRACE_SECONDS = 5


class AsyncioDriver(Driver):
    can_await = True

    def __init__(self, transport: httpx.AsyncBaseTransport | None, clock: Clock) -> None:
        self._transport: httpx.AsyncBaseTransport | None = transport
        self._by_scheme: dict[str, httpx.AsyncClient] = {}
        self.clock = clock

    async def _send(self, request: httpx.Request) -> httpx.Response:
        if self._has_inherited_connections:
            # Closing an asyncio connection would end it for the parent too.
            if self._transport:
                raise ConfigurationError(
                    "This client's transport was in use before the process forked. "
                    "Make a new transport and a new AsyncClient in the child."
                )
            self._by_scheme = {}
        self._connected_in = os.getpid()
        if self._transport:
            response = await self._transport.handle_async_request(request)
            try:
                await response.aread()
            finally:
                await response.aclose()
            return response
        if (scheme := request.url.scheme) not in self._by_scheme:
            self._by_scheme[scheme] = httpx.AsyncClient(**http_options(scheme))
        return await self._by_scheme[scheme].send(request)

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

    async def _disconnect(self) -> None:
        for each in [self._transport] if self._transport else self._by_scheme.values():
            await each.aclose()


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
