"""Do something later, once.

    python reminder.py ID TEXT DELAY    sets a reminder, as in: trial-7 "Your trial ends" 13d
    python reminder.py                  sends those that are due

A reminder is never early. One that was sent just before a crash is sent again.
"""

import sys
from collections.abc import Callable

from wfstate_client import Client, steps


def remind(client: Client, reminder_id: str, text: str, delay: str) -> None:
    client.once.add("reminders", [(reminder_id, text)], delay=delay)


def cancel(client: Client, reminder_id: str) -> None:
    """The id is left as done, so that a late copy of its event cannot set the reminder again."""
    client.commit(
        steps.once.add("reminders", [reminder_id]),  # Forget needs an id that is known.
        steps.once.forget("reminders", reminder_id),
        steps.once.mark("reminders", reminder_id, ttl="30d"),
    )


def send_due(client: Client, send: Callable[[str], None]) -> None:
    client.once.drain("reminders", lambda item: send(item.payload), ttl="30d", max_failures=12)


if __name__ == "__main__":
    with Client() as client:
        if sys.argv[1:]:
            remind(client, *sys.argv[1:])
        else:
            send_due(client, lambda text: print(f"reminder: {text}", flush=True))
