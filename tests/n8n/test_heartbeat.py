"""Heartbeat, which counts only when its execution ends well."""

import pytest

from tests.n8n.workflows import chain, fetch, pinned, send, stock, wfstate, with_ids
from tests.support.waiting import until

BEAT = wfstate("Heartbeat", "workflow/heartbeat", within="90m")


def beats(memory):
    listed = memory.call("workflow/status")["heartbeats"]
    return {each["name"]: each["dueAt"] - each["lastAt"] for each in listed}


def sent_after_another(n8n, memory):
    """n8n tells the node of an end late, so one more execution shows that nothing is on its way."""
    other = wfstate("Other", "workflow/heartbeat", within="1", options={"name": "other"})
    n8n.execute(chain(other)).succeeded()
    until(lambda: "other" in beats(memory))
    return set(beats(memory)) - {"other"}


def test_a_run_with_no_items_sends_its_heartbeat_and_stop_removes_it(n8n, site, memory):
    n8n.execute(chain(BEAT, fetch(f"{site.url}/rows"), send(site))).succeeded()
    until(lambda: beats(memory) == {"default": 90 * 60_000})
    n8n.execute(chain(wfstate("Stop", "workflow/heartbeat", stop=True))).succeeded()
    assert beats(memory) == {}


def test_a_run_that_fails_after_the_node_sends_none(n8n, site, memory):
    site.refuse(1)
    assert n8n.execute(chain(BEAT, with_ids(1), send(site))).error
    assert sent_after_another(n8n, memory) == set()


def test_a_test_with_a_pinned_node_sends_none(n8n, memory):
    n8n.execute(pinned(chain(with_ids(1), BEAT), "Items", {"id": 1})).succeeded()
    assert sent_after_another(n8n, memory) == set()


@pytest.mark.n8n
def test_a_run_that_is_stopped_by_hand_sends_none(real_n8n, site, memory):
    with site.holding_alerts() as wait_for:
        started = real_n8n.start(chain(BEAT, with_ids(1), send(site)))
        wait_for(1)
        real_n8n.rest(f"executions/{started}/stop")
    assert sent_after_another(real_n8n, memory) == set()


def test_a_time_that_cannot_be_read_fails_the_node(n8n):
    assert (
        "within" in n8n.execute(chain(wfstate("Beat", "workflow/heartbeat", within="soon"))).error
    )


def test_a_heartbeat_must_follow_a_wait_that_puts_the_execution_aside(n8n, memory):
    def wait(seconds):
        return stock("Wait", "wait", 1.1, amount=seconds)

    assert 'Move "Heartbeat" after it' in n8n.execute(chain(BEAT, wait(70))).error
    n8n.execute(chain(BEAT, wait(0.01))).succeeded()
    until(lambda: beats(memory))
