"""The console's files, joined so that it opens in four requests: on AWS each is a Lambda call."""

import hashlib
import posixpath
import re
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

from wfstate.gateway.responses import Response, text_response

_FOLDER = Path(__file__).parent.parent / "console"
_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "referrer-policy": "no-referrer",
}
_FOR_EVER = {**_HEADERS, "cache-control": "public, max-age=31536000, immutable"}

_IMPORT = re.compile(r'^import (\{[\w\s,]+\}) from "(\.[^"]+)";$', re.MULTILINE)
_EXPORT = re.compile(r"^export ((?:const|class|function|async function) (\w+))", re.MULTILINE)


def page_at(path: str) -> Response | None:
    return _pages().get(path)


@cache
def _pages() -> dict[str, Response]:
    # The page's links are relative, so it works at one address only.
    pages = {
        "/": text_response("", "text/plain", 302, {"location": "console"}),
        "/console/": text_response("", "text/plain", 308, {"location": "../console"}),
    }
    page = _read("index.html")
    sheets = sorted(_FOLDER.glob("styles/*.css"))
    for name, media_type, text in (
        ("main.js", "text/javascript", _script("main.js")),
        ("styles.css", "text/css", "\n".join(sheet.read_text("utf-8") for sheet in sheets)),
        ("icon.svg", "image/svg+xml", _read("icon.svg")),
    ):
        # Each file is named after its content, so it can be cached for ever. Only the page is not.
        link = f"console/{hashlib.sha256(text.encode()).hexdigest()[:16]}-{name}"
        page = page.replace(f'"console/{name}"', f'"{link}"')
        pages[f"/{link}"] = text_response(text, f"{media_type}; charset=utf-8", headers=_FOR_EVER)
    pages["/console"] = text_response(page, "text/html; charset=utf-8", headers=_HEADERS)
    return pages


def _script(entry: str) -> str:
    """Join a module and all that it needs. Each has its own scope, and comes after its imports."""
    scopes: dict[str, str] = {}
    imports: dict[str, list[str]] = {}
    waiting = {entry}
    while waiting:
        name = waiting.pop()
        scopes[name], imports[name] = _in_a_scope(name)
        waiting |= set(imports[name]) - scopes.keys()
    # The modules are sorted, because every process must make the same text, and so the same name.
    order = TopologicalSorter(dict(sorted(imports.items()))).static_order()
    return "const modules = {};\n" + "".join(scopes[name] for name in order)


def _in_a_scope(name: str) -> tuple[str, list[str]]:
    """The module as a statement, and the modules that it imports."""
    imported = []

    def look_up(found: re.Match[str]) -> str:
        imported.append(posixpath.normpath(posixpath.join(posixpath.dirname(name), found[2])))
        return f'const {found[1]} = modules["{imported[-1]}"];'

    source = _IMPORT.sub(look_up, _read(name))
    exports = ", ".join(found[2] for found in _EXPORT.finditer(source))
    body = _EXPORT.sub(r"\1", source)
    return f'\nmodules["{name}"] = (() => {{\n{body}\nreturn {{ {exports} }};\n}})();\n', imported


def _read(name: str) -> str:
    return (_FOLDER / name).read_text("utf-8")
