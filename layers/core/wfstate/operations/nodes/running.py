"""`nodes/run`: one node, as an editor saved it."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import Field
from typing_extensions import TypedDict

from wfstate.operations.keys import state
from wfstate.operations.nodes.actions import ACTIONS, DEFAULT_RESPONSE_NAME, STORAGE, Action
from wfstate.rules import limits, spelling, values
from wfstate.rules.problems import InvalidRequest, quoted
from wfstate.rules.templates import NameTemplates, NodeIdTemplates
from wfstate.rules.text import as_text, is_blank, trim
from wfstate.runner import permissions
from wfstate.runner.call import Call
from wfstate.runner.declaration import Resend, operation
from wfstate.runner.fields import Flag, Name, Reads
from wfstate.runner.models import refuse
from wfstate.runner.request import WorkflowRequest, WriteRequest

_STORAGE_FIELDS = ("operation", "responseName")
# These fields make a write conditional or limit it. Ignoring one, as other unused fields are
# ignored, would do what the node's author meant to prevent.
_GUARDS = (
    "dryRun",
    "expectedValue",
    "expectedVersion",
    "holding",
    "ifChanged",
    "ifGreater",
    "keepTtl",
    "max",
    "min",
)
_EDITOR_FIELDS = {"actionType", *_STORAGE_FIELDS, *_GUARDS}.union(
    *(action.operation.request.accepted() for action in ACTIONS)
)
_MOST_CONFIG_FIELDS = 1000


def _object(given: Any, field: str) -> dict[str, Any]:
    if not isinstance(given, dict):
        refuse(field, given, "an object")
    return given


def _labels(given: Any, field: str) -> dict[str, str]:
    for label in _object(given, field).values():
        if not isinstance(label, str):
            refuse(field, label, "text", "Each label")
    return _object(given, field)


Object = Annotated[dict[str, Any], Reads(_object, type="object")]


class NodeRequest(WriteRequest, WorkflowRequest):
    node: Object | None = Field(None, description="The saved node, or just its config.")
    config: Object | None = Field(None, description="In place of node: its config.")
    outputs: Object = Field({}, description="The results of earlier nodes, by node id or by name.")
    labels: Annotated[
        dict[str, str], Reads(_labels, type="object", additionalProperties={"type": "string"})
    ] = Field({}, description="Node id to label, for labels that contain a dot.")
    idempotency_key: Name | None = Field(None, description="Passed on, if the node writes.")
    dry_run: Flag | None = Field(None, description="Passed on, if the node writes.")

    @property
    def is_fenced(self) -> bool:
        """The claims are passed on to the node's operation, which tests or ignores them."""
        return True

    def node_config(self) -> dict[str, Any]:
        if (self.node is None) == (self.config is None):
            raise InvalidRequest("node", "Send exactly one of node and config.")
        config = self.node or self.config or {}
        for wrapper in ("data", "config"):
            if "actionType" not in config and isinstance(config.get(wrapper), dict):
                for guard in _GUARDS:
                    if _is_filled_in(config.get(guard)):
                        raise InvalidRequest(
                            guard, f"{guard} has no effect outside the node's config. Move it in."
                        )
                config = config[wrapper]
        if len(config) > _MOST_CONFIG_FIELDS:
            raise InvalidRequest("node", f"A config has at most {_MOST_CONFIG_FIELDS} fields.")
        return config

    def passed_on(self) -> dict[str, Any]:
        beside = {
            "runId": self.run_id,
            "idempotencyKey": self.idempotency_key,
            "dryRun": self.dry_run,
        }
        return {name: value for name, value in beside.items() if value is not None}


class NodeResponse(TypedDict):
    output: dict[str, Any]
    input: dict[str, Any]


