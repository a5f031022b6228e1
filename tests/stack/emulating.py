"""What `make emulator` runs, and a terminal that has loaded its settings."""

import os
import re
import shlex
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from tests.stack.deployment import runtime_packages
from tests.support.aws import Emulator
from tests.support.manual import code_blocks
from tests.support.processes import BIN, ROOT, free_port, tool_venv
from tests.support.waiting import until

COMMAND = [sys.executable, "-m", "tools.emulator"]


class RunningEmulator(NamedTuple):
    aws: Emulator
    token: str
    folder: Path
    process: subprocess.Popen

    @property
    def settings(self):
        return self.folder / ".aws-sam/emulator.sh"


@contextmanager
def emulator_running(folder, environment):
    path = f"{tool_venv('ministack')}{os.pathsep}{environment['PATH']}"
    options = {"cwd": folder, "env": {**environment, "PATH": path, "PYTHONPATH": str(ROOT)}}
    command = [*COMMAND, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            url = re.search(r"http://[\d.:]+", process.stdout.readline())[0]
            token = process.stdout.readline().split()[-1]
            yield RunningEmulator(Emulator(url), token, folder, process)
        finally:
            process.terminate()


def manual_line(command):
    """The first, since those that come later are for a real table."""
    lines = "".join(code_blocks("guides/sam-local.md", "sh")).splitlines()
    return next(line for line in lines if line.startswith(f"sam local {command} "))


class Terminal:
    """Its `sam` needs no Docker, and runs functions on this Python with Lambda's own packages."""

    def __init__(self, emulator, python, environment):
        self.emulator, packages = emulator, emulator.folder / "runtime"
        install = [BIN / "uv", "pip", "install", "--quiet", "--compile-bytecode"]
        install += ["--python", python, "--target", packages]
        install += ["--constraint", ROOT / "requirements/dev.txt", "awslambdaric"]
        subprocess.run(install, env=environment, check=True)
        (emulator.folder / "events").symlink_to(ROOT / "events")
        # Docker Desktop would pass this name on to loopback.
        settings = emulator.settings.read_text().replace("host.docker.internal", "127.0.0.1")
        sam = [tool_venv("sam") / "python", Path(__file__).with_name("sam_without_docker.py")]
        self._shell = f'{settings}sam() {{ exec {shlex.join(map(str, sam))} "$@"; }}\n'
        path = f"{runtime_packages()}{os.pathsep}{packages}"
        variables = {**environment, "LAMBDA_PYTHON": python, "LAMBDA_PACKAGES": path}
        self._options = {"cwd": emulator.folder, "env": variables, "text": True}

    def run(self, line):
        return subprocess.check_output(["sh", "-ec", self._shell + line], **self._options)

    @contextmanager
    def serving(self, line):
        port = free_port()

        def is_listening():
            assert process.poll() is None
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", port)) == 0

        command = ["sh", "-ec", f"{self._shell}{line} --port {port}"]
        with subprocess.Popen(command, **self._options) as process:
            try:
                until(is_listening)
                yield f"http://127.0.0.1:{port}"
            finally:
                process.kill()
