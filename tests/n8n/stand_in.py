"""Runs workflows on clients/n8n/test/stand-in, which starts at once and needs no n8n."""

import json
import subprocess
import threading
from concurrent.futures import Future
from contextlib import contextmanager
from itertools import count

from tests.n8n.execution import Execution
from tests.n8n.installation import NODE_PACKAGE
from tests.support.waiting import PATIENCE


class StandIn:
    def __init__(self, process):
        self._process, self._ids, self._results = process, count(1), {}
        self._credential = None
        threading.Thread(target=self._listen, daemon=True).start()

    def use_credential(self, url, token):
        self._credential = {"url": url, "token": token}

    def with_credentials(self, node):
        return node

    def start(self, workflow, **given):
        execution_id = next(self._ids)
        self._results[execution_id] = Future()
        workflow = {**workflow, "id": f"n8n-workflow-{execution_id}"}
        request = {"id": execution_id, "workflow": workflow, "credential": self._credential}
        print(json.dumps(request | given), file=self._process.stdin, flush=True)
        return execution_id

    def wait_for(self, execution_id):
        return Execution.read(execution_id, self._results[execution_id].result(PATIENCE))

    def execute(self, workflow):
        return self.wait_for(self.start(workflow))

    def deliver(self, workflow, body):
        return self.wait_for(self.start(workflow, items=[{"json": {"body": body}}]))

    def _listen(self):
        for line in self._process.stdout:
            reply = json.loads(line)
            self._results[reply["id"]].set_result(reply["result"])
        for result in self._results.values():
            if not result.done():
                result.set_exception(AssertionError("The stand-in stopped."))


@contextmanager
def stand_in_running():
    command = ["node", NODE_PACKAGE / "test/stand-in/main.mjs"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(command, **pipes) as process:
        try:
            yield StandIn(process)
        finally:
            process.terminate()
