"""The `wfstate` command."""

import click

from wfstate import __version__
from wfstate_cli import (
    commit,
    history,
    lock,
    mcp,
    once,
    state,
    status,
    storage,
    throttle,
    tokens,
    transfer,
    workflows,
)
from wfstate_cli.check.command import check
from wfstate_cli.commands import Group
from wfstate_cli.failures import OneLineErrors
from wfstate_cli.sandbox.command import sandbox
from wfstate_local.command import backup, serve

_EPILOG = """\b
Exit codes:
  0  done                    74  cannot read or write a file
  1  missing, no, not well   75  busy, or throttled
  2  bad command line        76  lease lost
  65 refused                 77  token not accepted
  69 service unavailable     78  URL, token or workflow missing
  70 a bug                   79  a write may have landed
  71 condition not met       123 once run: a command failed
  72 out of range            124 lock: the command overran
  73 version conflict"""


class _Main(OneLineErrors, Group):
    pass


@click.group("wfstate", cls=_Main, epilog=_EPILOG)
@click.version_option(__version__, "--version", prog_name="wfstate")
def main() -> None:
    """Memory for workflows: cursors, last values, dedup and locks.

    Beside `wfstate serve` it needs no settings. For another service, give its URL and a token.
    With the URL file:PATH it keeps state in that folder, and needs no service.

    \b
      wfstate set cursor 21000000
      wfstate get cursor
      cat ids.txt | wfstate once mark alerts
      wfstate lock nightly -- ./report.sh
    """


@main.command(cls=click.Command)
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print the script that turns on tab completion.

    \b
      eval "$(wfstate completion bash)"    in ~/.bashrc
      eval "$(wfstate completion zsh)"     in ~/.zshrc
      wfstate completion fish | source     in config.fish
    """
    from click.shell_completion import shell_complete

    shell_complete(main, {}, "wfstate", "_WFSTATE_COMPLETE", f"{shell}_source")


for _command in (
    serve,
    backup,
    check,
    state.get,
    state.set_,
    state.delete,
    state.increment,
    history.history,
    history.restore,
    commit.commit,
    storage.storage,
    storage.host_file,
    once.once,
    lock.lock,
    throttle.throttle,
    status.status,
    status.heartbeat,
    tokens.tokens,
    workflows.workflows,
    workflows.ls,
    workflows.reset,
    transfer.export,
    transfer.import_,
    sandbox,
    mcp.mcp,
):
    main.add_command(_command)
