"""The modules that declare operations, loaded only as far as they are needed."""

from collections.abc import Iterator
from functools import cache
from importlib import import_module

from wfstate.runner.declaration import Operation, declared_in

_FAMILIES = (
    "keys.state",
    "keys.history",
    "keys.storage",
    "files.images",
    "ids.claiming",
    "ids.once",
    "ids.items",
    "ids.failures",
    "ids.taking",
    "workflows.commit",
    "workflows.throttling",
    "workflows.heartbeats",
    "workflows.status",
    "nodes.running",
    "workflows.inspection",
    "workflows.lifecycle",
    "workflows.importing",
    "tokens.managing",
)


def every_operation() -> Iterator[Operation]:
    for family in _FAMILIES:
        yield from declared_in(import_module(f"wfstate.operations.{family}")).values()


@cache
def operation_named(name: str) -> Operation:
    """Load families only until the operation is found, because building their models is slow."""
    return next(operation for operation in every_operation() if operation.name == name)
