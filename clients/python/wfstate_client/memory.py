"""One workflow's operations, grouped as the API groups them. A client and a lock both have them."""

from collections.abc import Mapping
from typing import Any, Unpack

from wfstate_client import blocking
from wfstate_client.caller import Caller, KeyWriteOptions, WriteOptions, write_fields
from wfstate_client.commit import Committed, as_one_step
from wfstate_client.encoding import Document, Duration, Token, duration, given
from wfstate_client.nodes import AsyncNodes, Nodes
from wfstate_client.once import AsyncOnce, Once
from wfstate_client.results import Heartbeat, Result
from wfstate_client.state import AsyncState, State
from wfstate_client.steps import Step
from wfstate_client.storage import AsyncStorage, Storage
from wfstate_client.throttling import Throttling
from wfstate_client.workflow import AsyncWorkflow, Workflow


class AsyncMemory(Throttling):
    def __init__(self, caller: Caller) -> None:
        self._caller = caller
        self.state = AsyncState(caller)
        self.storage = AsyncStorage(caller)
        self.once = AsyncOnce(caller)
        self.nodes = AsyncNodes(caller)
        self.workflow = AsyncWorkflow(caller)

    async def commit(
        self, *steps: Step[Result], token: Token | None = None, **options: Unpack[KeyWriteOptions]
    ) -> Committed:
        """Carry out all the steps at one instant, or none. `token` is for those that lack one."""
        return await self._caller.write_key(as_one_step(steps, token), options)

    async def heartbeat(
        self,
        within: Duration | None = None,
        *,
        name: str | int | None = None,
        stop: bool | None = None,
        **options: Unpack[WriteOptions],
    ) -> Heartbeat:
        """Say that the job has succeeded, and should again `within` this time.

        If it does not, the workflow's status has a problem. `stop` is for a job that is retired.
        """
        fields = given(within=duration(within), name=name, stop=stop) | write_fields(**options)
        return Heartbeat.read(await self._caller.call("workflow/heartbeat", fields))

    async def call(self, operation: str, fields: Mapping[str, Any]) -> Document:
        """One request for any operation, as JSON. It is resent and fenced as the methods' are."""
        return await self._caller.call(operation, fields)


class Memory(blocking.Blocking[AsyncMemory]):
    def __init__(self, flows: AsyncMemory) -> None:
        super().__init__(flows)
        self.state = State(flows.state)
        self.storage = Storage(flows.storage)
        self.once = Once(flows.once)
        self.nodes = Nodes(flows.nodes)
        self.workflow = Workflow(flows.workflow)

    commit = blocking.method(AsyncMemory.commit)
    throttle = blocking.method(AsyncMemory.throttle)
    heartbeat = blocking.method(AsyncMemory.heartbeat)
    call = blocking.method(AsyncMemory.call)
