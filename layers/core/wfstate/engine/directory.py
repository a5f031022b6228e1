"""The list of an owner's workflows.

A workflow that is being deleted stays listed, with a mark, which a write clears. It is unlisted
only while its key counts are empty, and the key that ends their emptiness checks the listing, so a
workflow with keys is always listed. Once ids are not counted, and a check in each of their commits
would make every claim contend for one row: one written during a delete may survive unlisted.

The listing also says whether the workflow's failed and parked ids are all in their indexes. They
are if this release made it. An earlier release kept no such index.
"""

from wfstate.engine.key_count import KeyCount
from wfstate.engine.layout import SPACES
from wfstate.engine.workspace import Workspace
from wfstate.store.port import Row


def ensure_listed(workspace: Workspace, is_first_key: bool = False) -> None:
    unit, address = workspace.unit, workspace.workflow.listing
    listing = unit.peek(address)
    if listing is None:
        unit.put(address, {"indexed": True}, None)
    elif "deleting" in listing.fields:
        unit.put(address, {**listing.fields, "deleting": None}, None)
    elif is_first_key:
        unit.read(address)


def mark_deleting(workspace: Workspace) -> None:
    _amend(workspace, deleting=True)


def is_indexed(listing: Row | None) -> bool:
    return listing is not None and "indexed" in listing.fields


def indexed_through(listing: Row) -> str | None:
    """The name of the last record that has been indexed, while there are more."""
    return listing.fields.get("indexedThrough")


def note_indexed_through(name: str | None, workspace: Workspace) -> None:
    """None is for the end."""
    if not is_indexed(workspace.unit.peek(workspace.workflow.listing)):
        _amend(workspace, indexedThrough=name, indexed=None if name else True)


def unlist_if_marked(workspace: Workspace) -> None:
    unit, address = workspace.unit, workspace.workflow.listing
    counts = [KeyCount(workspace, space) for space in SPACES]
    unit.load([address, *(count.address for count in counts)])
    listing = unit.read(address)
    if listing and "deleting" in listing.fields and not any(count.hashes for count in counts):
        unit.delete(address)


def _amend(workspace: Workspace, **fields: object) -> None:
    unit, address = workspace.unit, workspace.workflow.listing
    if listing := unit.read(address):
        unit.put(address, {**listing.fields, **fields}, None)
