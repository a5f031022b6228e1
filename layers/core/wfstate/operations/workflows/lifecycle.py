"""Listing and deleting workflows."""

from functools import partial

from typing_extensions import TypedDict

from wfstate.engine import directory, receipts
from wfstate.engine.heartbeats import StoredHeartbeat
from wfstate.engine.ids import StoredId
from wfstate.engine.key_count import KeyCount, hashes_in
from wfstate.engine.keys import StoredKey
from wfstate.engine.layout import (
    DIRECTORY,
    HEARTBEATS,
    INDEXES,
    ONCE,
    RECEIPTS,
    SPACES,
    STATE,
    STORAGE,
    THROTTLES,
    SpaceName,
    Workflow,
    indexed_record,
    key_hash_in,
    owner_partition,
)
from wfstate.engine.workspace import Workspace
from wfstate.operations.ids.commands import on_id
from wfstate.operations.workflows.indexing import mending
from wfstate.rules.limits import BATCH_SIZE
from wfstate.runner import permissions
from wfstate.runner.call import Call
from wfstate.runner.cursors import Cursors, PagedRequest
from wfstate.runner.declaration import Resend, operation
from wfstate.runner.plans import Command, Paged, Pager, dropping_expired
from wfstate.runner.request import WriteRequest
from wfstate.store.port import Address

_PAGE = 1000
# Receipts go last: without its receipt, a resend would apply again to a key that is still there.
_DELETED_IN_ORDER = (STATE, STORAGE, ONCE, INDEXES, THROTTLES, HEARTBEATS, RECEIPTS)


class WorkflowListResponse(TypedDict):
    workflows: list[str]
    cursor: str | None


@operation(
    "workflows/list",
    needs_write_access=False,
    resend=Resend.ALWAYS,
    permissions=permissions.QUERY,
    example={},
    scope="owner",
)
def list_(call: Call, request: PagedRequest) -> WorkflowListResponse:
    """List the workflows that were written to and not deleted."""
    cursors = Cursors(call, DIRECTORY)
    partition = owner_partition(call.grant.owner)
    page = call.engine.store.query(partition, DIRECTORY, cursors.read(request.cursor), _PAGE)
    return WorkflowListResponse(
        workflows=[address.name.removeprefix(DIRECTORY) for address in page.rows],
        cursor=cursors.write(page.resume_after),
    )


class WorkflowDeleteRequest(PagedRequest, WriteRequest):
    pass


class WorkflowDeleteResponse(TypedDict):
    cursor: str | None


@operation(
    "workflow/delete",
    needs_write_access=True,
    resend=Resend.NEVER,
    permissions=permissions.WRITE_KEYS | permissions.MOVE_IDS | permissions.QUERY,
    example={},
    if_unknown="Deleting again finishes the job, but also deletes what was written since.",
)
def delete(call: Call, request: WorkflowDeleteRequest) -> Paged[WorkflowDeleteResponse]:
    """Delete all that a workflow remembers. Call again with the cursor until it is null."""
    cursors = Cursors(call, "")
    resumed = cursors.read_with_time(request.cursor)

    def work(pager: Pager) -> WorkflowDeleteResponse:
        started, position = resumed or (_begin(call, pager), STATE)
        if rest := _erase_from(position, call, pager, started):
            return WorkflowDeleteResponse(cursor=cursors.write_with_time(started, rest))
        _finish(call.workflow, pager)
        return WorkflowDeleteResponse(cursor=None)

    return Paged(work)


def _erase_from(position: str, call: Call, pager: Pager, started: int) -> str | None:
    """Erases as much as one call may. Returns the position to go on from, if there is more."""
    left = BATCH_SIZE
    first = next((at for at, each in enumerate(_DELETED_IN_ORDER) if position.startswith(each)), 0)
    for prefix in _DELETED_IN_ORDER[first:]:
        after = position if position.startswith(prefix) and position != prefix else None
        if not left or (left < BATCH_SIZE and pager.is_out_of_time):
            return prefix
        erased, last = pager.over_page(prefix, after, partial(_erasing, call, started), left)
        if last is not None:
            return last
        left -= len(erased)
    return None


def _finish(workflow: Workflow, pager: Pager) -> None:
    counts = list(map(workflow.key_count, SPACES))

    def counted(workspace: Workspace) -> list[list[str]]:
        return [hashes_in(workspace.unit.peek(count)) for count in counts]

    # A key count still lists the expired keys whose rows DynamoDB has purged.
    (in_each_space,) = pager.each([Command(counted, also_reads=counts)])
    for space, key_hashes in zip(SPACES, in_each_space, strict=True):
        pager.each(dropping_expired(workflow, space, key_hashes))
    pager.each([Command(directory.unlist_if_marked)])
    pager.shred()


def _begin(call: Call, pager: Pager) -> int:
    """Mark the workflow as being deleted, and return the time at which the delete began.

    A write whose receipt was made by that time cannot survive the delete.
    """

    def stop_slow_creates(workspace: Workspace) -> None:
        for space in SPACES:
            KeyCount(workspace, space).restamp()

    pager.each([Command(directory.mark_deleting)])
    page = pager.page(RECEIPTS, None, 1)
    if not page.rows and page.resume_after is None:
        return 0
    started = call.engine.now()
    # The sleep makes sure that a write which reads the new key count is dated after `started`.
    call.engine.services.clock.sleep(1)
    pager.each([Command(stop_slow_creates, also_reads=list(map(call.workflow.key_count, SPACES)))])
    return started


def _erasing(call: Call, started: int, address: Address) -> Command[None]:
    if address.name.startswith(ONCE):
        return on_id(address, StoredId.forget)
    if address.name.startswith(INDEXES):
        # An index entry is removed with its id, but an earlier release may have left one behind.
        return mending(call.workflow, address._replace(name=indexed_record(address.name)[1]))
    if address.name.startswith(HEARTBEATS):
        return Command(lambda workspace: StoredHeartbeat(workspace, address).stop(), [address])
    if address.name.startswith(THROTTLES):
        return Command(lambda workspace: workspace.unit.delete(address), [address])
    if address.name.startswith(RECEIPTS):
        return Command(
            lambda workspace: receipts.erase_with_workflow(workspace, address, started), [address]
        )
    space: SpaceName = "state" if address.name.startswith(STATE) else "storage"
    return Command(
        lambda workspace: StoredKey(workspace, space, key_hash_in(address)).erase(),
        [address],
        [call.workflow.key_count(space)],
    )
