"""What only the real n8n can show: its other nodes, the trigger, agents and the credential."""

import json

import pytest

from tests.n8n.instance import eventually
from tests.n8n.workflows import (
    CREDENTIALS,
    NODE,
    RETRYING,
    chain,
    send,
    stock,
    wfstate,
    with_ids,
)

pytestmark = pytest.mark.n8n

CLAIM = wfstate("Claim", "once/claim", set="s")
CONFIRM = wfstate("Confirm", "once/confirm")
EVERY_MINUTE = {"item": [{"mode": "everyMinute"}]}
TRIGGER = stock("Trigger", f"{NODE}Trigger", set="s", pollTimes=EVERY_MINUTE) | {
    "credentials": CREDENTIALS
}


def test_the_credential_test_tells_a_good_token_from_a_bad_one(real_n8n, site, memory):
    def status(token):
        data = {"url": f" {site.url}/v1/ ", "token": token}
        saved = real_n8n.rest("credentials", name="tried", type="wfstateApi", data=data)
        credential = {"id": saved["id"], "name": "tried", "type": "wfstateApi", "data": data}
        return real_n8n.rest("credentials/test", credentials=credential)["status"]

    assert status(f" {memory.new_token()} ") == "OK"
    assert status("wfs_wrong") == "Error"


def test_a_claim_and_a_lock_outlast_a_wait_that_puts_the_execution_aside(real_n8n, memory):
    read = wfstate("Read", "cursor/read", key="k")
    wait = stock("Wait", "wait", 1.1, amount=70)
    save = wfstate("Save", "cursor/save", value="={{ $json.id }}")
    real_n8n.execute(chain(read, with_ids(1, 2), CLAIM, wait, CONFIRM, save)).succeeded()
    assert (memory.statuses(), memory.value("k")) == ({"1": "done", "2": "done"}, 2)
    assert memory.statuses("wfstate:locks") == {"k": "released"}


def test_a_retry_by_hand_finishes_the_job_and_counts_nothing_twice(real_n8n, site, memory):
    nodes = wfstate("Read", "cursor/read", key="k"), with_ids(1, 2), CLAIM
    count = wfstate("Count", "state/increment", key="n")
    save = wfstate("Save", "cursor/save", value="={{ $json.id }}")
    faults = iter([None, "lost", 400])
    site.fault_for = lambda operation, _: next(faults, None) if "increment" in operation else None
    failed = real_n8n.execute(chain(*nodes, count, CONFIRM, save))
    assert failed.error
    real_n8n.retry(failed).succeeded()
    assert (memory.value("n"), memory.value("k")) == (2, 2)


def test_the_trigger_takes_waiting_items_once_it_is_published(real_n8n, site, memory):
    memory.call("once/add", set="s", items=[{"id": "a", "payload": 2**53 + 1}])
    workflow_id = real_n8n.add(chain(send(site), CONFIRM, start=TRIGGER))
    tested = real_n8n.wait_for(real_n8n.run(workflow_id, "Trigger")).succeeded()
    assert "takes no items" in tested.hints("Confirm")
    assert (site.take(), memory.statuses()) == (["a"], {"a": "waiting"})

    real_n8n.switch(workflow_id, "activate")
    try:
        eventually(lambda: memory.statuses() == {"a": "done"})
    finally:
        real_n8n.switch(workflow_id, "deactivate")
    assert site.take("payload") == [str(2**53 + 1)]


def model_that_calls(*calls):
    """Each call is a tool's name, and a function from the answers so far to its arguments."""

    def reply(request):
        answers = [json.loads(m["content"])[0] for m in request["messages"] if m["role"] == "tool"]
        message = {"role": "assistant", "content": json.dumps(answers)}
        if len(answers) < len(calls):
            name, arguments_after = calls[len(answers)]
            function = {"name": name, "arguments": json.dumps(arguments_after(answers))}
            call = {"id": f"call-{len(answers)}", "type": "function", "function": function}
            message = {"role": "assistant", "content": None, "tool_calls": [call]}
        choice = {"index": 0, "message": message, "finish_reason": "stop"}
        return {"id": "chat", "object": "chat.completion", "model": "scripted", "choices": [choice]}

    return reply


@pytest.mark.parametrize("agent_version", [2.2, 3])
def test_an_agent_can_use_the_node_as_a_tool(real_n8n, site, memory, agent_version):
    real_n8n.add_credential("openAiApi", apiKey="none", url=f"{site.url}/chat")
    by_token = {"match": "token", "set": "s", "holder": "={{ $fromAI('token') }}"}
    tools = [
        wfstate("claim", "once/claim", set="s", id="={{ $fromAI('id') }}"),
        wfstate("confirm", "once/confirm", id="={{ $fromAI('id') }}", **by_token),
        wfstate("count", "state/increment", key="={{ $fromAI('key') }}") | RETRYING,
    ]
    model = stock("Model", "@n8n/n8n-nodes-langchain.lmChatOpenAi", model="scripted", options={})
    agent = stock(
        "Agent",
        "@n8n/n8n-nodes-langchain.agent",
        agent_version,
        promptType="define",
        text="Go",
        options={},
    )
    workflow = chain(agent)
    attached = [(tool | {"type": f"{NODE}Tool"}, "ai_tool") for tool in tools]
    for node, kind in [*attached, (model | {"credentials": {"openAiApi": {}}}, "ai_languageModel")]:
        workflow["nodes"].append(node | {"position": [0, 200]})
        workflow["connections"][node["name"]] = {
            kind: [[{"node": "Agent", "type": kind, "index": 0}]]
        }
    site.chat = model_that_calls(
        ("claim", lambda _: {"id": "a"}),
        ("claim", lambda _: {"id": "a"}),
        ("confirm", lambda answers: {"id": "a", "token": answers[0]["token"]}),
        ("claim", lambda _: {"id": "a"}),
        ("count", lambda _: {"key": "n"}),
        ("count", lambda _: {"key": "n"}),
    )
    faults = iter(["lost", 400])
    site.fault_for = lambda operation, _: next(faults, None) if "increment" in operation else None
    (output,) = real_n8n.execute(workflow).succeeded().field("output", "Agent")
    outcomes = [answer["outcome"] for answer in json.loads(output)]
    assert outcomes == ["New", "Busy", "OK", "Done", "Counted", "Counted"]
    assert memory.value("n") == 2
