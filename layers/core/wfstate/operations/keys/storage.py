"""`storage/*`: short-lived keys and small lists."""

from contextlib import suppress
from typing import Annotated, Any, Literal, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from wfstate.engine.keys import StoredKey
from wfstate.operations.keys.commands import Intent, on_key
from wfstate.operations.keys.requests import KeyRequest, KeyWriteRequest
from wfstate.rules import values
from wfstate.rules.expiry import lowering_hint, storage_expiry
from wfstate.rules.keys import storage_key
from wfstate.rules.problems import ConditionFailed, InvalidRequest, LimitExceeded, WrongType, quoted
from wfstate.rules.text import is_blank
from wfstate.rules.values import Json
from wfstate.runner.call import Call
from wfstate.runner.declaration import key_read, key_write
from wfstate.runner.fields import Flag, Reads, StorageTtl, Value, ValueShape
from wfstate.runner.models import refuse
from wfstate.runner.plans import Command

_USE_ONCE = "Nothing was evicted. To remember many ids, use once/mark or once/claim."


class ShapedRequest(KeyRequest):
    value_shape: ValueShape = Field(
        "scalar", description="How to read a string: as it is, or parsed as JSON."
    )

    def decoded(self, given: Json, field: str) -> Json:
        if self.value_shape == "scalar" or not isinstance(given, str):
            return given
        try:
            return values.admit(values.loads(given), field)
        except ValueError as error:
            raise InvalidRequest(
                field,
                f"{field} is not valid JSON ({error}). For plain text, use valueShape scalar.",
            ) from None

    def list_entry(self, given: Json, field: str) -> Json:
        expected = "a string, a number or a boolean"
        if is_blank(given):
            refuse(field, given, expected)
        entry = self.decoded(given, field)
        if entry is None or isinstance(entry, list | dict):
            refuse(field, entry, expected)
        return entry


class StorageValueRequest(KeyWriteRequest, ShapedRequest):
    value: Value = Field(description="The value, or for a list, the entry.")


class StorageExpiringRequest(StorageValueRequest):
    ttl_seconds: StorageTtl | None = Field(
        None, description="How long it lives. Without it, two days."
    )

    def hint(self, call: Call) -> str | None:
        return lowering_hint(self.ttl_seconds, call.limits.storage_max_ttl_seconds)


def _as_list_of_one(given: Any, field: str) -> list[Json]:
    """Wrap the value in a list, so that null can be told from a field that was not given."""
    return [values.admit(given, field)]


class ExpectingRequest(KeyWriteRequest, ShapedRequest):
    expected_value: Annotated[list[Any], Reads(_as_list_of_one)] = Field(
        [], description="Go ahead only if the key is live and holds this."
    )

    def expected(self) -> list[Json]:
        return [
            given if is_blank(given) else self.decoded(given, "expectedValue")
            for given in self.expected_value
        ]


class StorageSetRequest(StorageExpiringRequest, ExpectingRequest):
    keep_ttl: Flag = Field(False, description="A live key keeps its expiry; ttl is for a new one.")


class StorageGetResponse(TypedDict):
    operation: Literal["get"]
    key: str
    found: bool
    value: Any
    expiresAt: int | None


@key_read("storage/get", example={"key": "last-quote"})
def get(call: Call, request: KeyRequest) -> Command[StorageGetResponse]:
    """Read a key."""
    key = storage_key(request.key)

    def decide(stored: StoredKey) -> StorageGetResponse:
        entry = stored.entry
        return StorageGetResponse(
            operation="get",
            key=key,
            found=entry is not None,
            value=entry.value if entry else None,
            expiresAt=entry.expires_at if entry else None,
        )

    return on_key(call.workflow, "storage", key, decide, Intent.READ)


class StorageSetResponse(TypedDict):
    operation: Literal["set"]
    key: str
    ok: bool
    expiresAt: int
    hint: NotRequired[str]
    replayed: NotRequired[bool]


@key_write(
    "storage/set",
    example={
        "key": "last-quote",
        "value": {"pair": "ETH/USD", "price": "3120.55"},
        "ttlSeconds": 3600,
    },
)
def set_(call: Call, request: StorageSetRequest) -> Command[StorageSetResponse]:
    """Write any JSON value, and restart the key's expiry unless it is to be kept."""
    value = request.decoded(request.value, "value")
    expected = request.expected()
    key = storage_key(request.key)
    values.check_size(value, call.limits.storage_value_bytes)

    def decide(stored: StoredKey) -> StorageSetResponse:
        _check_expected(key, stored, expected)
        check_value(value, call)
        kept = stored.entry.expires_at if stored.entry and request.keep_ttl else None
        expires_at = kept or storage_expiry(stored.now, request.ttl_seconds, call.limits)
        stored.put(key, value, expires_at)
        response = StorageSetResponse(operation="set", key=key, ok=True, expiresAt=expires_at)
        if not kept and (hint := request.hint(call)):
            response["hint"] = hint
        return response

    return on_key(call.workflow, "storage", key, decide)


class HasRequest(ShapedRequest):
    list_membership_value: Value = Field(
        None, description="The entry to look for. Without it, asks whether the key is live."
    )


class HasResponse(TypedDict):
    operation: Literal["has"]
    key: str
    exists: bool
    hint: NotRequired[str]


