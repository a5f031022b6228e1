"""The examples in the README and under docs/."""

import re
from typing import NamedTuple

from tests.support.processes import ROOT

GUIDES = sorted((ROOT / "docs" / "guides").glob("*.md"))


class Example(NamedTuple):
    language: str
    code: str
    # What a program prints, if a `text` block follows it.
    output: str | None
    # The file in examples/python that it quotes, if its section has linked to one.
    recipe: str | None


def examples(page):
    """A page's `python` and `console` blocks, in order."""
    block = re.compile(r"^```(python|console)\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", re.S | re.M)
    for section in page.read_text("utf-8").split("\n## "):
        for found in block.finditer(section):
            linked = re.findall(r"/examples/python/(\w+)\.py\)", section[: found.start()])
            yield Example(*found.groups(), linked[-1] if linked and found[1] == "python" else None)


def code_blocks(page, language):
    """`page` is a name under docs/, or a whole path."""
    text = (ROOT / "docs" / page).read_text("utf-8")
    blocks = re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
    assert blocks
    return blocks
