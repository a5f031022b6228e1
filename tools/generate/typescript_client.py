"""The TypeScript client's `generated` folder: its types, its resend table and its rules."""

import json
from collections.abc import Collection, Mapping
from typing import Any

from tools.generate.output import NOTICE, Output
from wfstate.gateway import openapi
from wfstate.gateway.schemas import type_name
from wfstate.rules import keys, limits
from wfstate.runner.declaration import Operation, Resend

Schema = Mapping[str, Any]

_FOLDER = "clients/typescript/src/core/generated"
_LIMITS = (
    "BATCH_SIZE",
    "DEFAULT_LEASE_SECONDS",
    "DEFAULT_TAKE",
    "EPOCH_LIKE_SECONDS",
    "ERROR_LENGTH",
    "ID_LENGTH",
    "ID_VALUE_BYTES",
    "PAYLOAD_BYTES",
    "REQUEST_BYTES",
    "SCOPE_ID_LENGTH",
)
_PATTERNS = ("MISSING_VALUE", "UNFILLED_TEMPLATE")
_SCALARS = {"string": "string", "number": "Numeric", "boolean": "boolean", "null": "null"}


def package(operations: Collection[Operation]) -> Output:
    modules = {
        "limits": "".join(
            f"export const {name} = {getattr(limits, name):_};\n" for name in _LIMITS
        ),
        "operations": _table(operations),
        "patterns": "".join(
            f"export const {name} = /{getattr(keys, name).pattern}/;\n" for name in _PATTERNS
        ),
        "types": _interfaces(openapi.document(operations)["components"]["schemas"]),
    }
    files = {f"{_FOLDER}/{name}.ts": f"// {NOTICE}\n\n{text}" for name, text in modules.items()}
    return Output(files, owns=f"{_FOLDER}/*")


def _table(operations: Collection[Operation]) -> str:
    steps = [each for each in operations if each.is_step]
    return f"""\
import type * as types from "./types.js";

export interface Operation {{
  scope: "workflow" | "owner" | "token";
  writes: boolean;
  /** When a request may be sent again after a failure. */
  resend: {" | ".join(json.dumps(each.value) for each in Resend)};
  /** The field that a client fills in, so that a resend is known as the same call. */
  needsName: "idempotencyKey" | "token" | null;
}}

export const OPERATIONS: Record<OperationName, Operation> = {{
{"".join(map(_row, operations))}}};

interface Exchanges {{
{"".join(map(_exchange, operations))}}}

export type OperationName = keyof Exchanges;
export type RequestOf<N extends OperationName> = Exchanges[N][0];
export type ResponseOf<N extends OperationName> = Exchanges[N][1];

export type PagedName ={_choices([json.dumps(each.name) for each in operations if each.paged])};

export type Step ={_choices([f"types.{type_name(each)}Step" for each in steps])};
"""


def _row(operation: Operation) -> str:
    facts = {
        "scope": operation.scope,
        "writes": operation.needs_write_access,
        "resend": operation.resend.value,
        "needsName": _needed_name(operation),
    }
    lines = "".join(f"    {name}: {json.dumps(fact)},\n" for name, fact in facts.items())
    return f'  "{operation.name}": {{\n{lines}  }},\n'


def _needed_name(operation: Operation) -> str | None:
    if operation.resend is Resend.WITH_IDEMPOTENCY_KEY:
        return "idempotencyKey"
    # Where a token is optional, the service would make up a new one for each copy.
    token = operation.request.model_fields.get("token")
    return "token" if token and not token.is_required() else None


def _exchange(operation: Operation) -> str:
    name = type_name(operation)
    return f'  "{operation.name}": [types.{name}Request, types.{name}Response];\n'


def _choices(types: list[str]) -> str:
    return "".join(f"\n  | {each}" for each in types)


def _interfaces(schemas: Mapping[str, Schema]) -> str:
    return 'import type { Json, Numeric } from "../numbers.js";\n' + "".join(
        f"\nexport interface {name} {_object(schema, name.endswith(('Request', 'Step')), '')}\n"
        for name, schema in schemas.items()
    )


def _object(schema: Schema, is_sent: bool, indent: str) -> str:
    lines, inner = [], indent + "  "
    for name, member in schema["properties"].items():
        if description := member.get("description"):
            lines.append(f"{inner}/** {description.replace('*/', '* /')} */\n")
        optional = "" if name in schema.get("required", ()) else "?"
        lines.append(f"{inner}{name}{optional}: {_type_of(member, is_sent, inner)};\n")
    return f"{{\n{''.join(lines)}{indent}}}"


def _type_of(schema: Schema, is_sent: bool, indent: str) -> str:
    return " | ".join(dict.fromkeys(_alternatives(schema, is_sent, indent)))


def _alternatives(schema: Schema, is_sent: bool, indent: str) -> list[str]:
    match schema:
        case {"$ref": reference}:
            return [reference.rpartition("/")[2]]
        case {"const": constant}:
            return [json.dumps(constant)]
        case {"enum": choices}:
            return list(map(json.dumps, choices))
        case {"anyOf": choices} | {"oneOf": choices}:
            kinds = [kind for each in choices for kind in _alternatives(each, is_sent, indent)]
            # An integer that may also be text is a caller's own, such as an id, and of any size.
            return [*kinds, "bigint"] if {"string", "number"} <= set(kinds) else kinds
        case {"type": [*kinds]}:
            choices = [{**schema, "type": kind} for kind in kinds]
            return _alternatives({"anyOf": choices}, is_sent, indent)
        case {"type": "array"}:
            entry = _type_of(schema.get("items", {}), is_sent, indent)
            entry = f"({entry})" if " | " in entry and not entry.startswith("{") else entry
            return [f"readonly {entry}[]" if is_sent else f"{entry}[]"]
        case {"type": "object", "properties": _}:
            return [_object(schema, is_sent, indent)]
        case {"type": "object"}:
            members = schema.get("additionalProperties")
            kind = _type_of(members if isinstance(members, dict) else {}, is_sent, indent)
            return [f"Record<string, {kind}>"]
        case {"type": "integer"}:
            return ["number"]
        case {"type": kind}:
            return [_SCALARS[kind]]
    return ["unknown" if is_sent else "Json"]
