import json
import os
import re
import subprocess
import sys

import httpx
import pytest
from click.testing import CliRunner

from tests.cli.terminal import on_terminal
from tests.client.harness import PNG, after, gateway, lose_reply, refuse_connection
from tests.support.processes import BIN, ROOT, WFSTATE
from tests.support.stores import raising
from wfstate_cli import main
from wfstate_cli.failures import Exit
from wfstate_client.locking import LOCK_SET

ESCAPES = "\x1b]0;title\x07\x9b2J\u202e\r"


@pytest.mark.parametrize(
    ("typed", "kind", "printed"),
    [
        ("-5", "number", "-5"),
        ("-1.5", "number", "-1.5"),
        ("false", "boolean", "false"),
        ("007", "string", "007"),
        ("-5 degrees", "string", "-5 degrees"),
        ("é 😀\n\x1b[31m", "string", "é 😀\n\x1b[31m"),
        ('{"n": 9007199254740993.10}', "object", '{"n":9007199254740993.10}'),
    ],
)
def test_set_reads_editor_text_and_get_prints_it_back(cli, typed, kind, printed):
    assert json.loads(cli.ok("set", "k", typed, "--json"))["valueType"] == kind
    assert cli.ok("get", "k") == f"{printed}\n"


def test_set_takes_its_options(cli, other):
    assert cli.ok("set", "k", "42", "--string", "--ttl", "60", "--expected-version", "0") == ""
    assert other.state.get("k").value == "42"
    assert other.state.get("k").expires_at
    assert cli.ok("set", "k", "42", "--if-changed", "--dry-run") == "changed\n"
    assert cli.ok("set", "k", "42", "--if-changed", "--string") == "unchanged\n"
    cli.ok("set", "--", "k", "--not-an-option")
    assert other.state.get("k").value == "--not-an-option"
    cli.fails(73, "delete", "k", "--expected-version", "1")
    cli.ok("delete", "k")
    assert not other.state.get("k").exists


def test_shape_json_keeps_a_long_number_a_number_and_wrong_type_points_to_it(cli):
    cli.ok("set", "wei", 10**18)
    assert "--shape json" in cli.fails(65, "increment", "wei")
    cli.ok("set", "wei", cli.ok("get", "wei").strip(), "--shape", "json")
    assert cli.ok("increment", "wei") == f"{10**18 + 1}\n"
    assert "not valid JSON" in cli.fails(65, "set", "wei", "text", "--shape", "json")
    cli.fails(65, "set", "wei", "null", "--shape", "json")
    cli.fails(2, "set", "wei", "1", "--shape", "json", "--string")


@pytest.mark.parametrize("write", [["set", "--if-changed"], ["storage", "append-unique"]])
def test_exit_code_says_whether_it_wrote_even_when_a_reply_is_lost(cli, wire, write):
    wire.plan("", lose_reply)
    results = [cli(*write, "k", value, "--exit-code") for value in ("up", "up", "down")]
    assert [(each.exit_code, each.stderr) for each in results] == [(0, ""), (1, ""), (0, "")]


def test_exit_code_without_a_condition_is_refused_since_it_would_always_say_yes(cli):
    assert "--if-changed" in cli.fails(2, "set", "k", "1", "--exit-code")


def test_increment_is_exact_and_counts_once_when_a_reply_is_lost(cli, wire):
    wire.plan("state/increment", lose_reply)
    assert cli.ok("increment", "-7") == "1\n"
    assert (
        cli.ok("increment", "-7", "--by", "-1.000000000000000000001")
        == "-0.000000000000000000001\n"
    )


@pytest.mark.parametrize("option", ["--expected-version", "--ttl", "--idempotency-key", "-w"])
def test_an_option_left_blank_by_an_unset_variable_writes_nothing(cli, wire, option):
    assert cli("set", "k", "1", option, "").exit_code in (2, 78)
    assert not wire.requests


def test_get_exits_1_for_a_missing_key(cli):
    assert (cli("get", "k").exit_code, cli("get", "k").output) == (1, "")
    as_json = cli("--json", "get", "k")
    assert (as_json.exit_code, json.loads(as_json.stdout)["exists"]) == (1, False)


