"""Naming hosted and uploaded files, and removing the old ones.

A name starts with the time at which it was made, so a listing has the oldest files first. The sweep
therefore reads only the files that it will remove. If it is cut short, the next one starts where it
stopped.
"""

import re
from itertools import islice, takewhile

from wfstate.engine.layout import Workflow, digest
from wfstate.rules.limits import FILE_KEPT_MS
from wfstate.services import Services

HOSTED = "hosted"
UPLOADS = "uploads"

_TIME_DIGITS = 12
_FILE_ID = re.compile(rf"[0-9a-f]{{{_TIME_DIGITS + 32}}}")
_DELETED_AT_ONCE = 1000


def new_file_id(services: Services) -> str:
    return _time_text(services.clock.now()) + services.random_hex(128)


def is_current(services: Services, file_id: str) -> bool:
    """Whether the id is well formed, and its file is not yet due for the sweep."""
    return bool(_FILE_ID.fullmatch(file_id)) and file_id >= _cutoff(services)


def upload_name(workflow: Workflow, upload_id: str) -> str:
    """In another workflow, the same id names another file."""
    return f"{UPLOADS}/{upload_id[:_TIME_DIGITS]}{digest(workflow.partition, upload_id)}"


def sweep(services: Services) -> int:
    """Returns how many files were removed."""
    files, removed = services.files(), 0
    for folder in (HOSTED, UPLOADS):
        old = takewhile(f"{folder}/{_cutoff(services)}".__gt__, files.names(folder))
        while names := list(islice(old, _DELETED_AT_ONCE)):
            files.delete(names)
            removed += len(names)
    return removed


def _cutoff(services: Services) -> str:
    return _time_text(services.clock.now() - FILE_KEPT_MS)


def _time_text(time: int) -> str:
    return f"{time:0{_TIME_DIGITS}x}"
