"""template.yaml, held against the code's declarations and AWS's limits."""

import json
import re
import subprocess

import pytest

from tests.stack.templates import (
    FOLDERS,
    PATHS,
    authorizer,
    logical_id,
    of_type,
    routes,
    sample_event,
    sweep_seconds,
)
from tests.support.api import http_event
from tests.support.processes import ROOT, tool_venv
from tools.deploy.stack import LONGEST_STACK_NAME
from wfstate.gateway import telemetry
from wfstate.gateway.authorizer import CACHE_SECONDS
from wfstate.gateway.dispatch import dispatch
from wfstate.operations.catalogue import OPERATIONS
from wfstate.rules.limits import BOUNDS, SECOND_MS, Limits, variable_for
from wfstate.services import Services
from wfstate.store.retries import CALL_MS, RESEND_MS


@pytest.fixture
def functions(template):
    return of_type(template, "Lambda::Function")


def named_in(part):
    """What a Ref, a GetAtt or a Sub names, and CloudFormation so makes first."""
    return re.findall(r'(?:"Ref": "|"Fn::GetAtt": \["|\$\{)(\w+)["}.]', json.dumps(part))


@pytest.mark.parametrize("name", PATHS)
def test_sam_finds_nothing_wrong_with_a_template(name, sam_environment):
    command = [tool_venv("sam") / "sam", "validate", "--lint", "--template", PATHS[name]]

    result = subprocess.run(command, env=sam_environment, capture_output=True, text=True)

    assert result.returncode == 0, result.stdout + result.stderr


def test_each_declared_function_has_code_an_event_and_a_resource_and_no_other_does(functions):
    assert sorted(app.parent.name for app in ROOT.glob("functions/*/app.py")) == FOLDERS
    assert {event.stem for event in ROOT.glob("events/*.json")} == {*FOLDERS, "env"}
    assert {name: function["Code"]["S3Key"] for name, function in functions.items()} == {
        logical_id(folder): f"functions/{folder}" for folder in FOLDERS
    }


def test_a_function_is_named_for_its_stack_and_operation_within_lambdas_64_characters(functions):
    names = {folder: functions[logical_id(folder)]["FunctionName"]["Fn::Sub"] for folder in FOLDERS}

    assert names == {folder: "${AWS::StackName}-" + folder.replace("_", "-") for folder in FOLDERS}
    assert LONGEST_STACK_NAME + len("-") + max(map(len, FOLDERS)) == 64


def test_each_operation_is_routed_to_its_function_behind_the_authorizer(template):
    expected = {f"POST {each.path}": (each.folder, "Token") for each in OPERATIONS.values()}
    expected["ANY /"] = expected["ANY /{proxy+}"] = ("public", "NONE")

    assert routes(template).keys() == expected.keys()
    for key, route in routes(template).items():
        folder, guard = expected[key]
        uri = route["x-amazon-apigateway-integration"]["uri"]["Fn::Sub"]
        assert uri.endswith(f"/${{{logical_id(folder)}.Arn}}/invocations")
        assert route["security"] == [{guard: []}]


def test_every_function_has_a_caller_that_may_invoke_it(template):
    def function_in(permission):
        (name,) = named_in(permission["FunctionName"])
        return name

    callers = {
        function_in(permission): permission["Principal"]
        for permission in of_type(template, "Lambda::Permission").values()
    }

    assert callers.pop("Sweep") == "events.amazonaws.com"
    assert callers == {
        logical_id(folder): "apigateway.amazonaws.com"
        for folder in FOLDERS
        if folder not in ("sweep", "stream")
    }


def test_the_stream_is_read_from_its_start_with_bounded_retries_and_kept_failures(template):
    (mapping,) = of_type(template, "Lambda::EventSourceMapping").values()
    stream = template["Resources"]["Table"]["Properties"]["StreamSpecification"]

    assert stream == {"StreamViewType": "NEW_AND_OLD_IMAGES"}
    assert (mapping["FunctionName"], mapping["StartingPosition"]) == (
        {"Ref": "Stream"},
        "TRIM_HORIZON",
    )
    assert mapping["FunctionResponseTypes"] == ["ReportBatchItemFailures"]
    assert 0 < mapping["MaximumRetryAttempts"] <= 20
    kept_in = mapping["DestinationConfig"]["OnFailure"]["Destination"]
    assert kept_in == {"Fn::GetAtt": ["FailedEvents", "Arn"]}


def test_the_streams_mapping_is_made_after_every_other_lambda_resource(template):
    resources = template["Resources"]
    earlier, unvisited = set(), ["StreamMapping"]
    while unvisited:
        earlier.add(name := unvisited.pop())
        resource = resources[name]
        unvisited += {
            *named_in(resource),
            *resource.get("DependsOn", ()),
        } & resources.keys() - earlier

    later = {resources[name]["Type"] for name in resources.keys() - earlier}
    assert [kind for kind in later if kind.startswith("AWS::Lambda::")] == []


def test_the_gateway_caches_a_token_for_as_long_as_the_local_service_does(template):
    assert authorizer(template)["authorizerResultTtlInSeconds"] == CACHE_SECONDS
    assert authorizer(template)["identitySource"] == ["$request.header.Authorization"]


def test_a_function_outlasts_the_longest_call_but_not_the_gateway(functions):
    for operation in OPERATIONS.values():
        timeout = functions[logical_id(operation.folder)]["Timeout"]
        assert (CALL_MS + RESEND_MS) / SECOND_MS < timeout < 30


def test_one_sweep_ends_before_the_next_begins(template, functions):
    assert functions["Sweep"]["Timeout"] < sweep_seconds(template)