@pytest.mark.parametrize(
    ("arguments", "fault", "code", "said"),
    [
        ([], None, 2, "Missing argument 'KEY'. See `wfstate get --help`."),
        (["k", "-5"], None, 2, "extra argument (-5)"),
        (["k", "--jsno"], None, 2, "--json"),
        ([" "], None, 65, "key is blank"),
        (["k", "--token", "wrong"], None, 77, "Check WFSTATE_TOKEN"),
        (["k", "-w", "a/b"], None, 78, "The workflow is"),
        (["k"], refuse_connection, 69, "Start the service with `wfstate serve`"),
        (["k"], gateway(502), 79, "HTTP 502"),
        (["k"], raising(KeyboardInterrupt()), 130, "Stopped"),
        (["k"], raising(ZeroDivisionError("a\nb")), 70, "bug"),
    ],
)
def test_every_other_failure_of_get_has_one_line_and_another_code(
    cli, wire, arguments, fault, code, said
):
    wire.plan("", *([fault] * 6 if fault else []))
    assert said in cli.fails(code, "get", *arguments)


def test_a_closed_pipe_is_not_taken_for_a_missing_key(configured, other):
    other.state.set("k", 1)
    reading, writing = os.pipe()
    os.close(reading)
    ran = subprocess.run([WFSTATE, "get", "k"], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (ran.returncode, ran.stderr) == (141, b"")


def test_a_service_that_is_down_is_named(configured, closed_url, stepped):
    result = CliRunner().invoke(main, ["get", "k", "--url", closed_url], obj={"clock": stepped})
    assert result.exit_code == 69
    assert result.stderr.startswith(f"wfstate: Cannot reach {closed_url} ")


def test_json_prints_a_refusal_too(cli):
    result = cli("set", "k", "1", "--expected-version", "3", "--json")
    assert (result.exit_code, json.loads(result.stdout)["currentVersion"]) == (73, 0)


def test_the_local_token_is_not_sent_to_a_url_from_the_command_line(
    cli, service, wire, monkeypatch
):
    monkeypatch.delenv("WFSTATE_URL")
    monkeypatch.delenv("WFSTATE_TOKEN")
    assert "wfstate serve" in cli.fails(78, "get", "k")
    monkeypatch.setenv("WFSTATE_DATA", str(service.data))
    assert "WFSTATE_TOKEN" in cli.fails(78, "get", "k", "--url", f"{service.url}/other")
    assert not wire.requests
    cli.ok("set", "k", "1")


def test_settings_may_come_before_or_after_a_command(cli, workflow):
    second = f"{workflow}-2"
    cli.ok("-w", second, "storage", "set", "k", "v")
    assert cli.ok("storage", "-w", second, "get", "k") == "v\n"
    assert cli("-w", second, "storage", "get", "k", "-w", workflow).exit_code == 1


def test_storage_lists(cli):
    assert cli.ok("storage", "append-unique", "l", "-42", "--shape", "json") == "added\n"
    assert cli.ok("storage", "append-unique", "l", "a") == "added\n"
    assert cli.ok("storage", "append-unique", "l", "a") == "present\n"
    assert cli.ok("storage", "get", "l") == '[-42,"a"]\n'
    cli.ok("storage", "has", "l", "a")
    assert "as a number" in cli.fails(1, "storage", "has", "l", "-42")
    assert "blank" in cli.fails(65, "storage", "has", "l", "")
    assert "not valid JSON" in cli.fails(65, "storage", "set", "l", "{", "--shape", "json")
    assert cli.ok("storage", "remove-from-list", "l", "a") == "removed\n"
    cli.ok("storage", "delete", "l")
    assert cli("storage", "has", "l").exit_code == 1


def test_host_file_prints_a_url(cli, tmp_path):
    url = cli.ok("host-file", "-", stdin=PNG).strip()
    assert httpx.get(url, verify=False).content == PNG
    assert "No such file" in cli.fails(74, "host-file", tmp_path / "absent.png")
    assert "No such file" in cli.fails(74, "host-file", "--", "-1.png")
    assert "Send a PNG" in cli.fails(65, "host-file", "-", stdin=b"text")


def test_a_token_is_created_only_for_a_scope_that_was_spelt_out(cli, workflow):
    assert "exactly one" in cli.fails(2, "tokens", "create")
    token = cli.ok("tokens", "create", "-w", workflow, "--read-only", "--label", ESCAPES).strip()
    token_id = json.loads(cli.ok("tokens", "current", "--json", "--token", token))["tokenId"]
    assert "read-only" in cli.fails(77, "set", "k", "1", "--token", token)
    (row,) = [line for line in cli.ok("tokens", "list").split("\n") if token_id in line]
    assert row.split()[1:3] == [workflow, "read"]
    assert row.isprintable()
    cli.ok("tokens", "revoke", token_id)
    assert token_id not in cli.ok("tokens", "list", "--json")


def test_ls_shows_expiry_writer_and_use_against_the_limits(cli, other, workflow):
    other.state.set("cursor", 21000000, ttl=5 * 86_400, run_id="run-7")
    other.state.set("other", "x" * 100)
    other.storage.set("list", [1, 2])
    other.once.mark("alerts", "a")
    writer = other.tokens.current().token_id
    shown = cli.ok("ls", "--prefix", "cur")
    assert re.search(rf"cursor +21000000 +8/8192 B +1 +in 5d +20\S+Z +{writer} +run-7\n", shown)
    assert "other" not in shown
    for line in (f"workflow {workflow}", "state: 2 of 100 keys", "storage: 1 of 25 keys", "alerts"):
        assert line in shown.splitlines()
    assert "2/500 entries" in cli.ok("ls")
    listed = json.loads(cli.ok("ls", "--json"))
    assert (listed["state"]["entries"][1]["value"], listed["sets"]) == ("x" * 100, ["alerts"])
    assert cli.ok("ls", "--set", "alerts").split()[5:] == ["done", "never", "1", "0", "a"]
    assert workflow in cli.ok("workflows").split()


def test_stored_text_cannot_command_the_terminal_or_forge_a_row(cli, other):
    hostile = f"a{ESCAPES}\nforged"
    other.state.set(hostile, hostile, run_id=hostile)
    other.once.mark("s", hostile)
    conflict = cli.fails(73, "set", hostile, "1", "--expected-version", "0")
    for shown in (cli.ok("ls"), cli.ok("ls", "--set", "s"), conflict):
        assert "a\\u001b]0;title" in shown
        assert "\nforged" not in shown
        assert shown.replace("\n", "").isprintable()


def test_get_spells_out_escapes_on_a_terminal(configured, other):
    other.state.set("k", f"{ESCAPES}end")
    with on_terminal(WFSTATE, "get", "k") as terminal:
        assert terminal.expect("end").isprintable()


@pytest.mark.parametrize("answer", ["n\n", "\n", "", "yesterday\n"])
def test_reset_deletes_nothing_without_a_yes(cli, other, workflow, answer):
    other.state.set("k", 1)
    asked = cli.fails(130, "reset", stdin=answer)
    assert f"Delete 1 key and 0 once sets from workflow {workflow}" in asked
    assert other.state.get("k").exists


@pytest.mark.parametrize(("flags", "answer"), [([], "Y\r\n"), (["--yes"], "")])
def test_reset_empties_the_workflow(cli, other, flags, answer):
    other.storage.set("k", 1)
    other.once.mark("s", "a")
    assert cli("reset", *flags, stdin=answer).exit_code == 0
    assert (other.storage.get("k").found, other.workflow.sets()) == (False, [])


def test_reset_names_held_locks_and_needs_force_for_them(cli, other):
    other.state.set("k", 1)
    other.once.claim(LOCK_SET, ["nightly", "finished"], token="run-1")
    other.once.release(LOCK_SET, "finished", "run-1")
    for flags in ([], ["--yes"]):
        assert '1 lock in use: "nightly".' in cli.fails(75, "reset", *flags, stdin="y\n")
    assert other.state.get("k").exists
    forced = cli("reset", "--yes", "--force")
    assert (forced.exit_code, '"nightly"' in forced.stderr) == (0, True)
    assert not other.state.get("k").exists


def test_reset_sees_a_lock_that_was_taken_while_it_asked(cli, other, wire):
    other.state.set("k", 1)
    wire.plan("workflow/inspect", after(lambda: other.once.claim(LOCK_SET, "late")))
    assert '"late"' in cli.fails(75, "reset", stdin="y\n")
    assert other.state.get("k").exists


def test_bash_completes_commands():
    script = """eval "$(wfstate completion bash)"
        COMP_WORDS=(wfstate storage app); COMP_CWORD=2; _wfstate_completion wfstate
        echo "${COMPREPLY[@]}" """
    environment = {**os.environ, "PATH": f"{BIN}:{os.environ['PATH']}"}
    completed = subprocess.check_output(["bash", "-c", script], env=environment, text=True)
    assert completed == "append-unique\n"


def test_every_exit_code_and_command_is_in_the_manual():
    manual = (ROOT / "docs" / "reference/cli.md").read_text("utf-8")
    assert {int(code) for code in re.findall(r"^\| (\d+) \|", manual, re.M)} == {0, *Exit}
    assert [name for name in main.list_commands(None) if f"wfstate {name}" not in manual] == []


def test_a_get_loads_nothing_that_only_other_commands_need(configured):
    program = (
        "import sys, wfstate_cli\ntry: wfstate_cli.main(['get', 'k'])\nfinally: print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", program], stdout=subprocess.PIPE, text=True)
    modules = set(loaded.stdout.split())
    assert "wfstate_cli.state" in modules
    assert not modules & {
        "pydantic",
        "sqlite3",
        "wfstate_cli.once",
        "asyncio",
    }
