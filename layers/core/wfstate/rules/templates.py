"""The two template forms that editors save in a node's config."""

import re
from collections.abc import Mapping
from typing import Any, ClassVar

from wfstate.rules.problems import InvalidRequest, LimitExceeded, UnresolvedReference, quoted
from wfstate.rules.text import as_editors_write, as_text, is_blank
from wfstate.rules.values import Json, admit

_STEP = re.compile(r"\.?\[([0-9]{1,9})\]|\.([^.\[]+)")
# This finds braces that may be meant as a template. It skips JSON's, which are followed by a quote
# or another brace.
_BRACES = re.compile(
    r"(?<!\{)(?P<open>\{++)\s*+(?P<at>@?)(?P<inside>[^{}\"][^{}]{0,999}+)(?P<close>\}{0,2})"
)
_AFTER_A_NAME = re.compile(r"[.\[|:]|\?\.|\Z")
_NODE_ID_FORM = re.compile(r"\{\{\s*+@[^\s:]++:")
_NAME_FORM = re.compile(r"\{[^\W\d][\w$-]*+(\.[^\W\d][\w$-]*+|\[[0-9]++\])++\}")
# A regular expression's `\p{L}` or `\u{1F600}`.
_ESCAPES = (r"\p", r"\P", r"\u", r"\x", r"\N")
_LONGEST_NAME = 200
_MOST_TEMPLATES = 10_000
_MOST_REPORTED = 20
_LONGEST_TEMPLATE = 1000


class _Unresolved(Exception):
    """The reason why one template cannot be resolved."""


class Templates:
    """Fills templates from earlier nodes' outputs, in one pass."""

    pattern: ClassVar[re.Pattern[str]]
    how_to_write: ClassVar[str]

    def __init__(
        self, outputs: Mapping[str, Any], labels: Mapping[str, str], most_bytes: int
    ) -> None:
        self._outputs = outputs
        self._labels = labels
        self._names = {*outputs, *labels.values()}
        self._most_bytes = most_bytes
        self._failures: dict[str, str] = {}
        self._met = self._brought_in = 0

    def resolve(self, config: Mapping[str, Json]) -> dict[str, Any]:
        resolved = {field: self._fill(value, field) for field, value in config.items()}
        if self._failures:
            template, reason = next(iter(self._failures.items()))
            raise UnresolvedReference(
                f"The template {quoted(template)} cannot be resolved: {reason}. "
                "Fix it, or add what it names to outputs.",
                list(self._failures)[:_MOST_REPORTED],
            )
        return resolved

    def _split(self, found: re.Match[str]) -> tuple[str, str] | None:
        """The output that a template names and the path into it, or None if it is only text."""
        raise NotImplementedError

    def _is_other_form(self, braces: re.Match[str]) -> bool:
        """Whether these braces are the other editor's template, whatever they name."""
        raise NotImplementedError

    def _fill(self, value: Json, field: str) -> Any:
        match value:
            case str():
                text = self.pattern.sub(lambda found: self._text_for(found, field), value)
                self._report_strays(self.pattern.sub("{}", value), field)
                return text
            case list():
                return [self._fill(entry, field) for entry in value]
            case dict():
                filled = {self._fill(name, field): self._fill(value[name], field) for name in value}
                if len(filled) < len(value) and not self._failures:
                    raise InvalidRequest(field, f"Two members of {field} resolve to one name.")
                return filled
        return value

    def _report_strays(self, literal: str, field: str) -> None:
        """Left as text, a mistyped template would give every item the same key or value."""
        for braces in _BRACES.finditer(literal):
            self._count(field)
            if self._is_other_form(braces) or self._names_an_output(braces):
                self._failures[braces[0][:_LONGEST_TEMPLATE]] = self.how_to_write

    def _names_an_output(self, braces: re.Match[str]) -> bool:
        inside = braces["inside"][:_LONGEST_NAME]
        if ";" in inside or braces.string.endswith(_ESCAPES, 0, braces.start()):
            return False
        # In single braces, `{a: 1}` is code and `x{3}` is a regular expression.
        is_marked = bool(braces["at"]) or len(braces["open"]) > 1
        if not is_marked and not inside.strip("0123456789. "):
            return False
        for end in _AFTER_A_NAME.finditer(inside):
            is_reference = {":": is_marked, "": bool(braces["close"])}.get(end[0], True)
            if is_reference and inside[: end.start()].rstrip() in self._names:
                return True
        return False

    def _count(self, field: str) -> None:
        self._met += 1
        if self._met > _MOST_TEMPLATES:
            raise InvalidRequest(field, f"A config has at most {_MOST_TEMPLATES} templates.")

    def _text_for(self, found: re.Match[str], field: str) -> str:
        self._count(field)
        try:
            if not (reference := self._split(found)):
                return found[0]
            if len(found[0]) > _LONGEST_TEMPLATE:
                raise _Unresolved(f"it is longer than {_LONGEST_TEMPLATE} characters")
            # Only the part that is used is checked, so a flaw elsewhere does not stop this node.
            text = as_text(as_editors_write(admit(self._follow(*reference), "outputs")))
            # A blank would make `cursor:{item.id}` one key for every item that lacks an id. And a
            # Has with nothing to look for would only say whether the list exists.
            if field in ("key", "listMembershipValue") and is_blank(text):
                raise _Unresolved(f"it is null or blank, and every part of {field} must be filled")
        except _Unresolved as reason:
            self._failures[found[0][:_LONGEST_TEMPLATE]] = str(reason)
            return ""
        # A short config can name one large output many times over.
        self._brought_in += len(text)
        if self._brought_in > self._most_bytes:
            raise LimitExceeded(
                "requestBytes",
                self._most_bytes,
                self._brought_in,
                what="The size of what the templates bring in",
                advice="Point them at smaller fields.",
            )
        return text

    def _follow(self, source: str, path: str) -> Any:
        if source not in self._outputs:
            raise _Unresolved(f"outputs has no {quoted(source)}")
        value, position = self._outputs[source], 0
        while position < len(path):
            if not (step := _STEP.match(path, position)):
                raise _Unresolved("a path is made of .names and [numbers]")
            index, name = step.groups()
            if index and isinstance(value, list) and int(index) < len(value):
                value = value[int(index)]
            elif name and isinstance(value, dict) and name in value:
                value = value[name]
            else:
                lack = "is null, so it has no" if value is None else "has no"
                raise _Unresolved(f"{quoted(source + path[:position])} {lack} {quoted(step[0])}")
            position = step.end()
        return value


