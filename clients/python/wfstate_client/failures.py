"""What counts as a failure of the work on an id, and what is recorded about it."""

import re
from concurrent.futures import Future
from inspect import isawaitable
from itertools import pairwise
from subprocess import CompletedProcess, Popen
from traceback import walk_tb
from typing import Any

from wfstate.rules import limits
from wfstate.rules.problems import printable
from wfstate_client.drivers import Driver
from wfstate_client.errors import LeaseLost

# These say that the receiver has the request. After any other redirect it may never have seen it.
_SEE_OTHER, _NOT_MODIFIED = 303, 304
_MOST_CAUSES = 5


class WorkFailed(RuntimeError):
    """A failure that a function returned, or ended the program with, and did not raise."""


def is_the_ids_fault(raised: BaseException | None) -> bool:
    """An interrupt, a cancellation or a lost lease says nothing against the id.

    A runner's timeout does, though Airflow's is no Exception. If an id that hangs were only
    released, it would come first again in every retry, and those after it would never be handled.
    """
    if isinstance(raised, SystemExit):
        return not _came_from_a_signal(raised)
    if isinstance(raised, BaseExceptionGroup):
        return all(map(is_the_ids_fault, raised.exceptions))
    if raised is None or isinstance(raised, KeyboardInterrupt | GeneratorExit | LeaseLost):
        return False
    from asyncio import CancelledError  # A blocking client starts sooner without it.

    return not isinstance(raised, CancelledError)


def is_a_clean_exit(raised: BaseException) -> bool:
    """Whether the program is about to end as if all had gone well."""
    return isinstance(raised, SystemExit) and not raised.code and not _came_from_a_signal(raised)


def _came_from_a_signal(raised: SystemExit) -> bool:
    """Servers and workers stop on SIGTERM by calling `sys.exit` in a signal handler.

    Such a handler is known by its argument, which is the frame that it interrupted.
    """
    frames = (frame for frame, _ in walk_tb(raised.__traceback__))
    return any(
        argument is caller
        for caller, frame in pairwise(frames)
        for value in frame.f_locals.values()
        for argument in (value if isinstance(value, tuple) else [value])
    )


async def outcome_of(returned: Any, driver: Driver) -> Any:
    """What a function's work came to. Raises if what it returned says that the work failed.

    A function may return work that is still under way, or a failure that it has not raised.
    """
    if isawaitable(returned):
        return await outcome_of(await returned, driver)
    match returned:
        case Future():
            return await outcome_of(await driver.offload(returned.result), driver)
        case _ if type(returned).__module__ == "multiprocessing.pool" and hasattr(returned, "get"):
            return await outcome_of(await driver.offload(returned.get), driver)
        case list() | tuple():
            return [await outcome_of(each, driver) for each in returned]
        case Exception():  # as from `gather` with `return_exceptions`
            raise returned
        case Popen():
            await driver.offload(returned.communicate)
    if isinstance(returned, Popen | CompletedProcess) and returned.returncode:
        raise WorkFailed(f"The command exited with status {returned.returncode}.")
    status = getattr(returned, "status_code", None) or getattr(returned, "status", None)
    is_response = isinstance(status, int) and hasattr(returned, "headers")
    if is_response and status and status >= 300 and status not in (_SEE_OTHER, _NOT_MODIFIED):
        raise WorkFailed(f"The request was answered with HTTP {status:d}.")
    return returned


def error_text(error: str | BaseException) -> str:
    """Whatever an exception says, recording it must not be refused."""
    if isinstance(error, BaseException):
        error = _without_secrets(_with_causes(error))
    return printable(error)[: limits.ERROR_LENGTH]


def _with_causes(error: BaseException) -> str:
    text, cause = _described(error), error.__cause__
    for _ in range(_MOST_CAUSES):
        if cause is None:
            break
        # A library often raises an error again, in the same words, as a class of its own.
        if _words_of(cause) not in text:
            text += f" Caused by {_described(cause)}"
        cause = cause.__cause__
    return text


def _described(error: BaseException) -> str:
    if isinstance(error, WorkFailed):
        return str(error)
    return f"{type(error).__name__}: {_words_of(error)}".removesuffix(": ")


def _words_of(error: BaseException) -> str:
    try:
        return str(error)
    except Exception:
        return ""


def _without_secrets(text: str) -> str:
    """Libraries quote the URL that failed, and a webhook's, or a signed one, is a secret."""
    text = re.sub(r"://(?:[^\s/?#]*@)?([\w.-]*(?::\d+)?)[^\s'\"]*", r"://\1", text)
    return re.sub(r"(?<=url: )/\S*|\bwfs_\S+", "...", text)
