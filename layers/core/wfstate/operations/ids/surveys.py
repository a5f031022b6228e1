"""Looking at every id of a request before moving any.

A series can then refuse an id near its end and still have written nothing, and can move its ids in
another order than that of the request.
"""

from collections.abc import Sequence
from enum import IntEnum

from wfstate.runner.plans import Command, Pager

PASSED_OVER = "rest"


class Turn(IntEnum):
    """The outcome of a look at an id that needs a write. Such ids are moved in this order."""

    HELD = 1
    UPKEEP = 2
    FREE = 3


def look_then_move(
    pager: Pager, looks: Sequence[Command[str | Turn]], moves: Sequence[Command[str]]
) -> list[str]:
    """Return each id's outcome. Once a free id is passed over, later commits are not tried."""
    seen = pager.each(looks)
    outcomes = [PASSED_OVER if isinstance(each, Turn) else each for each in seen]
    order = sorted((turn, at) for at, turn in enumerate(seen) if isinstance(turn, Turn))
    turns = iter(order)
    for results in pager.in_commits([moves[at] for _, at in order]) if order else []:
        for outcome, (turn, at) in zip(results, turns, strict=False):
            outcomes[at] = outcome
            is_full = turn is Turn.FREE and outcome == PASSED_OVER
        if is_full:
            break
    return outcomes
