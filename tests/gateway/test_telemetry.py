import json
import logging

import pytest

from tests.support.api import http_event
from tests.support.stores import Watched, raising
from wfstate.gateway.dispatch import dispatch
from wfstate.gateway.telemetry import OPERATION_METRICS, logger
from wfstate.operations.catalogue import OPERATIONS


@pytest.fixture
def observe(capsys):
    """Makes a `state/set` call. Returns its response, its log line and its metrics."""
    lines = []
    handler = logging.Handler()
    handler.emit = lambda record: lines.append(logger().registered_formatter.format(record))

    def call(api, **fields):
        capsys.readouterr()
        event = http_event(json.dumps({"key": "private-key", "value": "private-value", **fields}))
        response = dispatch(OPERATIONS["state/set"], event, api.services, metrics=True)
        printed = capsys.readouterr().out
        assert "private" not in printed + "".join(lines)
        metrics = [json.loads(line) for line in printed.splitlines() if "_aws" in line]
        return response, json.loads(lines[-1]) if lines else None, metrics

    logger().addHandler(handler)
    yield call
    logger().removeHandler(handler)


def test_if_asked_a_call_reports_its_attempts_and_latency(api, store, observe, monkeypatch):
    monkeypatch.setenv(OPERATION_METRICS, "true")
    rival = {("commit", 1): lambda: api.ok("state/set", key="rival", value=1)}
    _, _, (metrics,) = observe(api.with_store(Watched(store, rival)))
    assert (metrics["operation"], metrics["Attempts"]) == ("state/set", [2])
    assert metrics["Latency"][0] > 0
    assert observe(api, expectedVersion=4)[2][0]["Refusals"] == [1]


def test_by_default_a_success_leaves_nothing_that_cloudwatch_charges_for(api, observe):
    assert observe(api)[1:] == (None, [])


def test_a_version_conflict_is_logged_and_is_no_fault(api, observe):
    _, line, metrics = observe(api, expectedVersion=4)
    assert (line["level"], line["operation"]) == ("INFO", "state/set")
    assert (line["outcome"], line["attempts"], metrics) == ("version_conflict", 1, [])


@pytest.mark.parametrize(("setting", "counts"), [("false", [[1]]), ("true", [[1], [1]])])
def test_a_bug_is_logged_and_counted_but_not_shown(
    api, store, observe, monkeypatch, setting, counts
):
    monkeypatch.setenv(OPERATION_METRICS, setting)
    broken = api.with_store(Watched(store, {("get", 1): raising(KeyError("private-value"))}))
    response, line, metrics = observe(broken)
    assert response["statusCode"] == 500
    assert "KeyError" not in response["body"]
    assert (line["level"], line["cause"]) == ("ERROR", "KeyError")
    assert [each["Faults"] for each in metrics] == counts
