"""What docs/guides/n8n.md says about the HTTP Request node, on the real n8n."""

import pytest

from tests.n8n.examples import example, node_named
from tests.n8n.workflows import chain, given
from tests.support.manual import code_blocks

pytestmark = pytest.mark.n8n

LAST_ID = 'a "quoted"\nid'


@pytest.fixture
def send(real_n8n, site, memory):
    """Runs one request, set up like the stock example's, on an item with `lastId` and `version`."""
    real_n8n.add_credential("httpBearerAuth", token=memory.new_token())
    memory.call("state/set", key="cursor", value="first")

    def execute(operation, **body):
        request = node_named(example("stock-nodes"), "Claim") | {"name": "Request"}
        url = f"{site.url}/v1/workflows/{memory.workflow}/{operation}"
        request["parameters"].update(body, url=url)
        return real_n8n.execute(chain(given({"lastId": LAST_ID, "version": 1}), request))

    return execute


def documented_body():
    (body,) = code_blocks("guides/n8n.md", "text")
    return body


def test_the_documented_body_writes_text_as_it_is(send, memory):
    send("state/set", jsonBody=f"={documented_body()}").succeeded()
    assert memory.value("cursor") == LAST_ID


def test_a_mistyped_expression_fails_the_documented_body(send, memory):
    mistyped = documented_body().replace("$json.version", "$json.verison")
    assert "valid JSON" in send("state/set", jsonBody=f"={mistyped}").error
    assert memory.value("cursor") == "first"


FIELDS_BELOW = {
    "specifyBody": "keypair",
    "bodyParameters": {
        "parameters": [
            {"name": "key", "value": "cursor"},
            {"name": "value", "value": "overwritten"},
            {"name": "expectedVersion", "value": "={{ $json.verison }}"},
        ]
    },
}
WHOLE_OBJECT = {
    "jsonBody": "={{ JSON.stringify("
    "{ key: 'cursor', value: 'overwritten', expectedVersion: $json.verison }) }}"
}


@pytest.mark.parametrize("body", [FIELDS_BELOW, WHOLE_OBJECT], ids=["fields", "whole object"])
def test_other_bodies_drop_a_mistyped_version_and_overwrite(send, memory, body):
    memory.call("state/set", key="cursor", value="newer")
    send("state/set", **body).succeeded()
    assert memory.value("cursor") == "overwritten"


def test_n8n_rounds_a_long_number_but_not_its_text(send, memory):
    long_id = 2**53 + 1
    memory.call("state/set", key="ids", value=[long_id, str(long_id)])
    (reply,) = send("state/get", jsonBody='{"key": "ids"}').json("Request")
    assert reply["value"] == [long_id - 1, str(long_id)]
