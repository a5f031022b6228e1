"""A throttle's one row: how far into the future its permits are given out.

Each permit takes up `per / limit` of the throttle's time, and a burst may run that many permits
ahead. This is the generic cell rate algorithm. The row counts permits from a starting time, and
does not add up their lengths, so that no rounding builds up.
"""

import math
from fractions import Fraction
from typing import NamedTuple

from wfstate.engine import directory
from wfstate.engine.workspace import Workspace
from wfstate.rules.limits import LATE_COPY_MS
from wfstate.store.port import Address


class Demand(NamedTuple):
    """The permits that one request asks for."""

    interval: Fraction
    """The milliseconds that each permit takes up."""
    permits: int
    burst: int
    name: str
    """This is the same for every copy of the request, and differs for any other request."""


class Schedule(NamedTuple):
    interval: Fraction
    since: int
    given: int = 0
    """How many permits were given out from `since`."""

    def after(self, permits: int) -> Fraction:
        return self.since + permits * self.interval

    @property
    def idle_at(self) -> int:
        return math.ceil(self.after(self.given))

    def with_room_for(self, demand: Demand, now: int) -> tuple["Schedule", int]:
        """The schedule with these permits added, and when they may be used."""
        schedule = self
        # At a new rate, a burst must not overtake the permits that were given at the old one.
        if now >= self.after(self.given) or demand.interval != self.interval:
            schedule = Schedule(demand.interval, max(now, self.idle_at))
        given = schedule.given + demand.permits
        ahead = max(0, given - max(demand.burst, demand.permits))
        return schedule._replace(given=given), max(now, math.ceil(schedule.after(ahead)))


class StoredThrottle:
    def __init__(self, workspace: Workspace, address: Address) -> None:
        self._workspace, self._address = workspace, address
        row = workspace.unit.read(address)
        self._fields = row.fields if row else {}

    def was_last_asked(self, demand: Demand) -> bool:
        return self._fields.get("last") == demand.name

    def before(self, demand: Demand) -> Schedule:
        """The schedule before this request. A resend of the latest one gives its permits back."""
        if not (fields := self._fields):
            return Schedule(demand.interval, 0)
        given = fields["given"] - (demand.permits if self.was_last_asked(demand) else 0)
        return Schedule(Fraction(fields["interval"]), fields["since"], given)

    def put(self, schedule: Schedule, demand: Demand) -> None:
        fields = {**schedule._asdict(), "interval": str(schedule.interval), "last": demand.name}
        if fields != self._fields:
            # If the row were purged at once, a slow call that had found no row could create it.
            self._workspace.unit.put(self._address, fields, schedule.idle_at + LATE_COPY_MS)
            directory.ensure_listed(self._workspace)
