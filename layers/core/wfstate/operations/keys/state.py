"""`state/*`: versioned keys, for cursors, last-seen values and counters."""

from decimal import Decimal
from typing import Annotated, Any, NotRequired

from pydantic import Field, WithJsonSchema
from typing_extensions import TypedDict

from wfstate.engine.keys import StoredKey
from wfstate.operations.keys.commands import Intent, on_key
from wfstate.operations.keys.requests import KeyRequest, KeyWriteRequest
from wfstate.rules import values
from wfstate.rules.expiry import lowering_hint, state_expiry
from wfstate.rules.keys import state_key
from wfstate.rules.ordering import rank_of
from wfstate.rules.problems import (
    ConditionFailed,
    InvalidRequest,
    OutOfRange,
    VersionConflict,
    WrongType,
    quoted,
)
from wfstate.rules.text import shown, typed_value
from wfstate.runner.call import Call
from wfstate.runner.declaration import key_read, key_write
from wfstate.runner.fields import Amount, Flag, StateTtl, Text, Ttl, Value, Version
from wfstate.runner.permissions import QUERY, WRITE_KEYS
from wfstate.runner.plans import Command


class VersionedRequest(KeyRequest):
    expected_version: Version | None = Field(
        None, description="Go ahead only at this version; 0 means that the key must not exist."
    )

    def check_version(self, key: str, stored: StoredKey) -> None:
        if self.expected_version is not None and self.expected_version != stored.version:
            raise VersionConflict(key, self.expected_version, stored.version)


class VersionedWriteRequest(KeyWriteRequest, VersionedRequest):
    @property
    def applies_once(self) -> bool:
        return super().applies_once or bool(self.expected_version)


class StateGetResponse(TypedDict):
    exists: bool
    value: Any
    version: int
    expiresAt: int | None


@key_read("state/get", example={"key": "cursor"})
def get(call: Call, request: VersionedRequest) -> Command[StateGetResponse]:
    """Read a key with its version."""
    key = state_key(request.key)

    def decide(stored: StoredKey) -> StateGetResponse:
        request.check_version(key, stored)
        if entry := stored.entry:
            return StateGetResponse(
                exists=True, value=entry.value, version=entry.version, expiresAt=entry.expires_at
            )
        return StateGetResponse(exists=False, value=None, version=0, expiresAt=None)

    return on_key(call.workflow, "state", key, decide, Intent.READ)


class StateSetRequest(VersionedWriteRequest):
    value: Value = Field(None, description="Any JSON value but null and blank text.")
    value_text: Text | None = Field(
        None, description="In place of value: text from an editor, whose form picks its type."
    )
    ttl: StateTtl | None = Field(None, description="How long it lives. Without it, for ever.")
    keep_ttl: Flag = Field(False, description="A live key keeps its expiry; ttl is for a new one.")
    if_changed: Flag = Field(False, description="Write only if the value differs.")
    if_greater: Flag = Field(
        False, description="Write only if the number, time or date is greater than the key's."
    )

    def chosen_value(self) -> values.Json:
        if self.value is None and self.value_text is None:
            raise InvalidRequest("value", 'State Set requires a "value"')
        if self.value is not None and self.value_text is not None:
            raise InvalidRequest("valueText", "Send one of value and valueText, not both.")
        return typed_value(self.value_text) if self.value_text is not None else self.value


class StateSetResponse(TypedDict):
    created: bool
    version: int
    expiresAt: int | None
    valueType: values.ValueType
    changed: NotRequired[bool]
    previousValue: NotRequired[Any]
    hint: NotRequired[str]
    replayed: NotRequired[bool]


@key_write("state/set", example={"key": "cursor", "value": 21000000})
def set_(call: Call, request: StateSetRequest) -> Command[StateSetResponse]:
    """Write a key: always, at an expected version, or only if its value changed or rose."""
    value = request.chosen_value()
    if request.if_changed and request.if_greater:
        raise InvalidRequest("ifGreater", "Send one of ifChanged and ifGreater, not both.")
    key, compares = state_key(request.key), request.if_changed or request.if_greater
    check_value(value, call)

    def decide(stored: StoredKey) -> StateSetResponse:
        request.check_version(key, stored)
        entry = stored.entry
        previous = entry.value if compares and entry else None
        if request.if_greater:
            changed = _is_greater(key, value, previous)
        else:
            changed = not values.equal(previous, value)
            if not changed and call.step is not None:
                raise ConditionFailed(f"Key {quoted(key)} holds this value already.", key=key)
        hint = None
        if entry and (request.keep_ttl or not changed):
            expires_at = entry.expires_at
        else:
            expires_at = state_expiry(stored.now, request.ttl, call.limits)
            hint = lowering_hint(request.ttl, call.limits.state_max_ttl_seconds)
        response = StateSetResponse(
            created=not entry,
            version=stored.put(key, value, expires_at) if changed else stored.version,
            expiresAt=expires_at,
            valueType=values.type_of(value),
        )
        if compares:
            response.update({"changed": changed, "previousValue": previous})
        if hint:
            response["hint"] = hint
        return response

    intent = Intent.CREATE if request.expected_version == 0 else Intent.REPLACE
    presumed_version = None if compares or request.keep_ttl else request.expected_version
    return on_key(call.workflow, "state", key, decide, intent, presumed_version)


