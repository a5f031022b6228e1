"""Lists of ids, in which an entry may be an object that also gives a value or a result."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Annotated, Any, NamedTuple, Self

from pydantic import WrapValidator, model_validator

from wfstate.engine.id_values import NOTHING_SAID, Said
from wfstate.engine.ids import StoredId
from wfstate.engine.kept import Kept
from wfstate.rules import contents, keys
from wfstate.rules.problems import InvalidRequest, WrongType, quoted
from wfstate.runner.fields import Batch, Flag, Key, Reads, prepared_by
from wfstate.runner.models import NestedModel, refusal

SentId = str | int
IdValue = Annotated[Any, Reads(contents.admit_value)]
IdResult = Annotated[Any, Reads(contents.admit_result)]
Payload = Annotated[Any, Reads(contents.admit_payload)]


def one_or_many(given: Any, _name: str) -> list[Any]:
    return given if isinstance(given, list) else [given]


def one_or_many_but_no_text_of_many(given: Any, name: str) -> list[Any]:
    keys.refuse_array_as_text(given, name, f"{name}[0]")
    return one_or_many(given, name)


def kept_in(model: NestedModel, attribute: str) -> Kept | None:
    """Returns None if the member was left out, which is not the same as null."""
    return Kept.of(getattr(model, attribute)) if attribute in model.model_fields_set else None


class IdWithValue(NestedModel):
    id: Key
    value: IdValue = None

    def said(self) -> Said:
        return Said(kept_in(self, "value"), kept_in(self, "result"))


class IdToMark(IdWithValue):
    result: IdResult = None


class IdToClaim(IdWithValue):
    gone: Flag = False

    @model_validator(mode="after")
    def _check_gone(self) -> Self:
        if self.gone and "value" in self.model_fields_set:
            raise refusal("is gone, so it cannot have a value.")
        return self

    def said(self) -> Said:
        return super().said()._replace(is_gone=self.gone)


# It takes a claim's members too, so that a caller can send the same list again.
class IdToSettle(IdToClaim):
    result: IdResult = None


Entry = SentId | IdWithValue


def _or_an_object(model: type[IdWithValue]) -> WrapValidator:
    """Accept a plain id or an object. A union would report a bad object as a bad plain id."""

    def read(given: Any, as_plain_id: Callable[[Any], SentId]) -> Entry:
        return model.model_validate(given) if isinstance(given, dict) else as_plain_id(given)

    return WrapValidator(read)


_AS_A_LIST = partial(prepared_by, one_or_many_but_no_text_of_many)
ToClaim = Annotated[
    Batch[Annotated[Key, _or_an_object(IdToClaim)]],
    _AS_A_LIST(takes=Key | IdToClaim | Batch[Key | IdToClaim]),
]
ToMark = Annotated[
    Batch[Annotated[Key, _or_an_object(IdToMark)]],
    _AS_A_LIST(takes=Key | IdToMark | Batch[Key | IdToMark]),
]
ToSettle = Annotated[
    Batch[Annotated[Key, _or_an_object(IdToSettle)]],
    _AS_A_LIST(takes=Key | IdToSettle | Batch[Key | IdToSettle]),
]


class Entries(NamedTuple):
    ids: dict[str, SentId]
    """Each id, in order, with the form in which it was first sent."""
    said: dict[str, Said]
    """What the request says about each id that was sent as an object."""

    @classmethod
    def of(cls, sent: Sequence[Entry], may_be_new: bool = False) -> "Entries":
        entries = cls({}, {})
        for position, each in enumerate(sent):
            name = f"ids[{position}]"
            given, said = (each.id, each.said()) if isinstance(each, IdWithValue) else (each, None)
            read = keys.new_id if may_be_new and not (said and said.is_gone) else keys.once_id
            once_id = read(given, "ids", name)
            entries.ids.setdefault(once_id, given)
            if said:
                entries.said[once_id] = _merged(entries.said.get(once_id), said, once_id, name)
        return entries

    @property
    def are_about_the_source(self) -> bool:
        return any(said.is_about_the_source for said in self.said.values())

    def about(self, stored: StoredId) -> Said:
        return self.said.get(stored.id, NOTHING_SAID)

    def would_give_an_item_a_value(self, stored: StoredId) -> bool:
        return stored.is_item and self.about(stored).is_about_the_source


def item_with_a_value(stored: StoredId) -> WrongType:
    return WrongType(
        f"{quoted(stored.id)} is an item, so it can have no value and cannot be gone. "
        "Keep items and ids with values in different sets.",
        id=stored.id,
    )


def as_json(entry: Entry) -> Any:
    if not isinstance(entry, IdWithValue):
        return entry
    return {member: getattr(entry, member) for member in entry.model_fields_set}


def _merged(first: Said | None, later: Said, once_id: str, name: str) -> Said:
    if first is None:
        return later
    merged = Said(
        first.value or later.value, first.result or later.result, first.is_gone or later.is_gone
    )
    if (merged.value and merged.is_gone) or (later.value and not later.value.equals(merged.value)):
        what = "value"
    elif later.result and not later.result.equals(merged.result):
        what = "result"
    else:
        return merged
    raise InvalidRequest(
        "ids", f"{name} gives {quoted(once_id)} another {what} than an earlier entry. Send one."
    )
