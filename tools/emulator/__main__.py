"""`make emulator`: a table, its stream and a bucket for `sam local`, with no AWS account."""

import signal
import socket
import sys
import time
from contextlib import suppress
from pathlib import Path

import boto3
import click
from botocore.exceptions import BotoCoreError

from tools.emulator.listeners import DESKTOP_HOST, DOCKER_BRIDGE, LOOPBACK, on_interface
from tools.emulator.ministack import create_table_and_bucket, ministack_on
from tools.emulator.settings import shell_script, use_in_this_process
from tools.emulator.stream import batches_of, keep_history
from wfstate.auth import credentials
from wfstate.engine.engine import Engine
from wfstate.lambdas import services
from wfstate_local.durable import write_privately

# It is left when the emulator stops. A terminal that failed to load it would keep its account.
SETTINGS = Path(".aws-sam/emulator.sh")
_POLL_SECONDS = 0.2


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), default=4566, show_default=True)
@click.option(
    "--docker-bridge",
    is_flag=True,
    help=f"Listen on {DOCKER_BRIDGE} too, as Docker Engine on Linux needs.",
)
def main(port: int, docker_bridge: bool) -> None:
    """Emulate DynamoDB and S3 for `sam local`, until Ctrl-C. Nothing is saved."""
    for stop in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, signal.default_int_handler)
    listeners = [_on_loopback(port)]
    port, host = listeners[0].getsockname()[1], DESKTOP_HOST
    if docker_bridge:
        listeners.append(_on_the_bridge(port))
        host = listeners[1].getsockname()[0]
    endpoint, in_containers = f"http://{LOOPBACK}:{port}", f"http://{host}:{port}"
    use_in_this_process(endpoint)
    try:
        with suppress(KeyboardInterrupt), ministack_on(listeners):
            stream = create_table_and_bucket()
            token, _ = credentials.issue(Engine(services()), "default", None, False, "sam local")
            SETTINGS.parent.mkdir(exist_ok=True)
            write_privately(SETTINGS, shell_script(endpoint, in_containers, token).encode())
            click.echo(_welcome(endpoint, host, token))
            for records in batches_of(boto3.client("dynamodbstreams"), stream):
                keep_history(records, services())
                time.sleep(_POLL_SECONDS)
    except BotoCoreError as error:
        raise click.ClickException(f"The emulator has stopped answering: {error}") from None


def _on_loopback(port: int) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise click.ClickException(
            f'Cannot listen on port {port}: {error.strerror}. Choose another with ARGS="--port N".'
        ) from None


def _on_the_bridge(port: int) -> socket.socket:
    advice = "--docker-bridge is for Docker Engine on Linux. With Docker Desktop, leave it out."
    if sys.platform != "linux":
        raise click.ClickException(advice)
    try:
        return on_interface(DOCKER_BRIDGE, port)
    except OSError as error:
        raise click.ClickException(
            f"Cannot listen on {DOCKER_BRIDGE}: {error.strerror}. Is Docker running? {advice}"
        ) from None


def _welcome(endpoint: str, host: str, token: str) -> str:
    """The token may be shown, since it opens only this emulator's table."""
    welcome = f"""\
The emulator is at {endpoint}, and functions reach it as {host}.
  Token: {token}

In another terminal, in this folder:
  . {SETTINGS}
  sam build
  sam local invoke StateSet --region "$AWS_REGION" --event events/state_set.json
  sam local start-api --region "$AWS_REGION" --warm-containers lazy
"""
    if sys.platform == "linux" and host == DESKTOP_HOST:
        welcome += "\nWithout Docker Desktop, start this as: make emulator ARGS=--docker-bridge\n"
    return welcome


if __name__ == "__main__":
    main(prog_name="emulator")
