"""`workflows`, `ls` and `reset`: seeing and clearing what is stored."""

import sys
import time
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any, get_args

import click

from wfstate.rules import values
from wfstate.rules.problems import quoted
from wfstate.rules.text import counted
from wfstate_cli.commands import Command, connect
from wfstate_cli.failures import Exit, Failure
from wfstate_cli.options import flag, text_option
from wfstate_cli.output import (
    cut_short,
    moment,
    note,
    one_line,
    print_json,
    print_line,
    print_lines,
    print_table,
    wants_json,
)
from wfstate_client import Client
from wfstate_client.locking import LOCK_SET
from wfstate_client.results import DeletedKey, IdEntry, KeyEntry, KeyListing, Space
from wfstate_client.workflow import Workflow

_KEY_HEADINGS = ("KEY", "VALUE", "SIZE", "VERSION", "EXPIRES", "WRITTEN", "BY", "RUN")
_LONGEST_VALUE = 32
_STATUSES = ("waiting", "claimed", "lapsed", "released", "failed", "parked", "done", "open")
_UNITS = (("d", 86_400), ("h", 3600), ("m", 60))


@click.command(cls=Command)
def workflows() -> None:
    """List the workflows that have been written to."""
    ids = connect().workflows()
    if wants_json():
        print_json({"success": True, "workflows": ids})
    else:
        print_lines(ids)


@click.command(cls=Command)
@click.option("--prefix", metavar="TEXT", help="Only the keys, or the ids, that start with this.")
@text_option("--contains", "TEXT", "Only the keys and the ids that have this, in any letter case.")
@text_option("--set", "SET", "List the ids in this once set.")
@click.option("--status", type=click.Choice(_STATUSES), help="List such ids. open is all but done.")
@flag("--deleted", "List the deleted keys that can be restored.")
def ls(
    prefix: str | None, contains: str | None, set: str | None, status: Any, deleted: bool
) -> None:
    """Show a workflow's keys and once sets, or its ids.

    Each key comes with its size against the limit, its expiry, and the id of the token that last
    wrote it, which `wfstate tokens list` puts a label to.

    \b
      wfstate ls --contains 10417
      wfstate ls --set orders --status parked
    """
    if deleted and (set or status):
        raise click.UsageError("--deleted lists keys, so it takes no --set or --status")
    workflow = connect().workflow
    if deleted:
        _print_deleted(workflow.deleted_keys(prefix=prefix, contains=contains))
    elif set or status:
        _print_ids(workflow.ids(set, prefix=prefix, status=status, contains=contains), set is None)
    else:
        _print_overview(workflow, prefix, contains)


def _print_overview(workflow: Workflow, prefix: str | None, contains: str | None) -> None:
    listings = {
        space: workflow.keys(space, prefix=prefix, contains=contains) for space in get_args(Space)
    }
    sets = workflow.sets()
    # Whoever searches for an order's number need not know in which set it is.
    found = workflow.ids(prefix=prefix, contains=contains) if contains else None
    if wants_json():
        spaces = {space: listing.response for space, listing in listings.items()}
        ids = {"ids": [entry.response for entry in found]} if found else {}
        print_json({"success": True, "workflowId": workflow.id, **spaces, "sets": sets, **ids})
        return
    print_line(f"workflow {workflow.id}")
    for space, listing in listings.items():
        print_line(f"\n{space}: {listing.live_keys} of {listing.limits['keys']} keys")
        if listing.entries:
            print_table(_KEY_HEADINGS, (_key_row(entry, listing) for entry in listing.entries))
    print_line(f"\nonce: {counted(len(sets), 'set')}")
    if found:
        _print_ids(found, with_sets=True)
    else:
        print_lines(sets)


def _print_deleted(keys: list[DeletedKey]) -> None:
    if wants_json():
        print_lines(values.dumps(key.response) for key in keys)
    else:
        rows = [(key.key, key.version, moment(key.deleted_at), key.deleted_by) for key in keys]
        print_table(("KEY", "VERSION", "DELETED", "BY"), rows)


def _key_row(entry: KeyEntry, listing: KeyListing) -> tuple[object, ...]:
    size = f"{entry.size_bytes}/{listing.limits['valueBytes']} B"
    if isinstance(entry.value, list) and "listEntries" in listing.limits:
        size += f", {len(entry.value)}/{listing.limits['listEntries']} entries"
    return (
        entry.key,
        cut_short(values.dumps(entry.value), _LONGEST_VALUE),
        size,
        entry.version,
        "never"
        if entry.expires_at is None
        else f"in {_span(entry.expires_at / 1000 - time.time())}",
        moment(entry.updated_at),
        entry.written_by,
        entry.run_id or "",
    )


def _span(seconds: float) -> str:
    for unit, length in _UNITS:
        if seconds >= 2 * length:
            return f"{round(seconds / length)}{unit}"
    return f"{max(0, round(seconds))}s"


def _print_ids(entries: Iterator[IdEntry], with_sets: bool) -> None:
    """A set has no size limit, so its rows are printed as they come, with the id last."""
    if wants_json():
        print_lines(values.dumps(entry.response) for entry in entries)
        return
    row = "{:8}  {:20}  {:<8}  {:<8}  " + ("{:16}  {}" if with_sets else "{:.0}{}")

    def lines_of(entry: IdEntry) -> Iterator[str]:
        expires = "never" if entry.expires_at is None else moment(entry.expires_at)
        yield row.format(entry.status, expires, entry.attempts, entry.failures, entry.set, entry.id)
        if entry.error:
            yield f"  error: {entry.error}"

    # The first row is fetched before the headings are printed, in case that fails.
    first = list(islice(entries, 1))
    print_line(row.format("STATUS", "EXPIRES", "ATTEMPTS", "FAILURES", "SET", "ID"))
    print_lines(one_line(line) for entry in chain(first, entries) for line in lines_of(entry))


@click.command(cls=Command)
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
@flag("--force", "Go ahead although a lock is held. Its command is stopped, and exits 76.")
def reset(yes: bool, force: bool) -> None:
    """Delete all of a workflow's keys and once ids, after asking.

    To clear one once set, use `wfstate once forget SET --all`.
    """
    client = connect()
    workflow = client.workflow
    if not yes:
        _check_locks(client, force)
        keys = sum(workflow.keys(space).live_keys for space in get_args(Space))
        click.echo(
            f"Delete {counted(keys, 'key')} and {counted(len(workflow.sets()), 'once set')} "
            f"from workflow {workflow.id} at {client.url}? [y/N] ",
            nl=False,
            err=True,
        )
        if (answer := sys.stdin.readline()).strip().lower() not in ("y", "yes"):
            advice = "" if answer else " To reset without being asked, add --yes."
            raise Failure(Exit.INTERRUPTED, f"Nothing was deleted.{advice}")
    # A lock may have been taken while the question waited for its answer.
    if yes or not force:
        _check_locks(client, force)
    workflow.delete()
    if wants_json():
        print_json({"success": True, "cursor": None})


def _check_locks(client: Client, force: bool) -> None:
    entries = client.workflow.ids(LOCK_SET)
    if held := [quoted(entry.id) for entry in entries if entry.status == "claimed"]:
        are_held = f"Workflow {client.workflow.id} has {counted(len(held), 'lock')} in use: "
        are_held += f"{', '.join(held)}."
        if not force:
            advice = "Nothing was deleted. Wait, or add --force to take locks from their holders."
            raise Failure(Exit.BUSY, f"{are_held} {advice}")
        note(f"{are_held} A reset takes a lock from its holder.")
