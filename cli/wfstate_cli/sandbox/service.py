"""The throwaway service, and the limits that it runs with."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from wfstate.rules.limits import BOUNDS, Limits, variable_for
from wfstate_cli.failures import Exit, Failure
from wfstate_cli.sandbox import keeper
from wfstate_client import Client
from wfstate_client.in_process import InProcessTransport
from wfstate_client.workflow import Workflow
from wfstate_local.data_folder import DataFolder
from wfstate_local.embedded import on_folder

# A workflow may hold more than its limits allow, if they were lowered after it was written.
_HIGHEST_LIMITS = Limits(**{limit: highest for limit, (_, highest) in BOUNDS.items()})

# Where a listing of keys reports each limit.
_REPORTED_AS = {
    "state_keys": ("state", "keys"),
    "state_value_bytes": ("state", "valueBytes"),
    "state_max_ttl_seconds": ("state", "maxTtlSeconds"),
    "storage_keys": ("storage", "keys"),
    "storage_value_bytes": ("storage", "valueBytes"),
    "storage_list_entries": ("storage", "listEntries"),
    "storage_default_ttl_seconds": ("storage", "defaultTtlSeconds"),
    "storage_max_ttl_seconds": ("storage", "maxTtlSeconds"),
    "history_days": ("state", "historyDays"),
}


def limits_of(workflow: Workflow) -> dict[str, int]:
    reported = {"state": workflow.keys("state").limits, "storage": workflow.keys("storage").limits}
    return {limit: reported[space][name] for limit, (space, name) in _REPORTED_AS.items()}


class Service:
    def __init__(self, keeper_process: subprocess.Popen[str]) -> None:
        self._keeper = keeper_process
        folder = Path(self._answer())
        self.original, self.copy = DataFolder(folder / "original"), DataFolder(folder / "data")

    def client_of_the_original(self, workflow_id: str) -> Client:
        """The original is what the command starts from, kept to compare with what it leaves."""
        transport = InProcessTransport(on_folder(self.original.path, _HIGHEST_LIMITS))
        return Client(self.original.path.as_uri(), workflow=workflow_id, transport=transport)

    def start(self, limits: Mapping[str, int], host: str, port: int) -> None:
        """On a copy of the original, whose client must be closed."""
        shutil.copytree(self.original.path, self.copy.path)
        environment = {
            name: value for name, value in os.environ.items() if not name.startswith("WFSTATE_")
        } | {variable_for(limit): str(value) for limit, value in limits.items()}
        order = [str(self.copy.path), ["--host", host, "--port", str(port)], environment]
        print(json.dumps(order), file=self._keeper.stdin, flush=True)
        if (failure := self._answer()) is not None:
            reason = failure.strip().removeprefix("wfstate: ")
            raise Failure(Exit.SETTINGS, f"The sandbox did not start. {reason}")

    def _answer(self) -> Any:
        assert self._keeper.stdout
        if not (line := self._keeper.stdout.readline()):
            raise Failure(Exit.FILE, "The sandbox's temporary folder could not be set up.")
        return json.loads(line)


@contextmanager
def throwaway_service() -> Iterator[Service]:
    # In a session of its own, so that Ctrl-C leaves the service up to be asked what changed.
    with subprocess.Popen(
        [sys.executable, "-I", keeper.__file__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            yield Service(process)
        finally:
            process.communicate()