class StateDeleteRequest(VersionedWriteRequest):
    purge: Flag = Field(False, description="Also erase the key's history, live or not.")


class StateDeleteResponse(TypedDict):
    deleted: bool
    replayed: NotRequired[bool]


@key_write("state/delete", permissions=WRITE_KEYS | QUERY, example={"key": "cursor"})
def delete(call: Call, request: StateDeleteRequest) -> Command[StateDeleteResponse]:
    """Delete a key. Its version is remembered, and so is its history unless it is purged."""
    key = state_key(request.key)

    def decide(stored: StoredKey) -> StateDeleteResponse:
        request.check_version(key, stored)
        if request.purge:
            stored.erase()
        elif stored.entry:
            stored.delete()
        return StateDeleteResponse(deleted=stored.entry is not None)

    command = on_key(call.workflow, "state", key, decide, Intent.REMOVE)
    return command._replace(purges=command.subjects) if request.purge else command


class IncrementRequest(KeyWriteRequest):
    by: Amount = Field(1, description="What to add. It may be negative or a decimal.")
    ttl: Ttl | None = Field(None, description="How long it lives, if it has no expiry yet.")
    min: Amount | None = Field(None, description="Refuse a sum that falls below this.")
    max: Amount | None = Field(None, description="Refuse a sum that rises above this.")

    def bound_passed_by(self, total: int | Decimal) -> str | None:
        """Name the bound that `total` breaks, if any. A change towards the range breaks none."""
        if self.max is not None and self.by > 0 and total > self.max:
            return f"above the max of {shown(self.max)}"
        if self.min is not None and self.by < 0 and total < self.min:
            return f"below the min of {shown(self.min)}"
        return None


class IncrementResponse(TypedDict):
    value: Annotated[int | Decimal, WithJsonSchema({"type": "number"})]
    version: int
    created: bool
    expiresAt: int | None
    replayed: NotRequired[bool]


@key_write("state/increment", example={"key": "alerts-this-hour", "ttl": "1h"})
def increment(call: Call, request: IncrementRequest) -> Command[IncrementResponse]:
    """Add to a number exactly, starting from 0, and within bounds if any are given."""
    if request.min is not None and request.max is not None and request.min > request.max:
        raise InvalidRequest("min", "min is greater than max.")
    # A TTL that is too long is refused and not lowered, because the count would then start again
    # early, and the caller could exceed its `max`.
    if request.ttl and int(request.ttl) > (longest := call.limits.state_max_ttl_seconds):
        raise InvalidRequest(
            "ttl", f"ttl is {shown(request.ttl)} seconds, and the longest is {longest}."
        )
    key = state_key(request.key)

    def decide(stored: StoredKey) -> IncrementResponse:
        entry = stored.entry
        current, expires_at = (entry.value, entry.expires_at) if entry else (0, None)
        if isinstance(current, bool) or not isinstance(current, int | Decimal):
            raise WrongType.held_by(key, values.type_of(current), "a number")
        total = values.add(current, request.by)
        if bound := request.bound_passed_by(total):
            raise OutOfRange(
                f"Key {quoted(key)} is at {shown(current)}, and {shown(total)} would be {bound}.",
                key=key,
                value=current,
                expiresAt=expires_at,
            )
        check_value(total, call)
        expires_at = expires_at or state_expiry(stored.now, request.ttl, call.limits)
        version = stored.put(key, total, expires_at)
        return IncrementResponse(
            value=total, version=version, created=not entry, expiresAt=expires_at
        )

    return on_key(call.workflow, "state", key, decide)


def check_value(value: values.Json, call: Call) -> None:
    values.check_size(value, call.limits.state_value_bytes)


def _is_greater(key: str, value: values.Json, previous: values.Json) -> bool:
    rank = rank_of(value)
    if rank is None:
        raise WrongType(
            "ifGreater compares numbers, ISO 8601 or RFC 2822 times, and dates as "
            f"YYYY-MM-DD. The value {shown(value)} is none of them.",
            key=key,
        )
    if previous is None:
        return True
    to_beat = rank_of(previous)
    if to_beat is None or to_beat.kind != rank.kind:
        found = to_beat.kind if to_beat else values.type_of(previous)
        raise WrongType.held_by(key, found, f"a {rank.kind}")
    return rank.position > to_beat.position
