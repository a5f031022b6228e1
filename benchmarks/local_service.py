"""`wfstate serve` on SQLite, with its log on."""

import base64
import json
import math
import socket
import statistics
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from itertools import count, product, repeat

import httpx

from benchmarks import etcd, load
from benchmarks.measuring import (
    Row,
    peak_megabytes,
    rate_against,
    scratch,
    seconds_for,
    side_by_side,
)
from tests.files.samples import png_of
from tests.support.processes import LocalService, serving
from wfstate.rules.limits import FILE_BYTES, Limits

_CONNECTIONS = 32
_AGAINST_ETCD = f"{_CONNECTIONS} connections, against etcd's JSON gateway"
_ROUNDS = 5
_KEYS = Limits().state_keys
_VALUE = {"value": "v" * 100}


def _request(service: LocalService, operation: str, **fields: object) -> bytes:
    return load.post(f"/v1/workflows/bench/{operation}", service.token, fields)


def local() -> Iterator[Row]:
    with scratch() as folder, serving(folder) as service:
        with etcd.running_in(folder) as etcd_url:
            yield _writes_against_etcd(service, etcd_url)
            yield _gets_against_etcd(service, etcd_url)

        increment = _request(service, "state/increment", key="hot")
        times = load.latencies(service.url, 64, 5, lambda _: repeat(increment))
        assert service.post("state/get", "bench", key="hot").json()["value"] == len(times)
        cuts = statistics.quantiles(times, n=100)
        yield Row(
            "64 local writers on one key, without pause",
            f"p99 {cuts[98] * 1000:.0f} ms, median {cuts[49] * 1000:.0f} ms",
        )

        peak = peak_megabytes(service.process.pid)
        yield Row("Peak memory of the local service", f"{peak:.0f} MB", "under 150 MB", peak < 150)

        image = base64.encodebytes(png_of(FILE_BYTES)).decode()
        service.post("storage/host-file", "bench", value=image).raise_for_status()
        peak = peak_megabytes(service.process.pid)
        yield Row("The same, hosting 16 MiB inline", f"{peak:.0f} MB", "under 256 MB", peak < 256)


def local_neighbour() -> Iterator[Row]:
    """One connection writes, while another workflow keeps sending a Set of 1 MB of numbers."""
    with scratch() as folder, serving(folder) as service, ThreadPoolExecutor(1) as neighbour:
        write = _request(service, "state/increment", key="n")
        rate = partial(load.per_second, service.url, 1, lambda _: repeat(write))

        def beside_neighbour() -> float:
            stop = threading.Event()
            sending = neighbour.submit(_send_oversized_sets, service, stop)
            try:
                return rate()
            finally:
                stop.set()
                sending.result()

        alone, beside = side_by_side(5, rate, beside_neighbour)
    yield Row(
        "One local writer, beside a caller that keeps sending an oversized Set",
        f"{beside / alone:.3f}x its rate alone ({beside:,.0f} and {alone:,.0f} a second)",
    )


def _send_oversized_sets(service: LocalService, stop: threading.Event) -> None:
    body = json.dumps({"key": "k", "value": [1] * 330_000})
    url = f"{service.url}/v1/workflows/neighbour/state/set"
    headers = {"authorization": f"Bearer {service.token}"}
    with httpx.Client(headers=headers, timeout=60, verify=False) as web:
        while not stop.is_set():
            assert web.post(url, content=body).json()["limit"] == "valueBytes"


def local_purge() -> Iterator[Row]:
    """A purge rebuilds the whole file, whichever workflows fill it."""
    with scratch() as folder, serving(folder) as service:
        purge = partial(service.post, "state/delete", "bench", key="k", purge=True)
        for batches in (range(1), range(1, 100)):
            for batch in batches:
                items = [{"id": number, "payload": "p" * 400} for number in range(1000)]
                service.post("once/add", f"w{batch}", set="s", items=items).raise_for_status()
            (seconds,) = side_by_side(5, partial(seconds_for, lambda: purge().raise_for_status()))
            megabytes = (service.data / "state.sqlite3").stat().st_size / 1e6
            yield Row(f"A local purge, in a file of {megabytes:.0f} MB", f"{seconds:.2f} s")


