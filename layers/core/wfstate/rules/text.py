"""Text as people type it in an editor."""

import re
from decimal import Decimal

from wfstate.rules import limits, values
from wfstate.rules.problems import quoted
from wfstate.rules.values import Json

# What JavaScript's trim() removes, since that is what editors apply.
_WHITESPACE = (
    "\t\n\v\f\r \xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a"
    "\u2028\u2029\u202f\u205f\u3000\ufeff"
)
# JavaScript prints at most 16 digits before the point of a safe number, and 22 after it.
_PLAIN_DECIMAL = re.compile(r"-?(0|[1-9][0-9]{0,15})(\.[0-9]{0,21}[1-9])?")
DECIMAL = re.compile(r"[+-]?([0-9]++\.?[0-9]*+|\.[0-9]++)")
_SMALLEST_WITHOUT_EXPONENT = Decimal("0.000001")


def trim(text: str) -> str:
    return text.strip(_WHITESPACE)


def is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and not trim(value))


def typed_value(text: str) -> Json:
    """The value that an editor's text stands for. It stays text if anything would be lost."""
    trimmed = trim(text)
    if trimmed.startswith(("{", "[")):
        try:
            return values.admit(values.loads(trimmed), "valueText")
        except ValueError:
            return text
    if trimmed in ("true", "false"):
        return trimmed == "true"
    return values.read_number(trimmed) if _survives_javascript(trimmed) else text


def as_text(value: Json) -> str:
    """A value as it reads when put into text."""
    if value is None:
        return ""
    return value if isinstance(value, str) else values.dumps(value)


def as_editors_write(value: Json) -> Json:
    """The value with each number spelt as JavaScript prints it, so `19.90` becomes `19.9`.

    An integer, and a number that JavaScript would round, keep all their digits in plain form.
    """
    match value:
        case list():
            return [as_editors_write(entry) for entry in value]
        case dict():
            return {name: as_editors_write(member) for name, member in value.items()}
        case Decimal():
            number = Decimal(values.canonical(value))
            has_exponent = (
                not -7 < number.adjusted() < 21 and Decimal(repr(float(number))) == number
            )
            return values.Number(f"{number:e}" if has_exponent else f"{number:f}")
    return value


def shown(value: object) -> str:
    """How a refused value appears in an error message."""
    return quoted(value) if isinstance(value, str) else values.dumps(value)[:40]


def _survives_javascript(text: str) -> bool:
    if not _PLAIN_DECIMAL.fullmatch(text):
        return False
    size = Decimal(text).copy_abs()
    in_range = _SMALLEST_WITHOUT_EXPONENT <= size <= limits.SAFE_INTEGER
    return text == "0" or (in_range and Decimal(repr(float(size))) == size)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
