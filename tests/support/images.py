"""Reading the Dockerfiles and the compose file, so that their commands can run with no engine."""

import json
import os
import re
import subprocess

import yaml

from tests.support.processes import BIN, ROOT

EXAMPLE = ROOT / "examples" / "compose"
SERVICES = yaml.safe_load((EXAMPLE / "compose.yaml").read_text())["services"]


def instructions(dockerfile, name):
    joined = dockerfile.read_text().replace("\\\n", " ")
    return re.findall(rf"^{name} +(.*)", joined, re.MULTILINE)


def command_of(dockerfile, name):
    """Only in this form, a JSON list, does a command get signals with no shell in between."""
    (instruction,) = instructions(dockerfile, name)
    return json.loads(instruction[instruction.index("[") :])


def environment_with(data, **variables):
    """The service's image's, with a folder in place of its volume."""
    return {"PATH": f"{BIN}:{os.defpath}", "WFSTATE_DATA": str(data), **variables}


def run_token_service(volume):
    """Returns the file that it shares."""
    volume.mkdir(exist_ok=True)
    command, environment = SERVICES["token"]["entrypoint"], environment_with(volume)
    assert subprocess.check_output(command, env=environment) == b""
    (file,) = volume.iterdir()
    return file
