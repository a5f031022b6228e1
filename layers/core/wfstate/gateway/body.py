"""Reading an HTTP body into a request's fields."""

from codecs import BOM_UTF8
from typing import Any

from wfstate.gateway import forms
from wfstate.rules import limits, values
from wfstate.rules.problems import InvalidRequest, LimitExceeded
from wfstate.runner.declaration import Operation

# Shorter strings than this are not files, and count towards the ordinary limit.
_SHORTEST_FILE_TEXT = 4096


def check_request_size(size: int, maximum: int, what: str = "the request") -> None:
    if size > maximum:
        raise LimitExceeded(
            "requestBytes",
            maximum,
            size,
            what=f"The size of {what}, in bytes,",
            advice="Send less at once. A large file goes by storage/upload-file.",
        )


def read_fields(operation: Operation, body: bytes | str, content_type: str) -> dict[str, Any]:
    raw = body.encode(errors="surrogatepass") if isinstance(body, str) else body
    check_request_size(len(raw), operation.request_bytes)
    media_type = content_type.partition(";")[0].strip().lower()
    try:
        text = raw.removeprefix(BOM_UTF8).decode()
        if media_type not in (forms.URL_ENCODED, forms.MULTIPART) or text.lstrip().startswith("{"):
            return _json_fields(text)
        # Forms are for small requests: taking one apart costs many times its size in memory.
        check_request_size(len(raw), limits.REQUEST_BYTES, "the form")
        if media_type == forms.MULTIPART:
            return forms.multipart_fields(operation, raw, content_type)
        return forms.url_encoded_fields(operation, text)
    except UnicodeDecodeError:
        raise InvalidRequest("body", "The body is not UTF-8. Save or send it as UTF-8.") from None


def _json_fields(text: str) -> dict[str, Any]:
    if not text or text.isspace():
        return {}
    if len(text) > limits.REQUEST_BYTES:
        _check_only_files_are_large(text)
    try:
        fields = values.loads(text)
    except ValueError as error:
        raise InvalidRequest("body", f"The body is not valid JSON: {error}.") from None
    if not isinstance(fields, dict):
        raise InvalidRequest(
            "body", f"The body must be a JSON object, but its type is {values.type_of(fields)}."
        )
    if isinstance(fields, values.Repeating):
        raise forms.repeated(fields.name)
    return fields


def _check_only_files_are_large(text: str) -> None:
    """A large body must be mostly files, because many small values take gigabytes once parsed."""
    in_files = 0
    for string in values.JSON_STRING.finditer(text):
        if (length := string.end() - string.start()) >= _SHORTEST_FILE_TEXT:
            in_files += length
        elif string.end() - in_files > limits.REQUEST_BYTES:
            break
    check_request_size(len(text) - in_files, limits.REQUEST_BYTES, "the request beside its file")
