"""What may name a key, an id, a set, a workflow or an owner."""

import re
from collections.abc import Iterable

from wfstate.rules import limits
from wfstate.rules.problems import InvalidRequest, LimitExceeded, quoted
from wfstate.rules.text import trim, typed_value
from wfstate.rules.values import check_text

LOCK_SET = "wfstate:locks"

_NOT_PLAIN = re.compile(r"[^A-Za-z0-9_:.-]")
SCOPE_ID_PATTERN = f"^[A-Za-z0-9_:.-]{{1,{limits.SCOPE_ID_LENGTH}}}$"
_PLAIN_CHARACTERS = "ASCII letters, digits and _ - : ."

# The TypeScript client is given these two patterns, so they must mean the same in JavaScript.
# Letter case counts, because "Nan" is a name and "none" is a plausible choice from a menu.
MISSING_VALUE = re.compile(
    r"^(undefined|null|NULL|None|NaN|nan|NaT|<NA>|<nil>|<no value>|\(null\)|Invalid Date"
    r"|\[object [A-Za-z]+\])$"
)
# Single braces around one word are left alone, since `/users/{id}` and a GUID are real ids.
UNFILLED_TEMPLATE = re.compile(
    "|".join(
        [
            r"\{\{[^{}]+\}\}|\{\{ *\$",  # n8n, Airflow, Zapier, Make and GitHub Actions
            r"\$\{[^{}]+\}|#\{[A-Za-z@][^{}]*\}",  # a shell, JavaScript and Ruby
            r"\$\([A-Za-z]+[._][A-Za-z_.]+\)",  # Azure Pipelines and Kubernetes
            r"\{%[^{}]+%\}|^\$(\$?|json)\.[A-Za-z]",  # Step Functions, and n8n without its braces
            r"@\{[A-Za-z]+\(",  # Power Automate
            r"\{[A-Za-z_][A-Za-z0-9_]*(\.|\[)[^ {}]+\}",  # a Storage node, and Python
        ]
    )
)


def state_key(given: str | int) -> str:
    key = _trimmed(given, "key", "key")
    check_length(utf16_length(key), limits.STATE_KEY_LENGTH, "key")
    return key


def once_id(given: str | int, field: str, name: str) -> str:
    """`name` is what an error message calls the id, since the field may hold several."""
    trimmed = _trimmed(given, field, name)
    check_length(len(trimmed), limits.ID_LENGTH, name)
    return trimmed


def new_id(given: str | int, field: str, name: str) -> str:
    """Check an id that may be about to enter its set.

    A broken expression gives the same text for every record, so all but the first would be dropped
    as seen. Only a new id is refused for that, so an id that is already stored can still be
    finished.
    """
    text = once_id(given, field, name)
    if MISSING_VALUE.search(text):
        fault = "is what a broken expression gives"
    # Every template has one of these two characters, which are much quicker to look for.
    elif ("{" in text or "$" in text) and UNFILLED_TEMPLATE.search(text):
        fault = "has a template that was never filled in"
    else:
        return text
    raise InvalidRequest(field, f"{name} is {quoted(text)}, which {fault}. Check it.")


def refuse_array_as_text(given: object, field: str, name: str) -> None:
    if isinstance(given, str) and isinstance(typed_value(given), list):
        raise InvalidRequest(
            field, f"{name} is text that spells a JSON array. Send the array itself."
        )


def distinct_ids(sent: Iterable[str | int]) -> dict[str, str | int]:
    """Each id, in order, with the form in which it was first sent."""
    ids: dict[str, str | int] = {}
    for position, each in enumerate(sent):
        ids.setdefault(once_id(each, "ids", f"ids[{position}]"), each)
    return ids


def storage_key(given: str | int, field: str = "key", name: str | None = None) -> str:
    name = name or field
    key = _trimmed(given, field, name)
    check_length(utf16_length(key), limits.STORAGE_KEY_LENGTH, name)
    if found := _NOT_PLAIN.search(key):
        raise InvalidRequest(
            field, f"{name} may not contain {quoted(found[0])}. Use only {_PLAIN_CHARACTERS}"
        )
    return key


def is_scope_id(text: str) -> bool:
    fits = len(text) <= limits.SCOPE_ID_LENGTH
    return fits and bool(text.strip(".")) and not _NOT_PLAIN.search(text)


def scope_id(given: object, field: str) -> str:
    """An owner or a workflow id."""
    text = str(given) if type(given) is int else given
    if isinstance(text, str) and is_scope_id(text):
        return text
    found = f"is {quoted(text)}" if isinstance(text, str) else "is missing or is not text"
    raise InvalidRequest(
        field,
        f"{field} {found}. It must be 1 to {limits.SCOPE_ID_LENGTH} of {_PLAIN_CHARACTERS} "
        "and not dots alone.",
    )


def utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def check_length(length: int, maximum: int, name: str) -> None:
    if length > maximum:
        raise LimitExceeded(
            "keyLength",
            maximum,
            length,
            what=f"The length of {name}",
            advice="Shorten it, or use a hash of it.",
        )


def _trimmed(given: str | int, field: str, name: str) -> str:
    key = check_text(trim(str(given)), field, name)
    if not key:
        raise InvalidRequest(field, f"{name} is blank. Check the expression that fills it.")
    return key
