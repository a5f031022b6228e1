"""Each recipe as a program, against a running service, and the page that shows them."""

import io
import runpy
import shlex
import sys

import pytest

from tests.recipes.harness import RECIPES
from tests.support.manual import GUIDES, examples

ROW = '{"updatedAt": "2027-01-15T08:00:00Z"}\n'
OLD_ROW = '{"updatedAt": "2027-01-15T08:00:00+01:00"}\n'
RUNS = {
    "alert_once": (["0xa", "0xa 0xb"], "alert 0xa\nalert 0xb\n"),
    "block_cursor": (["7 8", "7 9"], "block 7\nblock 8\nblock 9\n"),
    "debounce": (["a 1 0", "a 2 0", "", "a 3 1h", ""], "a: 2\n"),
    "reminder": (["a now 0", "b later 1h", "", ""], "reminder: now\n"),
    "vendor_calls": (["a", "a b"], "called a\ncalled b\n"),
    "digest": (["1 one", "2 two", "", ""], "digest: one, two\n"),
    "inbox": (["log", "log"], "handled first\nhandled second\n"),
    "mirror": (["a=1 b=1", "a=2"], "upsert a: 1\nupsert b: 1\ndelete b\nupsert a: 2\n"),
    "on_change": (["a=up b=down", "a=down b=down", "a=up"], "a is down\na is up\n"),
    "onboarding": (
        ["c", "c"],
        "account for c\ninvoice for account for c\nmail for invoice for account for c\n",
    ),
    "payout": (
        ["reserve a 60.10 mon", "pay", "refund a 60.10 mon", "reserve b 70 mon", "pay"],
        "paid a 60.10\npaid b 70\n",
    ),
    "purchase_once": (["a", "a b"], "bought a\nbought b\n"),
    "watermark": (["", ""], OLD_ROW + ROW + ROW),
    "webhook": (["7", "7"], "opened a ticket for 7\n" + "{'ticket': 'T-7'}\n" * 2),
}
NAMES = sorted(path.stem for path in RECIPES.glob("*.py"))


@pytest.mark.parametrize("name", NAMES)
def test_each_recipe_runs_as_a_program(configured, monkeypatch, tmp_path, capsys, name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "log").write_text("first\nsecond\nhalf writ")
    runs, printed = RUNS[name]
    for arguments in runs:
        monkeypatch.setattr(sys, "argv", [name, *shlex.split(arguments)])
        monkeypatch.setattr(sys, "stdin", io.StringIO(OLD_ROW + ROW))
        runpy.run_path(str(RECIPES / f"{name}.py"), run_name="__main__")
    assert capsys.readouterr().out == printed


def test_the_guides_show_every_recipe_as_its_file_has_it():
    shown = []
    for guide in GUIDES:
        for example in examples(guide):
            if example.recipe:
                assert example.code in (RECIPES / f"{example.recipe}.py").read_text()
                shown.append(example.recipe)
    assert sorted(set(shown)) == NAMES
