"""Call a vendor that allows three requests at once and ten a second, from any number of runs.

    python vendor_calls.py REQUEST...

Each request is kept as an item until it has been made. The rate is one below the vendor's,
since the network can bring two calls closer together.
"""

import sys
from collections.abc import Callable

from wfstate_client import Client, Item


def call_vendor(client: Client, call: Callable[[str], None]) -> None:
    def call_in_turn(item: Item) -> None:
        with client.lock("vendor", slots=3, wait="5m"):
            client.throttle("vendor", 9, per="1s")
            call(item.id)

    client.once.drain("vendor-calls", call_in_turn, ttl="7d", max_failures=12)


if __name__ == "__main__":
    with Client() as client:
        client.once.add("vendor-calls", sys.argv[1:])
        call_vendor(client, lambda request: print(f"called {request}", flush=True))