def local_files() -> Iterator[Row]:
    image = png_of(FILE_BYTES)
    for work, strain in (
        ("20 hosts of 16 MiB at once, inline", _host_inline),
        ("20 hosts of 16 MiB at once, by upload", _host_uploads),
        ("50 stalled downloads of 16 MiB", _stall_downloads),
    ):
        with scratch() as folder, serving(folder) as service:
            strain(service, image)
            peak = peak_megabytes(service.process.pid)
        yield Row(f"Peak local memory with {work}", f"{peak:.0f} MB", "under 300 MB", peak < 300)


def _host_inline(service: LocalService, image: bytes) -> None:
    body = json.dumps({"value": base64.encodebytes(image).decode()}).encode()
    url = f"{service.url}/v1/workflows/bench/storage/host-file"
    with httpx.Client(headers={"authorization": f"Bearer {service.token}"}, timeout=60) as web:
        _twenty_at_once(lambda: web.post(url, content=body).raise_for_status())


def _host_uploads(service: LocalService, image: bytes) -> None:
    _twenty_at_once(partial(_host_upload, service, image))


def _twenty_at_once(work: Callable[[], object]) -> None:
    with ThreadPoolExecutor(20) as pool:
        list(pool.map(lambda _: work(), range(20)))


def _host_upload(service: LocalService, image: bytes) -> httpx.URL:
    ticket = service.post("storage/upload-file", "bench", sizeBytes=len(image)).json()
    httpx.put(ticket["url"], content=image, timeout=60, verify=False).raise_for_status()
    hosted = service.post("storage/host-file", "bench", uploadId=ticket["uploadId"])
    return httpx.URL(hosted.raise_for_status().json()["url"])


def _stall_downloads(service: LocalService, image: bytes) -> None:
    url = _host_upload(service, image)
    with ExitStack() as stalled:
        for _ in range(50):
            connection = stalled.enter_context(socket.create_connection((url.host, url.port)))
            connection.sendall(b"GET %s HTTP/1.1\r\nhost: bench\r\n\r\n" % url.raw_path)
            assert connection.recv(12) == b"HTTP/1.1 200"
        # By the end of this one, the others have filled their buffers.
        assert httpx.get(url, timeout=60).content == image


def _writes_against_etcd(service: LocalService, etcd_url: str) -> Row:
    """Each connection keeps writing a key of its own."""

    def ours(key: int) -> Iterator[bytes]:
        return repeat(_request(service, "state/set", key=str(key), **_VALUE))

    def theirs(key: int) -> Iterator[bytes]:
        return repeat(etcd.request("put", str(key), **_VALUE))

    rates = side_by_side(
        _ROUNDS,
        partial(load.per_second, service.url, _CONNECTIONS, ours),
        partial(load.per_second, etcd_url, _CONNECTIONS, theirs),
    )
    return rate_against(f"Durable local writes, history on, {_AGAINST_ETCD}", *rates, least=0.38)


def _gets_against_etcd(service: LocalService, etcd_url: str) -> Row:
    """Each key is stored and then read just once, so that no cache of replies can help."""

    def ours(operation: str, workflow: str, key: int, **fields: str) -> bytes:
        path = f"/v1/workflows/{workflow}/state/{operation}"
        return load.post(path, service.token, {"key": str(key), **fields})

    def theirs(operation: str, workflow: str, key: int, **fields: str) -> bytes:
        return etcd.request(operation, f"{workflow}/{key}", **fields)

    def rates(url: str, request: Callable[..., bytes], write: str, read: str) -> Iterator[float]:
        for turn in count():
            keys = [
                list(product([f"{turn}-{number}-a", f"{turn}-{number}-b"], range(_KEYS)))
                for number in range(_CONNECTIONS)
            ]
            writes = [[request(write, *key, **_VALUE) for key in own] for own in keys]
            reads = [[request(read, *key) for key in own] for own in keys]
            load.latencies(url, _CONNECTIONS, math.inf, writes.__getitem__)
            yield load.per_second(url, _CONNECTIONS, reads.__getitem__, math.inf)

    measures = rates(service.url, ours, "set", "get"), rates(etcd_url, theirs, "put", "range")
    medians = side_by_side(_ROUNDS, *(partial(next, each) for each in measures))
    return rate_against(f"Local Gets that repeat no request, {_AGAINST_ETCD}", *medians, least=0.85)
