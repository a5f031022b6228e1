"""Writing results. A pipe gets the exact text; a terminal gets nothing that it would obey."""

import re
import sys
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import islice
from typing import Any, TypeVar

import click

from wfstate.rules import values
from wfstate.rules.problems import quoted
from wfstate.rules.text import counted
from wfstate_client.results import Result

T = TypeVar("T")

JSON_WANTED = "wfstate.as_json"
# Control characters, line separators, and the marks that reorder the text around them.
_OBEYED = "\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069"
_OBEYED_IN_TEXT = re.compile(f"[{_OBEYED}]")
_OBEYED_IN_LINE = re.compile(f"[{_OBEYED}\t\n]")
_PROGRESS_EVERY = 1000
_IDS_NAMED = 3


def wants_json() -> bool:
    return bool(click.get_current_context().meta.get(JSON_WANTED))


def one_line(text: str) -> str:
    return _OBEYED_IN_LINE.sub(_spelt_out, text)


def print_lines(lines: Iterable[str]) -> None:
    """Not click.echo, which strips escape sequences from data that goes down a pipe."""
    to_terminal = sys.stdout.isatty()
    for line in lines:
        shown = _OBEYED_IN_TEXT.sub(_spelt_out, line) if to_terminal else line
        sys.stdout.buffer.write(f"{shown}\n".encode(errors="backslashreplace"))
    sys.stdout.buffer.flush()


def print_line(line: str) -> None:
    print_lines([line])


def print_json(document: object) -> None:
    print_line(values.dumps(document))


def print_result(result: Result, *plain: object) -> None:
    print_response(result.response, *plain)


def print_response(response: Mapping[str, Any], *plain: object) -> None:
    """With --json, the whole response. Or else `plain`: strings bare, and the rest as JSON."""
    if wants_json():
        print_json(response)
    else:
        print_lines(each if isinstance(each, str) else values.dumps(each) for each in plain)
    for part in (response, *response.get("results", ())):
        if hint := part.get("hint"):
            note(hint)
    # Without a key of the user's, a replay answers this command's own resend, and is no news.
    is_users_key = click.get_current_context().params.get("idempotency_key")
    if response.get("replayed") is True and is_users_key:
        note("This idempotency key was used before, so nothing more was written.")


def note(message: str) -> None:
    click.echo(f"wfstate: {one_line(message)}", err=True)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    cells = [[one_line(str(cell)) for cell in row] for row in (headings, *rows)]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    print_lines(
        "  ".join(
            cell + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)
        ).rstrip()
        for row in cells
    )


def some_ids(ids: Collection[object]) -> str:
    """Their number, and the first few."""
    first = ", ".join(quoted(str(each)) for each in islice(ids, _IDS_NAMED))
    return f"{counted(len(ids), 'id')} ({first}{', …' if len(ids) > _IDS_NAMED else ''})"


def cut_short(text: str, longest: int) -> str:
    return text if len(text) <= longest else f"{text[: longest - 1]}…"


def moment(epoch_ms: int) -> str:
    return datetime.fromtimestamp(epoch_ms // 1000, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


@contextmanager
def progress(label: str, items: Iterable[T], total: int | None = None) -> Iterator[Iterator[T]]:
    """The items, counted on standard error as they pass, if that is a terminal."""
    of_total = "" if total is None else f" of {total:,}"
    shown = False

    def counting() -> Iterator[T]:
        nonlocal shown
        for count, item in enumerate(items, 1):
            yield item
            if count % _PROGRESS_EVERY == 0:
                shown = True
                click.echo(f"\r{label} {count:,}{of_total}\x1b[K", nl=False, err=True)

    try:
        yield counting() if sys.stderr.isatty() else iter(items)
    finally:
        if shown:
            click.echo("\r\x1b[K", nl=False, err=True)


def _spelt_out(found: re.Match[str]) -> str:
    """As JSON spells it, so that JSON stays JSON."""
    return f"\\u{ord(found[0]):04x}"


def _width(text: str) -> int:
    wide = sum(unicodedata.east_asian_width(character) in "WF" for character in text)
    return len(text) + wide - sum(bool(unicodedata.combining(character)) for character in text)
