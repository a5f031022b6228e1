"""Lambda's part between the table's stream and its function, which `sam local` leaves out."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from wfstate.services import Services
from wfstate.stream import follow

_MOST_ATTEMPTS = 10


def batches_of(streams: Any, arn: str) -> Iterator[list[Any]]:
    """Never ends. A batch is empty when nothing has changed."""
    (shard,) = streams.describe_stream(StreamArn=arn)["StreamDescription"]["Shards"]
    errors = streams.exceptions
    while True:
        position = streams.get_shard_iterator(
            StreamArn=arn, ShardId=shard["ShardId"], ShardIteratorType="TRIM_HORIZON"
        )["ShardIterator"]
        # A position expires while a laptop sleeps. A record that comes again does no harm.
        with suppress(errors.ExpiredIteratorException, errors.TrimmedDataAccessException):
            while True:
                page = streams.get_records(ShardIterator=position)
                position = page["NextShardIterator"]
                yield page["Records"]


def keep_history(records: list[Any], services: Services) -> None:
    """The function logs each failure. A record that keeps failing is left, as it is on AWS."""
    for record in records:
        # The SDK has parsed this time, which Lambda gives in seconds.
        change = record["dynamodb"]
        change["ApproximateCreationDateTime"] = change["ApproximateCreationDateTime"].timestamp()
        for _ in range(_MOST_ATTEMPTS):
            if not follow({"Records": [record]}, services, None, False)["batchItemFailures"]:
                break