class NodeIdTemplates(Templates):
    """`{{@nodeId:Label.path}}`. One that is malformed is refused, and never stored as text."""

    pattern = re.compile(r"\{\{\s*+@(.*?)(\}\}|\Z)", re.DOTALL)
    how_to_write = "in a State node it must read {{@nodeId:Label.path}}"
    _INDEX_ON_A_WORD = re.compile(r"(?<=\S)\[[0-9]+\]")

    def _is_other_form(self, braces: re.Match[str]) -> bool:
        # `{id}` is common in text, and `${a.b}` belongs to a shell or to JavaScript.
        is_code = braces.string.endswith("$", 0, braces.start())
        return not is_code and bool(_NAME_FORM.match(braces[0]))

    def _split(self, found: re.Match[str]) -> tuple[str, str]:
        node_id, colon, rest = found[1].rstrip().partition(":")
        if not (colon and found[2]) or "{{" in rest:
            raise _Unresolved(self.how_to_write)
        label = self._labels.get(node_id, "")
        if not (label and rest.startswith(label) and rest[len(label) :][:1] in ".["):
            label = rest.partition(".")[0]
            # A list has no named members, so in `Rows[0].id` the path starts at the index.
            if isinstance(self._outputs.get(node_id), list):
                label = self._INDEX_ON_A_WORD.split(label, maxsplit=1)[0]
        return node_id, rest.removeprefix(label)


class NameTemplates(Templates):
    """`{name.path}`. Braces that name an output are always a template, however odd the path."""

    pattern = re.compile(r"\{([\w$-]++)((?:[.\[][^\s{}]*+)?)\}")
    how_to_write = "in a Storage node it must read {name.path}, with no spaces"

    def _is_other_form(self, braces: re.Match[str]) -> bool:
        return bool(_NODE_ID_FORM.match(braces[0], max(len(braces["open"]) - 2, 0)))

    def _split(self, found: re.Match[str]) -> tuple[str, str] | None:
        name, path = found.groups()
        # Some braces are only text, such as a regular expression's `x{3}` or a shell's
        # `{a.png,b.png}`.
        looks_like_text = (
            name.isdecimal()
            or any(mark in path for mark in '",;')
            or (not path and found.string.endswith(_ESCAPES, 0, found.start()))
        )
        return None if looks_like_text and name not in self._outputs else (name, path)
