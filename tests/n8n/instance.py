"""The real n8n, as a server on loopback that calls nothing else."""

import json
import os
import signal
import subprocess
import time
from contextlib import suppress

import httpx

from tests.n8n.execution import Execution
from tests.support.aws import SAFE_ENVIRONMENT
from tests.support.processes import free_port

_SWITCHED_OFF = [
    "AI",
    "AI_GATEWAY",
    "COMMUNITY_PACKAGES",
    "DIAGNOSTICS",
    "DYNAMIC_BANNERS",
    "LICENSE_AUTO_RENEW",
    "MCP_COMMUNITY_NODE_DISCOVERY",
    "PERSONALIZATION",
    "TEMPLATES",
    "UNVERIFIED_PACKAGES",
    "VERIFIED_PACKAGES",
    "VERSION_NOTIFICATIONS",
    "VERSION_NOTIFICATIONS_WHATS_NEW",
]
OFFLINE = {f"N8N_{name}_ENABLED": "false" for name in _SWITCHED_OFF} | {
    "N8N_DISABLED_MODULES": "mcp-registry,instance-ai,agents,chat-hub,workflow-builder,"
    "quick-connect,otel",
    "N8N_LISTEN_ADDRESS": "127.0.0.1",
}
_OWNER = {"email": "owner@example.com", "password": "Only-for-tests-1"}
_PATIENCE = 600
_TIME_TO_LET_GO = 20


def eventually(probe):
    """Slower to ask and to give up than `until`, since n8n is slow to start and to answer."""
    deadline = time.monotonic() + _PATIENCE
    while not (found := probe()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)
    return found


class Instance:
    def __init__(self, program, home):
        self._program, self._home, self._port = program, home, free_port()
        self.url = f"http://127.0.0.1:{self._port}"
        # After a node has kept it busy, n8n drops an idle connection even if a request has come.
        limits = httpx.Limits(max_keepalive_connections=0)
        self.http = httpx.Client(
            base_url=self.url, timeout=_PATIENCE, trust_env=False, limits=limits
        )
        self._credentials = {}
        self.holds_claims = lambda execution_id: False
        """n8n stores an execution as finished before it tells the node, which then lets go."""

    def boot(self):
        # Not the caller's environment, which may point at an n8n database of their own.
        environment = {
            **SAFE_ENVIRONMENT,
            **OFFLINE,
            "PATH": os.environ["PATH"],
            "HOME": str(self._home),
            "N8N_PORT": str(self._port),
            "N8N_RUNNERS_BROKER_PORT": str(free_port()),
            "N8N_SECURE_COOKIE": "false",
        }
        with (self._home / "n8n.log").open("ab") as log:
            self._process = subprocess.Popen(
                [self._program, "start"],
                cwd=self._home,
                env=environment,
                stdout=log,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        eventually(self._is_ready)

    def kill(self):
        """With its task runner, and with no chance to tidy up."""
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()

    def sign_up(self):
        self.rest("owner/setup", **_OWNER, firstName="Test", lastName="Owner")
        scopes = self.http.get("/rest/api-keys/scopes").json()["data"]
        key = self.rest("api-keys", label="tests", expiresAt=None, scopes=scopes)
        self.http.headers["x-n8n-api-key"] = key["rawApiKey"]

    def rest(self, path, /, **body):
        """A call that the editor makes."""
        reply = self.http.post(f"/rest/{path}", json=body)
        assert reply.is_success, reply.text
        return reply.json()["data"]

    def add_credential(self, kind, **data):
        """Workflows that are added from now on use it."""
        created = self.rest("credentials", name="wfstate", type=kind, data=data)
        self._credentials[kind] = {"id": created["id"], "name": created["name"]}

    def use_credential(self, url, token):
        self.add_credential("wfstateApi", url=url, token=token)

    def with_credentials(self, node):
        kinds = node.get("credentials", ())
        return {**node, "credentials": {kind: self._credentials[kind] for kind in kinds}}

    def add(self, workflow):
        nodes = [self.with_credentials(node) for node in workflow["nodes"]]
        return self.rest("workflows", **{**workflow, "nodes": nodes})["id"]

    def run(self, workflow_id, trigger):
        """As Execute Workflow in the editor does."""
        started = self.rest(f"workflows/{workflow_id}/run", triggerToStartFrom={"name": trigger})
        return started["executionId"]

    def start(self, workflow):
        return self.run(self.add(workflow), workflow["nodes"][0]["name"])

    def wait_for(self, execution_id):
        path = f"/api/v1/executions/{execution_id}"
        eventually(
            lambda: self.http.get(path).json()["status"] not in ("new", "running", "waiting")
        )
        deadline = time.monotonic() + _TIME_TO_LET_GO
        eventually(lambda: not self.holds_claims(execution_id) or time.monotonic() > deadline)
        record = self.http.get(path, params={"includeData": "true"}).json()
        return Execution.read(execution_id, record["data"]["resultData"])

    def execute(self, workflow):
        return self.wait_for(self.start(workflow))

    def deliver(self, workflow, body):
        """Publishes a workflow that starts with a Webhook, and posts to it once."""
        workflow_id = self.add(workflow)
        path = f"/webhook/{workflow['nodes'][0]['parameters']['path']}"
        self.switch(workflow_id, "activate")
        try:
            eventually(lambda: self.http.post(path, json=body).status_code != 404)
            query = {"filter": json.dumps({"workflowId": workflow_id})}
            (execution,) = eventually(
                lambda: self.http.get("/rest/executions", params=query).json()["data"]["results"]
            )
            return self.wait_for(execution["id"])
        finally:
            self.switch(workflow_id, "deactivate")

    def retry(self, execution):
        """By hand, from the node that failed."""
        reply = self.http.post(f"/api/v1/executions/{execution.id}/retry", json={})
        return self.wait_for(reply.raise_for_status().json()["id"])

    def switch(self, workflow_id, action):
        reply = self.http.post(f"/api/v1/workflows/{workflow_id}/{action}")
        assert reply.is_success, reply.text

    def _is_ready(self):
        assert self._process.poll() is None, (self._home / "n8n.log").read_text()
        with suppress(httpx.TransportError):
            return self.http.get("/healthz/readiness").is_success
        return False
