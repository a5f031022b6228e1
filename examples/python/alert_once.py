"""Alert once for each transaction, though every poll sees the recent ones again.

    python alert_once.py TRANSACTION_HASH...

An alert that fails is left for the next run. One that was sent just before a crash is sent again.
"""

import sys
from collections.abc import Callable

from wfstate_client import Client


def alert_new(client: Client, transactions: list[str], alert: Callable[[str], None]) -> None:
    with client.once.claiming("alerts", transactions, ttl="30d", sliding=True) as claim:
        claim.handle_each(alert)


def start_quietly(client: Client, transactions: list[str]) -> None:
    """Call it before alerting, so that what was in the feed at first brings no alert."""

    def mark_all() -> None:
        client.once.mark("alerts", transactions, ttl="30d", sliding=True)

    client.once.run("first-runs", "alerts", mark_all)


if __name__ == "__main__":
    with Client() as client:
        alert_new(client, sys.argv[1:], lambda each: print(f"alert {each}", flush=True))
