"""The client keeps up with what the service declares."""

import inspect
import json
import re
from dataclasses import fields

import pytest

from tests.support.processes import ROOT
from wfstate.operations.catalogue import OPERATIONS
from wfstate_client import Client, Committed, results, steps

SCHEMAS = json.loads((ROOT / "docs/openapi.json").read_text("utf-8"))["components"]["schemas"]
READ_FROM = {
    results.StateValue: "StateGetResponse",
    results.StateWrite: "StateSetResponse",
    results.NewValue: "StateIncrementResponse",
    results.Deletion: "StateDeleteResponse",
    results.KeyVersion: "KeyVersion",
    results.StorageValue: "StorageGetResponse",
    results.StorageWrite: "StorageSetResponse",
    results.Presence: "StorageHasResponse",
    results.Append: "StorageAppendUniqueResponse",
    results.Removal: "StorageRemoveFromListResponse",
    results.HostedFile: "StorageHostFileResponse",
    results.Upload: "StorageUploadFileResponse",
    results.Claimed: "OnceClaimResponse",
    results.Confirmed: "OnceConfirmResponse",
    results.Released: "OnceReleaseResponse",
    results.Marked: "OnceMarkResponse",
    results.Forgotten: "OnceForgetResponse",
    results.Added: "OnceAddResponse",
    results.Taken: "OnceTakeResponse",
    results.Item: "TakenItem",
    results.Failed: "OnceFailResponse",
    results.Retried: "OnceRetryResponse",
    results.NodeRun: "NodesRunResponse",
    results.DeletedKey: "KeyEntry",
    results.IdEntry: "IdEntry",
    results.KeyListing: "WorkflowInspectResponse",
    results.ImportedKey: "WorkflowImportKeyResponse",
    results.Permit: "WorkflowThrottleResponse",
    results.Heartbeat: "WorkflowHeartbeatResponse",
    results.Status: "WorkflowStatusResponse",
    results.StatusProblem: "StatusProblem",
    results.SetStatus: "SetStatus",
    results.HeldLock: "HeldLock",
    results.LastHeartbeat: "LastHeartbeat",
    results.ImportedIds: "WorkflowImportIdsResponse",
    results.NewToken: "TokensCreateResponse",
    results.ListedToken: "ListedToken",
    results.CurrentToken: "TokensCurrentResponse",
    Committed: "WorkflowCommitResponse",
}
# These only repeat the request, or are the client's own business.
LEFT_IN_RESPONSE = {"success", "ok", "operation", "key", "cursor"}
BESIDE_STEPS = {"idempotency_key", "run_id", "dry_run", "holding"}
# The client has these as another method, or under another name.
ELSEWHERE = {"ttl_seconds", "value_shape", "list_membership_value", "all", "cursor", "set"}


def snake_case(names):
    return {re.sub("[A-Z]", lambda capital: f"_{capital[0].lower()}", name) for name in names}


@pytest.mark.parametrize("result", READ_FROM)
def test_a_result_has_the_members_of_its_response(result):
    own = {each.name for each in fields(result)} - {"response", "steps"}
    declared = snake_case(SCHEMAS[READ_FROM[result]]["properties"])
    assert own <= declared <= own | LEFT_IN_RESPONSE


@pytest.mark.parametrize("name", [name for name in OPERATIONS if OPERATIONS[name].is_step])
def test_a_step_and_its_method_take_every_field_of_their_operation(configured, name):
    group, method = name.replace("-", "_").split("/")
    wanted = snake_case(OPERATIONS[name].request.accepted()) - BESIDE_STEPS - ELSEWHERE
    with Client() as client:
        for owner in (steps, client):
            taken = inspect.signature(getattr(getattr(owner, group), method)).parameters
            assert set(taken) - {"set_name", "options"} == wanted
