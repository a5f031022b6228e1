"""Knowing that a job is well."""

import pytest

from tests.scenarios.network import lose_reply
from wfstate_client import errors


def test_a_job_that_stops_beating_is_overdue_until_it_is_retired(client, network, time):
    network.plan("workflow/heartbeat", lose_reply)
    client.heartbeat("1h", name="sync")
    assert client.workflow.status().ok
    time.sleep(3601)
    (problem,) = client.workflow.status().problems
    assert (problem.kind, problem.name) == ("overdue", "sync")
    client.call("workflow/heartbeat", {"name": "sync", "stop": True})
    assert client.workflow.status().ok


def test_the_limits_of_a_status_are_passed_on(client, rival, time):
    rival.ok("once/add", set="mail", items=[{"id": "a"}])
    rival.ok("once/claim", set="wfstate:locks", ids="job", leaseSeconds="1h")
    time.sleep(120)
    status = client.workflow.status(waiting_for="1m", held_for="1m")
    assert [problem.kind for problem in status.problems] == ["backlog", "stuck_lock"]
    assert (status.sets[0].waiting, status.locks[0].name) == (1, "job")


def test_a_run_that_has_lost_its_lock_cannot_say_that_all_is_well(client, rival):
    with pytest.raises(errors.LeaseLost), client.lock("job") as lock:  # noqa: PT012
        rival.ok("once/forget", set="wfstate:locks", ids="job")
        lock.heartbeat("1h")
    assert client.workflow.status().heartbeats == []
