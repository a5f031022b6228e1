"""`export` and `import`: moving a workflow's state."""

import time
from collections.abc import Iterator, Mapping
from io import BufferedIOBase
from itertools import chain
from tempfile import TemporaryFile
from typing import IO, get_args

import click

from wfstate.rules import values
from wfstate.rules.problems import Problem
from wfstate.rules.text import counted
from wfstate_cli.commands import Command, connect
from wfstate_cli.export_format import IdRecord, KeyRecord, Record, id_record, lines_of, records_in
from wfstate_cli.failures import Failure
from wfstate_cli.importing import Importer
from wfstate_cli.lines import arrivals
from wfstate_cli.output import (
    note,
    print_json,
    print_line,
    print_lines,
    progress,
    wants_json,
)
from wfstate_client.errors import WfstateError
from wfstate_client.results import Space
from wfstate_client.workflow import Workflow

_FAILURES = (Failure, Problem, WfstateError, OSError, KeyboardInterrupt)


@click.command(cls=Command, with_json=False)
def export() -> None:
    """Print a workflow's keys, ids, values and items as JSON Lines.

    \b
      wfstate export -w feed > feed.jsonl
    """
    workflow = connect().workflow
    everything = records_of(workflow)
    if first := next(everything, None):
        everything = chain([first], everything)
    else:
        note(f"Workflow {workflow.id} is empty, so this export has no records.")
    with progress("Exported", everything) as records:
        print_lines(lines_of(records, workflow.id, time.time_ns() // 1_000_000))


def records_of(workflow: Workflow) -> Iterator[Record]:
    # Keys are read first: a cursor that is older than the ids behind it causes no repeats.
    keys = [
        KeyRecord(space, entry.key, entry.value, entry.expires_at)
        for space in get_args(Space)
        for entry in workflow.keys(space).entries
    ]
    return chain(keys, filter(None, map(id_record, workflow.ids())))


@click.command("import", cls=Command)
@click.argument("file", type=click.File("rb"))
@click.option("--overwrite", is_flag=True, help="Replace keys that hold a different value.")
@click.option(
    "--shorten-expiry", is_flag=True, help="Accept expiry times being lowered to the limit here."
)
@click.option("--dry-run", is_flag=True, help="Only check the file.")
def import_(file: BufferedIOBase, overwrite: bool, shorten_expiry: bool, dry_run: bool) -> None:
    """Read an export into a workflow. FILE may be - for standard input.

    Nothing is written until the whole file has been checked. After an interruption, run it again.

    \b
      wfstate export -w feed | WFSTATE_URL=$URL WFSTATE_TOKEN=$TOKEN wfstate import - -w feed
    """
    workflow = connect().workflow
    with TemporaryFile("w+", encoding="utf-8", newline="\n") as spool:
        try:
            importer = Importer(workflow, overwrite, shorten_expiry)
            total = _check_and_spool(file, importer, spool)
        except _FAILURES as error:
            raise Failure.of(error, after="Nothing was imported.") from None
        if dry_run:
            summary = f"{counted(total, 'record')} can be imported into {workflow.id}."
            _report({"records": total}, summary)
            return
        try:
            with progress("Imported", _spooled(spool), total) as records:
                counts = importer.write(records)
        except _FAILURES as error:
            advice = "Part of the file may be imported. Run the same command again to finish."
            raise Failure.of(error, after=advice) from None
    parts = (
        f"{kind}: " + ", ".join(f"{count:,} {outcome}" for outcome, count in outcomes.items())
        for kind, outcomes in counts.items()
    )
    _report(counts, "\n".join([f"workflow {workflow.id}", *parts]))


def _check_and_spool(file: BufferedIOBase, importer: Importer, spool: IO[str]) -> int:
    """What is written later is what was checked, even if the file changes or was a pipe."""
    total = 0
    with progress("Checked", records_in(chain.from_iterable(arrivals(file)))) as records:
        for number, record in records:
            importer.check(number, record)
            spool.write(f"{values.dumps([number, isinstance(record, KeyRecord), *record])}\n")
            total += 1
    spool.seek(0)
    return total


def _spooled(spool: IO[str]) -> Iterator[tuple[int, Record]]:
    for line in spool:
        number, is_key, *fields = values.loads(line)
        yield number, KeyRecord(*fields) if is_key else IdRecord(*fields)


def _report(document: Mapping[str, object], summary: str) -> None:
    if wants_json():
        print_json({"success": True, **document})
    else:
        print_line(summary)
