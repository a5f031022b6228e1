"""AWS clients. Their timeouts and retries are stated, since the defaults vary by SDK version.

They come from botocore, which reads the same settings as boto3 and starts sooner.
"""

import os
from typing import TYPE_CHECKING, Any, cast

import botocore.session
from botocore.config import Config

from wfstate.clock import Clock, SystemClock

if TYPE_CHECKING:
    from mypy_boto3_dynamodb import DynamoDBClient
    from mypy_boto3_s3 import S3Client

_CONNECTIONS = 64
LONGEST_IDLE_MS = 5000


def dynamodb_client(clock: Clock | None = None) -> "DynamoDBClient":
    config = Config(
        connect_timeout=2,
        read_timeout=3,
        # The SDK's own retry would hide a lost reply from the engine, which must know of it.
        # Only legacy mode raises on a reply that fails its checksum.
        retries={"mode": "legacy", "total_max_attempts": 1},
        max_pool_connections=_CONNECTIONS,
        # The adapter builds every parameter itself, and checking a 100-item commit is slow.
        parameter_validation=False,
        # `sam local` makes up an account id, which the SDK would put into the table's host name.
        account_id_endpoint_mode="disabled" if "AWS_SAM_LOCAL" in os.environ else None,
    )
    client = cast(
        "DynamoDBClient", botocore.session.Session().create_client("dynamodb", config=config)
    )
    _never_write_on_an_idle_connection(client, clock or SystemClock())
    return client


def _never_write_on_an_idle_connection(client: "DynamoDBClient", clock: Clock) -> None:
    """Lambda drops idle connections unannounced, and a write on one looks like a lost reply.

    A read is just sent again, so it may try the old connection and save the handshake.
    """
    last_reply = clock.now()

    def note_reply(**_: object) -> None:
        nonlocal last_reply
        last_reply = clock.now()

    def close_if_idle(**_: object) -> None:
        if clock.now() - last_reply > LONGEST_IDLE_MS:
            client.close()  # the next request connects anew

    client.meta.events.register("after-call.dynamodb", note_reply)
    for write in ("PutItem", "DeleteItem", "TransactWriteItems"):
        client.meta.events.register(f"before-call.dynamodb.{write}", close_if_idle)


def plain_client(service: str) -> Any:
    """For calls that do no harm if they are repeated."""
    config = Config(
        connect_timeout=2, read_timeout=6, retries={"mode": "standard", "total_max_attempts": 3}
    )
    return botocore.session.Session().create_client(service, config=config)


def s3_client() -> "S3Client":
    config = Config(
        connect_timeout=2,
        read_timeout=6,
        retries={"mode": "standard", "total_max_attempts": 3},
        max_pool_connections=_CONNECTIONS,
        signature_version="s3v4",
    )
    session = botocore.session.Session()
    client = session.create_client("s3", config=config)
    if client.meta.endpoint_url.endswith((".amazonaws.com", ".amazonaws.com.cn")):
        # Otherwise URLs are presigned for the global host, which redirects for a new bucket.
        regional = config.merge(Config(s3={"addressing_style": "virtual"}))
        client = session.create_client("s3", config=regional)
    return cast("S3Client", client)
