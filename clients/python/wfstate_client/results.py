"""What calls return: a response's fields under Python names. Times are epoch milliseconds."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import MISSING, dataclass, field, fields, replace
from decimal import Decimal
from functools import cache
from threading import RLock
from typing import Any, Literal, Self, cast, dataclass_transform
from uuid import UUID

Id = str | int | UUID
Number = int | float | Decimal
Entry = str | bool | Number | UUID
IdStatus = Literal["waiting", "claimed", "lapsed", "released", "failed", "parked", "done"]
Space = Literal["state", "storage"]


_MAKING = RLock()


class _FieldsOnFirstUse:
    def __get__(self, _: object, kind: type) -> object:
        _make_a_dataclass(kind)
        return vars(kind)["__dataclass_fields__"]


@cache
def _make_a_dataclass(kind: type) -> None:
    with _MAKING:
        if isinstance(vars(kind).get("__dataclass_fields__"), _FieldsOnFirstUse):
            dataclass(frozen=True)(kind)


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
class _Frozen:
    """Each subclass is a frozen dataclass. Making them all would take longer than a call does, so
    each is made when it is first used."""

    def __init_subclass__(cls) -> None:
        cls.__dataclass_fields__ = _FieldsOnFirstUse()  # type: ignore[attr-defined]

    def __new__(cls, *_: object, **__: object) -> Self:
        _make_a_dataclass(cast(type, cls))
        return super().__new__(cls)


class Result(_Frozen):
    response: Mapping[str, Any] = field(repr=False, compare=False)
    """The JSON that this was read from."""

    @classmethod
    def read(cls, response: Mapping[str, Any]) -> Self:
        return cls(response, *(response.get(*member) for member in _members_of(cast(type, cls))))

    def __bool__(self) -> bool:
        # Otherwise `if storage.append_unique(...)` would always act.
        raise TypeError(
            f"A {type(self).__name__} is neither true nor false. Test one of its fields."
        )


@cache
def _members_of(kind: type[Result]) -> list[tuple[str, object]]:
    """Each field's name in a response, and its default."""
    return [
        (
            re.sub("_(.)", lambda found: found[1].upper(), each.name),
            None if each.default is MISSING else each.default,
        )
        for each in fields(kind)[1:]
    ]


class StateValue(Result):
    exists: bool
    value: Any
    version: int
    expires_at: int | None


class StateWrite(Result):
    created: bool
    version: int
    expires_at: int | None
    value_type: str
    changed: bool | None
    """Only with `if_changed` or `if_greater`, as is `previous_value`."""
    previous_value: Any
    hint: str | None
    replayed: bool = False


class NewValue(Result):
    value: Any
    version: int
    created: bool
    expires_at: int | None
    replayed: bool = False


class Deletion(Result):
    deleted: bool
    replayed: bool = False


class StorageValue(Result):
    found: bool
    value: Any
    expires_at: int | None


class StorageWrite(Result):
    expires_at: int
    hint: str | None
    replayed: bool = False


class Presence(Result):
    exists: bool
    hint: str | None


class Append(Result):
    added: bool
    count: int
    expires_at: int | None
    hint: str | None
    replayed: bool = False


class Removal(Result):
    removed: bool
    count: int
    replayed: bool = False


class HostedFile(Result):
    url: str = field(repr=False)
    content_type: str
    size_bytes: int
    expires_at: int


class Upload(Result):
    upload_id: str
    url: str = field(repr=False)
    expires_at: int


class Claimed(Result):
    claimed: list[Id]
    busy: list[Id]
    done: list[Id]
    parked: list[Id]
    lapsed: list[Id]
    """The claimed ids whose previous claim had lapsed."""
    token: str
    lease_expires_at: int
    busy_until: int | None
    attempts: dict[str, int]
    failures: dict[str, int]
    previous: dict[str, dict[str, Any]]
    """The last confirmed `value` and the `result` of each claimed id that has either."""
    rest: list[Id]
    """The ids that were passed over, because of `limit` or of the size of a reply."""
    lost: list[Id] | None
    """With `renew_only`: the ids that nobody holds any more."""


class Confirmed(Result):
    confirmed: list[Id]
    lost: list[Id]


class Released(Result):
    released: list[Id]
    lost: list[Id]


class Marked(Result):
    new: list[Id]
    seen: list[Id]
    token: str
    replayed: list[Id]
    """Those of `new` that this token had marked before."""


class Forgotten(Result):
    forgotten: int


