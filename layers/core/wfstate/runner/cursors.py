"""Paging cursors.

A cursor holds only a position among rows that its call may read anyway, so even a forged one
reveals nothing. It also has a hash, so that a cursor from another listing gives an error and does
not skip a page.
"""

import base64
import re
from contextlib import suppress
from typing import NamedTuple

from pydantic import Field

from wfstate.engine.layout import digest
from wfstate.rules.problems import InvalidRequest
from wfstate.runner.call import Call
from wfstate.runner.fields import Text
from wfstate.runner.request import Request

_LONGEST_NAME_BYTES = 1024


class PagedRequest(Request):
    cursor: Text | None = Field(None, description="From the last response, to get the next page.")


class Cursors(NamedTuple):
    call: Call
    prefix: str
    """What every position in this listing starts with."""
    listing: str = ""
    """Anything else that tells this listing apart from others of the same operation."""

    def write(self, position: str | None) -> str | None:
        if position is None:
            return None
        payload = self._check(position) + position.removeprefix(self.prefix)
        return base64.urlsafe_b64encode(payload.encode()).decode()

    def read(self, cursor: str | None) -> str | None:
        """The name of the row to go on from, or None for the first page."""
        return None if cursor is None else _name(self.read_as(cursor, "(.*)")[0])

    def write_with_time(self, time: int, name: str) -> str | None:
        return self.write(f"{time} {name}")

    def read_with_time(self, cursor: str | None) -> tuple[int, str] | None:
        if cursor is None:
            return None
        time, name = self.read_as(cursor, "([0-9]{1,16}) (.*)")
        return int(time), _name(name)

    def read_as(self, cursor: str, pattern: str) -> tuple[str, ...]:
        """Check a cursor, match its position against `pattern`, and return the groups."""
        with suppress(ValueError):
            payload = base64.urlsafe_b64decode(cursor).decode()
            position = self.prefix + payload[32:]
            found = re.fullmatch(pattern, position, re.DOTALL)
            if found and payload[:32] == self._check(position):
                return found.groups()
        raise _foreign()

    def _check(self, position: str) -> str:
        call = self.call
        return digest(call.operation, call.workflow.partition, self.prefix, self.listing, position)


def _name(position: str) -> str:
    if len(position.encode()) > _LONGEST_NAME_BYTES:
        raise _foreign()
    return position


def _foreign() -> InvalidRequest:
    return InvalidRequest(
        "cursor", "cursor is not from this listing. Pass the one it gave, or none to start over."
    )
