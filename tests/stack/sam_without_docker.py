"""The SAM CLI, with each function in a process where it would be in a container.

The process is Lambda's runtime emulator, which SAM ships and puts into its containers. SAM still
reads the template, works out each function's variables and layers, and plays API Gateway.
"""

import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path
from unittest import mock

import requests
import samcli
from samcli.cli.main import cli
from samcli.local.docker.container_client_factory import ContainerClientFactory
from samcli.local.lambdafn.runtime import LambdaRuntime

RUNTIME_EMULATOR = Path(samcli.__file__).parent / "local/rapid/aws-lambda-rie-arm64"


def free_ports():
    with (
        socket.create_server(("127.0.0.1", 0)) as one,
        socket.create_server(("127.0.0.1", 0)) as other,
    ):
        return one.getsockname()[1], other.getsockname()[1]


def environment_of(function):
    variables = function.env_vars.resolve()
    layers = [f"{layer.codeuri}/python" for layer in function.layers]
    return variables | {
        # Even if SAM passes on no endpoint, a test must not reach AWS.
        "AWS_ENDPOINT_URL": variables.get("AWS_ENDPOINT_URL") or "http://127.0.0.1:9",
        "AWS_EC2_METADATA_DISABLED": "true",
        "HOME": function.code_abs_path,
        "PYTHONPATH": os.pathsep.join([os.environ["LAMBDA_PACKAGES"], *layers]),
    }


def invoke(_runtime, function, event, *_, stdout, **__):
    port, runtime_port = free_ports()
    command = [
        *(RUNTIME_EMULATOR, "--log-level", "error"),
        *("--runtime-interface-emulator-address", f"127.0.0.1:{port}"),
        *("--runtime-api-address", f"127.0.0.1:{runtime_port}"),
        # -S leaves out every installed package, so the layer has to be enough.
        *(os.environ["LAMBDA_PYTHON"], "-S", "-m", "awslambdaric", function.handler),
    ]
    options = {"cwd": function.code_abs_path, "env": environment_of(function)}
    with subprocess.Popen(command, stdout=sys.stderr, **options) as process:
        try:
            stdout.write_str(reply_of(process, port, event))
            stdout.flush()
        finally:
            process.send_signal(signal.SIGINT)  # It then ends the function's process too.


def reply_of(process, port, event):
    url = f"http://127.0.0.1:{port}/2015-03-31/functions/function/invocations"
    while process.poll() is None:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                headers = {"content-type": "application/json"}
                return requests.post(url, event.encode(), headers=headers).content.decode()
        time.sleep(0.005)
    raise RuntimeError("The runtime emulator did not start")


if __name__ == "__main__":
    os.environ["no_proxy"] = "*"
    ContainerClientFactory.create_client = mock.MagicMock()  # It would look for Docker and Finch.
    LambdaRuntime.invoke = invoke
    cli(prog_name="sam")
