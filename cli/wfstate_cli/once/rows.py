"""Rows as people have them: CSV with any usual separator, a JSON array, or JSON Lines."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from json import JSONDecodeError
from typing import Any, NamedTuple

from wfstate.rules import values
from wfstate.rules.problems import quoted
from wfstate.rules.spelling import same_letters
from wfstate.rules.text import counted, trim
from wfstate_cli.failures import Exit, Failure
from wfstate_cli.lines import bad_line, object_in

_SEPARATORS = ",;\t|"
_MOST_LINES_ABOVE_THE_HEADER = 100
_FIELDS_NAMED = 12
_JSON_START = re.compile(r'\{\s*["}]|\[\s*[-{\["\]0-9]')
# An empty row, or the rule that psql and Markdown draw under a header.
_NO_DATA = re.compile(r"|[-+:=]{3,}")
# A spreadsheet is given ="0042" so that it keeps the zeros.
_KEPT_AS_TEXT = re.compile(r'="(.*)"')


class Row(NamedTuple):
    place: str
    """How a message points at it, as in "Line 3"."""
    fields: dict[str, Any]

    def get(self, wanted: str) -> Any:
        name = _name_for(wanted, self.fields)
        if name is None:
            raise ValueError(f"it has no field {quoted(wanted)}. It has {_listed(self.fields)}.")
        return self.fields[name]


def rows_in(text: str, id_field: str) -> Iterator[Row]:
    if _JSON_START.match(trim(text)):
        return _json_rows(text, id_field)
    return _csv_rows(io.StringIO(text, newline="").readlines(), id_field)


def _name_for(wanted: str, names: Collection[str]) -> str | None:
    """`order_id` also finds `Order ID`."""
    if wanted in names:
        return wanted
    alike = [name for name in names if same_letters(name, wanted)]
    if len(alike) > 1:
        raise ValueError(f"{quoted(wanted)} could be {_listed(alike)}. Spell it exactly.")
    return alike[0] if alike else None


def _listed(names: Collection[str]) -> str:
    return ", ".join(map(quoted, list(names)[:_FIELDS_NAMED])) or "none"


def _json_rows(text: str, id_field: str) -> Iterator[Row]:
    try:
        whole = values.loads(trim(text))
    except JSONDecodeError as error:
        if trim(text).startswith("["):
            raise bad_line(error.lineno, f"it is not valid JSON ({error.msg})") from None
        for number, line in enumerate(io.StringIO(text, newline=None), 1):
            try:
                if trim(line):
                    yield Row(f"Line {number}", object_in(trim(line)))
            except ValueError as fault:
                raise bad_line(number, fault) from None
        return
    for number, entry in enumerate(whole if isinstance(whole, list) else [whole], 1):
        if isinstance(entry, values.Repeating):
            raise Failure(Exit.REFUSED, f"Entry {number} has {quoted(entry.name)} twice.")
        yield Row(f"Entry {number}", entry if isinstance(entry, dict) else {id_field: entry})


def _csv_rows(lines: list[str], id_field: str) -> Iterator[Row]:
    if not any(map(trim, lines)):
        return
    above, separator, header = _header_in(lines, id_field)
    reader = csv.reader(lines[above + 1 :], delimiter=separator, skipinitialspace=True, strict=True)
    while True:
        number = above + 2 + reader.line_num
        try:
            cells = list(map(_text_of, next(reader)))
        except StopIteration:
            return
        except csv.Error as error:
            raise bad_line(number, f"it is not valid CSV ({error}). Check its quotes") from None
        # The header comes again where files were joined.
        if cells == header or all(map(_NO_DATA.fullmatch, cells)):
            continue
        if any(cells[len(header) :]) or len(cells) == 1 < len(header):
            raise bad_line(
                number,
                f"it has {counted(len(cells), 'field')}, and the header has {len(header)}. "
                f"Put quotes around any text that has {quoted(separator)}, and remove any line "
                "that is no row",
            )
        cells += [""] * (len(header) - len(cells))
        fields = {name: cell for name, cell in zip(header, cells, strict=False) if name}
        yield Row(f"Line {number}", fields)


def _header_in(lines: list[str], id_field: str) -> tuple[int, str, list[str]]:
    """The first line that has the id's field: how many are above it, its separator, its names."""
    for above, line in enumerate(lines[:_MOST_LINES_ABOVE_THE_HEADER]):
        splits = [(separator, _cells_of(line, separator)) for separator in _SEPARATORS]
        headers = [each for each in splits if _is_header(each[1], id_field)]
        if headers:
            separator, header = max(headers, key=lambda each: len(each[1]))
            if twice := [name for name in header if name and header.count(name) > 1]:
                raise bad_line(above + 1, f"the header has {quoted(twice[0])} twice. Rename one")
            return above, separator, header
    raise Failure(
        Exit.REFUSED,
        f"No header has the field {quoted(id_field)}. "
        f"The input starts with {quoted(next(filter(None, map(trim, lines))))}.",
    )


def _is_header(cells: list[str], id_field: str) -> bool:
    # With the wrong separator, `order;id` would be one cell with the letters of `order_id`.
    unsplit = (cell for cell in cells if cell == id_field or not set(cell) & set(_SEPARATORS))
    return any(same_letters(cell, id_field) for cell in unsplit if cell)


def _cells_of(line: str, separator: str) -> list[str]:
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return []
    return list(map(_text_of, cells))


def _text_of(cell: str) -> str:
    kept = _KEPT_AS_TEXT.fullmatch(cell := trim(cell))
    return kept[1] if kept else cell
