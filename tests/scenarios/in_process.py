"""The scenarios' faults, between a client and the operations in its own process."""

from unittest import mock

import httpx

from tests.support.clock import SECOND, START
from wfstate.rules import values
from wfstate_client import in_process
from wfstate_client.in_process import InProcessTransport


def service_at(url, time):
    """What a client with this URL would open, with its time starting where the others' does."""
    with mock.patch.object(in_process.time, "time", return_value=START / SECOND):
        return in_process.open_service(url, time)


class _Exchange:
    def __init__(self, request, land):
        self.path, self._land = request.url.path, land
        self.response = None

    def land(self):
        response = self._land()
        return response.status_code, response.text

    def answer(self, status, text, headers=None, missing_bytes=0):
        named = {name.replace("_", "-"): str(value) for name, value in (headers or {}).items()}
        self.response = httpx.Response(status, text=text, headers=named)

    def hang_up(self):
        self.response = None

    wait_for_hang_up = hang_up


class FaultyTransport(InProcessTransport):
    def __init__(self, service, faults):
        super().__init__(service, closes_service=False)
        self._faults = faults

    def handle_request(self, request):
        exchange = _Exchange(request, lambda: InProcessTransport.handle_request(self, request))
        operation = "/".join(request.url.path.split("/")[-2:])
        self._faults.receive(exchange, operation, values.loads(request.content.decode()))
        if exchange.response is None:
            raise httpx.ReadError("no reply")
        return exchange.response
