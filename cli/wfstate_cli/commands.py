"""What the commands share: their settings, their parsing and their client."""

import os
import re
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from wfstate_cli.failures import Exit, Failure
from wfstate_cli.output import JSON_WANTED
from wfstate_client.client import Client

_NEGATIVE_NUMBER = re.compile(r"-\.?[0-9]")
# No argument can hold a NUL, so one in front hides a negative number from the option parser.
_SHIELD = "\0"
_WHERE = "Give wfstate's arguments first, then --, then the command to run"


def _remember(ctx: click.Context, option: click.Parameter, value: object) -> None:
    if value is not None and value is not False:
        ctx.meta[f"wfstate.{option.name}"] = value


def _settings(with_json: bool = True) -> list[click.Option]:
    """They are taken before a command's name and after it. The later one wins."""

    def option(*names: str, **details: Any) -> click.Option:
        return click.Option(names, expose_value=False, callback=_remember, **details)

    as_json = JSON_WANTED.removeprefix("wfstate.")
    options = [
        option("--workflow", "-w", metavar="ID", help="The workflow.  [env: WFSTATE_WORKFLOW]"),
        option("--url", metavar="URL", help="The service, or file:PATH.  [env: WFSTATE_URL]"),
        option("--token", metavar="TOKEN", help="A token for it.  [env: WFSTATE_TOKEN]"),
        option("--json", as_json, is_flag=True, help="Print the whole response, as JSON."),
    ]
    return options if with_json else options[:-1]


class Command(click.Command):
    """A command that calls the service."""

    def __init__(self, *args: Any, with_json: bool = True, **details: Any) -> None:
        super().__init__(*args, **details)
        self.params += _settings(with_json)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        arguments = [each for each in self.params if isinstance(each, click.Argument)]
        if any(each.type is not click.STRING for each in arguments):  # a path is no number
            return super().parse_args(ctx, args)
        options = [each for each in self.params if isinstance(each, click.Option)]
        value_counts = {
            name: each.nargs for each in options if not each.is_flag for name in each.opts
        }
        shielded, values_due = [], 0
        for arg in args:
            shielded.append(
                _SHIELD + arg if _NEGATIVE_NUMBER.match(arg) and not values_due else arg
            )
            values_due = values_due - 1 if values_due else value_counts.get(arg, 0)
        try:
            rest = super().parse_args(ctx, shielded)
        except click.UsageError as error:
            raise click.UsageError(error.format_message().replace(_SHIELD, ""), ctx) from None
        ctx.params = {name: _unshielded(value) for name, value in ctx.params.items()}
        return rest


def _unshielded(value: object) -> object:
    if type(value) is tuple:
        return tuple(map(_unshielded, value))
    return value.removeprefix(_SHIELD) if isinstance(value, str) else value


class Runner(Command):
    """A command that runs another, which its function gets as `command`.

    Only what follows `--` is that command, so that none of its options is taken for ours.
    """

    def __init__(self, *args: Any, command_required: bool = True, **details: Any) -> None:
        super().__init__(*args, with_json=False, **details)
        self._command_required = command_required

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        split = args.index("--") if "--" in args else len(args)
        try:
            rest = super().parse_args(ctx, args[:split])
        except click.UsageError as error:
            if split < len(args):
                raise
            raise click.UsageError(f"{error.format_message().rstrip('.')}. {_WHERE}", ctx) from None
        ctx.params["command"] = args[split + 1 :]
        is_expected = self._command_required or split < len(args)
        if is_expected and not ctx.params["command"] and not ctx.resilient_parsing:
            raise click.UsageError(_WHERE, ctx)
        if ctx.params["command"] and os.name != "posix":
            raise Failure(Exit.CANNOT_RUN, "This needs process groups, which this system lacks.")
        return rest

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        command = "-- COMMAND [ARGS]..."
        pieces = super().collect_usage_pieces(ctx)
        return [*pieces, command if self._command_required else f"[{command}]"]


class Group(click.Group):
    command_class = Command

    def __init__(self, *args: Any, **details: Any) -> None:
        super().__init__(*args, **details)
        self.params += _settings()


def named_workflow() -> str | None:
    """The workflow on the command line, if there is one."""
    workflow: str | None = click.get_current_context().meta.get("wfstate.workflow")
    return workflow


def connect() -> Client:
    return connect_as(None, named_workflow())


def connect_as(token: str | None, workflow: str | None, **options: Any) -> Client:
    """The context's object may hold more arguments for the client, such as a transport."""
    ctx = click.get_current_context()
    url, token = ctx.meta.get("wfstate.url"), token or ctx.meta.get("wfstate.token")
    return ctx.with_resource(Client(url, token, workflow, **options, **(ctx.obj or {})))


@contextmanager
def stopped_as_by_ctrl_c() -> Iterator[None]:
    """SIGTERM, from `timeout` or a supervisor, would otherwise leave no time for a last word."""
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)
