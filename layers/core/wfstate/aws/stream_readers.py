"""Whether a table's stream has a function on it, without which nothing keeps history."""

from collections.abc import Mapping
from typing import Any

from botocore.exceptions import BotoCoreError, ClientError

from wfstate.aws.clients import plain_client
from wfstate.engine.layout import STATE

_MEND = "To keep it, deploy a stack with this table as its ExistingTable."


def history_warning(table: str) -> str | None:
    try:
        described = plain_client("dynamodb").describe_table(TableName=table)["Table"]
        if described.get("StreamSpecification", {}).get("StreamViewType") != "NEW_AND_OLD_IMAGES":
            return f"Nothing keeps history: {table} has no stream of old and new images. {_MEND}"
        readers = plain_client("lambda").list_event_source_mappings(
            EventSourceArn=described["LatestStreamArn"]
        )["EventSourceMappings"]
    except (BotoCoreError, ClientError) as error:
        return f"Cannot tell whether anything keeps history: {error}"
    if any(map(_keeps_history, readers)):
        return None
    return f"Nothing keeps history: no wfstate stack is reading the stream of {table}. {_MEND}"


def _keeps_history(mapping: Mapping[str, Any]) -> bool:
    """A wfstate stack's mapping is recognised by its function's name and by its filter."""
    is_ours = mapping["FunctionArn"].endswith("-stream")
    return is_ours and mapping["State"] == "Enabled" and STATE in str(mapping.get("FilterCriteria"))
