"""Sending events to EventBridge."""

import json
from collections.abc import Sequence
from typing import Any

from botocore.exceptions import BotoCoreError, ClientError

from wfstate.engine.events import Event
from wfstate.rules.problems import Unavailable

SOURCE = "wfstate"
# This is EventBridge's limit. Ten events with the longest ids also fit its limit on a call's size.
MOST_EVENTS_PER_CALL = 10


class EventBus:
    def __init__(self, client: Any, name: str) -> None:
        self._client = client
        self._name = name

    def send(self, events: Sequence[Event]) -> None:
        """If this raises, some of the events may still have been sent."""
        entries = [
            {
                "EventBusName": self._name,
                "Source": SOURCE,
                "DetailType": event.detail_type,
                "Detail": json.dumps(event.detail, ensure_ascii=False),
            }
            for event in events
        ]
        try:
            reply = self._client.put_events(Entries=entries)
        except (BotoCoreError, ClientError) as error:
            raise Unavailable from error
        # A call succeeds even when its entries fail.
        if codes := {entry["ErrorCode"] for entry in reply["Entries"] if entry.get("ErrorCode")}:
            raise Unavailable from OSError(f"EventBridge refused events: {sorted(codes)}")
