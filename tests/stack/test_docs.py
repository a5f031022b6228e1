"""The examples and tables in the guides to deploying and operating."""

import json
import os
import re
import shlex
import subprocess

import boto3
import botocore.session
import pytest
from botocore import xform_name

from tests.stack.templates import of_type
from tests.support.aws import create_table
from tests.support.manual import code_blocks
from tests.support.processes import BIN, ROOT, serving

DEPLOYMENT = (ROOT / "docs/guides/deployment.md").read_text()
ALARMS = (ROOT / "docs/guides/alarms.md").read_text()
STATUS = (ROOT / "docs/guides/status.md").read_text()
GUIDES = ("deployment", "aws-services", "sam-local", "operations", "backups", "alarms", "status")
SHELL = [block for name in GUIDES for block in code_blocks(f"guides/{name}.md", "sh")]


def commands(program):
    lines = [
        line.removeprefix("until ").partition("; do ")[0]
        for block in SHELL
        for line in block.splitlines()
    ]
    found = [shlex.split(line)[1:] for line in lines if line.startswith(f"{program} ")]
    assert found
    return found


def run_block(containing, folder, **variables):
    (block,) = [block for block in SHELL if containing in block]
    environment = {**os.environ, "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}", **variables}
    return subprocess.check_output(["sh", "-ec", block], cwd=folder, env=environment, text=True)


def test_the_parameter_table_has_the_templates_defaults_and_bounds(template):
    section = DEPLOYMENT.partition("## Parameters")[2].partition("\n## ")[0]
    rows = re.findall(r"^\| `(\w+)` \|(.*?)\|(.*?)\|", section, re.M)

    assert {name for name, _, _ in rows} == template["Parameters"].keys()
    for name, default, allowed in rows:
        declared = template["Parameters"][name]
        assert default.strip().replace(",", "") == str(declared["Default"])
        if "MinValue" in declared:
            assert allowed.strip() == f"{declared['MinValue']:,} to {declared['MaxValue']:,}"
        if "AllowedValues" in declared:
            assert allowed.strip() == ", ".join(map(str, declared["AllowedValues"]))


def test_every_alarm_is_explained(template):
    assert set(re.findall(r"`(\w+Alarm)`", ALARMS)) == set(of_type(template, "CloudWatch::Alarm"))


def make_arguments(target):
    lines = [words[1:] for words in commands("make") if words[0] == target]
    assert lines
    return [" ".join(words).removeprefix("ARGS=") for words in lines]


@pytest.mark.parametrize("arguments", make_arguments("deploy"))
def test_a_make_deploy_line_is_accepted(arguments, deploy, stack):
    if table := arguments.partition("ExistingTable=")[2]:
        create_table(stack.aws.client("dynamodb"), table)

    # The options that come last win, and the deployed stack is this one.
    deploy(*arguments.split(), "--stack", "wfstate", "--region", "us-east-1")

    assert deploy.sam_calls()[1].startswith("deploy --stack-name wfstate")


@pytest.mark.parametrize("arguments", make_arguments("replay"))
def test_a_make_replay_line_is_accepted(arguments, replay):
    assert replay(*arguments.split()).exit_code == 0


def test_the_direct_invocation_creates_a_key_and_then_conflicts(stack, monkeypatch, capsys):
    monkeypatch.setenv("AWS_ENDPOINT_URL", stack.aws.url)
    monkeypatch.setenv("AWS_DEFAULT_REGION", "eu-west-1")  # which boto3 would choose by itself
    monkeypatch.setattr(boto3, "client", boto3.Session().client)
    (example,) = code_blocks("guides/aws-services.md", "python")

    exec(example, {})
    exec(example, {})

    assert capsys.readouterr().out == "created 1\nVersionConflict 1\n"


def test_the_sam_lines_name_files_and_functions_that_exist(template):
    for words in commands("sam"):
        assert all((ROOT / word).exists() for word in words if word.endswith((".json", ".yaml")))
        if words[:2] == ["local", "invoke"]:
            assert words[2] in of_type(template, "Lambda::Function")


