"""The types of request field: what each accepts, and how it appears in a schema.

Pydantic's own conversions are not used for single values. They would round a long number, accept
`true` as 1, and trim text differently from the workflow editors.
"""

from collections.abc import Callable
from copy import deepcopy
from decimal import Decimal
from math import inf
from typing import Annotated, Any, TypeVar

from pydantic import BeforeValidator, Field
from pydantic_core import CoreSchema, PydanticUndefined, core_schema

from wfstate.rules import durations, keys, limits, times, values
from wfstate.rules.problems import InvalidRequest
from wfstate.rules.text import DECIMAL, is_blank, shown, trim
from wfstate.runner.models import located, refuse

T = TypeVar("T")

_DURATION_FORMS = "in seconds, or as in 90s, 15m, 1h, 7d, 2w and PT1H"


class Reads:
    """Marks a type with the rule that reads it, and with its JSON schema."""

    def __init__(self, read: Callable[[Any, str], Any], **schema: object) -> None:
        self._read, self._schema = read, schema

    def __get_pydantic_core_schema__(self, *_: object) -> CoreSchema:
        return core_schema.no_info_plain_validator_function(located(self._read))

    def __get_pydantic_json_schema__(self, *_: object) -> dict[str, object]:
        return deepcopy(self._schema)


def prepared_by(read: Callable[[Any, str], Any], takes: Any = PydanticUndefined) -> BeforeValidator:
    """Runs a rule before a list is validated. `takes` is the type of what a caller may send."""
    return BeforeValidator(located(read), json_schema_input_type=takes)


def choice(*choices: str) -> Reads:
    def read(given: Any, name: str) -> str:
        if not isinstance(given, str) or trim(given) not in choices:
            refuse(name, given, f"one of {', '.join(choices)}")
        return trim(given)

    return Reads(read, type="string", enum=list(choices))


def number(expected: str, whole: bool = False, **bounds: int) -> Reads:
    """The bounds are named as in JSON Schema: `minimum`, `exclusiveMinimum` and `maximum`."""

    def read(given: Any, name: str) -> Decimal | int:
        found = _number_in(given, name, expected)
        if not _is_within(found, bounds) or (whole and found != int(found)):
            refuse(name, given, expected)
        return int(found) if whole else found

    return Reads(read, type=["integer" if whole else "number", "string"], **bounds)


def whole_number(lowest: int, highest: int = limits.SAFE_INTEGER) -> Reads:
    expected = f"a whole number from {lowest} to {highest}"
    return number(expected, whole=True, minimum=lowest, maximum=highest)


def duration(extent: str, is_lowered: bool = False, **bounds: int) -> Reads:
    """With `is_lowered`, a very long duration is not refused, because its operation lowers it."""
    expected = f"a duration {extent}, {_DURATION_FORMS}"

    def read(given: Any, name: str) -> Decimal:
        seconds = durations.seconds_in(trim(given)) if isinstance(given, str) else None
        if seconds is None:
            seconds = _number_in(given, name, expected)
        if seconds >= limits.EPOCH_LIKE_SECONDS and not is_lowered:
            raise InvalidRequest(
                name,
                f"{name} is {shown(values.admit(given, name))}, which looks like a time. "
                f"Send a duration from now, {_DURATION_FORMS}.",
            )
        if not _is_within(seconds, bounds):
            refuse(name, given, expected)
        return seconds

    return Reads(read, type=["number", "string"], **bounds)


def _number_in(given: Any, name: str, expected: str) -> Decimal:
    if isinstance(given, str) and DECIMAL.fullmatch(trim(given)):
        return Decimal(values.read_number(trim(given)))
    if not isinstance(given, int | float | Decimal) or isinstance(given, bool):
        refuse(name, given, expected)
    return Decimal(str(values.admit(given, name)))


def _is_within(found: Decimal, bounds: dict[str, int]) -> bool:
    is_above = found > bounds.get("exclusiveMinimum", -inf)
    return is_above and bounds.get("minimum", -inf) <= found <= bounds.get("maximum", inf)


def structured(given: Any, name: str) -> Any:
    """A form can carry an object or a list only as JSON text."""
    if not (isinstance(given, str) and trim(given).startswith(("{", "["))):
        return given
    try:
        return values.loads(trim(given))
    except ValueError as error:
        raise InvalidRequest(name, f"{name} is text that is not valid JSON: {error}.") from None


def _text_or_integer(given: Any, name: str) -> str | int:
    if isinstance(given, str):
        return given
    if type(given) is not int:
        refuse(name, given, "text or an integer")
    values.admit(given, name)
    return given


def named_by(rule: Callable[[str | int, str], Any]) -> Reads:
    """A field that takes text or an integer, and passes it to a rule for names or ids."""
    return Reads(lambda given, name: rule(_text_or_integer(given, name), name), **_NAME_SCHEMA)


def _text(given: Any, name: str) -> str:
    if not isinstance(given, str):
        refuse(name, given, "text")
    return values.check_text(given, name)


def _name(given: Any, name: str) -> str:
    if is_blank(given):
        refuse(name, given, "text")
    text = values.check_text(trim(str(_text_or_integer(given, name))), name)
    keys.check_length(len(text), limits.NAME_LENGTH, name)
    return text


def _time(given: Any, name: str) -> int:
    if isinstance(given, list | dict):
        refuse(name, given, "a time")
    return times.milliseconds_at(values.admit(given, name), name)


def _flag(given: Any, name: str) -> bool:
    if isinstance(given, bool):
        return given
    if not isinstance(given, str) or trim(given) not in ("true", "false"):
        refuse(name, given, "true or false")
    return trim(given) == "true"


_NAME_SCHEMA: dict[str, Any] = {"type": ["string", "integer"], "minLength": 1}

# The operation checks the rules for a key itself, so that errors in other fields are reported
# first.
Key = Annotated[str | int, Reads(_text_or_integer, **_NAME_SCHEMA)]
OnceId = Annotated[str, named_by(lambda given, name: keys.once_id(given, name, name))]
Value = Annotated[Any, Reads(values.admit)]
Text = Annotated[str, Reads(_text, type="string")]
Name = Annotated[str, Reads(_name, **_NAME_SCHEMA, maxLength=limits.NAME_LENGTH)]
ScopeId = Annotated[str, Reads(keys.scope_id, type="string", pattern=keys.SCOPE_ID_PATTERN)]
Flag = Annotated[bool, Reads(_flag, type="boolean")]
Version = Annotated[int, whole_number(0)]
Amount = Annotated[int | Decimal, number("a number")]
Ttl = Annotated[Decimal, duration("of at least 1 second", minimum=1)]
StateTtl = Annotated[Decimal, duration("of at least 1 second", is_lowered=True, minimum=1)]
StorageTtl = Annotated[Decimal, duration("above 0", is_lowered=True, exclusiveMinimum=0)]
Delay = Annotated[Decimal, duration("of 0 or more", minimum=0)]
Time = Annotated[int, Reads(_time, type=["number", "string"])]
ValueShape = Annotated[str, choice("scalar", "json")]
Batch = Annotated[list[T], Field(max_length=limits.BATCH_SIZE)]