@pytest.mark.parametrize("limit", BOUNDS)
def test_a_limit_is_a_parameter_with_the_codes_default_and_bounds(limit, template, functions):
    parameter = template["Parameters"][logical_id(limit)]

    assert parameter["Default"] == getattr(Limits(), limit)
    assert (parameter["MinValue"], parameter["MaxValue"]) == BOUNDS[limit]
    for function in functions.values():
        variables = function["Environment"]["Variables"]
        assert variables[variable_for(limit)] == {"Ref": logical_id(limit)}


def test_each_function_has_its_own_role_and_its_own_expiring_log_group(template, functions):
    groups = of_type(template, "Logs::LogGroup")

    for name, function in functions.items():
        assert function["Role"] == {"Fn::GetAtt": [f"{name}Role", "Arn"]}
        assert function["LoggingConfig"]["LogGroup"] == {"Ref": f"{name}Logs"}
        assert groups[f"{name}Logs"] == {"RetentionInDays": {"Ref": "LogRetentionDays"}}


def test_the_table_outlives_the_stack_with_its_ttl_and_backups_on(template):
    table = template["Resources"]["Table"]
    properties = table["Properties"]

    assert table["DeletionPolicy"] == "RetainExceptOnCreate"
    assert table["UpdateReplacePolicy"] == "Retain"
    assert "TableName" not in properties
    assert properties["TimeToLiveSpecification"] == {"AttributeName": "purgeAt", "Enabled": True}
    assert properties["PointInTimeRecoverySpecification"]["PointInTimeRecoveryEnabled"]
    assert properties["DeletionProtectionEnabled"] == {"Ref": "DeletionProtection"}


def test_nothing_but_the_table_and_the_bucket_outlives_the_stack(template):
    kept = {
        name
        for name, resource in template["Resources"].items()
        if resource.get("DeletionPolicy", "Delete") != "Delete"
    }

    assert kept == {"Table", "Bucket"}


def test_the_faults_alarm_watches_a_metric_that_a_fault_emits(template, functions, capsys):
    def broken():
        raise RuntimeError

    alarm = of_type(template, "CloudWatch::Alarm")["FaultsAlarm"]
    (dimension,) = alarm["Dimensions"]
    event = http_event('{"key": "k"}')
    dispatch(OPERATIONS["state/get"], event, Services(broken, broken), metrics=True)
    lines = [json.loads(line) for line in capsys.readouterr().out.splitlines() if "_aws" in line]
    emitted = {
        (group["Namespace"], metric["Name"], *group["Dimensions"][0])
        for line in lines
        for group in line["_aws"]["CloudWatchMetrics"]
        for metric in group["Metrics"]
    }

    assert (alarm["Namespace"], alarm["MetricName"], dimension["Name"]) in emitted
    assert lines[-1][dimension["Name"]] == telemetry.logger().service
    for function in functions.values():
        assert function["Environment"]["Variables"]["POWERTOOLS_SERVICE_NAME"] == dimension["Value"]


def test_metrics_for_each_operation_are_a_parameter_that_is_off(template, functions):
    assert template["Parameters"]["OperationMetrics"]["Default"] == "false"
    for function in functions.values():
        variables = function["Environment"]["Variables"]
        assert variables[telemetry.OPERATION_METRICS] == {"Ref": "OperationMetrics"}


def test_every_alarm_notifies_and_none_counts_a_refusal_as_an_error(template):
    for alarm in of_type(template, "CloudWatch::Alarm").values():
        assert alarm["AlarmActions"] == [{"Ref": "AlarmTopic"}]
        if alarm["Namespace"] == "AWS/Lambda":
            (dimension,) = alarm["Dimensions"]
            assert dimension["Value"] == {"Ref": "Sweep"}


def test_the_gateways_own_failures_count_in_the_metric_that_the_faults_alarm_watches(template):
    (stage,) = of_type(template, "ApiGatewayV2::Stage").values()
    (faults,) = of_type(template, "Logs::MetricFilter").values()
    (metric,), line = (
        faults["MetricTransformations"],
        stage["AccessLogSettings"]["Format"]["Fn::Sub"],
    )
    alarm = of_type(template, "CloudWatch::Alarm")["FaultsAlarm"]

    assert "\n" not in line
    assert json.loads(line)["status"] == "$context.status"
    assert faults["FilterPattern"] == '{ $.status = "429" || $.status = "5*" }'
    assert (metric["MetricNamespace"], metric["MetricName"]) == (
        alarm["Namespace"],
        alarm["MetricName"],
    )
    assert metric["Dimensions"] == [{"Key": "service", "Value": "$.service"}]
    assert alarm["Dimensions"] == [{"Name": "service", "Value": {"Ref": "AWS::StackName"}}]
    assert json.loads(line)["service"] == "${AWS::StackName}"


def test_lambda_logs_no_lines_for_a_success_and_keeps_the_lines_that_carry_metrics(functions):
    # The bill leaves out Lambda's own lines. A metric's line has no level, so counts as INFO.
    wanted = {"LogFormat": "JSON", "SystemLogLevel": "WARN", "ApplicationLogLevel": "INFO"}
    assert all(each["LoggingConfig"].items() > wanted.items() for each in functions.values())


def test_the_stack_is_within_cloudformations_limits(template):
    # SAM sends the template by way of S3, where it may have this size and not just 51,200 bytes.
    assert len(json.dumps(template)) <= 1_000_000
    assert len(template["Resources"]) <= 500
    for role in of_type(template, "IAM::Role").values():
        assert len(role["ManagedPolicyArns"]) <= 10


def test_the_env_file_sets_only_variables_that_sam_local_will_take(functions):
    declared = functions["StateGet"]["Environment"]["Variables"]

    assert (
        {"TABLE_NAME", "BUCKET_NAME"} <= sample_event("env")["Parameters"].keys() <= set(declared)
    )
