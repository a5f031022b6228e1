"""How an operation is declared. Its route, schemas, role and clients all follow from this."""

from collections.abc import Callable, Mapping
from enum import Enum
from functools import partial
from types import ModuleType
from typing import Any, Literal, NamedTuple, get_args

from wfstate.auth.credentials import Grant
from wfstate.engine.engine import Engine
from wfstate.rules import limits
from wfstate.rules.problems import Forbidden, OutcomeUnknown, Problem, Unavailable, quoted
from wfstate.runner.call import Call
from wfstate.runner.permissions import CHECK, GET, MOVE_IDS, WRITE_KEYS
from wfstate.runner.plans import Plan
from wfstate.runner.request import Request, WorkflowRequest
from wfstate.runner.runner import Runner
from wfstate.store.retries import InDoubt

Scope = Literal["workflow", "owner", "token"]


class Resend(Enum):
    """When a request may be sent again after a failure."""

    ALWAYS = "always"
    WITH_IDEMPOTENCY_KEY = "withIdempotencyKey"
    WITH_TOKEN = "withToken"
    IF_UNWRITTEN = "ifUnwritten"
    """Only once it is known that the first copy wrote nothing."""
    NEVER = "never"


class Checked(NamedTuple):
    """A request that has passed its checks, and has yet to touch the store."""

    call: Call
    request: Request
    plan: Plan[Any] | None
    """This is None for a direct operation, which does its own I/O."""


Function = Callable[[Call, Any], Any]


class Operation(NamedTuple):
    name: str
    function: Function
    """It checks a request and returns a plan. If it is direct, it does its own I/O and replies."""
    needs_write_access: bool
    resend: Resend
    permissions: frozenset[str]
    example: Mapping[str, Any]
    scope: Scope = "workflow"
    """What a token must have access to: one workflow, all of an owner's, or only itself."""
    takes_file: bool = False
    is_step: bool = False
    """Whether a commit takes it as a step."""
    if_unknown: str | None = None
    """What to tell a caller whose write may have landed, where the usual advice does not fit."""

    @property
    def request(self) -> type[Request]:
        model: type[Request] = self.function.__annotations__["request"]
        return model

    @property
    def response(self) -> Any:
        returned = self.function.__annotations__["return"]
        while wrapped := get_args(returned):
            returned = wrapped[0]
        return returned

    @property
    def is_direct(self) -> bool:
        return not get_args(self.function.__annotations__["return"])

    @property
    def summary(self) -> str:
        return self.function.__doc__ or ""

    @property
    def paged(self) -> bool:
        return "cursor" in self.request.accepted()

    @property
    def path(self) -> str:
        prefix = "/v1/workflows/{workflowId}" if self.scope == "workflow" else "/v1"
        return f"{prefix}/{self.name}"

    @property
    def folder(self) -> str:
        """Its name under functions/ and events/."""
        return self.name.replace("/", "_").replace("-", "_")

    @property
    def request_bytes(self) -> int:
        return limits.FILE_REQUEST_BYTES if self.takes_file else limits.REQUEST_BYTES

    def check_scope(self, grant: Grant, workflow_id: str) -> None:
        if grant.workflow_id is not None and self.scope == "owner":
            raise Forbidden(f"{self.name} needs an owner token, and this is a workflow token.")
        if grant.workflow_id not in (None, workflow_id) and self.scope == "workflow":
            raise Forbidden(
                f"This token is for another workflow. Use one that reaches {quoted(workflow_id)}."
            )
        if grant.read_only and self.needs_write_access:
            raise Forbidden(f"This token is read-only, and {self.name} needs one that can write.")

    def accept(self, call: Call, fields: Mapping[str, Any]) -> tuple[Call, Request]:
        """Parse the request, and add the operation, the holder and the fence to the call."""
        self.check_scope(call.grant, call.workflow_id)
        request = self.request.parse(fields)
        holder = request.holder(lambda: call.holder or call.engine.services.random_hex(128))
        own = request.holding if isinstance(request, WorkflowRequest) else []
        holding = [*call.holding, *own] if request.is_fenced else []
        return call._replace(operation=self.name, holder=holder or "", holding=holding), request

    def check(self, call: Call, fields: Mapping[str, Any]) -> Checked:
        """Do all the work that needs no store: parse the request, and make its plan."""
        call, request = self.accept(call, fields)
        return Checked(call, request, None if self.is_direct else self.function(call, request))

    def run(self, call: Call, fields: Mapping[str, Any]) -> dict[str, Any]:
        return self.carry_out(self.check(call, fields), call.engine)

    def carry_out(self, checked: Checked, engine: Engine) -> dict[str, Any]:
        call, request = checked.call._replace(engine=engine), checked.request
        try:
            plan = checked.plan
            reply = Runner(call, request).run(plan) if plan else self.function(call, request)
        except (InDoubt, Unavailable) as failure:
            raise self._problem_for_caller(failure, call, request) from failure.__cause__
        return {"success": True, **reply}

    def _problem_for_caller(self, failure: Problem, call: Call, request: Request) -> Problem:
        if isinstance(failure, Unavailable) and not call.engine.store.wrote:
            failure.retryable = failure.retryable and self.resend is not Resend.NEVER
            return failure
        is_conditional = self.resend in (Resend.WITH_IDEMPOTENCY_KEY, Resend.WITH_TOKEN)
        retryable = self.resend is Resend.ALWAYS or (is_conditional and request.applies_once)
        members = {"token": call.holder} if call.holder else {}
        return OutcomeUnknown(self.if_unknown or self._advice(call, request), retryable, **members)

    def _advice(self, call: Call, request: Request) -> str:
        if self.resend is not Resend.WITH_IDEMPOTENCY_KEY:
            with_token = " with this problem's token, and nothing is lost" if call.holder else ""
            return f"Send the request again{with_token}."
        if request.idempotency_key:
            return "Send the same request again: its idempotencyKey keeps it from applying twice."
        if request.applies_once:
            return "A resend cannot apply twice, but a conflict then may be with this very write."
        return "Read what is there before you write again. An idempotencyKey makes resending safe."


def operation(name: str, **traits: Any) -> Callable[[Function], Operation]:
    """The models are the function's annotations, and the summary is its docstring."""
    return lambda function: Operation(name, function, **traits)


key_read = partial(
    operation, needs_write_access=False, resend=Resend.ALWAYS, permissions=GET, is_step=True
)
key_write = partial(
    operation,
    needs_write_access=True,
    resend=Resend.WITH_IDEMPOTENCY_KEY,
    permissions=WRITE_KEYS,
    is_step=True,
)
id_write = partial(
    operation, needs_write_access=True, resend=Resend.ALWAYS, permissions=MOVE_IDS, is_step=True
)
# Confirm, Release and Fail are never fenced, so they check no row that they do not write.
settling = partial(id_write, permissions=MOVE_IDS - CHECK)


def declared_in(*families: ModuleType) -> dict[str, Operation]:
    members = (member for family in families for member in vars(family).values())
    return {each.name: each for each in members if isinstance(each, Operation)}