class Added(Result):
    added: list[Id]
    seen: list[Id]
    replayed: bool = False


class Item(Result):
    id: str
    payload: Any
    attempts: int
    failures: int


class Taken(Result):
    items: list[Item]
    lapsed: list[str]
    """The ids of those whose previous claim had lapsed."""
    parked: list[str]
    """The ids that this call parked."""
    token: str
    lease_expires_at: int
    more: bool
    next_at: int | None
    """When the next item comes free. None if there is no such item, or if `more` is true."""

    @classmethod
    def read(cls, response: Mapping[str, Any]) -> Self:
        return replace(super().read(response), items=list(map(Item.read, response["items"])))


class Failed(Result):
    failed: list[Id]
    parked: list[Id]
    lost: list[Id]


class Retried(Result):
    retried: int


class KeyVersion(Result):
    version: int
    value: Any
    value_type: str
    updated_at: int
    expires_at: int | None
    written_by: str
    run_id: str | None
    deleted_at: int | None
    deleted_by: str | None


class NodeRun(Result):
    output: dict[str, Any]
    input: dict[str, Any]


class KeyEntry(Result):
    key: str
    value: Any
    value_type: str
    size_bytes: int
    version: int
    expires_at: int | None
    updated_at: int
    written_by: str
    run_id: str | None


class DeletedKey(KeyEntry):
    deleted_at: int
    deleted_by: str


class IdEntry(Result):
    set: str
    id: str
    status: IdStatus
    expires_at: int | None
    attempts: int
    holder: str | None = field(repr=False)
    run_id: str | None
    updated_at: int | None
    failures: int
    error: str | None
    item: bool
    payload: Any
    position: str | None
    sliding_seconds: Number | None
    value: Any
    """None is also JSON's null. `"value" in response` says whether it has one."""
    result: Any
    pending_value: Any
    not_before: int | None
    """The end of the delay that an item was added with, until it has passed."""
    pending_removal: bool = False
    replaced: bool = False
    """Its holder took an earlier payload, so it will wait again."""


class KeyListing(Result):
    entries: list[KeyEntry]
    limits: dict[str, int]
    live_keys: int
    """In the whole space, whatever the prefix."""

    @classmethod
    def read(cls, response: Mapping[str, Any]) -> Self:
        entries = list(map(KeyEntry.read, response["entries"]))
        return replace(super().read(response), entries=entries)

    def __iter__(self) -> Iterator[KeyEntry]:
        return iter(self.entries)

    def __len__(self) -> int:
        return len(self.entries)

    def __contains__(self, key: object) -> bool:
        return any(key == entry or str(key) == entry.key for entry in self.entries)


class ImportedKey(Result):
    outcome: Literal["imported", "unchanged", "expired"]
    replayed: bool = False


class Permit(Result):
    allowed: bool
    wait_ms: int
    replayed: bool = False


class Heartbeat(Result):
    due_at: int | None
    previous_at: int | None
    """When the one before it came, or None if there was none."""


class StatusProblem(Result):
    kind: Literal["parked", "failing", "backlog", "stuck_lock", "overdue", "full"]
    set: str | None
    name: str | None
    detail: str


class SetStatus(Result):
    set: str
    waiting: int
    scheduled: int
    failed: int
    parked: int
    oldest_waiting_at: int | None
    more: bool


class HeldLock(Result):
    name: str
    held_since: int
    run_id: str | None


class LastHeartbeat(Result):
    name: str
    last_at: int
    due_at: int


class Status(Result):
    ok: bool
    exists: bool
    problems: list[StatusProblem]
    sets: list[SetStatus]
    locks: list[HeldLock]
    heartbeats: list[LastHeartbeat]
    keys: dict[Space, dict[Literal["live", "limit"], int]]

    @classmethod
    def read(cls, response: Mapping[str, Any]) -> Self:
        return replace(
            super().read(response),
            problems=list(map(StatusProblem.read, response["problems"])),
            sets=list(map(SetStatus.read, response["sets"])),
            locks=list(map(HeldLock.read, response["locks"])),
            heartbeats=list(map(LastHeartbeat.read, response["heartbeats"])),
        )


class ImportedIds(Result):
    imported: int
    unchanged: int
    expired: int


class NewToken(Result):
    token: str = field(repr=False)
    token_id: str


class TokenScope(Result):
    token_id: str
    workflow_id: str | None
    all_workflows: bool
    read_only: bool


class ListedToken(TokenScope):
    label: str | None
    created_at: int


class CurrentToken(TokenScope):
    owner: str
