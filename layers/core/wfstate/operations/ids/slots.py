"""A try at one of a lock's slots, which is a Claim of all of them with `limit: 1`.

Two copies of one try can be under way at once and see different slots free. Their commits would
have no row in common, so both would land. To make them conflict, each also writes a row that is
named after the holder.
"""

from collections.abc import Callable
from typing import TypeVar

from wfstate.engine.workspace import Workspace
from wfstate.rules.keys import LOCK_SET
from wfstate.rules.limits import LATE_COPY_MS
from wfstate.runner.call import Call
from wfstate.runner.plans import Command, Paged, Pager, Plan

T = TypeVar("T")
Guard = Callable[[Command[str]], Command[str]]


class _AnotherCopyClaimed(Exception):
    pass


def one_copy_at_a_time(call: Call, plan_with: Callable[[Guard], Plan[T]]) -> Paged[T]:
    """`plan_with` makes a plan that looks at every slot first, and guards each of its moves."""
    address = call.workflow.receipt(call.operation, LOCK_SET, call.holder)
    known_stamps: set[str] = set()

    def guard(move: Command[str]) -> Command[str]:
        def apply(workspace: Workspace) -> str:
            unit = workspace.unit
            if (row := unit.peek(address)) and row.stamp not in known_stamps:
                known_stamps.add(row.stamp)
                raise _AnotherCopyClaimed
            if (outcome := move.apply(workspace)) == "claimed":
                unit.put(address, {"expiresAt": unit.now + LATE_COPY_MS}, unit.now + LATE_COPY_MS)
                known_stamps.add(unit.stamp)
            return outcome

        return move._replace(apply=apply, also_reads=[*move.also_reads, address])

    def work(pager: Pager) -> T:
        while True:
            plan = plan_with(guard)
            assert isinstance(plan, Paged)
            try:
                reply: T = plan.work(pager)
            except _AnotherCopyClaimed:
                continue  # The next look finds the slot that the other copy claimed.
            return reply

    return Paged(work)
