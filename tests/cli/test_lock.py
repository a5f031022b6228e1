import os
import select
import shlex
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event

import pytest

from tests.cli.terminal import on_terminal
from tests.client.harness import before, lose_request, refuse_connection
from tests.support.processes import WFSTATE
from tests.support.waiting import PATIENCE, until
from wfstate_client.locking import LOCK_SET

pytestmark = pytest.mark.slow
WITH_A_CHILD = "sleep 60 & echo ready; wait"
DEAF_TO_TERM = f"trap '' TERM; {WITH_A_CHILD}"


def is_held(client):
    return client.once.claim(LOCK_SET, "job", dry_run=True).busy == ["job"]


class Witness:
    """A pipe that a script and its children write to. It ends when the last of them has."""

    def __init__(self, path):
        os.mkfifo(path)
        self._path = path
        self._pipe = os.open(path, os.O_RDONLY | os.O_NONBLOCK)

    def watching(self, script):
        return ["sh", "-c", f"exec >{shlex.quote(str(self._path))}; {script}"]

    def read(self):
        assert select.select([self._pipe], [], [], PATIENCE)[0], "it is still running"
        return os.read(self._pipe, 100).decode()

    def close(self):
        os.close(self._pipe)


@pytest.fixture
def witness(tmp_path):
    witness = Witness(tmp_path / "witness")
    yield witness
    witness.close()


@pytest.fixture
def lock_while(cli, witness):
    """Runs a script under the lock, and `meanwhile` once the script is ready."""

    def run(script, meanwhile, lease=60):
        def when_ready():
            assert witness.read() == "ready\n"
            meanwhile()

        with ThreadPoolExecutor() as pool:
            beside = pool.submit(when_ready)
            result = cli("lock", "job", "--lease", lease, "--", *witness.watching(script))
            beside.result()
        return result

    return run


@contextmanager
def locking(witness, script):
    command = [WFSTATE, "lock", "job", "--", *witness.watching(script)]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        try:
            assert witness.read() == "ready\n"
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize(
    ("command", "status"),
    [
        (["true"], 0),
        (["sh", "-c", "exit 3"], 3),
        (["sh", "-c", "kill -KILL $$"], 137),
        (["sh", "-c", "kill -PIPE $$"], 141),
        (["no-such-command"], 127),
        ([""], 126),
        ([os.devnull], 126),
    ],
)
def test_the_status_is_passed_on_as_a_shell_would_and_the_lock_is_released(
    cli, other, command, status
):
    assert cli("lock", "job", "--", *command).exit_code == status
    assert not is_held(other)


def test_a_second_holder_exits_75_without_running_its_command(cli, other, tmp_path):
    other.once.claim(LOCK_SET, "job")
    assert "is held" in cli.fails(75, "lock", "job", "--", "touch", tmp_path / "ran")
    assert not (tmp_path / "ran").exists()
    assert is_held(other)


def test_the_command_is_not_run_when_the_service_is_down(cli, wire, tmp_path):
    wire.plan("", *[refuse_connection] * 6)
    cli.fails(69, "lock", "job", "--", "touch", tmp_path / "ran")
    assert not (tmp_path / "ran").exists()


def test_the_commands_options_are_never_taken_for_ours(cli, witness):
    assert "then --" in cli.fails(2, "lock", "job", "echo", "--lease", "5")
    cli.ok("lock", "job", "--", *witness.watching('echo "$@"'), "sh", "-5", "--help", "--", "-w")
    assert witness.read() == "-5 --help -- -w\n"


def test_a_failed_release_does_not_hide_the_commands_status(cli, wire):
    wire.plan("once/release", *[refuse_connection] * 6)
    cli.ok("lock", "job", "--", "true")


def test_the_lock_is_renewed_for_as_long_as_the_command_runs(lock_while, other, stepped, tmp_path):
    def outlast_the_lease():
        while stepped.time < 200:
            stepped.step()
        assert is_held(other)
        (tmp_path / "finish").touch()

    script = f"echo ready; until [ -e {tmp_path}/finish ]; do sleep 0.01; done"
    assert lock_while(script, outlast_the_lease).exit_code == 0


def test_when_the_service_is_unreachable_the_command_is_asked_to_stop_in_time(
    lock_while, witness, wire, stepped
):
    def go_down():
        wire.plan("", *[refuse_connection] * 50)
        stepped.step()
        stepped.time = 46

    result = lock_while(f"trap 'echo cleaned up; exit' TERM; {WITH_A_CHILD}", go_down)
    assert (result.exit_code, witness.read(), witness.read()) == (76, "cleaned up\n", "")
    assert "could not be renewed" in result.stderr


def test_when_the_service_hangs_a_command_that_will_not_stop_is_killed_in_time(
    lock_while, witness, wire, stepped
):
    hanging, gone = Event(), Event()

    def hang():
        hanging.set()
        gone.wait(PATIENCE)

    def outlast_the_command():
        wire.plan("once/claim", before(hang, lose_request))
        stepped.wake()
        until(hanging.is_set)
        stepped.time = 54.9
        assert witness.read() == ""
        gone.set()

    assert lock_while(DEAF_TO_TERM, outlast_the_command).exit_code == 76