@key_read("storage/has", example={"key": "bought", "listMembershipValue": "sku-17"})
def has(call: Call, request: HasRequest) -> Command[HasResponse]:
    """Ask whether a key is live, or whether its list holds a value."""
    given = request.list_membership_value
    sought = None if given is None else request.list_entry(given, "listMembershipValue")
    key = storage_key(request.key)

    def decide(stored: StoredKey) -> HasResponse:
        response = HasResponse(operation="has", key=key, exists=stored.entry is not None)
        if stored.entry is None or sought is None:
            return response
        value = stored.entry.value
        entries: list[Json] = value if isinstance(value, list) else [value]
        response["exists"] = _holds(entries, sought)
        near = [other for other in _other_shapes(given, sought) if _holds(entries, other)]
        if near and not response["exists"]:
            response["hint"] = (
                f"The key holds this as a {values.type_of(near[0])}, and you asked for a "
                f"{values.type_of(sought)}. Use the valueShape and type that it was stored with."
            )
        return response

    return on_key(call.workflow, "storage", key, decide, Intent.READ)


class AppendResponse(TypedDict):
    operation: Literal["appendUnique"]
    key: str
    added: bool
    count: int
    expiresAt: int | None
    hint: NotRequired[str]
    replayed: NotRequired[bool]


@key_write("storage/append-unique", example={"key": "bought", "value": "sku-17"})
def append_unique(call: Call, request: StorageExpiringRequest) -> Command[AppendResponse]:
    """Add a value to a list, unless it is there already."""
    new_entry = request.list_entry(request.value, "value")
    key = storage_key(request.key)
    values.check_size(new_entry, call.limits.storage_value_bytes, _USE_ONCE)

    def decide(stored: StoredKey) -> AppendResponse:
        entries = _list_in(stored, key)
        added = not _holds(entries, new_entry)
        expires_at = stored.entry.expires_at if stored.entry else None
        if added:
            entries.append(new_entry)
            check_value(entries, call)
            expires_at = storage_expiry(stored.now, request.ttl_seconds, call.limits)
            stored.put(key, entries, expires_at)
        response = AppendResponse(
            operation="appendUnique", key=key, added=added, count=len(entries), expiresAt=expires_at
        )
        if added and (hint := request.hint(call)):
            response["hint"] = hint
        return response

    return on_key(call.workflow, "storage", key, decide)


class RemoveResponse(TypedDict):
    operation: Literal["removeFromList"]
    key: str
    removed: bool
    count: int
    replayed: NotRequired[bool]


@key_write("storage/remove-from-list", example={"key": "bought", "value": "sku-17"})
def remove_from_list(call: Call, request: StorageValueRequest) -> Command[RemoveResponse]:
    """Take every equal entry out of a list. The expiry stays."""
    unwanted = request.list_entry(request.value, "value")
    key = storage_key(request.key)

    def decide(stored: StoredKey) -> RemoveResponse:
        entries = _list_in(stored, key)
        kept = [entry for entry in entries if not values.equal(unwanted, entry)]
        removed = len(kept) < len(entries)
        if stored.entry and removed:
            stored.put(key, kept, stored.entry.expires_at)
        return RemoveResponse(operation="removeFromList", key=key, removed=removed, count=len(kept))

    return on_key(call.workflow, "storage", key, decide)


class StorageDeleteResponse(TypedDict):
    operation: Literal["delete"]
    key: str
    deleted: bool
    replayed: NotRequired[bool]


@key_write("storage/delete", example={"key": "last-quote"})
def delete(call: Call, request: ExpectingRequest) -> Command[StorageDeleteResponse]:
    """Delete a key, even one that has expired and is still stored."""
    expected, key = request.expected(), storage_key(request.key)

    def decide(stored: StoredKey) -> StorageDeleteResponse:
        _check_expected(key, stored, expected)
        if stored.is_stored:
            stored.delete()
        return StorageDeleteResponse(operation="delete", key=key, deleted=stored.is_stored)

    return on_key(call.workflow, "storage", key, decide, Intent.REMOVE)


def check_value(value: Json, call: Call) -> None:
    if not isinstance(value, list):
        return values.check_size(value, call.limits.storage_value_bytes)
    if len(value) > call.limits.storage_list_entries:
        raise LimitExceeded(
            "listEntries",
            call.limits.storage_list_entries,
            len(value),
            what="The number of entries in the list",
            advice=_USE_ONCE,
        )
    return values.check_size(value, call.limits.storage_value_bytes, _USE_ONCE)


def _check_expected(key: str, stored: StoredKey, expected: list[Json]) -> None:
    if expected and not (stored.entry and values.equal(expected[0], stored.entry.value)):
        what = "holds another value" if stored.entry else "is missing or expired"
        raise ConditionFailed(
            f"Key {quoted(key)} {what}. Read it again and decide from what is there now.", key=key
        )


def _list_in(stored: StoredKey, key: str) -> list[Json]:
    value = stored.entry.value if stored.entry else []
    if not isinstance(value, list):
        raise WrongType.held_by(key, values.type_of(value), "a list")
    return value


def _holds(entries: list[Json], sought: Json) -> bool:
    return any(values.equal(sought, entry) for entry in entries)


def _other_shapes(given: Json, sought: Json) -> list[Json]:
    if not isinstance(sought, str):
        return [given, values.dumps(sought)]
    with suppress(ValueError, LimitExceeded):
        if not isinstance(parsed := values.loads(sought), list | dict):
            return [given, parsed]
    return [given]
