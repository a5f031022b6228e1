from tests.support.api import pages
from tests.support.stores import contents
from wfstate.gateway.authorizer import authorize
from wfstate.operations.catalogue import OPERATIONS

READS = {
    "state/get",
    "storage/get",
    "storage/has",
    "state/history",
    "workflow/status",
    "nodes/run",
    "workflow/commit",
    "workflow/inspect",
    "workflows/list",
    "tokens/current",
}
FOR_OWNERS = {"workflows/list", "tokens/create", "tokens/list", "tokens/revoke"}


def context_for(api, header):
    return authorize({"headers": {"authorization": header}}, api.services, False).get("context")


def not_forbidden(api):
    return {name for name in OPERATIONS if api.call(name).get("code") != "forbidden"}


def test_a_new_token_authorizes_its_scope(api):
    made = api.invoke("tokens/create", workflowId="orders", readOnly=True)
    holder = api.with_token(**context_for(api, f"bearer  {made['token']} "))
    assert holder.ok("tokens/current") == {
        "owner": "acme",
        "tokenId": made["tokenId"],
        "workflowId": "orders",
        "allWorkflows": False,
        "readOnly": True,
    }


def test_an_owner_with_underscores_survives_in_the_token(api):
    owner = "a_0123456789abcdef_b:c"
    token = api.invoke("tokens/create", owner=owner, allWorkflows=True)["token"]
    assert context_for(api, f"Bearer {token}")["owner"] == owner


def test_an_altered_token_authorizes_nothing(api):
    token = api.ok("tokens/create", allWorkflows=True)["token"]
    other_secret = token[:-1] + ("0" if token[-1] != "0" else "1")
    for bad in (other_secret, token.replace("acme", "other"), token[:-1], "", "é" * 5000):
        assert context_for(api, f"Bearer {bad}") is None
    assert context_for(api, token) is None
    assert context_for(api, f"Basic {token}") is None


def test_the_secret_is_neither_stored_nor_listed(api, store, clock):
    made = api.ok("tokens/create", allWorkflows=True, label="n8n")
    assert made["token"][-64:] not in str(contents(store))
    assert api.ok("tokens/list")["tokens"] == [
        {
            "tokenId": made["tokenId"],
            "workflowId": None,
            "allWorkflows": True,
            "readOnly": False,
            "label": "n8n",
            "createdAt": clock.now(),
        }
    ]


def test_tokens_are_listed_in_pages(api):
    made = {api.ok("tokens/create", workflowId="wf")["tokenId"] for _ in range(101)}
    found = pages(api, "tokens/list")
    assert [len(page["tokens"]) for page in found] == [100, 1]
    assert {token["tokenId"] for page in found for token in page["tokens"]} == made


def test_only_its_owner_can_revoke_a_token(api):
    made = api.ok("tokens/create", allWorkflows=True)
    api.with_token(owner="other").refused("not_found", "tokens/revoke", tokenId=made["tokenId"])
    assert api.ok("tokens/revoke", tokenId=made["tokenId"]) == {"revoked": True}
    assert context_for(api, f"Bearer {made['token']}") is None
    api.refused("not_found", "tokens/revoke", tokenId=made["tokenId"])


def test_a_read_only_token_can_only_read(api):
    assert not_forbidden(api.with_token(access="read")) == READS


def test_a_workflow_token_reaches_its_workflow_alone(api):
    limited = api.with_token(workflowId="wf")
    assert not_forbidden(limited) == set(OPERATIONS) - FOR_OWNERS
    assert not_forbidden(limited.on("wf2")) == {"tokens/current"}
