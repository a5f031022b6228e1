"""Calls to the scratch workflow: timed, few at once, and with a failure tied to its operation."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier
from typing import Any, NamedTuple, Self, TypeVar

import httpx

from wfstate.rules import values
from wfstate_cli.check.findings import Broken, Skipped, Suspect
from wfstate_client import Client, Clock, blocking, errors, places
from wfstate_client.drivers import Driver

T = TypeVar("T")
R = TypeVar("R")

# A new AWS account may run 10 invocations at once. A request has one running at a time, the
# authorizer and then its function. One workflow's stream takes up to 4 more, and the sweep 1.
AT_ONCE = 4
TIMEOUT_SECONDS = 15
_THROTTLED_PAUSE_SECONDS = 1


class Reply(NamedTuple):
    operation: str
    document: Mapping[str, Any]

    def of(self, member: str) -> Any:
        if member not in self.document:
            raise Broken(self.operation, f"{self.operation} gave no {member}.", Suspect.VERSION)
        return self.document[member]

    def has(self, **wanted: object) -> Self:
        for member, value in wanted.items():
            self.expect(member, self.of(member), value)
        return self

    def expect(self, what: str, found: object, wanted: object) -> None:
        """As JSON, so that 1 is not true and 1.5 is not 1.50."""
        if (given := values.dumps(found)) != (due := values.dumps(wanted)):
            raise Broken(self.operation, f"{self.operation} gave {what} {given}, and not {due}.")


class Probe:
    def __init__(
        self,
        workflow: str,
        connect: Callable[[str | None, str], Client],
        driver: Driver,
        seconds: float,
    ) -> None:
        """`connect` takes a token, or None for the user's own, and a workflow."""
        self.workflow, self.connect, self._driver = workflow, connect, driver
        self.owner = connect(None, workflow)
        self.clock: Clock = driver.clock
        self.deadline = self.give_up_at = self.clock.now() + seconds
        # The whole limit is for a far or cold service. A stream that is off is reported sooner.
        self.history_seconds = seconds / 2
        self.is_stopping, self.heeds_stop = False, True
        self.call_seconds: list[float] = []
        self.limits: dict[str, Mapping[str, int]] = {}
        self.token_ids: set[str] = set()
        """Those that were made here, and are not yet revoked."""
        self._keys: list[str] = []

    def call(self, operation: str, client: Client | None = None, /, **fields: object) -> Reply:
        return self.call_or(None, operation, client, **fields)

    def call_or(
        self, code: str | None, operation: str, client: Client | None = None, /, **fields: object
    ) -> Reply:
        """The success, or the refusal with this code."""
        while True:
            if self.is_stopping and self.heeds_stop:
                raise KeyboardInterrupt
            if (started := self.clock.now()) > self.give_up_at:
                raise Broken(operation, "Time ran out before this was shown.", Suspect.TIME)
            try:
                return Reply(operation, (client or self.owner).call(operation, fields))
            except errors.WfstateError as error:
                if code and error.code == code:
                    return Reply(operation, error.document())
                is_late = self.clock.now() + _THROTTLED_PAUSE_SECONDS >= self.give_up_at
                # A low rate is a setting, and no fault.
                if error.problem.get("status") != 429 or is_late:
                    raise Broken.by(operation, error) from error
            finally:
                self.call_seconds.append(self.clock.now() - started)
            self.clock.sleep(_THROTTLED_PAUSE_SECONDS)

    def refused(
        self,
        code: str,
        operation: str,
        client: Client | None = None,
        /,
        *,
        what: str,
        suspect: Suspect = Suspect.CODE,
        **fields: object,
    ) -> Reply:
        reply = self.call_or(code, operation, client, **fields)
        if reply.of("success"):
            raise Broken(operation, f"{operation} accepted {what}.", suspect)
        return reply

    def pages(self, operation: str, **fields: object) -> list[Reply]:
        pages = [self.call(operation, **fields)]
        while cursor := pages[-1].of("cursor"):
            pages.append(self.call(operation, **fields, cursor=cursor))
        return pages

    def listed(self, member: str, operation: str, **fields: object) -> list[Any]:
        return [entry for page in self.pages(operation, **fields) for entry in page.of(member)]

    def each(self, function: Callable[[T], R], subjects: Iterable[T]) -> list[R]:
        """No call outlives this, so none can land after the clean-up."""
        with ThreadPoolExecutor(AT_ONCE) as threads:
            return list(threads.map(function, subjects))

    def race(
        self, operation: str, requests: Sequence[Mapping[str, object]], losing: str | None = None
    ) -> list[Reply]:
        """Send up to AT_ONCE requests at one moment. Returns the replies that are successes."""
        start = Barrier(len(requests))

        def run(fields: Mapping[str, object]) -> Reply:
            start.wait(TIMEOUT_SECONDS)
            return self.call_or(losing, operation, **fields)

        return [reply for reply in self.each(run, requests) if reply.of("success")]

    @property
    def has_a_service(self) -> bool:
        return not places.is_in_process(self.owner.url)

    def skip_with_no_service(self, what: str) -> None:
        if not self.has_a_service:
            raise Skipped(f"With no service, {what}.")

    def new_key(self, name: str) -> str:
        """A `state` key with room to be created, even where the limit is one key."""
        if len(self._keys) >= self.limits["state"]["keys"]:
            self.call("state/delete", key=self._keys[0])
            del self._keys[0]
        self._keys.append(name)
        return name

    def new_token(self, *, read_only: bool = False) -> tuple[str, str]:
        """A token for the scratch workflow, and its id."""
        made = self.call(
            "tokens/create", workflowId=self.workflow, readOnly=read_only, label="wfstate check"
        )
        self.token_ids.add(made.of("tokenId"))
        return made.of("token"), made.of("tokenId")

    def revoke(self, token_id: str) -> None:
        # It is not found by a resend whose first copy landed.
        self.call_or("not_found", "tokens/revoke", tokenId=token_id)
        self.token_ids.discard(token_id)

    def use_url(self, signed: Reply, method: str, content: bytes | None = None) -> httpx.Response:
        """The URL is a secret, so a failure names only its host."""
        url, started = httpx.URL(signed.of("url")), self.clock.now()
        try:
            response = blocking.run(
                self._driver.request(
                    method, str(url), content=content, timeout=httpx.Timeout(TIMEOUT_SECONDS)
                )
            )
        except httpx.RequestError as error:
            outcome = f"failed ({type(error).__name__})"
        else:
            self.call_seconds.append(self.clock.now() - started)
            if response.is_success:
                return response
            outcome = f"got HTTP {response.status_code}"
        detail = f"A {method} at {url.host}, with the URL from {signed.operation}, {outcome}."
        raise Broken(signed.operation, detail, Suspect.SIGNED_URL)
