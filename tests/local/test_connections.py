"""Callers that stop half way, and files that must not be held whole in memory."""

import socket
import threading
import time
import tracemalloc
from contextlib import closing, suppress
from typing import NamedTuple

import httpx
import pytest

from tests.files.samples import png_of
from tests.local.in_thread import served_in_a_thread
from tests.support.api import Api
from tests.support.waiting import until
from wfstate.rules.limits import FILE_BYTES, MIB
from wfstate_local import server
from wfstate_local.app import App
from wfstate_local.connections import WatchedConnection
from wfstate_local.folder_files import FolderFiles

IMAGE = png_of(FILE_BYTES)


class Served(NamedTuple):
    api: Api
    port: int
    connections: set

    def connect(self, sent):
        connection = socket.create_connection(("127.0.0.1", self.port), timeout=60)
        connection.sendall(sent)
        return closing(connection)

    def head(self, method, url, *headers):
        lines = [f"{method} {httpx.URL(url).raw_path.decode()} HTTP/1.1", "host: x", *headers]
        return "\r\n".join([*lines, "", ""]).encode()

    def download(self):
        files = self.api.services.files()
        files.write("hosted/a.png", IMAGE)
        return self.head("GET", files.download_url("hosted/a.png", 60))


@pytest.fixture
def served(api_on, sqlite_store):
    listener, url = server.listen("127.0.0.1", 0)
    api = api_on(sqlite_store)
    files = api.services.files()._replace(base_url=url)
    api = api.with_services(files=lambda: files)
    with served_in_a_thread(App(api.services), listener) as http:
        yield Served(api, httpx.URL(url).port, http.server_state.connections)


@pytest.fixture
def short_patience(monkeypatch):
    monkeypatch.setattr(WatchedConnection, "stall_seconds", 0.2)
    monkeypatch.setattr(WatchedConnection, "check_seconds", 0.02)


@pytest.mark.parametrize("headers", [(), ("connection: close",)])
def test_a_caller_that_has_closed_its_sending_side_still_gets_its_reply(served, headers):
    for _ in range(20):
        with served.connect(served.head("GET", "/v1/health", *headers)) as connection:
            connection.shutdown(socket.SHUT_WR)
            reply = b"".join(iter(lambda: connection.recv(4096), b""))
        assert reply.startswith(b"HTTP/1.1 200")
        assert reply.endswith(b"}")


def half_an_upload(served):
    url = served.api.ok("storage/upload-file", sizeBytes=200_000)["url"]
    return served.head("PUT", url, "content-length: 200000") + bytes(100_000)


STALLS = {
    "before its request": lambda _: b"",
    "in its headers": lambda _: b"POST /v1/tokens/current HTTP/1.1\r\nhost",
    "in its body": half_an_upload,
    "in its download": Served.download,
}


@pytest.mark.usefixtures("short_patience")
@pytest.mark.parametrize("where", STALLS)
def test_a_connection_that_stalls_is_closed(served, where):
    with served.connect(STALLS[where](served)) as connection:
        until(lambda: served.connections)
        until(lambda: not served.connections)
        received = 0
        with suppress(ConnectionResetError):
            while piece := connection.recv(MIB):
                received += len(piece)
    assert received < FILE_BYTES
    assert list(served.api.services.files().names("uploads")) == []


@pytest.mark.usefixtures("short_patience")
def test_a_connection_that_is_idle_or_waits_for_the_service_is_no_stall(served, monkeypatch):
    answer = threading.Event()
    monkeypatch.setattr(FolderFiles, "open", lambda *_: answer.wait(60) and None)
    health = served.head("HEAD", "http://x/v1/health")
    with served.connect(served.download()) as waiting, served.connect(health) as idle:
        assert idle.recv(MIB)
        with served.connect(b"") as later_and_stalled:
            assert later_and_stalled.recv(1) == b""
        answer.set()
        assert waiting.recv(12) == b"HTTP/1.1 404"
        idle.sendall(health)
        assert idle.recv(8) == b"HTTP/1.1"


@pytest.mark.usefixtures("short_patience")
def test_a_slow_upload_is_no_stall(served):
    url = served.api.ok("storage/upload-file", sizeBytes=30)["url"]
    with served.connect(served.head("PUT", url, "content-length: 30")) as connection:
        for _ in range(30):
            time.sleep(WatchedConnection.stall_seconds / 15)
            connection.sendall(b"x")
        assert connection.recv(12) == b"HTTP/1.1 200"


def test_headers_without_end_are_cut_off(served):
    with served.connect(b"GET / HTTP/1.1\r\nx: ") as connection, pytest.raises(ConnectionError):
        connection.sendall(b"a" * 64 * MIB)


def test_an_upload_is_taken_hosted_and_served_without_being_held_in_memory(served):
    ticket = served.api.ok("storage/upload-file", sizeBytes=FILE_BYTES)
    put = served.head("PUT", ticket["url"], f"content-length: {FILE_BYTES}") + IMAGE
    tracemalloc.start()
    try:
        with served.connect(put) as connection:
            assert connection.recv(12) == b"HTTP/1.1 200"
        url = served.api.ok("storage/host-file", uploadId=ticket["uploadId"])["url"]
        with served.connect(served.head("GET", url, "connection: close")) as connection:
            assert sum(map(len, iter(lambda: connection.recv(65536), b""))) > FILE_BYTES
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < FILE_BYTES / 4
    assert httpx.head(url, verify=False).headers["content-length"] == str(FILE_BYTES)
