"""The JSON that an id may carry: a value, a result or an item's payload.

`name` is what an error message calls it, such as `ids[3].value`.
"""

from typing import Any

from wfstate.rules import limits, values
from wfstate.rules.problems import LimitExceeded, LimitName
from wfstate.rules.values import Json


def admit_value(given: Any, name: str) -> Json:
    advice = "Send only the part that you watch, or a hash of it."
    return _admit(given, name, "valueBytes", limits.ID_VALUE_BYTES, advice)


def admit_payload(given: Any, name: str) -> Json:
    advice = "Keep it elsewhere, and add a reference to it."
    return _admit(given, name, "payloadBytes", limits.PAYLOAD_BYTES, advice)


def admit_result(given: Any, name: str) -> Json:
    advice = "Keep it elsewhere, and make a reference to it the result."
    return _admit(given, name, "payloadBytes", limits.PAYLOAD_BYTES, advice)


def _admit(given: Any, name: str, limit: LimitName, most: int, advice: str) -> Json:
    admitted = values.admit(given, name)
    if (size := values.size_of(admitted)) > most:
        what = f"The size of {name}, in bytes of JSON,"
        raise LimitExceeded(limit, most, size, what=what, advice=advice)
    return admitted
