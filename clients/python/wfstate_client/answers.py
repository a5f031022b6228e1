"""`once.run`: calling a function once for an id, and giving every caller its answer."""

from collections.abc import Callable
from typing import Any

from wfstate.rules.problems import quoted
from wfstate_client.caller import Caller
from wfstate_client.encoding import Duration, id_text
from wfstate_client.errors import ConditionFailed, Refused, ResultNotKept
from wfstate_client.failures import outcome_of
from wfstate_client.handling import check_function
from wfstate_client.lease import Lease
from wfstate_client.results import Id
from wfstate_client.terms import Terms
from wfstate_client.wanted import wanting


async def answer_for(
    caller: Caller, terms: Terms, once_id: Id, function: Callable[[], object], wait: Duration | None
) -> Any:
    check_function(function, caller.connection.driver)
    name = id_text(once_id, "ids", "The id")
    subject = f"{quoted(name)} in {quoted(terms.set_name)}"
    while True:
        async with wanting(Lease(caller, terms), [name]) as wanted:
            async for _ in wanted.turns(wait):
                returned = await outcome_of(function(), caller.connection.driver)
                return await _confirmed(wanted.lease, name, returned, subject)
        found = {"space": "once", "set": terms.set_name, "ids": [name]}
        match (await caller.call("workflow/inspect", found))["entries"]:
            case [{"status": "done", "result": result}]:
                return result
            case [{"status": "done"}]:
                raise ResultNotKept(f"{subject} is done, but no result was stored for it.")
            case [{"status": "parked"}]:
                raise ConditionFailed(
                    f"{subject} is parked, so the function was not called. Retry the id first.",
                    {"ids": {name: "parked"}},
                )
        # Since the claim, the id has expired, or a person has forgotten or retried it.


async def _confirmed(lease: Lease, name: str, returned: object, subject: str) -> Any:
    try:
        return lease.keep(name, returned)
    except Refused as refusal:
        detail = f"{subject} is done, but its result could not be stored. {refusal.detail}"
        raise ResultNotKept(detail) from refusal
    finally:
        # The work is done, and must not be repeated for want of a result.
        await lease.confirm([name])
