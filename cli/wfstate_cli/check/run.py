"""Trying the promises in turn. One that has to wait lets the others go on meanwhile."""

from collections.abc import Callable, Generator

from wfstate_cli.check import ids, keys, rates, service, status
from wfstate_cli.check.cleanup import clean_up
from wfstate_cli.check.findings import Broken, Finding, Skipped
from wfstate_cli.check.probe import TIMEOUT_SECONDS, Probe

Waiting = Generator[None, None, str]
Promise = Callable[[Probe], str | Waiting]
"""It returns what it showed, or raises Broken. It yields when it wants to look again later."""

# The longest waits start first.
PROMISES: dict[str, Promise] = {
    "revocation": service.revocation,
    "functions": service.functions,
    "history": keys.history,
    "leases": ids.leases,
    "expiry": keys.expiry,
    "versions": keys.versions,
    "racing writers": keys.racing_writers,
    "racing claimers": ids.racing_claimers,
    "retries": keys.retries,
    "commit": keys.commit,
    "items": ids.items,
    "throttle": rates.throttle,
    "status": status.status,
    "storage": keys.storage,
    "files": service.files,
    "nodes": keys.nodes,
    "import": keys.importing,
    "token scope": service.token_scope,
    "key limit": keys.key_limit,
}
_LOOK_EVERY_SECONDS = 1
_LOOKS_IN_SILENCE = 4
_CLEAN_UP_SECONDS = 60


class _Trial:
    def __init__(self, name: str, promise: Promise, probe: Probe) -> None:
        self.name, self._probe = name, probe
        self._steps = self._begin(promise)
        self._call_seconds: list[float] = []

    def _begin(self, promise: Promise) -> Waiting:
        shown = promise(self._probe)
        return shown if isinstance(shown, str) else (yield from shown)

    def advance(self, give_up_at: float) -> Finding | None:
        """None means that it is still waiting."""
        self._probe.call_seconds, self._probe.give_up_at = self._call_seconds, give_up_at
        try:
            next(self._steps)
        except StopIteration as end:
            return Finding(self.name, "ok", end.value, self._call_seconds)
        except Skipped as reason:
            return Finding(self.name, "skipped", str(reason), self._call_seconds)
        except Broken as broken:
            return Finding(self.name, "failed", str(broken), self._call_seconds, broken)
        return None


def run(probe: Probe, report: Callable[[Finding], None], tell: Callable[[str], None]) -> None:
    def settle(trial: _Trial, give_up_at: float) -> Finding | None:
        if finding := trial.advance(give_up_at):
            report(finding)
        return finding

    def still_waiting(trials: list[_Trial]) -> list[_Trial]:
        # A promise that has waited gets its last look, even when time is up.
        return [each for each in trials if not settle(each, probe.clock.now() + TIMEOUT_SECONDS)]

    first = settle(_Trial("service", service.reachable, probe), probe.deadline)
    if first and first.broken:
        return  # nothing has been written
    try:
        waiting: list[_Trial] = []
        for name, promise in PROMISES.items():
            waiting = still_waiting(waiting)
            if not settle(trial := _Trial(name, promise, probe), probe.deadline):
                waiting.append(trial)
        looks = 0
        while waiting := still_waiting(waiting):
            if (looks := looks + 1) == _LOOKS_IN_SILENCE:
                tell(f"Waiting for {' and '.join(each.name for each in waiting)}.")
            probe.clock.sleep(_LOOK_EVERY_SECONDS)
    finally:
        probe.heeds_stop = False
        settle(_Trial("clean-up", clean_up, probe), probe.clock.now() + _CLEAN_UP_SECONDS)
