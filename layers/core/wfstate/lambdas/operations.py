"""The functions that serve an operation. They are kept apart because they load pydantic."""

from collections.abc import Callable
from typing import Any

from wfstate.gateway.dispatch import dispatch
from wfstate.lambdas import services
from wfstate.runner.declaration import Operation


def handler_for(operation: Operation) -> Callable[[Any, object], Any]:
    return lambda event, _context: dispatch(operation, event, services(), metrics=True)
