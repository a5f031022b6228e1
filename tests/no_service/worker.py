"""One of the crowd in test_crowd.py. It logs what it was granted, and what it was told is done."""

import os
import sys
import time
from contextlib import suppress

from wfstate_client import Client, ConditionFailed, OutcomeUnknown, Unavailable, steps

LEASE_SECONDS = 2


def work(client, log):
    taken = client.once.take("jobs", limit=2, lease_seconds=LEASE_SECONDS)
    for item in taken.items:
        log("held", item.id, taken.lease_expires_at)
    for item in taken.items:
        confirm = steps.once.confirm("jobs", item.id, taken.token)
        reply = client.commit(confirm, steps.state.increment("paid"))
        log("paid", item.id, reply.results[1].value)
    if not taken.items:
        time.sleep(0.05)


def main(log_path, url, token=None):
    descriptor = os.open(log_path, os.O_WRONLY | os.O_APPEND | os.O_CREAT)

    def log(*words):
        os.write(descriptor, f"{os.getpid()} {' '.join(map(str, words))}\n".encode())

    # A service that is killed fails its callers. Nothing may fail a user of the folder.
    passing = (ConditionFailed, *((Unavailable, OutcomeUnknown) if token else ()))
    while True:
        # The folder is opened and closed often, as by a command that cron starts.
        with Client(url, token, "default") as client:
            for _ in range(5):
                with suppress(*passing):
                    work(client, log)


if __name__ == "__main__":
    main(*sys.argv[1:])
