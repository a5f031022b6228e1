"""JSON schemas of the operations' models, and the action schemas made from them."""

from typing import Any

from pydantic import TypeAdapter
from pydantic.alias_generators import to_camel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue, NoDefault
from pydantic_core.core_schema import ModelSchema, NullableSchema, WithDefaultSchema

from wfstate.operations.nodes.actions import ACTIONS, DEFAULT_RESPONSE_NAME, STORAGE, Action
from wfstate.runner.declaration import Operation

_BESIDE_THE_NODE = ("runId", "idempotencyKey", "dryRun")


class _Plain(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


class _ForRequests(_Plain):
    """An optional field is sent or left out, so the schema offers no null or empty value for it."""

    def nullable_schema(self, schema: NullableSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def get_default_value(self, schema: WithDefaultSchema) -> Any:
        default = super().get_default_value(schema)
        return NoDefault if default in (None, "", []) else default

    def model_schema(self, schema: ModelSchema) -> JsonSchemaValue:
        described = super().model_schema(schema)
        return {name: described[name] for name in described if name not in ("title", "description")}


def type_name(operation: Operation) -> str:
    """A name such as `StateSet`, for the operation's schemas and its function in the template."""
    return operation.folder.title().replace("_", "")


def request_schema(operation: Operation) -> dict[str, Any]:
    """Nested models are written out in place, because editors and MCP tools need a whole schema."""
    generated = operation.request.model_json_schema(schema_generator=_ForRequests)
    schema: dict[str, Any] = _written_out(generated, generated.pop("$defs", {}))
    fields = schema["properties"]
    for name, attribute in operation.request.accepted().items():
        main = to_camel(attribute)
        fields.setdefault(name, {**fields[main], "description": f"Another name for {main}."})
    return schema


def _written_out(part: Any, definitions: dict[str, Any]) -> Any:
    if isinstance(part, list):
        return [_written_out(each, definitions) for each in part]
    if not isinstance(part, dict):
        return part
    if "$ref" in part:
        part = definitions[part["$ref"].rpartition("/")[2]]
    return {name: _written_out(each, definitions) for name, each in part.items()}


def response_schema(operation: Operation) -> dict[str, Any]:
    """Nested models are under `$defs`, and are referred to as OpenAPI components."""
    schema = TypeAdapter(operation.response).json_schema(
        schema_generator=_Plain, ref_template="#/components/schemas/{model}"
    )
    del schema["title"]
    return with_constant("success", True, schema)


def with_constant(name: str, value: str | bool, schema: dict[str, Any]) -> dict[str, Any]:
    constant = {"const": value, "type": "boolean" if isinstance(value, bool) else "string"}
    return {
        **schema,
        "properties": {name: constant, **schema["properties"]},
        "required": [name, *schema.get("required", ())],
    }


def action_schemas() -> dict[str, Any]:
    return {"success": True, "actions": [_described(action) for action in ACTIONS]}


def _described(action: Action) -> dict[str, Any]:
    request = request_schema(action.operation)
    own_names = set(map(to_camel, action.operation.request.model_fields))
    fields = {
        name: {**schema, "required": name in request.get("required", ())}
        for name, schema in request["properties"].items()
        if name in own_names and name not in (*_BESIDE_THE_NODE, "valueText")
    }
    if action.action_type == "State Set":
        fields["value"] = {
            "description": "Text, whose form picks its type, or any other JSON value but null.",
            "required": True,
        }
    described = {
        "actionType": action.action_type,
        "label": action.storage_label or action.action_type,
        "description": action.operation.summary,
        "writes": action.operation.needs_write_access,
        "template": "{{@nodeId:Label.path}}",
        "fields": fields,
        "outputs": response_schema(action.operation)["properties"],
    }
    if action.action_type == STORAGE:
        fields["responseName"] = {
            "description": "The name that the outputs go under.",
            "type": "string",
            "default": DEFAULT_RESPONSE_NAME,
            "required": False,
        }
        described |= {"operation": action.storage_name, "template": "{name.path}"}
    return described
