"""What a command works in."""

from typing import NamedTuple

from wfstate.engine.claim_tally import ClaimTally
from wfstate.engine.layout import Workflow
from wfstate.engine.unit import UnitOfWork
from wfstate.rules.limits import Limits


class Workspace(NamedTuple):
    """One unit of work on one workflow, and who is writing."""

    unit: UnitOfWork
    workflow: Workflow
    limits: Limits
    written_by: str
    run_id: str | None
    claims: ClaimTally
    """The claims of the whole request, which may take several units of work."""
