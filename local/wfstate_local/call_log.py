"""A call's log line, in the form that Powertools gives it on AWS.

Going through Powertools and `logging` would take a sixth of the time of a small write.
"""

import json
import logging
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from wfstate.gateway.telemetry import logger

_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))


def write_call(level: int, line: Mapping[str, object]) -> None:
    log = logger()
    whole = {
        "level": logging.getLevelName(level),
        "message": "call",
        "timestamp": datetime.now(UTC).isoformat(timespec="milliseconds"),
        "service": log.service,
        **{name: value for name, value in line.items() if value is not None},
    }
    handler: Any = log.registered_handler
    handler.stream.write(_ENCODER.encode(whole) + "\n")
