"""Python's values, durations and ids, as the service takes them."""

import math
import operator
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from enum import Enum
from typing import Any, SupportsIndex
from uuid import UUID

import simplejson

from wfstate.rules import durations, keys, values
from wfstate.rules.problems import Problem
from wfstate.rules.text import trim
from wfstate_client.errors import InvalidRequest, service_rules
from wfstate_client.results import Id, Item, Number

Document = dict[str, Any]
Duration = Number | timedelta | str
"""Seconds, a timedelta, or text such as `15m` or `PT1H`."""
IdOrEntry = Id | Item | Mapping[str, object]
"""An id, an item, or the API's own object, such as {"id": "sku-1", "value": 12}."""
Ids = IdOrEntry | Iterable[IdOrEntry]
Token = str | UUID
"""A once token, an idempotency key or a run id."""


def given(**fields: object) -> Document:
    """The fields that are not None."""
    return {name: value for name, value in fields.items() if value is not None}


def as_json(value: object, subject: str = "The request") -> bytes:
    try:
        # An unpaired surrogate becomes a JSON escape, for the service to name and refuse.
        return _ENCODER.encode(value).encode(errors="backslashreplace")
    except (TypeError, ValueError, RecursionError) as error:
        raise InvalidRequest(f"{subject} cannot be written as JSON: {error}.") from None


def as_read_back(value: object, subject: str) -> Any:
    """The value as the service would give it back."""
    try:
        return values.loads(as_json(value, subject).decode())
    except (ValueError, Problem) as error:
        reason = error.detail if isinstance(error, Problem) else f"{error}."
        raise InvalidRequest(f"{subject} is not JSON that can be kept. {reason}") from None


def duration(span: Duration | None) -> Number | str | None:
    if not isinstance(span, timedelta):
        return span
    whole, rest = divmod(span, timedelta(seconds=1))
    return Decimal(str(span.total_seconds())) if rest else whole


def seconds_in(span: Duration, field: str) -> float:
    """For a duration that the client must time by itself."""
    text = trim(str(duration(span)))
    with suppress(ValueError):
        worded = durations.seconds_in(text)
        if 0 <= (seconds := float(text if worded is None else worded)) < math.inf:
            return seconds
    raise InvalidRequest(
        f'{field} must be a duration: seconds, a timedelta, or text such as "15m".',
        {"field": field},
    )


def id_text(once_id: object, field: str, name: str, is_alone: bool = False) -> str:
    with service_rules():
        if is_alone:
            keys.refuse_array_as_text(once_id, field, name)
        return keys.new_id(sent_id(once_id, field, name), field, name)


def sent_id(once_id: object, field: str = "ids", name: str = "An id") -> str | int:
    if (
        type(once_id) is str or type(once_id) is int
    ):  # Nearly all are, and the tests below are slow.
        return once_id
    match once_id:
        case Enum():
            return sent_id(once_id.value, field, name)
        case str() | UUID():
            return str(once_id)
        case SupportsIndex() if not isinstance(once_id, bool):
            return operator.index(once_id)
    raise InvalidRequest(
        f"{name} must be text, an integer or a UUID, not {type(once_id).__name__}.",
        {"field": field},
    )


def _in_json_types(value: object) -> object:
    match value:
        case datetime():
            return _rfc_3339(value)
        case date() | UUID():
            return str(value)
        case Enum():
            return value.value
        case Mapping():
            return dict(value)
        case SupportsIndex():  # NumPy's integers
            return operator.index(value)
    raise TypeError(f"it holds a {type(value).__name__}")


def _rfc_3339(moment: datetime) -> str:
    if (offset := moment.utcoffset()) is None:
        # `now()` and `utcnow()` both give one, so any guess would be hours out for someone.
        raise ValueError(
            "it holds a datetime with no time zone. Give it one, as datetime.now(UTC) does"
        )
    has_seconds = offset % timedelta(minutes=1)  # as some zones had, and RFC 3339 cannot write
    return (moment.astimezone(UTC) if has_seconds else moment).isoformat()


_ENCODER = simplejson.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=_in_json_types)
