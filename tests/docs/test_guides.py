"""Each page's programs and shell sessions, run in order, print what the page shows."""

import os
import re
import subprocess
import sys

import pytest

from tests.support.manual import GUIDES, examples
from tests.support.processes import BIN, ROOT

# Their programs need a runner, and have tests of their own.
RUN_ELSEWHERE = {"airflow.md", "aws-services.md", "testing.md"}
PAGES = [
    page
    for page in (ROOT / "docs/tutorial.md", ROOT / "docs/reference/cli.md", *GUIDES)
    if page.name not in RUN_ELSEWHERE and any(examples(page))
]
TYPED = re.compile(r"^[$>] (.*\n)", re.MULTILINE)


def as_shell(example):
    """The lines that run an example, and what they should print."""
    if example.language == "console":
        return "".join(TYPED.findall(example.code)), TYPED.sub("", example.code)
    assert example.output, "A program is followed by what it prints, or quotes a recipe."
    return f"'{sys.executable}' - <<'END'\n{example.code}END\n", example.output


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_examples_print_what_it_shows(page, service, workflow, tmp_path):
    parts = [as_shell(each) for each in examples(page) if not each.recipe]
    # One shell runs them all, so that a variable lasts. The rule shows which example printed what.
    script = "".join(f"{lines}echo ---\n" for lines, _ in parts)
    shown = "".join(f"{printed}---\n" for _, printed in parts)
    settings = {
        "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
        "HOME": str(tmp_path),
        "WFSTATE_DATA": str(service.data),
        "WFSTATE_WORKFLOW": workflow,
        "TARGET_URL": service.url,
        "TARGET_TOKEN": service.token,
    }
    # The tutorial shows a failure on purpose. On any other page, each command must succeed.
    options = "-uo" if page.name == "tutorial.md" else "-euo"
    ran = subprocess.run(
        ["bash", options, "pipefail", "-c", script],
        env=settings,
        cwd=tmp_path,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert (ran.stdout, ran.returncode) == (shown, 0)
