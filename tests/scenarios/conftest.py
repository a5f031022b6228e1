"""Each scenario runs against all three clients, over a socket, on one clock with the service.

The Python clients also run it with no service, on both kinds of URL.
"""

from contextlib import ExitStack, closing, nullcontext
from functools import partial

import httpx
import pytest
from anyio.from_thread import start_blocking_portal

from tests.client.awaited import Awaited
from tests.client.harness import SteppedClock
from tests.scenarios.in_process import FaultyTransport, service_at
from tests.scenarios.network import TOKEN, Faults, Network
from tests.scenarios.typescript import node_running
from tests.support.api import Api
from tests.support.clock import START
from wfstate_client import AsyncClient, Client

_WITH_NO_SERVICE = [
    f"{each} on {url}" for each in ("Client", "AsyncClient") for url in ("file", "memory")
]


class ServiceClock:
    """The client's time, as the service reads it. So a lease that lapses does so for both."""

    def __init__(self, time):
        self._time = time

    def now(self):
        return START + round(self._time.now() * 1000)

    def sleep(self, milliseconds):
        self._time.sleep(milliseconds / 1000)


@pytest.fixture
def time():
    """`time.step()` lets the next renewal happen. `time.sleep(n)` stalls the run, renewals too."""
    return SteppedClock()


@pytest.fixture
def own_url(request, tmp_path):
    """The URL of a client that has no service, or else None."""
    kind = request.node.callspec.params.get("connect", "").partition(" on ")[2]
    return {"file": (tmp_path / "data").as_uri(), "memory": "memory:"}.get(kind)


@pytest.fixture
def embedded(own_url, time):
    with closing(service_at(own_url, time)) if own_url else nullcontext() as service:
        if own_url and own_url != "memory:":  # a folder goes by the system's time
            service.services = service.services._replace(clock=ServiceClock(time))
        yield service


@pytest.fixture
def rival(api_on, sqlite_store, embedded, time):
    """Another run in the same workflow, which calls the service directly."""
    if embedded:
        return Api(embedded.services).with_token(owner=embedded.owner)
    return api_on(sqlite_store).with_services(clock=ServiceClock(time))


@pytest.fixture
def network(rival, embedded):
    with nullcontext(Faults()) if embedded else Network(rival) as network:
        yield network
    assert network.breaches == []


@pytest.fixture(scope="session")
def node(typescript_project):
    with node_running(typescript_project) as node:
        yield node


@pytest.fixture(params=["Client", "AsyncClient", "TypeScript", *_WITH_NO_SERVICE])
def connect(request, network, rival, time, own_url, embedded):
    url = own_url or network.url
    settings = {"url": url, "token": TOKEN, "workflow": rival.workflow, "clock": time}
    with ExitStack() as stack:
        if request.param == "TypeScript":
            node = request.getfixturevalue("node")
            time.step = node.step
            yield partial(node.client, **settings)
            return

        def transport_for(options, over_http):
            if embedded and "url" not in options:
                return FaultyTransport(embedded, network)
            # Plain HTTP: `verify` only spares each client the loading of certificates.
            return over_http(verify=False)

        def blocking(**options):
            transport = transport_for(options, httpx.HTTPTransport)
            return stack.enter_context(Client(**settings | options, transport=transport))

        def awaited(**options):
            portal = stack.enter_context(start_blocking_portal())
            transport = transport_for(options, httpx.AsyncHTTPTransport)
            client = Awaited(AsyncClient(**settings | options, transport=transport), portal)
            stack.callback(client.close)
            return client

        yield blocking if request.param.startswith("Client") else awaited


@pytest.fixture
def client(connect):
    return connect()


@pytest.fixture
def statuses(rival):
    def of(set_name):
        entries = rival.ok("workflow/inspect", space="once", set=set_name)["entries"]
        return {entry["id"]: entry["status"] for entry in entries}

    return of
