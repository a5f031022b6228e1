"""A small HTTP load generator. A general client is slower than the servers being measured."""

import asyncio
import json
import time
from collections.abc import Callable, Iterable

import uvloop


def post(path: str, token: str | None, fields: object) -> bytes:
    body = json.dumps(fields)
    head = f"POST {path} HTTP/1.1\r\nhost: bench\r\n"
    head += f"authorization: Bearer {token}\r\n" if token else ""
    return f"{head}content-length: {len(body)}\r\n\r\n{body}".encode()


def latencies(
    url: str, connections: int, seconds: float, requests: Callable[[int], Iterable[bytes]]
) -> list[float]:
    """Each connection sends its requests until they or the time run out. Each must get a 200."""
    measured: list[float] = []

    async def connection(number: int, until: float) -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", int(url.rpartition(":")[2]))
        for message in requests(number):
            if (started := time.perf_counter()) >= until:
                break
            writer.write(message)
            head = await reader.readuntil(b"\r\n\r\n")
            length = head.lower().partition(b"content-length:")[2].split()[0]
            body = await reader.readexactly(int(length))
            assert head.startswith(b"HTTP/1.1 200"), body
            measured.append(time.perf_counter() - started)
        writer.close()

    async def run() -> None:
        until = time.perf_counter() + seconds
        await asyncio.gather(*(connection(number, until) for number in range(connections)))

    uvloop.run(run())
    return measured


def per_second(
    url: str, connections: int, requests: Callable[[int], Iterable[bytes]], seconds: float = 2
) -> float:
    started = time.perf_counter()
    return len(latencies(url, connections, seconds, requests)) / (time.perf_counter() - started)
