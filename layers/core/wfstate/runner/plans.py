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
    """The key that its receipt belongs to. An idempotency key may be used again on another key."""
    fingerprint: Callable[[], str] | None = None
    """If this is given, the receipt has it in place of the request's fingerprint."""
    presumed_version: int | None = None
    """The version that the key is assumed to have, so that the first attempt can skip its read."""
    after_refusal: Callable[[], Sequence["Command[None]"]] = tuple
    """Gives the commands that must be run even though this one was refused."""
    owed: Sequence["Command[None]"] = ()
    """The commands that must be run if this step's commit is refused, even by an earlier step."""
    step_keys: Sequence[Address | None] = ()
    """For a commit: the key that each step is about, if any."""
    purges: Sequence[Address] = ()
    """The keys that it erases. Their values must also go from receipts and the store's files."""

    @property
    def reads(self) -> list[Address]:
        return [*self.subjects, *self.also_reads]


class Series(NamedTuple, Generic[T]):
    """Commands that each stand alone, and share commits only to save calls."""

    commands: Sequence[Command[Any]]
    reply: Callable[[list[Any]], T]
    is_replay: Callable[[T], bool] | None = None
    """Whether a reply only repeats an earlier copy's, and so is sent even if a lock is lost."""
    receipt_key: str | None = None
    """What the receipt belongs to, for commands that must not apply twice. A command that an
    earlier copy of the request carried out then has the result `REPLAYED`."""


class Pager(Protocol):
    """The runner, as paged work sees it. The fence and dry runs apply to each command."""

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
        """Run a command on a row that many may be writing. It takes turns, and has no receipt."""

    def each(self, commands: Sequence[Command[T]]) -> list[T]:
        """Run commands that each stand alone."""

    def in_commits(self, commands: Sequence[Command[T]]) -> Iterator[list[T]]:
        """Run commands as `each` does, but yield their results one commit at a time."""

    def competing(self, commands: Sequence[Command[T]]) -> Iterator[list[T]]:
        """Run commands as `in_commits` does, on rows that other runs want too.

        If a commit is rejected, it is decided again at once from the rows that the store returned.
        """

    def shred(self) -> None:
        """Remove the traces of erased rows from the store's files."""


class Paged(NamedTuple, Generic[T]):
    """Work whose commands depend on a page of rows, or on how the one before them went."""

    work: Callable[[Pager], T]
    is_replay: Callable[[T], bool] | None = None
    usual_ids: int = 0
    """The most ids that it moves, if it seldom needs a second page and can be run again.

    `wfstate serve` uses this to decide whether the work may share a transaction with other writes.
    """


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
