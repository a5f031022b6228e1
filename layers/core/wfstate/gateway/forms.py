"""Forms, for no-code tools that cannot send JSON."""

import io
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl

from wfstate.rules.file_text import is_base64
from wfstate.rules.id_formats import REWRITTEN, is_rewritten_number, is_row_or_list
from wfstate.rules.problems import InvalidRequest, quoted
from wfstate.rules.text import trim
from wfstate.runner.declaration import Operation

URL_ENCODED = "application/x-www-form-urlencoded"
MULTIPART = "multipart/form-data"

Pairs = list[tuple[str, str]]

_REPEAT = "looks like a row or a list. Repeat the field for each id, as in ids=1001&ids=1002."


def repeated(name: str) -> InvalidRequest:
    return InvalidRequest(name, f"The field {quoted(name)} is given twice. Send it once.")


def url_encoded_fields(operation: Operation, text: str) -> dict[str, Any]:
    pairs = parse_qsl(text.strip("\r\n"), keep_blank_values=True, errors="strict")
    file_text = dict(pairs).get("value", "") if operation.takes_file else ""
    # If these spaces were skipped as line breaks are, a damaged file would be hosted.
    if " " in file_text and is_base64(file_text):
        raise InvalidRequest(
            "value", "In a form, a + reads as a space. Percent-encode the base64, or send JSON."
        )
    return _fields(operation, pairs)


def multipart_fields(operation: Operation, body: bytes, content_type: str) -> dict[str, Any]:
    from python_multipart import multipart  # rarely needed

    parts: list[tuple[bytes, bytes]] = []
    ended: list[bool] = []

    def keep(part: multipart.Field | multipart.File) -> None:
        if isinstance(part, multipart.Field):
            parts.append((part.field_name or b"", part.value or b""))
        elif isinstance(part.file_object, io.BytesIO):  # a form is too small to go to disk
            parts.append((part.field_name or b"", part.file_object.getvalue()))

    with suppress(ValueError):
        boundary = multipart.parse_options_header(content_type)[1].get(b"boundary")
        parser = multipart.FormParser(MULTIPART, keep, keep, lambda: ended.append(True), boundary)
        parser.write(bytes(body))
    # Without its closing boundary, a form may have lost a field such as expectedVersion.
    if not ended:
        raise InvalidRequest("body", "The body is not a whole, well-formed multipart form.")
    return _fields(operation, [(name.decode(), text.decode()) for name, text in parts])


def _fields(operation: Operation, pairs: Pairs) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for sent_as, text in pairs:
        name = "valueText" if (operation.name, sent_as) == ("state/set", "value") else sent_as
        if name == "ids":
            _check_is_one_id(trim(text))
            fields.setdefault(name, []).append(text)
        elif name in fields:
            raise repeated(sent_as)
        else:
            fields[name] = text
    return fields


def _check_is_one_id(text: str) -> None:
    """Refuse a row, a list or a rewritten number, which would count as a new id even if done."""
    if is_rewritten_number(text) or is_row_or_list(text):
        fault = REWRITTEN if is_rewritten_number(text) else _REPEAT
        raise InvalidRequest(
            "ids",
            f"ids is {quoted(text)}, which {fault} "
            "If it really is one id, send the request as JSON.",
        )
