"""`status` and `heartbeat`: learning that a workflow needs a person."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import click

from wfstate.rules.problems import quoted
from wfstate_cli.commands import Command, connect, named_workflow
from wfstate_cli.failures import Failure, answer
from wfstate_cli.options import dry_run_option, duration_option, flag, text_option
from wfstate_cli.output import (
    moment,
    note,
    one_line,
    print_json,
    print_line,
    print_lines,
    print_result,
    print_table,
    wants_json,
)
from wfstate_client import OutcomeUnknown, Unavailable
from wfstate_client.results import Status

_AT_ONCE = 4


@click.command(cls=Command)
@click.option(
    "--all", "of_all", is_flag=True, help="Every workflow. The token must reach them all."
)
@duration_option("--waiting-for", "How long an item may wait, if not 25h.")
@duration_option(
    "--held-for",
    "How long a lock may be held, and an id too if it is 5m or more. Locks have no default.",
)
@click.option("--quiet", "-q", is_flag=True, help="Print only the problems, as for cron's mail.")
def status(of_all: bool, waiting_for: str | None, held_for: str | None, quiet: bool) -> None:
    """Say whether a workflow needs a person, and exit 1 if it does.

    A problem is a parked id, an id that keeps failing, an item that has waited too long, a lock
    that has been held too long, a late heartbeat, or no room for another key. It also exits 1 if
    the workflow has stored nothing, since its name or the URL may be mistyped.

    \b
      wfstate status
      wfstate status --all --quiet --held-for 2h
    """
    if of_all and named_workflow():
        raise click.UsageError("--all is for every workflow, so it takes no --workflow")
    client = connect()

    def ask(workflow: str) -> Status:
        return client.workflow.status(waiting_for=waiting_for, held_for=held_for, of=workflow)

    if not of_all:
        found = ask(client.workflow.id)
        if found.exists or wants_json():
            _report(client.workflow.id, found, quiet)
        if not found.exists:
            note(f"The workflow {quoted(client.workflow.id)} has stored nothing. Check its name.")
        elif not (quiet or wants_json()):
            _print_details(found)
        return answer(found.ok and found.exists)

    if not (workflows := client.workflows()):
        note(f"There are no workflows at {client.url}. Check the URL.")
    are_well, errors = bool(workflows), []
    with ThreadPoolExecutor(_AT_ONCE) as threads:
        asked = {workflow: threads.submit(ask, workflow) for workflow in workflows}
        try:
            for workflow, reply in asked.items():
                if isinstance(error := reply.exception(), Unavailable | OutcomeUnknown):
                    # One that cannot be read must not hide the problems of those after it.
                    errors.append(Failure.of(error, f"{workflow}:"))
                else:
                    _report(workflow, reply.result(), quiet)
                    are_well &= reply.result().ok
        finally:
            threads.shutdown(cancel_futures=True)
    if errors:
        for earlier in errors[:-1]:
            note(str(earlier))
        raise errors[-1]
    return answer(are_well)


def _report(workflow: str, found: Status, quiet: bool) -> None:
    if quiet and found.ok:
        return
    if wants_json():
        print_json({"workflowId": workflow, **found.response})
    else:
        print_lines(one_line(f"{workflow}: {line}") for line in _verdicts(found))


def _verdicts(found: Status) -> Iterator[str]:
    if found.ok:
        yield "ok"
    for problem in found.problems:
        yield f"{problem.kind}: {problem.detail}"


def _print_details(found: Status) -> None:
    tables: dict[tuple[str, ...], list[tuple[object, ...]]] = {
        ("SET", "WAITING", "SCHEDULED", "FAILED", "PARKED", "WAITING SINCE", ""): [
            (
                *(each.set, each.waiting, each.scheduled, each.failed, each.parked),
                moment(each.oldest_waiting_at) if each.oldest_waiting_at else "",
                "has more than were counted" if each.more else "",
            )
            for each in found.sets
        ],
        ("LOCK", "HELD SINCE", "RUN"): [
            (each.name, moment(each.held_since), each.run_id or "") for each in found.locks
        ],
        ("HEARTBEAT", "LAST", "DUE"): [
            (each.name, moment(each.last_at), moment(each.due_at)) for each in found.heartbeats
        ],
        ("KEYS", "LIVE", "LIMIT"): [
            (space, use["live"], use["limit"]) for space, use in found.keys.items()
        ],
    }
    for headings, rows in tables.items():
        if rows:
            print_line("")
            print_table(headings, rows)


@click.command(cls=Command)
@click.argument("within", required=False)
@text_option("--name", "NAME", "Tells one of the workflow's jobs from another.")
@flag("--stop", "In place of WITHIN: the job is retired, so expect no more heartbeats.")
@dry_run_option
def heartbeat(within: str | None, name: str | None, stop: bool, dry_run: bool) -> None:
    """Say that a job has succeeded, and should again WITHIN this time.

    If it does not, `wfstate status` reports a problem. Leave room for a run that is late or slow.

    \b
      ./hourly-sync.sh && wfstate heartbeat 90m
    """
    if stop == (within is not None):
        raise click.UsageError("Give either WITHIN, such as 90m, or --stop")
    beat = connect().heartbeat(within, name=name, stop=stop, dry_run=dry_run)
    print_result(beat)
    if stop and beat.previous_at is None:
        note(f"There was no heartbeat named {quoted(name or 'default')} to stop.")
