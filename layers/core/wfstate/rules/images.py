"""Telling an image's type from its bytes."""

import codecs
import json
import re
from typing import IO
from xml.parsers import expat

from wfstate.rules.problems import UnsupportedImage, quoted

SVG = "image/svg+xml"
EXTENSIONS = {
    "image/png": "png",
    "image/jpeg": "jpg",
    "image/webp": "webp",
    "image/gif": "gif",
    SVG: "svg",
}

# These are whole signatures. The filetype library's are shorter, and would take any text that
# starts with "GIF" for an image.
_SIGNATURES = {
    "image/png": re.compile(rb"\x89PNG\r\n\x1a\n"),
    "image/jpeg": re.compile(rb"\xff\xd8\xff"),
    "image/webp": re.compile(rb"RIFF....WEBP", re.DOTALL),
    "image/gif": re.compile(rb"GIF8[79]a"),
}
_SVG_NAMESPACE = "http://www.w3.org/2000/svg"
_HTML = re.compile(rb"<(!doctype\s+html|html|head|body)\b", re.IGNORECASE)
_HEAD_BYTES = 8192
_READ_STEP = 256 * 1024
# Declarations in a DOCTYPE can swell text a hundredfold, and take quadratic time.
_MOST_READ_WITH_DECLARATIONS = _READ_STEP
_MOST_ATTRIBUTES = 50_000


class _RootFound(Exception):
    """Stops the parser at the first element."""


def image_type(file: IO[bytes]) -> str:
    """Reads from the file's start, and no further than it must."""
    file.seek(0)
    head = file.read(_HEAD_BYTES)
    for content_type, signature in _SIGNATURES.items():
        if signature.match(head):
            return content_type
    file.seek(0)
    try:
        tag, attributes = _root_element(file, json.detect_encoding(head[:4]))
    except (expat.ExpatError, ValueError) as error:
        raise UnsupportedImage(_describe(head, error)) from None
    # The namespace is looked up here, because expat would copy it into each attribute without
    # limit.
    prefix, _, name = tag.rpartition(":")
    namespace = attributes.get(f"xmlns:{prefix}") if prefix else attributes.get("xmlns", "")
    if name == "svg" and namespace in (_SVG_NAMESPACE, ""):
        return SVG
    if name.lower() == "html":
        raise UnsupportedImage("HTML")
    raise UnsupportedImage(f"HTML or XML whose root element, {quoted(tag)}, is not SVG's")


def _root_element(file: IO[bytes], encoding: str) -> tuple[str, dict[str, str]]:
    """The first element's tag and attributes. No handler is set that could fetch an entity."""
    parser = expat.ParserCreate()
    # Declared encodings are often wrong, and only the ASCII of the markup matters here.
    decoder = codecs.getincrementaldecoder(encoding)("replace")
    parsed = equals_signs = 0
    declares = False

    def on_element(tag: str, attributes: dict[str, str]) -> None:
        raise _RootFound(tag, attributes)

    def on_doctype(_name: str, _system: object, _public: object, has_declarations: bool) -> None:
        nonlocal declares
        declares = has_declarations
        if declares and parsed >= _MOST_READ_WITH_DECLARATIONS:
            raise ValueError(
                f"its DOCTYPE comes after its first {_MOST_READ_WITH_DECLARATIONS} bytes"
            )

    parser.StartElementHandler = on_element
    parser.StartDoctypeDeclHandler = on_doctype
    try:
        while equals_signs <= _MOST_ATTRIBUTES and (piece := file.read(_READ_STEP)):
            parser.Parse(decoder.decode(piece), False)
            parsed, equals_signs = parsed + len(piece), equals_signs + piece.count(b"=")
            if declares and parsed >= _MOST_READ_WITH_DECLARATIONS:
                break
        parser.Parse("", True)
    except _RootFound as found:
        return found.args[0], found.args[1]
    raise ValueError("it has no root element")


def _describe(head: bytes, xml_error: Exception) -> str:
    import filetype  # only a refusal needs it

    kind = filetype.guess(head)
    if kind and kind.mime not in EXTENSIONS:
        return f"{kind.extension.upper()} ({kind.mime})"
    if _HTML.search(head):
        return "HTML"
    if head.lstrip(b"\xef\xbb\xbf\xff\xfe\x00 \t\r\n").startswith(b"<"):
        return f"markup that is not a well-formed SVG ({xml_error})"
    return "of no known image type"
