"""The pydantic models behind requests, and how their errors become the API's problems."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, NoReturn, Self, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic.alias_generators import to_camel
from pydantic_core import ErrorDetails

from wfstate.rules import limits, values
from wfstate.rules.problems import InvalidRequest, LimitExceeded, Problem, quoted
from wfstate.rules.text import is_blank, shown

T = TypeVar("T")

# Only pydantic knows where a value is in a request. So a message has this placeholder at first, and
# a name such as `items[3].id` replaces it later. A caller's own text never contains the
# placeholder, because it is escaped.
_HERE = "\0"


class _Refused(ValueError):
    """Carries a problem through pydantic, which notes the location of a ValueError."""


def located(read: Callable[[Any, str], T]) -> Callable[[Any], T]:
    """Turn a rule into a pydantic validator. The rule takes a value and its name."""

    def validate(given: Any) -> T:
        try:
            return read(given, _HERE)
        except Problem as problem:
            raise _Refused(problem) from None

    return validate


def refusal(fault: str) -> ValueError:
    """For a model's own validator to raise. `fault` follows the model's name in the message."""
    return _Refused(InvalidRequest(_HERE, f"{_HERE} {fault}"))


class Model(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, extra="forbid", frozen=True)

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> Self:
        """Validate a request, and raise a Problem for the first thing that is wrong with it."""
        try:
            return cls.model_validate(given)
        except ValidationError as failure:
            errors = failure.errors(include_url=False)
        raise _problem_for(min(errors, key=lambda error: error["type"] != "missing"))


class NestedModel(Model):
    """An object within a request, as strict about unknown and repeated members as a request is."""

    @model_validator(mode="before")
    @classmethod
    def _check_members(cls, given: Any) -> Any:
        return located(cls.members_in)(given)

    @classmethod
    @cache
    def _is_required_by_member(cls) -> dict[str | None, bool]:
        return {field.alias: field.is_required() for field in cls.model_fields.values()}

    @classmethod
    def members_in(cls, given: Any, name: str) -> dict[str, Any]:
        """A missing required member is read as null, so that its own type refuses it."""
        known = cls._is_required_by_member()
        for member in read_object(given, name, name):
            if member not in known:
                listed = ", ".join(map(str, known))
                raise InvalidRequest(
                    name, f"{name} has {quoted(member)}. Its members are {listed}."
                )
        return {**{str(member): None for member in known if known[member]}, **given}


def read_object(given: Any, field: str, name: str) -> dict[str, Any]:
    if not isinstance(given, dict):
        refuse(field, given, "an object", name)
    if isinstance(given, values.Repeating):
        raise InvalidRequest(field, f"{name} has {quoted(given.name)} twice. Send it once.")
    return given


def refuse(field: str, given: Any, expected: str, name: str | None = None) -> NoReturn:
    if is_blank(given):
        found = "null" if given is None else "blank"
        advice = " Check the expression that fills it."
    elif isinstance(given, list | dict):
        found, advice = f"an {'' if given else 'empty '}{values.type_of(given)}", ""
    else:
        found, advice = shown(values.admit(given, field)), ""
    raise InvalidRequest(field, f"{name or field} must be {expected}, but it is {found}.{advice}")


def _problem_for(error: ErrorDetails) -> Problem:
    parts = (f"[{part}]" if isinstance(part, int) else f".{part}" for part in error["loc"])
    name = "".join(parts).removeprefix(".") or "The object"
    field = str(error["loc"][0]) if error["loc"] else "body"
    if error["type"] == "missing":
        return InvalidRequest(field, f"{name} is required.")
    if error["type"] == "too_long":
        count, advice = len(error["input"]), "Send them in several calls."
        what = f"The number of {name}"
        return LimitExceeded("batchSize", limits.BATCH_SIZE, count, what=what, advice=advice)
    if (raised := error.get("ctx", {}).get("error")) is None:
        return InvalidRequest(field, f"{name} is not valid. {error['msg']}.")
    if not isinstance(raised, _Refused):
        raise raised  # This is a bug in a rule, and must not be blamed on the caller.
    problem: Problem = raised.args[0]
    problem.detail = problem.detail.replace(_HERE, name)
    return InvalidRequest(field, problem.detail) if "field" in problem.members else problem
