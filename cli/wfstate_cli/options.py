"""The options that several commands share, and reading what is typed into them."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from wfstate.rules import durations, values
from wfstate_cli.failures import Exit, Failure
from wfstate_client import Holding

F = TypeVar("F", bound=Callable[..., Any])


def not_blank(value: str | None) -> str | None:
    if value is not None and not value.strip():
        raise click.BadParameter("it is blank. Check the variable that fills it")
    return value


def text_option(
    name: str, metavar: str, help_: str, *parameter: str, **details: Any
) -> Callable[[F], F]:
    """An option whose text the service reads. Blank is an unset variable, so it is refused."""
    return click.option(
        name,
        *parameter,
        metavar=metavar,
        help=help_,
        callback=lambda _ctx, _option, value: not_blank(value),
        **details,
    )


def flag(name: str, help_: str) -> Callable[[F], F]:
    return click.option(name, is_flag=True, help=help_)


def duration_option(name: str, help_: str, **details: Any) -> Callable[[F], F]:
    return text_option(name, "DURATION", f"{help_} In seconds, or as 15m, 1h or 7d.", **details)


def seconds_in(text: str, name: str) -> float:
    """For a duration that is measured here, and not only passed on to the service."""
    is_bare = text.strip().replace(".", "").isdecimal()
    if (seconds := durations.seconds_in(text.strip() + ("s" if is_bare else ""))) is None:
        raise click.BadParameter("it must be seconds, or like 15m, 1h or 7d", param_hint=name)
    return float(seconds)


def time_limit_option(command: F) -> F:
    def read(_ctx: click.Context, _option: click.Parameter, text: str | None) -> float | None:
        seconds = None if text is None else seconds_in(text, "--time-limit")
        if seconds == 0:
            raise click.BadParameter("it must be above 0")
        return seconds

    help_ = "Stop a command that runs for longer. In seconds, or as 15m, 1h or 7d."
    return click.option("--time-limit", metavar="DURATION", help=help_, callback=read)(command)


def ttl_option(help_: str) -> Callable[[F], F]:
    return duration_option("--ttl", help_)


def dry_run_option(command: F) -> F:
    return flag("--dry-run", "Answer as the real call would, and write nothing.")(command)


def run_id_option(command: F) -> F:
    return text_option("--run-id", "ID", "Kept with the key, and shown by ls and history.")(command)


def _as_holding(
    _ctx: click.Context, _option: click.Parameter, parts: tuple[str, str, str] | None
) -> Holding | None:
    for part in parts or ():
        not_blank(part)
    return parts and Holding(*parts)


def key_write_options(command: F) -> F:
    command = run_id_option(dry_run_option(command))
    command = click.option(
        "--holding",
        nargs=3,
        metavar="SET ID HOLDER",
        callback=_as_holding,
        help="Only while this claim is the id's latest. Under `wfstate lock` it is the lock.",
    )(command)
    once_only = "For 24 hours, the same command with this key writes nothing more."
    return text_option("--idempotency-key", "TEXT", once_only)(command)


def keep_ttl_option(command: F) -> F:
    return flag("--keep-ttl", "Keep a live key's expiry. --ttl is then for a new key.")(command)


def json_in(text: str, name: str, advice: str) -> Any:
    try:
        return values.loads(text)
    except ValueError as error:
        raise Failure(Exit.REFUSED, f"{name} is not valid JSON ({error}). {advice}") from None


def shaped(text: str, shape: str, name: str = "VALUE") -> Any:
    return json_in(text, name, "Leave out --shape.") if shape == "json" else text
