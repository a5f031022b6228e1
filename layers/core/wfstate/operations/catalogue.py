"""Every operation."""

from wfstate.operations.files import images
from wfstate.operations.ids import claiming, failures, items, once, taking
from wfstate.operations.keys import history, state, storage
from wfstate.operations.nodes import running
from wfstate.operations.tokens import managing
from wfstate.operations.workflows import (
    commit,
    heartbeats,
    importing,
    inspection,
    lifecycle,
    status,
    throttling,
)
from wfstate.runner.declaration import declared_in

OPERATIONS = declared_in(
    *(state, history, storage, images, claiming, once, items, failures, taking, commit),
    *(throttling, heartbeats, status, running, inspection, lifecycle, importing, managing),
)
