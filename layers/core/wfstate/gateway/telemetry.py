"""A call's log line and its metrics. Neither has a key, value, token or URL."""

import logging
import os
import time
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache

from aws_lambda_powertools import Logger
from aws_lambda_powertools.metrics import EphemeralMetrics, MetricUnit

from wfstate.engine.engine import Engine
from wfstate.rules.problems import Internal, Problem

SERVICE = "wfstate"
OPERATION_METRICS = "WFSTATE_OPERATION_METRICS"


@cache
def logger() -> Logger:
    service = os.environ.get("POWERTOOLS_SERVICE_NAME", SERVICE)
    return Logger(service=service, utc=True, use_rfc3339=True, location=None)


def log_call(level: int, line: Mapping[str, object]) -> None:
    logger().log(level, "call", extra=line)


@contextmanager
def observed(
    operation: str,
    engine: Engine,
    metrics: bool,
    success_level: int = logging.DEBUG,
    write: Callable[[int, Mapping[str, object]], None] = log_call,
) -> Iterator[dict[str, object]]:
    """Yield the log line, for the caller to add to. Any error but a Problem becomes `Internal`.

    By default a success is not logged, since the gateway's own log has a line for it.
    """
    started = time.perf_counter()
    line: dict[str, object] = {"operation": operation, "outcome": "ok"}
    faulted = False
    try:
        yield line
    except Problem as problem:
        line["outcome"] = problem.code
        # A conflict or a refusal is the service working, and must not set off an alarm.
        if faulted := problem.status >= 500:
            line["cause"] = repr(problem.__cause__)
        raise
    except Exception as bug:
        # Its message is left out, since it may quote a value.
        faulted = True
        trace = "".join(traceback.format_tb(bug.__traceback__))
        line.update(outcome=Internal.code, cause=type(bug).__name__, trace=trace)
        raise Internal from None
    finally:
        latency = round((time.perf_counter() - started) * 1000, 2)
        attempts = max(engine.store.commits, 1)
        ordinary_level = success_level if line["outcome"] == "ok" else logging.INFO
        level = logging.ERROR if faulted else ordinary_level
        if level >= logger().log_level:
            line.update(attempts=attempts, latencyMs=latency)
            write(level, line)
        if metrics:
            _emit(operation, line["outcome"] == "ok", attempts, latency, faulted)


def _emit(operation: str, succeeded: bool, attempts: int, latency: float, faulted: bool) -> None:
    """AWS charges for each hour in which a metric has data, so by default only faults are sent."""
    if os.environ.get(OPERATION_METRICS) == "true":
        outcome = {} if succeeded else {"Faults" if faulted else "Refusals": 1}
        _send({"Latency": latency, "Attempts": attempts, **outcome}, operation)
    if faulted:
        _send({"Faults": 1})


def _send(values: Mapping[str, float], operation: str | None = None) -> None:
    # The stack sets the service to its own name, so that two stacks keep their metrics apart.
    metrics = EphemeralMetrics(namespace=SERVICE, service=logger().service)
    if operation:
        metrics.add_dimension("operation", operation)
    for name, value in values.items():
        unit = MetricUnit.Milliseconds if name == "Latency" else MetricUnit.Count
        metrics.add_metric(name, unit, value)
    metrics.flush_metrics()


def report_parked(owner: str, workflow_id: str, set_name: str) -> None:
    """The metric sets off an alarm, and the line says where to look."""
    where = {"owner": owner, "workflowId": workflow_id, "set": set_name}
    logger().warning("parked", extra=where)
    _send({"ParkedIds": 1})


def report_lag(seconds: int) -> None:
    logger().error("behind", extra={"lagSeconds": seconds})
    _send({"Faults": 1})
