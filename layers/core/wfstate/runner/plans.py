"""The three kinds of plan that an operation can give the runner. Making one does no I/O."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Generic, NamedTuple, Protocol, TypeAlias, TypeVar

from wfstate.engine.key_count import KeyCount
from wfstate.engine.layout import SpaceName, Workflow
from wfstate.engine.workspace import Workspace
from wfstate.rules.limits import BATCH_SIZE
from wfstate.store.port import Address, Page

T = TypeVar("T")

REPLAYED = "replayed"


class Command(NamedTuple, Generic[T]):
    """All of it takes effect at one instant, or none does."""

    apply: Callable[[Workspace], T]
    subjects: Sequence[Address] = ()
    """The keys and ids that it is about."""
    also_reads: Sequence[Address] = ()
    writes: bool = True
    key: str = ""
    """The key to which its receipt is scoped."""
    fingerprint: Callable[[], str] | None = None
    """In place of its request's."""
    presumed_version: int | None = None
    """For a write that needs no more than the version: lets the first attempt skip its read."""
    after_refusal: Callable[[], Sequence["Command[None]"]] = tuple
    """What must be done even though it was refused."""
    owed: Sequence["Command[None]"] = ()
    """For a step: what must be done if its commit is refused, even before the step is reached."""
    step_keys: Sequence[Address | None] = ()
    """For a commit: the key that each step is about, if any."""
    purges: Sequence[Address] = ()
    """The keys that it erases, whose values must then go from everywhere else."""

    @property
    def reads(self) -> list[Address]:
        return [*self.subjects, *self.also_reads]


class Series(NamedTuple, Generic[T]):
    """Commands that each stand alone, and share commits only to save calls."""

    commands: Sequence[Command[Any]]
    reply: Callable[[list[Any]], T]
    is_replay: Callable[[T], bool] | None = None
    """Whether a reply only repeats an earlier copy's, and so is owed even once a lock is lost."""
    receipt_key: str | None = None
    """For commands that must not apply twice: what their receipt is scoped to. The result of one
    that an earlier copy of the request carried out is then `REPLAYED`."""


class Pager(Protocol):
    """The runner, as paged work sees it. Each command is fenced and rehearsed as a series is."""

    @property
    def is_out_of_time(self) -> bool:
        """Whether to leave the rest of the work to the next call."""

    def page(self, prefix: str, after: str | None, most: int) -> Page:
        """The workflow's next rows whose names start with `prefix`."""

    def over_page(
        self,
        prefix: str,
        after: str | None,
        command_for: Callable[[Address], Command[T]],
        most: int = BATCH_SIZE,
    ) -> tuple[list[T], str | None]:
        """Run a command on each row of a page. Also returns the name to go on from."""

    def alone(self, command: Command[T]) -> T:
        """Run a command on a row that many may be writing, in its turn and with no receipt."""

    def each(self, commands: Sequence[Command[T]]) -> list[T]:
        """Run commands that each stand alone."""

    def in_commits(self, commands: Sequence[Command[T]]) -> Iterator[list[T]]:
        """The same, but it yields their results a commit at a time."""

    def competing(self, commands: Sequence[Command[T]]) -> Iterator[list[T]]:
        """The same, for commands whose rows others want too. It yields a commit at a time.

        A commit that loses some rows is decided again at once, from what came back with it.
        """

    def shred(self) -> None:
        """Remove the traces of erased rows from the store's files."""


class Paged(NamedTuple, Generic[T]):
    """Work whose commands depend on a page of rows, or on how the one before them went."""

    work: Callable[[Pager], T]
    is_replay: Callable[[T], bool] | None = None
    usual_ids: int = 0
    """For work that seldom needs a second page, and can be run again: how many ids it moves."""


Plan: TypeAlias = Command[T] | Series[T] | Paged[T]


def dropping_expired(
    workflow: Workflow, space: SpaceName, key_hashes: Sequence[str]
) -> list[Command[None]]:
    """Commands that take these keys out of the key count, if they have expired."""

    def command_for(key_hash: str) -> Command[None]:
        return Command(
            lambda workspace: KeyCount(workspace, space).drop_if_expired(key_hash),
            also_reads=[workflow.key_count(space), workflow.entry(space, key_hash)],
        )

    return list(map(command_for, key_hashes))
