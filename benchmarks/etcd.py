"""etcd, the peer of the local service: one node, with its defaults, on loopback."""

import base64
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks import load
from tests.support.processes import free_port, running


@contextmanager
def running_in(folder: Path) -> Iterator[str]:
    program = shutil.which("etcd") or sys.exit(
        "The benchmark `local` needs etcd on the PATH. Debian has it as etcd-server."
    )
    clients, peers = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
    options = {
        "data-dir": folder / "etcd",
        "listen-client-urls": clients,
        "advertise-client-urls": clients,
        "listen-peer-urls": peers,
        "initial-advertise-peer-urls": peers,
        "initial-cluster": f"default={peers}",
    }
    command = [program, *(f"--{name}={value}" for name, value in options.items())]
    with running(command, f"{clients}/health", folder / "etcd.log"):
        yield clients


def request(operation: str, key: str, **fields: str) -> bytes:
    texts = {"key": key, **fields}
    encoded = {name: base64.b64encode(text.encode()).decode() for name, text in texts.items()}
    return load.post(f"/v3/kv/{operation}", None, encoded)
