"""On loopback: pages to poll, a receiver for alerts, and a way to the service that can break."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit
from xml.sax.saxutils import escape

import httpx

from tests.support.waiting import PATIENCE, until


def rss_of(*guids):
    items = (
        f"<item><guid>{each}</guid><title>{each}</title></item>" for each in map(escape, guids)
    )
    return f'<rss version="2.0"><channel><title>News</title>{"".join(items)}</channel></rss>'


class Site(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, service_url):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.service = httpx.Client(base_url=service_url, trust_env=False, timeout=PATIENCE)
        self.reset()

    def reset(self):
        self.feed = rss_of()
        self.rows = []
        self.page_size = None
        self.reply_for = lambda alert: {"ok": True}
        self.image = b""
        self.alerts = []
        self.status_for = lambda alert: 200
        self.calls = []
        """The operation and the request of each call to the service."""
        self.fault_for = lambda operation, request: None
        """Gives "lost" to drop the service's reply, or a status to answer without asking it."""
        self.chat = None

    def take(self, field="id"):
        """One field of each alert that arrived, accepted or not, since the last call."""
        taken, self.alerts = self.alerts, []
        return sorted(alert[field] for alert in taken)

    def refuse(self, *ids):
        self.status_for = lambda alert: 500 if alert.get("id") in ids else 200

    def fail_once(self, operation, fault, after=0):
        faults = iter([*[None] * after, fault])
        self.fault_for = lambda called, request: next(faults, None) if called == operation else None

    def operations(self):
        return [operation for operation, _ in self.calls]

    @contextmanager
    def holding_alerts(self):
        """Gives a function that waits for so many alerts. Those stay held, and later ones pass."""
        resume = threading.Event()

        def hold(alert):
            resume.wait()
            return 200

        def wait_for(count):
            until(lambda: len(self.alerts) >= count)
            self.refuse()

        self.status_for = hold
        try:
            yield wait_for
        finally:
            resume.set()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        site, address = self.server, urlsplit(self.path)
        if address.path == "/feed.xml":
            self._reply(200, "application/xml; charset=utf-8", site.feed.encode())
        elif address.path == "/image":
            self._reply(200, "image/png", site.image)
        else:
            (after,) = parse_qs(address.query).get("after", [None])
            rows = [row for row in site.rows if after is None or int(row["id"]) > int(after)]
            self._reply_json(200, rows[: site.page_size])

    def do_POST(self):
        site, body = self.server, self.rfile.read(int(self.headers.get("content-length", 0)))
        if self.path.startswith("/v1/"):
            self._pass_on(body)
        elif self.path.startswith("/chat/"):
            self._reply_json(200, site.chat(json.loads(body)))
        else:
            alert, status_for = json.loads(body), site.status_for
            site.alerts.append(alert)
            self._reply_json(status_for(alert), site.reply_for(alert))

    def _pass_on(self, body):
        site, operation = self.server, "/".join(self.path.split("/")[-2:])
        request = json.loads(body or "{}")
        site.calls.append((operation, request))
        fault = site.fault_for(operation, request)
        if isinstance(fault, int):
            return self._reply_json(fault, {"message": "Not now"})
        headers = {"authorization": self.headers["authorization"]}
        reply = site.service.post(self.path, content=body, headers=headers)
        if fault != "lost":
            self._reply(reply.status_code, "application/json", reply.content)
        return None

    def _reply_json(self, status, document):
        self._reply(status, "application/json", json.dumps(document).encode())

    def _reply(self, status, content_type, content):
        # The caller may have been killed.
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("content-type", content_type)
            self.send_header("content-length", str(len(content)))
            if status == 302:
                self.send_header("location", f"{self.server.url}/sign-in")
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *arguments):
        pass


@contextmanager
def site_running(service_url):
    with Site(service_url) as site:
        threading.Thread(target=site.serve_forever, args=[0.05]).start()
        try:
            yield site
        finally:
            site.shutdown()
