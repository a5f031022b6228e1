"""One process of the benchmark `drains`. Its arguments are a set and a concurrency."""

import sys

from wfstate_client import Client

set_name, concurrency = sys.argv[1:]
handled = []
with Client() as client:
    client.state.get("connected")
    input("ready\n")
    client.once.drain(set_name, handled.append, concurrency=int(concurrency))
    print(len(handled), flush=True)
