"""All of the client's I/O. Everything else is written once, against `Driver`."""

import os
import ssl
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import AbstractAsyncContextManager, closing
from contextvars import copy_context
from functools import lru_cache
from threading import Lock
from typing import Any, TypeVar

import httpx

from wfstate import __version__
from wfstate_client.blocking import Flow, run
from wfstate_client.clock import Chore, Clock
from wfstate_client.in_process import InProcessTransport

T = TypeVar("T")

_HEADERS = {"user-agent": f"wfstate/{__version__}", "accept-encoding": "gzip"}
# Parsing a URL takes a tenth of a call's time, and a client calls the same few again and again.
_parsed = lru_cache(256)(httpx.URL)


def http_options(scheme: str) -> dict[str, Any]:
    return {
        # A proxy in the environment cannot reach a local service, and must not see its token.
        "mounts": dict.fromkeys(["all://localhost", "all://127.0.0.1", "all://[::1]"]),
        # Loading the certificates takes longer than a call. Plain HTTP has no use for them.
        "verify": scheme == "https" or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
    }


class Driver(ABC):
    clock: Clock
    can_await = False
    _is_closed = False
    _connected_in: int | None = None
    _transport: object

    @property
    def _has_inherited_connections(self) -> bool:
        """A forked child shares its parent's sockets, so either could read the other's replies."""
        has_sockets = not isinstance(self._transport, InProcessTransport)
        return has_sockets and self._connected_in not in (None, os.getpid())

    async def request(
        self,
        method: str,
        url: str,
        *,
        timeout: httpx.Timeout,
        content: bytes | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> httpx.Response:
        if self._is_closed:
            raise RuntimeError("Cannot send a request, as the client has been closed.")
        request = httpx.Request(
            method,
            _parsed(url),
            content=content,
            headers={**_HEADERS, **(headers or {})},
            extensions={"timeout": timeout.as_dict()},
        )
        response = await self._send(request)
        response.request = request
        return response

    async def close(self) -> None:
        self._is_closed = True
        if not self._has_inherited_connections:
            await self._disconnect()

    @abstractmethod
    async def _send(self, request: httpx.Request) -> httpx.Response:
        """With its body read."""

    @abstractmethod
    async def _disconnect(self) -> None: ...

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


class BlockingDriver(Driver):
    def __init__(self, transport: httpx.BaseTransport | None, clock: Clock) -> None:
        self._transport: httpx.BaseTransport | None = transport
        self._by_scheme: dict[str, httpx.Client] = {}
        self.clock = clock

    async def _send(self, request: httpx.Request) -> httpx.Response:
        if self._has_inherited_connections:
            self._by_scheme = {}
            if self._transport:
                self._transport.close()  # only this process's copies of its sockets
        self._connected_in = os.getpid()
        if self._transport:
            with closing(self._transport.handle_request(request)) as response:
                response.read()
            return response
        if (scheme := request.url.scheme) not in self._by_scheme:
            self._by_scheme.setdefault(scheme, httpx.Client(**http_options(scheme)))
        return self._by_scheme[scheme].send(request)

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

    async def _disconnect(self) -> None:
        for each in [self._transport] if self._transport else self._by_scheme.values():
            each.close()


class _ThreadMutex:
    def __init__(self) -> None:
        self._lock = Lock()

    async def __aenter__(self) -> None:
        self._lock.acquire()

    async def __aexit__(self, *_: object) -> None:
        self._lock.release()
