"""PostgreSQL, for a peer that needs it: a new cluster, with its defaults, on loopback."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from benchmarks.measuring import scratch
from tests.support.processes import free_port


@contextmanager
def running() -> Iterator[str]:
    """Yields its URL. By default it syncs each commit to the disk, as wfstate does."""
    pg_ctl = shutil.which("pg_ctl") or sys.exit(
        "The benchmark `drains` needs PostgreSQL's pg_ctl on the PATH. "
        "Debian has it in /usr/lib/postgresql/*/bin."
    )
    # PostgreSQL refuses to run as root.
    user, port = "nobody" if os.geteuid() == 0 else None, free_port()
    with scratch() as folder:
        if user:
            shutil.chown(folder, user)
        control = [pg_ctl, "--silent", "--pgdata", folder / "data"]
        run = partial(subprocess.run, check=True, user=user, cwd=folder)
        run([*control, "initdb", "-o", "--username=bench --auth=trust --encoding=UTF8 --no-locale"])
        listening = f"-h 127.0.0.1 -p {port} -k {folder}"
        run([*control, "start", "--log", folder / "log", "-o", listening])
        try:
            yield f"postgresql://bench@127.0.0.1:{port}/postgres"
        finally:
            run([*control, "stop"])
