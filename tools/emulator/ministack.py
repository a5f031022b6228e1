"""The emulator's process, and the table and the bucket in it."""

import os
import socket
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import boto3
from botocore.config import Config

TABLE = BUCKET = "wfstate-emulated"
# The emulator needs them too, to check a signed URL.
CREDENTIALS = {"AWS_ACCESS_KEY_ID": "emulated", "AWS_SECRET_ACCESS_KEY": "emulated"}


@contextmanager
def ministack_on(listeners: Sequence[socket.socket]) -> Iterator[subprocess.Popen[bytes]]:
    """Its own command takes one address and no socket, so its web server is started directly."""
    descriptors = [listener.fileno() for listener in listeners]
    command = ["hypercorn", "ministack.app:app", "--workers=0", "--log-level=warning"]
    command += ["--keep-alive=75", *(f"--bind=fd://{each}" for each in descriptors)]
    with tempfile.TemporaryDirectory() as folder:
        settings = {
            **CREDENTIALS,
            "PATH": os.environ["PATH"],
            "TMPDIR": folder,
            "LOG_LEVEL": "WARNING",
            # Its other services would run any caller's code, and open ports of their own.
            "SERVICES": "dynamodb,dynamodbstreams,s3,sts",
            "SFTP_ENABLED": "0",
            "IOT_MTLS_ENABLED": "0",
            # If it found Docker, it would remove the containers that it took for its own.
            "DOCKER_HOST": f"unix://{folder}/no-docker",
        }
        with subprocess.Popen(command, cwd=folder, env=settings, pass_fds=descriptors) as process:
            # The process has its own copies. With these closed, a call fails at once if it dies.
            for listener in listeners:
                listener.close()
            try:
                yield process
            finally:
                process.kill()  # It has nothing to save.


def create_table_and_bucket() -> str:
    """Returns the ARN of the table's stream. The first call waits while the emulator starts."""
    once = Config(retries={"total_max_attempts": 1})
    boto3.client("s3", config=once).create_bucket(Bucket=BUCKET)
    created = boto3.client("dynamodb", config=once).create_table(
        TableName=TABLE,
        BillingMode="PAY_PER_REQUEST",
        AttributeDefinitions=[{"AttributeName": key, "AttributeType": "S"} for key in ("pk", "sk")],
        KeySchema=[
            {"AttributeName": "pk", "KeyType": "HASH"},
            {"AttributeName": "sk", "KeyType": "RANGE"},
        ],
        StreamSpecification={"StreamEnabled": True, "StreamViewType": "NEW_AND_OLD_IMAGES"},
    )
    return created["TableDescription"]["LatestStreamArn"]
