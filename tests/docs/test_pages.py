"""The manual's HTTP examples run, and what it names exists."""

import json
import re
import subprocess
import sys
from decimal import Decimal
from textwrap import dedent
from unittest.mock import ANY

import pytest

from tests.support.api import document_of
from tests.support.clock import DAY, START
from tests.support.manual import code_blocks
from tests.support.processes import ROOT
from wfstate.operations.catalogue import OPERATIONS
from wfstate.operations.keys import state
from wfstate.rules.problems import Problem
from wfstate_local.command import serve
from wfstate_local.data_folder import DEFAULT_PORT

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]
REFERENCE = [f"reference/{name}.md" for name in ("api", "ids", "commits", "porting")]
EXCHANGE = re.compile(r"POST /v1/workflows/(\w+)/(\S+)\n(.*?)\n(\d{3}) (.*)", re.DOTALL)


def shown(text):
    def elide(members):
        return {name: ANY if value == "…" else value for name, value in members.items()}

    return json.loads(text, parse_float=Decimal, object_hook=elide)


@pytest.mark.parametrize("name", REFERENCE)
def test_http_examples_get_the_replies_shown(api_on, sqlite_store, name):
    exchanges = [each for block in code_blocks(DOCS / name, "http") for each in block.split("\n\n")]
    assert exchanges
    for exchange in exchanges:
        workflow, operation, body, status, reply = EXCHANGE.fullmatch(exchange).groups()
        response = api_on(sqlite_store).on(workflow).send(operation, body)
        assert (response["statusCode"], document_of(response)) == (int(status), shown(reply))


def test_the_readmes_request_gets_the_reply_shown(service, workflow):
    command, reply = code_blocks(ROOT / "README.md", "console")[0].rstrip().rsplit("\n", 1)
    here = {
        f"http://127.0.0.1:{DEFAULT_PORT}": service.url,
        "~/.local/share/wfstate": str(service.data),
        "/demo/": f"/{workflow}/",
    }
    for default, actual in here.items():
        assert default in command
        command = command.replace(default, actual)
    ran = subprocess.run(["sh", "-c", command.removeprefix("$ ")], capture_output=True, text=True)
    assert ran.stdout == reply


def test_the_readmes_job_alerts_once_with_no_service(tmp_path):
    command = [sys.executable, "-c", code_blocks(ROOT / "README.md", "python")[0]]
    printed = [
        subprocess.check_output(command, env={"HOME": str(tmp_path)}, text=True) for _ in range(2)
    ]
    assert printed == ["alert order-1\nalert order-2\n", ""]


def test_the_reference_names_every_operation_error_and_serve_option():
    reference = "".join((DOCS / name).read_text() for name in (*REFERENCE, "guides/local.md"))
    codes = [kind.code for kind in Problem.__subclasses__()]
    options = [option.opts[0] for option in serve.params]
    assert [name for name in [*OPERATIONS, *codes, *options] if f"`{name}`" not in reference] == []


def test_the_operation_that_the_architecture_adds_works(api_on, sqlite_store, monkeypatch):
    page = (DOCS / "architecture.md").read_text()
    names = dict(vars(state))
    exec(dedent(re.search(r"```python\n(.*?) *```", page, re.DOTALL)[1]), names)
    monkeypatch.setitem(OPERATIONS, "state/touch", names["touch"])
    api = api_on(sqlite_store)
    api.ok("state/set", key="cursor", value=1)
    assert api.ok("state/touch", **names["touch"].example) == {"touched": True}
    assert api.ok("state/get", key="cursor")["expiresAt"] == START + DAY


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere_and_the_readme_leads_here(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
    assert page.name == "README.md" or f"({page.relative_to(ROOT)})" in PAGES[0].read_text()
