"""The OpenAPI document, made from the declarations. `make generate` saves it under docs/."""

from collections.abc import Collection
from typing import Any, get_args

from wfstate import __version__
from wfstate.gateway.responses import JSON
from wfstate.gateway.schemas import request_schema, response_schema, type_name, with_constant
from wfstate.operations.catalogue import OPERATIONS
from wfstate.operations.workflows.commit import BESIDE_STEPS, commit
from wfstate.rules.keys import SCOPE_ID_PATTERN
from wfstate.rules.limits import NAME_LENGTH
from wfstate.rules.problems import LimitName, Problem
from wfstate.runner.declaration import Operation

_PUBLIC = {
    "health": "Say that the service is up. Storage is not consulted.",
    "openapi.json": "This document.",
    "action-schemas": "Each editor node's fields and outputs.",
}
_WORKFLOW_ID = {
    "name": "workflowId",
    "in": "path",
    "required": True,
    "schema": {"type": "string", "pattern": SCOPE_ID_PATTERN},
}
_IDEMPOTENCY_KEY = {
    "name": "Idempotency-Key",
    "in": "header",
    "description": "The same as the body's idempotencyKey.",
    "schema": {"type": "string", "minLength": 1, "maxLength": NAME_LENGTH},
}


def document(operations: Collection[Operation] = OPERATIONS.values()) -> dict[str, Any]:
    paths = {each.path: {"post": _described(each)} for each in operations}
    for name, summary in _PUBLIC.items():
        get = {
            "operationId": name.replace("-", "_").replace(".", "_"),
            "summary": summary,
            "tags": ["public"],
            "security": [],
            "responses": {"200": _body("Success.", {"type": "object"})},
        }
        paths[f"/v1/{name}"] = {"get": get}
    problem = {"schema": _named("Problem")}
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "wfstate",
            "version": __version__,
            "description": "Memory for workflows. Times are epoch milliseconds.",
            "license": {"name": "MIT", "identifier": "MIT"},
        },
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "schemas": _schemas(operations),
            "responses": {
                "Problem": {
                    "description": "A problem. On AWS, the gateway words some errors itself.",
                    "content": {JSON: problem, "application/problem+json": problem},
                }
            },
        },
    }


def _schemas(operations: Collection[Operation]) -> dict[str, Any]:
    """Each schema comes after those that it refers to, so types can be written in this order."""
    schemas = {"Problem": _problem_schema()}
    steps = {f"{type_name(each)}Step": _step_schema(each) for each in operations if each.is_step}
    for operation in operations:
        request, response = request_schema(operation), response_schema(operation)
        if operation is commit:
            schemas |= steps
            request["properties"]["steps"]["items"] = {"oneOf": list(map(_named, steps))}
        for name, nested in response.pop("$defs", {}).items():
            assert schemas.setdefault(name, nested) == nested, f"two models are called {name}"
        schemas[f"{type_name(operation)}Request"] = request
        schemas[f"{type_name(operation)}Response"] = response
    return schemas


def _step_schema(operation: Operation) -> dict[str, Any]:
    schema = request_schema(operation)
    # A step names its ids, so it has no pages.
    for name in (*BESIDE_STEPS, "all", "cursor"):
        schema["properties"].pop(name, None)
    # A step need not name a holder, because it can use the commit's.
    schema["required"] = [name for name in schema.get("required", ()) if name != "token"]
    return with_constant("operation", operation.name, schema)


def _named(name: str) -> dict[str, Any]:
    return {"$ref": f"#/components/schemas/{name}"}


def _described(operation: Operation) -> dict[str, Any]:
    request, response = (_named(type_name(operation) + part) for part in ("Request", "Response"))
    problem = {"$ref": "#/components/responses/Problem"}
    parameters = [_WORKFLOW_ID] if operation.scope == "workflow" else []
    return {
        "operationId": operation.folder,
        "summary": operation.summary,
        "tags": [operation.name.partition("/")[0]],
        "parameters": [*parameters, _IDEMPOTENCY_KEY],
        "requestBody": _body("An empty body is {}.", request),
        "responses": {"200": _body("Success.", response), "4XX": problem, "5XX": problem},
    }


def _body(description: str, schema: dict[str, Any]) -> dict[str, Any]:
    return {"description": description, "content": {JSON: {"schema": schema}}}


def _problem_schema() -> dict[str, Any]:
    text, integer = {"type": "string"}, {"type": "integer"}
    always = {
        "success": {"const": False, "type": "boolean"},
        "type": text,
        "title": text,
        "status": integer,
        "code": {"enum": [kind.code for kind in Problem.__subclasses__()]},
        "detail": text,
        "retryable": {"type": "boolean"},
    }
    sometimes = {
        "field": text,
        "references": {"type": "array", "items": text},
        "key": text,
        "expectedVersion": integer,
        "currentVersion": integer,
        "limit": {"enum": list(get_args(LimitName))},
        "maximum": integer,
        "actual": integer,
        "token": text,
        "value": {"type": "number"},
        "expiresAt": {"type": ["integer", "null"]},
        "ids": {"type": "object", "additionalProperties": text},
        "step": integer,
        "set": text,
        "id": text,
        "partial": {"type": "boolean"},
    }
    return {
        "type": "object",
        "properties": {**always, **sometimes},
        "required": list(always),
        "additionalProperties": False,
    }
