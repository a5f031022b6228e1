"""A program that owns a sandbox's folder and its service, and removes both when its input closes.

That happens however its parent ends, even by SIGKILL. It prints the folder as a line of JSON. It
then reads the arguments and the environment of `wfstate serve`, and answers with null or, if the
service did not start, with what it said.
"""

import json
import signal
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from time import sleep

_POLL_SECONDS = 0.01


def keep() -> None:
    with TemporaryDirectory(prefix="wfstate-sandbox-") as folder, ExitStack() as running:
        print(json.dumps(folder), flush=True)
        for line in sys.stdin:
            data, arguments, environment = json.loads(line)
            log = Path(folder, "log")
            with log.open("wb") as errors:
                service = subprocess.Popen(
                    [sys.executable, "-Pm", "wfstate_cli", "serve", "--data", data, *arguments],
                    env=environment,
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    stderr=errors,
                )
            running.enter_context(service)
            # What it has acknowledged is on disk, so there is nothing to wait for.
            running.callback(service.kill)
            while service.poll() is None and not Path(data, "url").exists():
                sleep(_POLL_SECONDS)
            failure = None if service.poll() is None else log.read_text(errors="replace")
            print(json.dumps(failure), flush=True)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt, BrokenPipeError):
        keep()
