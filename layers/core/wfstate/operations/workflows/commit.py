"""`workflow/commit`: several operations that take effect at one instant, or not at all."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated, Any, NamedTuple, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from wfstate.engine.layout import ONCE, name_in_index, once_parts
from wfstate.engine.unit import UnitOfWork
from wfstate.engine.workspace import Workspace
from wfstate.operations.ids import claiming, failures, items, once
from wfstate.operations.keys import state, storage
from wfstate.operations.keys.requests import AtomicRequest
from wfstate.rules import limits, values
from wfstate.rules.problems import InvalidRequest, LimitExceeded, LimitName, Problem, Unavailable
from wfstate.rules.text import trim
from wfstate.runner import permissions
from wfstate.runner.call import Call
from wfstate.runner.declaration import Resend, declared_in, operation
from wfstate.runner.fields import Name, Reads, structured
from wfstate.runner.models import read_object, refuse
from wfstate.runner.plans import Command
from wfstate.runner.request import Request
from wfstate.store.port import MOST_ROWS_PER_CALL, Address

STEPS = {
    name: declared
    for name, declared in declared_in(state, storage, claiming, once, items, failures).items()
    if declared.is_step
}
BESIDE_STEPS = ("idempotencyKey", "runId", "dryRun", "holding")
# The fields of stored rows that hold a caller's JSON.
_JSON_FIELDS = ("value", "payload", "pending", "result", "json")


def _read_steps(given: Any, field: str) -> list[Any]:
    steps = structured(given, field)
    if not isinstance(steps, list) or not steps:
        refuse(field, given, "a list of one step or more")
    if len(steps) > limits.COMMIT_STEPS:
        raise _too_much("steps", limits.COMMIT_STEPS, len(steps), "The number of steps")
    return steps


class CommitRequest(AtomicRequest):
    steps: Annotated[
        list[Any],
        Reads(
            _read_steps,
            type="array",
            items={"type": "object"},
            minItems=1,
            maxItems=limits.COMMIT_STEPS,
        ),
    ] = Field(description="Each is an operation's own request, with its name as `operation`.")
    token: Name | None = Field(None, description="The holder of every step that gives none.")

    def holder(self, new_name: Callable[[], str]) -> str | None:
        if not any(map(_takes_a_token, self.steps)):
            return None
        return self.token or self.idempotency_key or new_name()


class CommitResponse(TypedDict):
    results: list[dict[str, Any]]
    token: NotRequired[str]
    replayed: NotRequired[bool]


class _Step(NamedTuple):
    call: Call
    request: Request
    command: Command[dict[str, Any]]


# Whether it writes depends on its steps, so each step checks the token's access again.
@operation(
    "workflow/commit",
    needs_write_access=False,
    resend=Resend.WITH_IDEMPOTENCY_KEY,
    permissions=permissions.WRITE_KEYS | permissions.MOVE_IDS | permissions.QUERY,
    example={
        "idempotencyKey": "5c0f",
        "steps": [
            {"operation": "once/mark", "set": "reserved", "ids": "inv-41"},
            {"operation": "state/increment", "key": "spent", "by": 60, "max": 100},
        ],
    },
)
def commit(call: Call, request: CommitRequest) -> Command[CommitResponse]:
    """Run up to 25 steps on one workflow: all of them at one instant, or none."""
    steps = [_planned(call, request, index) for index in range(len(request.steps))]
    subjects = list(dict.fromkeys(each for step in steps for each in step.command.subjects))
    if len(subjects) > limits.COMMIT_SUBJECTS:
        what = "The number of keys and ids in the commit"
        raise _too_much("batchSize", limits.COMMIT_SUBJECTS, len(subjects), what)
    holders = [step.call.holder for step in steps if step.call.holder]

    def apply(workspace: Workspace) -> CommitResponse:
        response = CommitResponse(results=[])
        for index, step in enumerate(steps):
            with _at_step(index):
                response["results"].append(step.command.apply(workspace))
        if holders:
            response["token"] = call.holder if call.holder in holders else holders[0]
        _make_room(workspace.unit)
        _check_size(workspace, response)
        return response

    def fingerprint() -> str:
        return values.dumps(
            [[step.call.operation, step.command.key, step.request.fingerprint()] for step in steps]
        )

    return Command(
        apply,
        subjects,
        [each for step in steps for each in step.command.also_reads],
        writes=any(step.command.writes for step in steps),
        fingerprint=fingerprint,
        after_refusal=lambda: list(_still_due(steps)),
        step_keys=[step.command.subjects[0] if step.command.key else None for step in steps],
        purges=[each for step in steps for each in step.command.purges],
    )


def _still_due(steps: list[_Step]) -> Iterator[Command[None]]:
    named: set[Address] = set()
    for step in steps:
        yield from step.command.after_refusal()
        # If an earlier step of this commit was to claim the id, the caller has not acted on it.
        yield from (each for each in step.command.owed if named.isdisjoint(each.subjects))
        named.update(step.command.subjects)


def _planned(call: Call, request: CommitRequest, index: int) -> _Step:
    with _at_step(index):
        fields = dict(read_object(request.steps[index], "steps", f"steps[{index}]"))
        name = fields.pop("operation", None)
        if not isinstance(name, str) or trim(name) not in STEPS:
            refuse("operation", name, f"one of {', '.join(STEPS)}")
        for field in BESIDE_STEPS:
            if field in fields:
                raise InvalidRequest(
                    field, f"{field} is for the whole commit. Put it beside steps."
                )
        if _takes_a_token(request.steps[index]):
            shared = {"token": request.token, "idempotencyKey": request.idempotency_key}
            fields = {field: value for field, value in shared.items() if value} | fields
        declared = STEPS[trim(name)]
        step_call, step_request = declared.accept(call._replace(step=index), fields)
        command = declared.function(step_call, step_request)
    assert isinstance(command, Command), "a step is planned as one command"
    return _Step(step_call, step_request, command)


def _takes_a_token(step: Any) -> bool:
    name = step.get("operation") if isinstance(step, dict) else None
    declared = STEPS.get(trim(name)) if isinstance(name, str) else None
    return declared is not None and "token" in declared.request.accepted()


@contextmanager
def _at_step(index: int) -> Iterator[None]:
    try:
        yield
    except Problem as problem:
        if not isinstance(problem, Unavailable):
            problem.members["step"] = index
        raise


def _make_room(unit: UnitOfWork) -> None:
    """If the commit is too large, skip its deletes from the indexes of failed and held ids.

    An entry that is left there misleads nobody, and a status removes it.
    """
    if unit.action_count >= MOST_ROWS_PER_CALL:
        indexes = (name_in_index("failed", ONCE), name_in_index("held", ONCE))
        for address, row in unit.written.items():
            if row is None and address.name.startswith(indexes):
                unit.undo(address)


def _check_size(workspace: Workspace, response: CommitResponse) -> None:
    written = workspace.unit.written
    size = len(values.dumps(response["results"]).encode()) if written else 0
    for address, row in written.items():
        fields = row.fields if row else {}
        if address.name.startswith(ONCE):
            size += len(fields.get("id", once_parts(address.name)[1]).encode())
        size += sum(len(fields.get(name, "").encode()) for name in _JSON_FIELDS)
    if size > limits.COMMIT_BYTES:
        what = "The size of the commit's values, payloads, ids and results, in bytes,"
        raise _too_much("commitBytes", limits.COMMIT_BYTES, size, what)
    # The receipt needs one more action.
    if (rows := workspace.unit.action_count) >= MOST_ROWS_PER_CALL:
        what = "With each id's large values, payload and entries in indexes, the number of rows"
        raise _too_much("batchSize", MOST_ROWS_PER_CALL - 1, rows, what)


def _too_much(limit: LimitName, maximum: int, actual: int, what: str) -> LimitExceeded:
    return LimitExceeded(limit, maximum, actual, what=what, advice="Make it several commits.")
