"""The real operations behind a real socket that can fail, with every request held to OpenAPI."""

import json
import re
import socket
import threading
from collections import defaultdict, deque
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from jsonschema import Draft202012Validator

from tests.support.processes import ROOT
from wfstate.rules import values

TOKEN = "wfs_scenario"
_OPENAPI = json.loads((ROOT / "docs/openapi.json").read_text("utf-8"))
_PATH = re.compile(r"/v1/(?:workflows/([^/]+)/)?(\w+/[\w-]+)")


def breaches(path, body):
    """What docs/openapi.json has against a POST."""
    template = re.sub(r"^/v1/workflows/[^/]+/", "/v1/workflows/{workflowId}/", path)
    if template not in _OPENAPI["paths"]:
        return [f"{path} is not described"]
    return [f"{path}: {each.message[:200]}" for each in _validator(template).iter_errors(body)]


@cache
def _validator(template):
    content = _OPENAPI["paths"][template]["post"]["requestBody"]["content"]
    schema = content["application/json"]["schema"]
    return Draft202012Validator({**schema, "components": _OPENAPI["components"]})


# A fault is given the exchange, and decides whether the request lands and what the client hears.
def deliver(exchange):
    exchange.answer(*exchange.land())


def lose_reply(exchange):
    exchange.land()
    exchange.hang_up()


def lose_request(exchange):
    exchange.hang_up()


def cut_reply(exchange):
    status, text = exchange.land()
    exchange.answer(status, text, missing_bytes=5)
    exchange.hang_up()


def stall(exchange):
    """The reply begins, and then nothing comes until the client gives up."""
    exchange.answer(*exchange.land(), missing_bytes=5)
    exchange.wait_for_hang_up()


def gateway(status, landed=False, **headers):
    """API Gateway's own answer, which has no `code`."""

    def fault(exchange):
        if landed:
            exchange.land()
        exchange.answer(status, '{"message": "Gateway"}', headers)

    return fault


def before(action, fault=deliver):
    def staged(exchange):
        action()
        fault(exchange)

    return staged


class _Exchange(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        self._text = self.rfile.read(int(self.headers["content-length"])).decode()
        self._workflow, self._operation = _PATH.fullmatch(self.path).groups()
        self.server.receive(self, self._operation, values.loads(self._text))

    def land(self):
        response = self.server.api.on(self._workflow or "").send(self._operation, self._text)
        return response["statusCode"], response["body"]

    def answer(self, status, text, headers=None, missing_bytes=0):
        body = text.encode()
        self.send_response_only(status)
        for name, value in {"content-length": len(body), **(headers or {})}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body[: len(body) - missing_bytes])

    def hang_up(self):
        self.close_connection = True

    def wait_for_hang_up(self):
        self.connection.recv(1, socket.MSG_PEEK)
        self.hang_up()


class Faults:
    """What each request meets, and a record of them all."""

    def __init__(self):
        self.breaches = []
        self._faults = defaultdict(deque)
        self._sent = defaultdict(list)

    def plan(self, operation, *faults):
        """The next requests for this operation meet these faults."""
        self._faults[operation].extend(faults)

    def mend(self):
        self._faults.clear()

    def sent(self, operation):
        return self._sent[operation]

    def receive(self, exchange, operation, body):
        self._sent[operation].append(body)
        self.breaches += breaches(exchange.path, body)
        planned = self._faults[operation]
        (planned.popleft() if planned else deliver)(exchange)


class Network(ThreadingHTTPServer, Faults):
    def __init__(self, api):
        ThreadingHTTPServer.__init__(self, ("127.0.0.1", 0), _Exchange)
        Faults.__init__(self)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.api = api
        threading.Thread(target=self.serve_forever, args=[0.005], daemon=True).start()

    def receive(self, exchange, operation, body):
        wanted = {"authorization": f"Bearer {TOKEN}", "content-type": "application/json"}
        self.breaches += [name for name in wanted if exchange.headers[name] != wanted[name]]
        super().receive(exchange, operation, body)

    def __exit__(self, *failure):
        self.shutdown()
        self.server_close()
