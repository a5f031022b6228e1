"""A file sent as text: base64 or a `data:` URL."""

import binascii
import re
from urllib.parse import unquote_to_bytes

from wfstate.rules import limits
from wfstate.rules.problems import InvalidRequest, LimitExceeded, quoted
from wfstate.rules.text import trim

_DATA_URL_HEAD = re.compile(r"data:([^,]{0,1000}),", re.IGNORECASE)
_NOT_BASE64 = re.compile(r"[^A-Za-z0-9+/_=\s-]", re.ASCII)
_FROM_URL_SAFE = bytes.maketrans(b"-_", b"+/")
_WRAPPING = b" \t\n\v\f\r"
# Unquoting makes an object for each escape, which takes much memory. So it is done in pieces, and
# no piece ends inside an escape.
_PIECE = re.compile(r".{1,65536}(?:[0-9A-Fa-f]{0,2})", re.DOTALL)
_ESCAPE = re.compile(r"%[0-9A-Fa-f]{2}")


def decode_file(text: str) -> bytes:
    text = trim(text)
    head = _DATA_URL_HEAD.match(text)
    if not head:
        if text[:5].lower() == "data:":
            raise InvalidRequest("value", "value is a data: URL with no comma before its data.")
        return _from_base64(text)
    if not is_base64(text):
        check_file_size(_unquoted_size(text, head.end()))
        return _unquoted(text, head.end())
    if text.find("%", head.end()) >= 0:
        return _from_base64(_unquoted(text, head.end()).decode(errors="replace"))
    return _from_base64(text, head.end())


def is_base64(text: str) -> bool:
    """False for a `data:` URL of percent-encoded text."""
    head = _DATA_URL_HEAD.match(text)
    return not head or head[1].rpartition(";")[2].strip().lower() == "base64"


def check_file_size(size: int, field: str = "value") -> None:
    if size == 0:
        raise InvalidRequest(field, "The file is empty. Check the step that produced it.")
    if size > limits.FILE_BYTES:
        raise LimitExceeded(
            "fileBytes",
            limits.FILE_BYTES,
            size,
            what="The size of the file, in bytes,",
            advice="Send a smaller image.",
        )


def _from_base64(text: str, start: int = 0) -> bytes:
    if found := _NOT_BASE64.search(text, start):
        raise _bad_base64(f"character {found.start() + 1} is {quoted(found[0])}")
    digits = text[start:].encode().translate(_FROM_URL_SAFE, _WRAPPING).rstrip(b"=")
    if b"=" in digits:
        raise _bad_base64("it has = before its end")
    if len(digits) % 4 == 1:
        raise _bad_base64("it is cut short")
    check_file_size(len(digits) * 3 // 4)
    digits += b"=" * (-len(digits) % 4)
    return binascii.a2b_base64(digits)


def _bad_base64(reason: str) -> InvalidRequest:
    return InvalidRequest(
        "value", f"value is not valid base64: {reason}. Send the file as base64 or as a data: URL."
    )


def _unquoted(text: str, start: int) -> bytes:
    return b"".join(unquote_to_bytes(piece[0]) for piece in _PIECE.finditer(text, start))


def _unquoted_size(text: str, start: int) -> int:
    return sum(len(_ESCAPE.sub("%", piece[0]).encode()) for piece in _PIECE.finditer(text, start))
