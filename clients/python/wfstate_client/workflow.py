"""`workflow/*`: everything that one workflow holds."""

from collections.abc import AsyncIterator, Iterable, Mapping
from typing import Literal, Unpack

from wfstate_client import blocking
from wfstate_client.batches import combined, in_batches, joined
from wfstate_client.blocking import Flow
from wfstate_client.caller import Caller, KeyWriteOptions, key_write_fields
from wfstate_client.encoding import Document, Duration, Ids, duration, given
from wfstate_client.entries import distinct_entries
from wfstate_client.results import (
    DeletedKey,
    Id,
    IdEntry,
    IdStatus,
    ImportedIds,
    ImportedKey,
    KeyListing,
    Space,
    Status,
)


class AsyncWorkflow:
    def __init__(self, caller: Caller) -> None:
        self._caller = caller

    @property
    def id(self) -> Flow[str]:
        """It may have to be asked for, since a token can imply it."""
        return self._caller.connection.workflow()

    async def keys(
        self, space: Space = "state", *, prefix: str | None = None, contains: str | None = None
    ) -> KeyListing:
        """The live keys, sorted. Iterate over it for them."""
        pages = self._inspect(space=space, prefix=prefix, contains=contains)
        return KeyListing.read(combined([page async for page in pages]))

    async def deleted_keys(
        self, *, prefix: str | None = None, contains: str | None = None
    ) -> list[DeletedKey]:
        """The deleted `state` keys that have history, each with its newest kept version."""
        pages = self._inspect(space="state", deleted=True, prefix=prefix, contains=contains)
        return [DeletedKey.read(entry) async for page in pages for entry in page["entries"]]

    async def ids(
        self,
        set_name: str | None = None,
        *,
        prefix: str | None = None,
        contains: str | None = None,
        status: IdStatus | Literal["open", "started"] | None = None,
        ids: Ids | None = None,
    ) -> AsyncIterator[IdEntry]:
        """The remembered ids of one set or of all, fetched a page at a time.

        `ids` names the only ones to read. Those that the set does not know are left out.
        """
        filters = given(set=set_name, prefix=prefix, contains=contains, status=status)
        batches = [None] if ids is None else in_batches(distinct_entries(ids, may_be_broken=True))
        for batch in batches:
            async for page in self._inspect(space="once", ids=batch, **filters):
                for entry in page["entries"]:
                    yield IdEntry.read(entry)

    async def sets(self) -> list[str]:
        """The names of the once sets that hold an id."""
        pages = self._inspect(space="once", firstOfEachSet=True)
        return sorted({entry["set"] async for page in pages for entry in page["entries"]})

    async def status(
        self,
        *,
        waiting_for: Duration | None = None,
        held_for: Duration | None = None,
        of: str | None = None,
    ) -> Status:
        """Whether the workflow needs a person. `of` names another of the owner's workflows."""
        fields = given(waitingFor=duration(waiting_for), heldFor=duration(held_for))
        connection = self._caller.connection
        if of is not None:
            connection = connection.on(of)
        return Status.read(await connection.post("workflow/status", fields))

    async def delete(self) -> None:
        """Delete everything that the workflow holds."""
        await joined(self._caller.pages("workflow/delete", {}))

    async def import_key(
        self,
        space: Space,
        key: Id,
        value: object,
        expires_at: int | None,
        *,
        overwrite: bool = False,
        **options: Unpack[KeyWriteOptions],
    ) -> ImportedKey:
        """Write a key with a fixed expiry time. Another value there is a VersionConflict."""
        fields = given(space=space, key=key, expiresAt=expires_at, overwrite=overwrite)
        request = {"value": value, **fields, **key_write_fields(**options)}
        return ImportedKey.read(await self._caller.call("workflow/import-key", request))

    async def import_ids(
        self, set_name: str, ids: Iterable[tuple[Id, int | None] | Mapping[str, object]]
    ) -> ImportedIds:
        """Record ids: each a done id with its expiry time, or the operation's own JSON object."""
        entries = (
            each if isinstance(each, Mapping) else {"id": each[0], "expiresAt": each[1]}
            for each in ids
        )
        parts = (
            await self._caller.call("workflow/import-ids", {"set": set_name, "ids": batch})
            for batch in in_batches(entries)
        )
        return ImportedIds.read(combined([part async for part in parts]))

    def _inspect(self, **fields: object) -> AsyncIterator[Document]:
        return self._caller.pages("workflow/inspect", given(**fields))


class Workflow(blocking.Blocking[AsyncWorkflow]):
    @property
    def id(self) -> str:
        return blocking.run(self._flows.id)

    keys = blocking.method(AsyncWorkflow.keys)
    deleted_keys = blocking.method(AsyncWorkflow.deleted_keys)
    ids = blocking.iterator(AsyncWorkflow.ids)
    sets = blocking.method(AsyncWorkflow.sets)
    status = blocking.method(AsyncWorkflow.status)
    delete = blocking.method(AsyncWorkflow.delete)
    import_key = blocking.method(AsyncWorkflow.import_key)
    import_ids = blocking.method(AsyncWorkflow.import_ids)
