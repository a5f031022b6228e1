# Written by `make generate`. Do not edit.
"""Each operation, with when it is safe to send it again."""

from enum import Enum
from typing import Literal, NamedTuple


class Resend(Enum):
    """When a request may be sent again after a failure."""

    ALWAYS = "always"
    WITH_IDEMPOTENCY_KEY = "withIdempotencyKey"
    WITH_TOKEN = "withToken"
    IF_UNWRITTEN = "ifUnwritten"
    """Only once it is known that the first copy wrote nothing."""
    NEVER = "never"


class Operation(NamedTuple):
    name: str
    path: str
    scope: Literal["workflow", "owner", "token"]
    resend: Resend


OPERATIONS = {
    "state/get": Operation(
        name="state/get",
        path="/v1/workflows/{workflowId}/state/get",
        scope="workflow",
        resend=Resend.ALWAYS,
    ),
    "state/set": Operation(
        name="state/set",
        path="/v1/workflows/{workflowId}/state/set",
        scope="workflow",
        resend=Resend.WITH_IDEMPOTENCY_KEY,
    ),
    "state/delete": Operation(
        name="state/delete",
        path="/v1/workflows/{workflowId}/state/delete",
        scope="workflow",
        resend=Resend.WITH_IDEMPOTENCY_KEY,
    ),
    "state/increment": Operation(
        name="state/increment",
        path="/v1/workflows/{workflowId}/state/increment",
        scope="workflow",
        resend=Resend.WITH_IDEMPOTENCY_KEY,
    ),
    "state/history": Operation(
        name="state/history",
        path="/v1/workflows/{workflowId}/state/history",
        scope="workflow",
        resend=Resend.ALWAYS,
    ),
    "storage/get": Operation(
        name="storage/get",
        path="/v1/workflows/{workflowId}/storage/get",
        scope="workflow",
        resend=Resend.ALWAYS,
    ),
    "storage/set": Operation(
        name="storage/set",
        path="/v1/workflows/{workflowId}/storage/set",
        scope="workflow",
        resend=Resend.WITH_IDEMPOTENCY_KEY,
    ),
    "storage/has": Operation(
        name="storage/has",
        path="/v1/workflows/{workflowId}/storage/has",
        scope="workflow",
        resend=Resend.ALWAYS,
    ),
    "storage/append-unique": Operation(
        name="storage/append-unique",
        path="/v1/workflows/{workflowId}/storage/append-unique",
        scope="workflow",
        resend=Resend.WITH_IDEMPOTENCY_KEY,
    ),
    "storage/remove-from-list": Operation(
        name="storage/remove-from-list",
        path="/v1/workflows/{workflowId}/storage/remove-from-list",
        scope="workflow",
        resend=Resend.WITH_IDEMPOTENCY_KEY,
    ),
    "storage/delete": Operation(
        name="storage/delete",
        path="/v1/workflows/{workflowId}/storage/delete",
        scope="workflow",
        resend=Resend.WITH_IDEMPOTENCY_KEY,
    ),
    "storage/host-file": Operation(
        name="storage/host-file",
        path="/v1/workflows/{workflowId}/storage/host-file",
        scope="workflow",
        resend=Resend.ALWAYS,
    ),
    "storage/upload-file": Operation(
        name="storage/upload-file",
        path="/v1/workflows/{workflowId}/storage/upload-file",
        scope="workflow",
        resend=Resend.ALWAYS,
    ),
    "once/claim": Operation(
        name="once/claim",
        path="/v1/workflows/{workflowId}/once/claim",
        scope="workflow",
        resend=Resend.ALWAYS,
    ),
    "once/confirm": Operation(
        name="once/confirm",
        path="/v1/workflows/{workflowId}/once/confirm",
        scope="workflow",
        resend=Resend.ALWAYS,
    ),
    "once/release": Operation(
        name="once/release",
        path="/v1/workflows/{workflowId}/once/release",
        scope="workflow",
        resend=Resend.ALWAYS,
    ),
    "once/mark": Operation(
        name="once/mark",
        path="/v1/workflows/{workflowId}/once/mark",
        scope="workflow",
        resend=Resend.WITH_TOKEN,
    ),
    "once/forget": Operation(
        name="once/forget",
        path="/v1/workflows/{workflowId}/once/forget",
        scope="workflow",
        resend=Resend.IF_UNWRITTEN,
    ),
    "once/add": Operation(
        name="once/add",
        path="/v1/workflows/{workflowId}/once/add",
        scope="workflow",
        resend=Resend.WITH_IDEMPOTENCY_KEY,
    ),
    "once/fail": Operation(
        name="once/fail",
        path="/v1/workflows/{workflowId}/once/fail",
        scope="workflow",
        resend=Resend.ALWAYS,
    ),
    "once/retry": Operation(
        name="once/retry",
        path="/v1/workflows/{workflowId}/once/retry",
        scope="workflow",
        resend=Resend.IF_UNWRITTEN,
    ),
    "once/take": Operation(
        name="once/take",
        path="/v1/workflows/{workflowId}/once/take",
        scope="workflow",
        resend=Resend.ALWAYS,
    ),
    "workflow/commit": Operation(
        name="workflow/commit",
        path="/v1/workflows/{workflowId}/workflow/commit",
        scope="workflow",
        resend=Resend.WITH_IDEMPOTENCY_KEY,
    ),
    "workflow/throttle": Operation(
        name="workflow/throttle",
        path="/v1/workflows/{workflowId}/workflow/throttle",
        scope="workflow",
        resend=Resend.WITH_IDEMPOTENCY_KEY,
    ),
    "workflow/heartbeat": Operation(
        name="workflow/heartbeat",
        path="/v1/workflows/{workflowId}/workflow/heartbeat",
        scope="workflow",
        resend=Resend.ALWAYS,
    ),
    "workflow/status": Operation(
        name="workflow/status",
        path="/v1/workflows/{workflowId}/workflow/status",
        scope="workflow",
        resend=Resend.ALWAYS,
    ),
    "nodes/run": Operation(
        name="nodes/run",
        path="/v1/workflows/{workflowId}/nodes/run",
        scope="workflow",
        resend=Resend.WITH_IDEMPOTENCY_KEY,
    ),
    "workflow/inspect": Operation(
        name="workflow/inspect",
        path="/v1/workflows/{workflowId}/workflow/inspect",
        scope="workflow",
        resend=Resend.ALWAYS,
    ),
    "workflows/list": Operation(
        name="workflows/list",
        path="/v1/workflows/list",
        scope="owner",
        resend=Resend.ALWAYS,
    ),
    "workflow/delete": Operation(
        name="workflow/delete",
        path="/v1/workflows/{workflowId}/workflow/delete",
        scope="workflow",
        resend=Resend.NEVER,
    ),
    "workflow/import-key": Operation(
        name="workflow/import-key",
        path="/v1/workflows/{workflowId}/workflow/import-key",
        scope="workflow",
        resend=Resend.WITH_IDEMPOTENCY_KEY,
    ),
    "workflow/import-ids": Operation(
        name="workflow/import-ids",
        path="/v1/workflows/{workflowId}/workflow/import-ids",
        scope="workflow",
        resend=Resend.ALWAYS,
    ),
    "tokens/create": Operation(
        name="tokens/create",
        path="/v1/tokens/create",
        scope="owner",
        resend=Resend.IF_UNWRITTEN,
    ),
    "tokens/list": Operation(
        name="tokens/list",
        path="/v1/tokens/list",
        scope="owner",
        resend=Resend.ALWAYS,
    ),
    "tokens/revoke": Operation(
        name="tokens/revoke",
        path="/v1/tokens/revoke",
        scope="owner",
        resend=Resend.ALWAYS,
    ),
    "tokens/current": Operation(
        name="tokens/current",
        path="/v1/tokens/current",
        scope="token",
        resend=Resend.ALWAYS,
    ),
}