# Whether it writes depends on the node, so the node's operation checks the token's access again.
@operation(
    "nodes/run",
    needs_write_access=False,
    resend=Resend.WITH_IDEMPOTENCY_KEY,
    permissions=permissions.WRITE_KEYS | permissions.HOST_FILES,
    example={
        "config": {
            "actionType": "State Set",
            "key": "cursor:{{@settings:Settings.chain}}",
            "value": "21000000",
        },
        "outputs": {"settings": {"chain": "base"}},
    },
    takes_file=True,
)
def run(call: Call, request: NodeRequest) -> NodeResponse:
    """Resolve a saved node's templates and run its operation."""
    config = request.node_config()
    action = _action_of(config, request)
    target = action.operation
    target.check_scope(call.grant, call.workflow_id)

    is_storage = action.action_type == STORAGE
    known = [*target.request.accepted(), *(_STORAGE_FIELDS if is_storage else ())]
    form = NameTemplates if is_storage else NodeIdTemplates
    templates = form(request.outputs, request.labels, target.request_bytes)
    stray_guards = _guards_not_among(known, config)
    resolved = templates.resolve(_given_fields(config, known) | stray_guards)
    for name in stray_guards:
        if not _is_false(resolved.pop(name)):
            raise _cannot_honour(action, name)
    # A read changes nothing, so it accepts `dryRun`, and a whole workflow can be run that way.
    if request.dry_run and target.needs_write_access and "dryRun" not in known:
        raise _cannot_honour(action, "dryRun")

    fields = {name: resolved[name] for name in resolved if name not in _STORAGE_FIELDS}
    if target is state.set_ and isinstance(fields.get("value"), str) and "valueText" not in fields:
        fields["valueText"] = fields.pop("value")
    if target.needs_write_access:
        if _is_false(fields.get("dryRun")):  # The request may still ask for a dry run.
            del fields["dryRun"]
        for name, value in request.passed_on().items():
            if trim(as_text(fields.setdefault(name, value))) != as_text(value):
                raise InvalidRequest(name, f"{name} is in the config and beside it. Send it once.")
    response_name = _response_name(resolved.get("responseName"))

    response = target.run(call, fields)
    if target.takes_file:
        resolved.pop("value", None)
    return NodeResponse(
        output={response_name: response} if is_storage else response, input=resolved
    )


def _action_of(config: Mapping[str, Any], request: NodeRequest) -> Action:
    action_type = config.get("actionType")
    actions = [action for action in ACTIONS if _same_words(action.action_type, action_type)]
    if not actions:
        refuse("actionType", action_type, "State Get, State Set or Storage")
    if actions[0].action_type != STORAGE:
        return actions[0]
    given = {"operation": values.admit(config.get("operation"), "operation")}
    name = NameTemplates(request.outputs, {}, limits.REQUEST_BYTES).resolve(given)["operation"]
    named = [
        action
        for action in actions
        if _same_words(action.storage_name, name) or _same_words(action.storage_label, name)
    ]
    if not named:
        refuse("operation", name, f"one of {', '.join(str(each.storage_name) for each in actions)}")
    return named[0]


def _same_words(known: str | None, given: object) -> bool:
    return known is not None and isinstance(given, str) and spelling.same_letters(given, known)


def _is_false(given: object) -> bool:
    return given is False or (isinstance(given, str) and trim(given) == "false")


def _is_filled_in(given: object) -> bool:
    return not is_blank(given) and not _is_false(given)


def _guards_not_among(known: list[str], config: Mapping[str, Any]) -> dict[str, values.Json]:
    """The filled-in guards, however they are spelt, that the node's operation does not take."""
    return {
        name: values.admit(value, name)
        for name, value in config.items()
        if name not in known and _is_filled_in(value) and _is_guard(name)
    }


def _is_guard(name: str) -> bool:
    if name in _EDITOR_FIELDS:
        return name in _GUARDS
    guard = spelling.nearest(name, _GUARDS)
    # Too many words differ from `min` or `max` by one letter, such as `main`, `pin` and `tax`.
    is_alike = spelling.same_letters if guard in ("min", "max") else spelling.is_near_miss
    return is_alike(name, guard)


def _cannot_honour(action: Action, guard: str) -> InvalidRequest:
    return InvalidRequest(
        guard,
        f"{action.operation.name} cannot honour {quoted(guard)}, so the node was not run. "
        "Clear that field, or use an operation that takes it.",
    )


def _given_fields(config: Mapping[str, Any], known: list[str]) -> dict[str, values.Json]:
    """Editors leave old fields behind, so an unknown field is dropped unless it looks misspelt."""
    for name in config:
        if name in _EDITOR_FIELDS:
            continue
        if spelling.is_near_miss(name, nearest := spelling.nearest(name, known)):
            raise InvalidRequest(
                name, f'Unknown config field {quoted(name)}. Did you mean "{nearest}"?'
            )
    return {
        name: values.admit(value, name)
        for name, value in config.items()
        if name in known and not is_blank(value)
    }


def _response_name(given: object) -> str:
    if is_blank(given):
        return DEFAULT_RESPONSE_NAME
    if not isinstance(given, str):
        refuse("responseName", given, "text")
    return trim(given)
