"""Indexing the ids that an earlier release failed or parked. Each workflow needs it once."""

from functools import partial

from wfstate.engine import directory
from wfstate.engine.id_parts import entry_kept_until
from wfstate.engine.id_records import record_in
from wfstate.engine.layout import ONCE, IndexName
from wfstate.engine.workspace import Workspace
from wfstate.rules.limits import BATCH_SIZE
from wfstate.runner.call import Call
from wfstate.runner.plans import Command, Pager
from wfstate.store.port import Address, Row


def index_earlier_failures(call: Call, pager: Pager, listing: Row) -> bool:
    """Goes on from where the last call stopped, and says whether it got to the end."""
    after = directory.indexed_through(listing)
    with call.engine.store.tidying():
        while True:
            page = pager.page(ONCE, after, BATCH_SIZE)
            commands = [
                _indexing(call, address, index)
                for address, row in page.rows.items()
                if (record := record_in(row))
                for index in record.indexes
            ]
            pager.each(commands)
            after = page.resume_after
            is_last = after is None or pager.is_out_of_time
            # A page that needed writes is slow, so it is not done twice if the next one fails.
            if is_last or commands:
                pager.each([Command(partial(directory.note_indexed_through, after))])
            if is_last:
                return after is None


def _indexing(call: Call, address: Address, index: IndexName) -> Command[None]:
    entry = call.workflow.indexed(index, address)

    def apply(workspace: Workspace) -> None:
        unit = workspace.unit
        # Whoever has moved the id since the page was read has seen to its entry, if it changed.
        record = record_in(unit.peek(address))
        if record and index in record.indexes and unit.peek(entry) is None:
            unit.read(address)
            unit.put(entry, {}, entry_kept_until(record), record.format)

    return Command(apply, also_reads=[address, entry])
