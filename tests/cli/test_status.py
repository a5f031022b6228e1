import json
import subprocess

import httpx
import pytest

from tests.support.processes import WFSTATE

PARKED = 'parked: The set "mail" has 1 parked id, which no run will try again.'


def park(cli, workflow):
    cli.ok("-w", workflow, "once", "claim", "mail", "a", "--holder", "run")
    cli.ok("-w", workflow, "once", "fail", "mail", "a", "--holder", "run", "--max-failures", 1)


def test_a_workflow_that_is_well_shows_its_figures_or_with_quiet_nothing(cli, workflow):
    cli.ok("once", "add", "mail", "a", "b")
    assert cli.ok("heartbeat", "90m", "--name", "sync") == ""
    lines = [line.split() for line in cli.ok("status").splitlines()]
    assert lines[0] == [f"{workflow}:", "ok"]
    assert ["mail", "2", "0", "0", "0"] in [line[:5] for line in lines]
    assert ["sync"] in [line[:1] for line in lines]
    assert cli.ok("status", "--quiet") == ""


def test_a_problem_exits_1(cli, workflow):
    park(cli, workflow)
    quiet, as_json = cli("status", "-q"), cli("status", "--json")
    assert (quiet.exit_code, quiet.stdout) == (1, f"{workflow}: {PARKED}\n")
    assert (as_json.exit_code, json.loads(as_json.stdout)["ok"]) == (1, False)


def test_all_covers_every_workflow(cli, workflow):
    cli.ok("heartbeat", "1h")
    park(cli, f"{workflow}-b")
    result = cli("status", "--all")
    assert result.exit_code == 1
    assert {f"{workflow}: ok", f"{workflow}-b: {PARKED}"} <= set(result.stdout.splitlines())


def test_a_workflow_that_cannot_be_read_hides_no_other(cli, wire, workflow, monkeypatch):
    cli.ok("heartbeat", "1h")
    park(cli, f"{workflow}-b")
    send = wire.handle_request

    def fail_one(request):
        is_down = f"/{workflow}/" in request.url.path
        return httpx.Response(502) if is_down else send(request)

    monkeypatch.setattr(wire, "handle_request", fail_one)
    result = cli("status", "--all", "--quiet")
    assert result.exit_code != 0
    assert result.stderr.startswith(f"wfstate: {workflow}: ")
    assert f"{workflow}-b: {PARKED}" in result.stdout


def test_a_mistyped_name_is_pointed_out_even_with_quiet(cli):
    for options in ([], ["--quiet"]):
        result = cli("status", *options)
        assert (result.exit_code, result.stdout) == (1, "")
        assert "has stored nothing" in result.stderr
    assert 'no heartbeat named "snyc"' in cli("heartbeat", "--stop", "--name", "snyc").stderr


def test_a_mistyped_folder_is_pointed_out_even_with_quiet(tmp_path):
    command = [WFSTATE, "--url", f"file:{tmp_path}/dataa", "status", "--all", "--quiet"]
    ran = subprocess.run(command, capture_output=True, text=True)
    assert (ran.returncode, "no workflows" in ran.stderr) == (1, True)


def test_stop_ends_a_heartbeat(cli):
    cli.ok("heartbeat", "1h")
    cli.ok("heartbeat", "--stop")
    assert json.loads(cli.ok("status", "--json"))["heartbeats"] == []


@pytest.mark.parametrize(
    ("arguments", "code", "named"),
    [
        (("heartbeat",), 2, "WITHIN"),
        (("heartbeat", "1h", "--stop"), 2, "WITHIN"),
        (("heartbeat", ""), 65, "within"),
        (("heartbeat", "hourly"), 65, "within must be a duration"),
        (("heartbeat", "1h", "--name", ""), 2, "--name"),
        (("status", "--all", "-w", "one"), 2, "--workflow"),
        (("status", "--held-for", "long"), 65, "heldFor must be a duration"),
    ],
)
def test_a_bad_command_is_named(cli, arguments, code, named):
    assert named in cli.fails(code, *arguments)
