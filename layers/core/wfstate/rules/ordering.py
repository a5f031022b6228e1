"""How values are ordered. Numbers, times and dates are each compared only with their own kind.

The n8n node has a copy of this rule. Both are tested against tests/rules/ordering.json.
"""

import re
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal
from typing import Literal, NamedTuple

from wfstate.rules.text import DECIMAL, trim
from wfstate.rules.values import Json

_MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
# The names that RFC 2822 defines. Others are ambiguous: IST is India, Ireland and Israel.
_ZONES = {
    **dict.fromkeys(("Z", "UT", "UTC", "GMT"), "+00"),
    "EDT": "-04",
    "EST": "-05",
    "CDT": "-05",
    "CST": "-06",
    "MDT": "-06",
    "MST": "-07",
    "PDT": "-07",
    "PST": "-08",
}
_HEXADECIMAL = re.compile(r"0X[0-9A-F]+")
_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_TIME = re.compile(
    rf"({_DATE.pattern}[T ](?:[01][0-9]|2[0-3]):[0-5][0-9])(?::((?:[0-5][0-9]|60)(?:\.[0-9]+)?))?"
    rf"(?: ?([+-](?:[01][0-9]|2[0-3])(?::?[0-5][0-9])?|{'|'.join(_ZONES)}))?"
)
_RFC_2822 = re.compile(
    r"(?:(?:MON|TUE|WED|THU|FRI|SAT|SUN), *)?"
    rf"([0-9]{{1,2}}) +({'|'.join(_MONTHS)}) +([0-9]{{4}}|[0-9]{{2}}) +([^(]+)(?:\([^()]*\))?"
)


class Rank(NamedTuple):
    kind: Literal["number", "time", "time with no zone", "date"]
    position: tuple[int | Decimal, ...]


def rank_of(value: Json) -> Rank | None:
    if isinstance(value, int | Decimal) and not isinstance(value, bool):
        return Rank("number", (value,))
    if not isinstance(value, str):
        return None
    text = trim(value).upper()
    if DECIMAL.fullmatch(text):
        return Rank("number", (Decimal(text),))
    if _HEXADECIMAL.fullmatch(text):
        return Rank("number", (int(text, 16),))
    with suppress(ValueError):
        if _DATE.fullmatch(text):
            return Rank("date", (date.fromisoformat(text).toordinal(),))
        if time := _TIME.fullmatch(_in_iso_order(text)):
            minute, seconds, zone = time.groups()
            # The seconds are kept apart, since datetime drops nanoseconds and leap seconds.
            start = datetime.fromisoformat(minute + _ZONES.get(zone, zone or "Z"))
            position = (int(start.timestamp()), Decimal(seconds or 0))
            return Rank("time" if zone else "time with no zone", position)
    return None


def _in_iso_order(text: str) -> str:
    """`FRI, 15 JAN 2027 08:00 GMT` becomes `2027-01-15 08:00 GMT`. Other text stays as it is."""
    if not (found := _RFC_2822.fullmatch(text)):
        return text
    day, month, year, time = found.groups()
    century = "" if len(year) == 4 else "20" if year < "50" else "19"
    return f"{century}{year}-{_MONTHS.index(month) + 1:02}-{day:0>2} {time.rstrip(' ')}"
