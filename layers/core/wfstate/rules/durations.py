"""Durations as people write them: `90s`, `1h30m`, `7 days`, `PT1H`."""

import re
from decimal import Decimal

from wfstate.rules.text import counted

_SECONDS_IN = {"w": 604_800, "d": 86_400, "h": 3600, "m": 60, "s": 1}
_AMOUNT = r"[0-9]{1,15}(?:\.[0-9]{1,9})?"
# A capital M is left out of the short form, where it may be meant as months.
_SHORT_UNIT = r"(?i:weeks?|days?|hours?|hrs?|minutes?|mins?|seconds?|secs?|[wdhs])|m"
_SHORT = re.compile(rf"(?:{_AMOUNT} ?(?:{_SHORT_UNIT}) ?){{1,5}}", re.ASCII)
_ISO_8601 = re.compile(
    rf"P(?!$)(?:{_AMOUNT}W)?(?:{_AMOUNT}D)?(?:T(?!$)(?:{_AMOUNT}H)?(?:{_AMOUNT}M)?(?:{_AMOUNT}S)?)?",
    re.ASCII | re.IGNORECASE,
)
_PART = re.compile(rf"({_AMOUNT}) ?([a-z])")


def seconds_in(text: str) -> Decimal | None:
    """Returns None if the text is not a duration. Months and years vary, so they are not read."""
    if not (_SHORT.fullmatch(text) or _ISO_8601.fullmatch(text)):
        return None
    parts = _PART.findall(text.lower())
    return sum((Decimal(amount) * _SECONDS_IN[unit] for amount, unit in parts), Decimal(0))


def in_words(milliseconds: int) -> str:
    """Describe a duration, rounded down, in the largest unit of which it has at least two."""
    seconds = max(0, milliseconds // 1000)
    for unit in ("day", "hour", "minute"):
        if (count := seconds // _SECONDS_IN[unit[0]]) >= 2:
            return counted(count, unit)
    return counted(seconds, "second")
