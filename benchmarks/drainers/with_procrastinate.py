"""Procrastinate's side of the benchmark `drains`. It runs in a venv of its own.

Its arguments are a database, and then `fill` with a count or `drain` with a concurrency.
"""

import asyncio
import logging
import sys

import procrastinate

# Its warning about an app in the main module does not apply to a program of one file.
logging.getLogger("procrastinate.blueprints").setLevel(logging.ERROR)

database, action, number = sys.argv[1:]
app = procrastinate.App(connector=procrastinate.PsycopgConnector(conninfo=database))
handled = []


# A task that is not async would go to a thread, which is slower.
@app.task(name="nothing")
async def nothing(item):
    handled.append(item)


async def fill(count):
    await app.connector.execute_query_async("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    await app.schema_manager.apply_schema_async()
    await nothing.batch_defer_async(*({"item": item} for item in range(count)))
    # A database that has been in use has statistics, with which it plans its queries better.
    await app.connector.execute_query_async("ANALYZE")


async def drain(concurrency):
    input("ready\n")
    await app.run_worker_async(concurrency=concurrency, wait=False, listen_notify=False)
    print(len(handled), flush=True)


async def main():
    async with app.open_async():
        await {"fill": fill, "drain": drain}[action](int(number))


asyncio.run(main())