def test_every_sam_or_aws_command_in_the_manual_names_its_region_or_does_not_run():
    """The SAM CLI ignores AWS_REGION, and takes an empty --region for the profile's."""
    pages = [ROOT / "README.md", *ROOT.glob("docs/**/*.md"), *ROOT.glob("examples/**/*.md")]
    text = "\n".join(page.read_text() for page in pages)
    lines = re.findall(r"^(?:\$ |until )?((?:sam|aws) (?!build)[^;\n]*)", text, re.MULTILINE)

    assert len(lines) >= 9
    assert [line for line in lines if '--region "${AWS_REGION:?}"' not in line] == []


@pytest.mark.parametrize("words", commands("aws"), ids=lambda words: words[1])
def test_an_aws_line_fits_the_services_api(words):
    session, (service, call, *rest) = botocore.session.Session(), words
    model = session.get_service_model(service)
    calls = {xform_name(name, "-"): name for name in model.operation_names}
    if call == "wait":
        waiter = rest[0].title().replace("-", "")
        calls[call] = session.get_waiter_model(service).get_waiter(waiter).operation
    request = model.operation_model(calls[call]).input_shape

    given = {word[2:].title().replace("-", "") for word in rest if word.startswith("--")}

    assert set(request.required_members) <= given - {"Region"} <= set(request.members)


def test_rotating_leaves_the_new_token_working_and_the_old_one_not(service, tmp_path):
    old = service.post("tokens/create", workflowId="feed").json()
    settings = {"WFSTATE_URL": service.url, "WFSTATE_TOKEN": service.token}

    printed = run_block("tokens revoke", tmp_path, OLD_TOKEN_ID=old["tokenId"], **settings)

    def status(token):
        return service._replace(token=token).post("state/get", "feed", key="k").status_code

    assert (status(printed.split()[0]), status(old["token"])) == (200, 401)


def test_the_lines_for_a_parked_id_show_its_error_and_free_it(service, tmp_path):
    claim = {"set": "payments", "ids": "inv-41", "token": "run"}
    service.post("once/claim", "shop", **claim)
    service.post("once/fail", "shop", **claim, error="The bank said no", maxFailures=1)
    settings = {"WFSTATE_URL": service.url, "WFSTATE_TOKEN": service.token}

    printed = run_block("--status parked", tmp_path, **settings)

    assert "The bank said no" in printed
    assert service.post("once/claim", "shop", **claim).json()["claimed"] == ["inv-41"]


def test_cron_and_a_monitor_hear_of_a_problem_and_of_nothing_else(tmp_path):
    (crontab,) = code_blocks("guides/status.md", "crontab")
    command = crontab.splitlines()[-1].partition("/.venv/bin/")[2]
    settings = dict(re.findall(r"^\| (Body|Alert unless).*? \| `(.*)` \|$", STATUS, re.M))

    with serving(tmp_path) as service:
        variables = {"WFSTATE_URL": service.url, "WFSTATE_TOKEN": service.token}
        token = run_block("--label monitor", tmp_path, **variables).split()[0]

        def heard():
            environment = {**os.environ, **variables, "WFSTATE_TOKEN": token}
            mail = subprocess.run(
                f"{BIN}/{command} 2>&1", shell=True, env=environment, stdout=subprocess.PIPE
            )
            monitor = service._replace(token=token)
            reply = monitor.post("workflow/status", "shop", **json.loads(settings["Body"]))
            return bool(mail.stdout), settings["Alert unless"] not in reply.text

        assert heard() == (True, True)  # no workflow yet, as with a mistyped URL
        service.post("once/claim", "shop", set="s", ids="a", token="run")
        assert heard() == (False, False)
        service.post("once/fail", "shop", set="s", ids="a", token="run", maxFailures=1)
        assert heard() == (True, True)
