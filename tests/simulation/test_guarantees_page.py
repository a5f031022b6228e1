import re
import subprocess
import sys

from click.testing import CliRunner

from tests.simulation import __main__ as sweep
from tests.simulation.run import Run
from tests.simulation.test_seeds import BREAKAGES, SEEDS
from tests.support.processes import ROOT

PAGE = (ROOT / "docs" / "explanation/guarantees.md").read_text(encoding="utf-8")


def test_every_test_that_the_page_names_exists():
    named = re.findall(r"`([\w/]+\.py)::(\w+)`", PAGE)
    assert len(named) == PAGE.count("::") > 0
    for path, name in named:
        assert f"def {name}(" in (ROOT / "tests" / path).read_text(encoding="utf-8"), name


def test_the_pages_figures_are_the_suites():
    assert f"runs {SEEDS} seeds" in PAGE
    assert f"[{len(BREAKAGES)} mistakes]" in PAGE


def test_a_sweep_starts_from_a_random_seed_and_prints_it(monkeypatch):
    monkeypatch.setattr(sweep, "randrange", lambda _end: 41)
    printed = CliRunner().invoke(sweep.main, ["--seeds", "1", "--processes", "1"]).output
    assert printed.startswith("Starting from seed 41\n")
    assert printed.endswith("1 seeds from 41, 0 failed\n")


def test_its_commands_run_and_a_seed_replays_alike_in_another_process():
    printed = {}
    for arguments in re.findall(r"^make simulate ARGS='(.+)'", PAGE, re.MULTILINE):
        command = [sys.executable, "-m", "tests.simulation", *arguments.split()]
        printed[arguments] = subprocess.check_output(command, cwd=ROOT, text=True)
    run = Run(7)
    assert run.failure() is None
    assert printed["--replay 7"] == f"{run}\n"
    assert printed["--first 20000 --seeds 50"].endswith("50 seeds from 20000, 0 failed\n")