def test_the_command_is_stopped_when_another_holder_has_the_lock(
    lock_while, witness, other, stepped
):
    def take_over():
        other.once.forget(LOCK_SET, "job")
        other.once.claim(LOCK_SET, "job")
        stepped.step()

    result = lock_while(WITH_A_CHILD, take_over, lease=1)
    assert (result.exit_code, witness.read()) == (76, "")
    assert "another holder" in result.stderr
    assert is_held(other)


def test_what_a_command_leaves_running_does_not_outlive_the_lock(cli, witness):
    cli.ok("lock", "job", "--lease", 1, "--", *witness.watching("sleep 60 &"))
    assert witness.read() == ""


def test_signals_are_passed_on_and_the_lock_is_released(configured, witness, other):
    script = "trap 'echo hup' HUP; echo ready; while :; do read -r _; done"
    with locking(witness, script) as process:
        process.send_signal(signal.SIGHUP)
        assert witness.read() == "hup\n"
        assert is_held(other)
        process.terminate()
        assert process.wait(PATIENCE) == 143
    assert (witness.read(), is_held(other)) == ("", False)


def test_a_status_says_which_process_holds_the_lock(configured, witness, other):
    with locking(witness, DEAF_TO_TERM) as process:
        (held,) = other.workflow.status().locks
        process.kill()
    assert held.run_id == f"process {process.pid} on {os.uname().nodename}"


def test_the_command_dies_with_a_holder_that_is_killed(configured, witness):
    with locking(witness, DEAF_TO_TERM) as process:
        process.kill()
        assert witness.read() == ""


def test_the_command_has_the_terminal_and_its_job_control(configured, other):
    script = 'while read -r line; do echo "got $line"; done'
    with on_terminal("env", "PS1=prompt>", "HISTFILE=", "bash", "--norc", "-i") as terminal:
        terminal.expect("prompt>")
        terminal.type(f"{WFSTATE} lock job -- sh -c '{script}'\n")
        until(lambda: is_held(other))
        terminal.type("one\n")
        terminal.expect("got one")
        terminal.type("\x1a")
        terminal.expect("Stopped")
        terminal.expect("prompt>")
        terminal.type("fg\n")
        terminal.expect("lock job")
        terminal.type("two\n")
        terminal.expect("got two")
        terminal.type("\x03")
        terminal.expect("prompt>")
        terminal.type('echo "status $?"\n')
        terminal.expect("status 130")
    assert not is_held(other)


def test_a_child_may_finish_writing_after_the_command_has_ended(cli, tmp_path):
    # The child goes on only once its parent is gone.
    script = f"(while kill -0 $$ 2>&-; do :; done; sleep 0.1; echo last >{tmp_path}/log) &"
    cli.ok("lock", "job", "--", "sh", "-c", script)
    assert (tmp_path / "log").read_text() == "last\n"


def test_a_lock_that_was_reset_exits_76_even_if_the_command_ends_before_a_renewal(cli):
    reset = f"env -u WFSTATE_HOLDING {WFSTATE} reset --yes --force"
    assert cli("lock", "job", "--", "sh", "-c", reset).exit_code == 76


def test_the_commands_writes_to_the_locks_workflow_are_fenced_and_no_others(
    cli, other, workflow, tmp_path
):
    script = f"""
        {WFSTATE} set k held
        env -u WFSTATE_HOLDING {WFSTATE} once forget {LOCK_SET} job
        {WFSTATE} set k late; echo $? >>{tmp_path}/codes
        {WFSTATE} set k elsewhere -w {workflow}-2; echo $? >>{tmp_path}/codes
        {sys.executable} -c 'import wfstate_client as w; w.Client().state.set("k", "python")'
        echo $? >>{tmp_path}/codes"""
    assert cli("lock", "job", "--", "sh", "-c", script).exit_code == 76
    assert (tmp_path / "codes").read_text().split() == ["76", "0", "1"]
    assert other.state.get("k").value == "held"


@pytest.mark.parametrize("inner", [[], ["-w", "another"]])
def test_an_outer_lock_still_fences_under_an_inner_one(cli, other, inner):
    script = f"""env -u WFSTATE_HOLDING {WFSTATE} once forget {LOCK_SET} job
        {WFSTATE} set k late"""
    cli("lock", "job", "--", WFSTATE, "lock", "inner", *inner, "--", "sh", "-c", script)
    assert (is_held(other), other.state.get("k").exists) == (False, False)


def test_a_command_that_overruns_is_stopped_and_its_lock_is_released(cli, other):
    assert "time limit" in cli.fails(124, "lock", "job", "--time-limit", 0.1, "--", "sleep", 60)
    assert [entry.status for entry in other.workflow.ids()] == ["released"]


def test_as_many_commands_as_there_are_slots_get_the_lock(cli, other):
    other.once.claim("wfstate:locks", ["job", "job#2"])
    assert [cli("lock", "job", "--slots", each, "--", "true").exit_code for each in (2, 3)] == [
        75,
        0,
    ]
