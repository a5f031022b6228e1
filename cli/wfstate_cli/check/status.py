"""The promise about status and heartbeats."""

from wfstate_cli.check.findings import Broken
from wfstate_cli.check.probe import Probe


def status(probe: Probe) -> str:
    poison = {"set": "status", "ids": "poison", "token": "check"}
    probe.call("once/claim", **poison)
    probe.call("once/fail", **poison, maxFailures=1)
    probe.call("workflow/heartbeat", within="1h")
    found = probe.call("workflow/status")
    problems = [(each["kind"], each["set"]) for each in found.of("problems")]
    if ("parked", "status") not in problems or not found.of("heartbeats"):
        raise Broken("workflow/status", "The status left out a parked id or a heartbeat.")
    return "A parked id and a heartbeat show in the workflow's status."
