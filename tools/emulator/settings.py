"""The variables that point a process or a terminal at the emulator, and away from AWS."""

import os
import shlex
from pathlib import Path

from tools.emulator.ministack import BUCKET, CREDENTIALS, TABLE

_SAM_FOLDER = Path(__file__).parents[2] / ".tools/deploy/bin"
_SAM_API = "http://127.0.0.1:3000"


def aws_settings(endpoint: str) -> dict[str, str]:
    return {
        "AWS_ENDPOINT_URL": endpoint,
        **CREDENTIALS,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_REGION": "us-east-1",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "AWS_EC2_METADATA_DISABLED": "true",
        "TABLE_NAME": TABLE,
        "BUCKET_NAME": BUCKET,
    }


def use_in_this_process(endpoint: str) -> None:
    """Any of the user's AWS variables could name a profile or an endpoint that wins over ours."""
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        del os.environ[name]
    os.environ.update(aws_settings(endpoint), no_proxy="*", POWERTOOLS_LOG_LEVEL="WARNING")


def shell_script(endpoint: str, in_containers: str, token: str) -> str:
    """SAM gives a function the shell's credentials, and its values for the template's variables."""
    variables = aws_settings(in_containers) | {
        "AWS_ENDPOINT_URL_STS": endpoint,  # SAM itself asks which account it is in.
        "SAM_CLI_TELEMETRY": "0",
        "WFSTATE_URL": _SAM_API,
        "WFSTATE_TOKEN": token,
    }
    lines = [
        "# Written by `make emulator`. A terminal that loads it no longer has your AWS account.",
        r"unset AWS_PROFILE $(env | sed -n 's/^\(AWS_[A-Za-z0-9_]*\)=.*/\1/p')",
        *(f"export {name}={shlex.quote(value)}" for name, value in variables.items()),
        f'export PATH={shlex.quote(str(_SAM_FOLDER))}:"$PATH"',
    ]
    return "\n".join(lines) + "\n"
