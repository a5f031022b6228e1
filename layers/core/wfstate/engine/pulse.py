"""A row that shows whether the table's stream is still being read.

Lambda sends no metric for a stream that has stopped, which therefore looks like an idle one. So
each sweep writes this row, and the stream's function answers by deleting it.
"""

from wfstate.engine.engine import Engine
from wfstate.engine.layout import PULSE
from wfstate.engine.unit import UnitOfWork
from wfstate.rules.limits import SECOND_MS

# One lost pulse must not raise the alarm, because a deploy can update the sweep before it updates
# the stream's filter.
MOST_SILENCE_MS = 90 * 60 * SECOND_MS


class StreamStopped(Exception):
    def __init__(self, silent_ms: int) -> None:
        super().__init__(
            f"Nothing has read the table's stream for at least {silent_ms // 60_000} minutes, and "
            "history and events are lost after 24 hours. See docs/guides/alarms.md."
        )


def send_pulse(engine: Engine) -> int:
    """Returns for how many milliseconds the earlier pulses have gone unanswered."""

    def write(unit: UnitOfWork) -> int:
        unanswered = unit.read(PULSE)
        since: int = unanswered.fields["since"] if unanswered else unit.now
        # An unanswered pulse is written again, because the stream may have lost the earlier write.
        unit.put(PULSE, {"since": since}, keep_until=None)
        return unit.now - since

    return engine.transact(write)


def answer_pulse(engine: Engine) -> None:
    engine.transact(lambda unit: unit.delete_part(PULSE))
