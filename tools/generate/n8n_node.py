"""The n8n node's copy of the TypeScript client's core, and the page behind its Docs link."""

from collections.abc import Collection

from markdown_it import MarkdownIt

from tools.generate.output import NOTICE, ROOT, Output
from wfstate.runner.declaration import Operation

ORIGINAL = "clients/typescript/src/core"
COPY = "clients/n8n/core"
_STYLE = """
.page { height: 100%; overflow: auto; font: 16px/1.5 system-ui, sans-serif; background: white }
main { max-width: 48em; margin: auto; padding: 1em }
pre { overflow: auto; padding: 1em; background: whitesmoke }
table { border-collapse: collapse }
th, td { padding: 0.3em 0.6em; border: 1px solid lightgray; text-align: left }
"""


def core(operations: Collection[Operation]) -> Output:
    """n8n verifies a node only if it has no dependencies, and its linter does not follow a link.

    This reads the original from disk, so it comes after the target that writes a part of that.
    """
    files = {}
    for file in (ROOT / ORIGINAL).rglob("*.ts"):
        name = file.relative_to(ROOT / ORIGINAL).as_posix()
        text = file.read_text("utf-8").removeprefix(f"// {NOTICE}\n").lstrip("\n")
        files[f"{COPY}/{name}"] = f"// {NOTICE}\n// A copy of {ORIGINAL}/{name}.\n\n{text}"
    return Output(files, owns=f"{COPY}/**/*.ts")


def docs_page(operations: Collection[Operation]) -> Output:
    """The README inside an SVG, since n8n serves a package's images and none of its other files.

    The link in each `.node.json` ends in `#`, because the editor appends a query that n8n would
    take for a part of the file's name.
    """
    readme = (ROOT / "clients/n8n/README.md").read_text("utf-8")
    body = MarkdownIt("commonmark").enable("table").render(readme)
    page = f"""<!-- {NOTICE} -->
<svg xmlns="http://www.w3.org/2000/svg" width="100%" height="100%">
<title>Wfstate for n8n</title>
<style>{_STYLE}</style>
<foreignObject width="100%" height="100%">
<div xmlns="http://www.w3.org/1999/xhtml" class="page"><main>
{body}</main></div>
</foreignObject>
</svg>
"""
    return Output({"clients/n8n/readme.svg": page})
