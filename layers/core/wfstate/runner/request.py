"""What all requests share: which fields are known, and what counts as not given."""

from collections.abc import Callable
from functools import cache
from typing import Any

from pydantic import AliasChoices, AliasGenerator, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel

from wfstate.rules import spelling, values
from wfstate.rules.problems import InvalidRequest, quoted
from wfstate.rules.text import is_blank
from wfstate.runner.fence import Holdings
from wfstate.runner.fields import Flag, Name
from wfstate.runner.models import Model, refuse

# Whatever runs a workflow may send a blank for a mistyped expression. If a blank in these fields
# counted as "not given", a conditional write would lose its condition, or a reminder would be sent
# at once.
NEVER_BLANK = frozenset(
    {"by", "count", "dryRun", "token", "idempotencyKey", "holding"}
    | {"expectedVersion", "expectedStatus", "expectedUpdatedAt"}
    | {"ifGreater", "keepTtl", "min", "max"}
    | {"delay", "at", "replace"}
)
_BLANK_IS_A_VALUE = "expectedValue"
_NOT_IN_FINGERPRINT = ("key", "run_id", "idempotency_key", "dry_run", "holding")
_TTL_NAMES = {"ttl": ("ttl", "ttlSeconds"), "ttl_seconds": ("ttlSeconds", "ttl")}


def _names_of(attribute: str) -> tuple[str, ...]:
    return _TTL_NAMES.get(attribute) or (to_camel(attribute),)


class Request(Model):
    model_config = ConfigDict(
        alias_generator=AliasGenerator(to_camel, lambda name: AliasChoices(*_names_of(name)))
    )

    idempotency_key: Name | None = Field(None, description="Accepted, and of no effect here.")

    @classmethod
    @cache
    def accepted(cls) -> dict[str, str]:
        """Each name that a caller may send, with the attribute it fills."""
        return {name: attribute for attribute in cls.model_fields for name in _names_of(attribute)}

    @model_validator(mode="before")
    @classmethod
    def _keep_what_is_given(cls, fields: dict[str, Any]) -> dict[str, Any]:
        accepted = cls.accepted()
        for name, value in fields.items():
            asks_for_nothing = name == "dryRun" and (value is False or value == "false")
            if not (name in accepted or asks_for_nothing):
                raise cls._unknown(name)
        given: dict[str, tuple[str, Any]] = {}
        for name, value in cls.completed(fields).items():
            if (attribute := accepted.get(name)) is None:
                continue
            may_be_blank = name == _BLANK_IS_A_VALUE
            if is_blank(value) and not (may_be_blank or cls.model_fields[attribute].is_required()):
                if name in NEVER_BLANK:
                    refuse(name, value, "filled in or left out")
                continue
            if attribute in given and not _same_scalar(given[attribute][1], value):
                raise InvalidRequest(name, "ttl and ttlSeconds are one field. Send only one.")
            given[attribute] = name, value
        return dict(given.values())

    @classmethod
    def completed(cls, fields: dict[str, Any]) -> dict[str, Any]:
        """A subclass can check the raw fields here, or fill one in from another."""
        return fields

    @property
    def applies_once(self) -> bool:
        """Whether a second copy of this request is sure to have no effect."""
        return self.idempotency_key is not None

    @property
    def is_fenced(self) -> bool:
        return False

    def holder(self, new_name: Callable[[], str]) -> str | None:
        """The holder of the ids that it claims, or None if it needs no holder."""
        return None

    def fingerprint(self) -> str:
        """Text that is the same for the same request, however it is spelt and whoever sends it."""
        # Defaults are left out, so that adding an option does not change stored fingerprints.
        chosen = {
            name: self.in_fingerprint(name)
            for name, field in type(self).model_fields.items()
            if name not in _NOT_IN_FINGERPRINT
            and (field.is_required() or not values.equal(self.in_fingerprint(name), field.default))
        }
        return values.canonical(chosen)

    def in_fingerprint(self, attribute: str) -> Any:
        """A field as JSON. Stored receipts depend on this form, so it must never change."""
        return getattr(self, attribute)

    @classmethod
    def _unknown(cls, name: str) -> InvalidRequest:
        if name == "dryRun":
            return InvalidRequest(
                name,
                "Only a commit, a throttle, a heartbeat, or a write to a key or a once set, "
                "takes dryRun.",
            )
        if name == "holding":
            return InvalidRequest(
                name,
                "This operation cannot depend on a lock, so it was not run. Send it outside the "
                "lock, without holding.",
            )
        nearest = spelling.nearest(name, cls.accepted())
        if spelling.is_near_miss(name, nearest):
            advice = f'Did you mean "{nearest}"?'
        else:
            advice = f"The fields are {', '.join(sorted(cls.accepted()))}."
        return InvalidRequest(name, f"Unknown field {quoted(name)}. {advice}")


def _same_scalar(one: object, other: object) -> bool:
    are_scalars = not any(isinstance(each, list | dict) for each in (one, other))
    return are_scalars and str(one).strip() == str(other).strip()


class WriteRequest(Request):
    run_id: Name | None = Field(None, description="The caller's run, kept with what it writes.")


class WorkflowRequest(Request):
    """It takes `holding` even if it ignores it, so that a client can attach it to everything."""

    # Pydantic would make a deep copy of a plain default for each request.
    holding: Holdings = Field(
        default_factory=list,
        description="A claim, or up to four. A fenced write needs each to be its id's latest.",
    )


class DryRunRequest(WriteRequest, WorkflowRequest):
    dry_run: Flag = Field(False, description="Answer as the real call would, and write nothing.")

    @property
    def is_fenced(self) -> bool:
        return True
