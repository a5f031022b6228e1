"""Telling which field a misspelt name was meant to be."""

from collections.abc import Iterable
from difflib import SequenceMatcher

_ALIKE = 0.8
# No field has a longer name, and comparing long text is slow.
_LONGEST_NAME = 40


def nearest(name: str, known: Iterable[str]) -> str:
    return max(known, key=lambda field: _likeness(name, field))


def is_near_miss(name: str, field: str) -> bool:
    return _likeness(name, field) >= _ALIKE


def same_letters(name: str, field: str) -> bool:
    """`Append Unique`, `appendUnique` and `append-unique` are one name."""
    return _letters(name) == _letters(field)


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name[:_LONGEST_NAME].lower()))


def _likeness(name: str, field: str) -> float:
    typed, meant = _letters(name), field.lower()
    ratio = SequenceMatcher(None, typed, meant).ratio()
    # One typing mistake in a three-letter name gives a low ratio, so it is looked for separately.
    one_slip = len(typed) == len(meant) and (
        sorted(typed) == sorted(meant) or sum(map(str.__ne__, typed, meant)) == 1
    )
    return max(ratio, _ALIKE) if one_slip else ratio
