"""The sweep notices a stream that has stopped, and its alarm notices a sweep that has."""

import pytest

from tests.stack.streaming import StreamedTable, deliver
from tests.stack.templates import of_type, sweep_seconds
from tests.support.clock import DAY, HOUR, SECOND
from tests.support.waiting import until
from wfstate import lambdas
from wfstate.engine.layout import PULSE
from wfstate.engine.pulse import MOST_SILENCE_MS, StreamStopped


@pytest.fixture
def store():
    return StreamedTable()


@pytest.fixture
def sweeps(api, store, clock, template, monkeypatch):
    """Sweeps on schedule for a time, and returns how long after the start each failed sweep was."""
    monkeypatch.setattr(lambdas, "services", lambda: api.services)
    interval = sweep_seconds(template) * SECOND

    def run(duration, stream_is_read):
        failed = []
        for elapsed in range(interval, duration + 1, interval):
            clock.advance(interval)
            try:
                lambdas.sweep_handler({}, None)
            except StreamStopped:
                failed.append(elapsed)
            records = store.take_records()
            if stream_is_read:
                assert deliver(records, api.services) == []
        return failed

    run.interval = interval
    return run


def test_an_idle_stack_fails_no_sweep_and_keeps_no_row(sweeps, store):
    assert sweeps(DAY, stream_is_read=True) == []
    assert store.rows == {}


def test_every_sweep_fails_from_within_three_hours_of_the_stream_stopping(sweeps):
    sweeps(HOUR, stream_is_read=True)

    failed = sweeps(DAY, stream_is_read=False)

    assert failed[0] <= 3 * HOUR
    assert failed == list(range(failed[0], DAY + 1, sweeps.interval))


def test_one_lost_pulse_fails_no_sweep(sweeps):
    assert sweeps(sweeps.interval, stream_is_read=False) + sweeps(DAY, stream_is_read=True) == []


def test_sweeps_succeed_again_though_the_stream_has_lost_the_earlier_pulses(sweeps):
    sweeps(2 * DAY, stream_is_read=False)

    assert sweeps(DAY, stream_is_read=True) == [sweeps.interval]


def test_the_alarm_fires_on_a_failed_sweep_or_on_none_but_not_before_the_first(template):
    alarm = of_type(template, "CloudWatch::Alarm")["SweepAlarm"]
    two_sweeps = 2 * sweep_seconds(template)

    assert (alarm["Namespace"], alarm["MetricName"]) == ("AWS/Lambda", "Errors")
    assert alarm["Dimensions"] == [{"Name": "FunctionName", "Value": {"Ref": "Sweep"}}]
    assert (alarm["Threshold"], alarm["TreatMissingData"]) == (0, "breaching")
    assert alarm["Period"] >= two_sweeps
    assert alarm["WarmUpConfiguration"]["WarmUpPeriodDurationInMinutes"] * 60 >= two_sweeps


@pytest.mark.usefixtures("bucket_without_tls")
def test_the_deployed_sweep_fails_while_the_mapping_is_off(stack):
    functions, dynamodb = stack.aws.client("lambda"), stack.aws.client("dynamodb")
    (mapping,) = functions.list_event_source_mappings(FunctionName=f"{stack.name}-stream")[
        "EventSourceMappings"
    ]
    key = {"pk": {"S": PULSE.partition}, "sk": {"S": PULSE.name}}
    row = {"TableName": stack.outputs["TableName"], "Key": key}

    functions.update_event_source_mapping(UUID=mapping["UUID"], Enabled=False)
    try:
        assert "removed" in stack.invoke("sweep")
        dynamodb.update_item(
            **row,
            UpdateExpression="ADD since :earlier",
            ConditionExpression="attribute_exists(since)",
            ExpressionAttributeValues={":earlier": {"N": str(-MOST_SILENCE_MS)}},
        )
        assert stack.invoke("sweep")["errorType"] == "StreamStopped"
    finally:
        functions.update_event_source_mapping(UUID=mapping["UUID"], Enabled=True)

    until(lambda: "Item" not in dynamodb.get_item(**row))
    assert "removed" in stack.invoke("sweep")
