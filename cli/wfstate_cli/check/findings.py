"""What trying a promise can show, and where to look when it was not kept."""

from enum import Enum, auto
from typing import Literal, NamedTuple, Self

from wfstate_client import errors, places


class Suspect(Enum):
    CODE = auto()
    STORAGE = auto()
    CONDITIONS = auto()
    STREAM = auto()
    SIGNED_URL = auto()
    AUTHORIZER = auto()
    GATEWAY = auto()
    THROTTLE = auto()
    NETWORK = auto()
    VERSION = auto()
    TIME = auto()


class Broken(Exception):
    """A promise was not kept, or could not be shown to be."""

    def __init__(self, operation: str, detail: str, suspect: Suspect = Suspect.CODE) -> None:
        super().__init__(detail)
        self.operation, self.suspect = operation, suspect

    @classmethod
    def by(cls, operation: str, error: errors.WfstateError) -> Self:
        status, code = error.problem.get("status"), error.problem.get("code")
        if status is None:
            return cls(operation, f"{operation}: {error.detail}", Suspect.NETWORK)
        if isinstance(error, errors.Unauthorized):
            suspect = Suspect.AUTHORIZER
        elif code is None:
            suspect = Suspect.THROTTLE if status == 429 else Suspect.GATEWAY
            return cls(operation, f"{operation} got HTTP {status} from the gateway.", suspect)
        elif status == 503:
            suspect = Suspect.STORAGE
        else:
            suspect = Suspect.CODE
        return cls(operation, f"{operation} answered {code or status}: {error.detail}", suspect)


class Skipped(Exception):
    """The deployment's own settings leave nothing to try."""


class Finding(NamedTuple):
    promise: str
    outcome: Literal["ok", "failed", "skipped"]
    detail: str
    call_seconds: list[float]
    broken: Broken | None = None


_ON_AWS = {
    Suspect.CODE: "Read {log}. If the function was changed by hand, restore it with `make deploy`.",
    Suspect.STORAGE: (
        "Read `cause` in {log}. If access was denied, the role of {function} lacks an IAM action "
        "that template.yaml gives it, or a policy on the {resource} or the account forbids one."
    ),
    Suspect.CONDITIONS: (
        "The table did not enforce a write's condition. Check that TABLE_NAME on {function} is the "
        "stack's TableName, that no AWS_ENDPOINT_URL puts something else in DynamoDB's place, and "
        "that the table is not written in a second region."
    ),
    Suspect.STREAM: (
        "Check that the table's stream is on, and that the event source mapping of {stack}-stream "
        "is enabled. Then read the log group {stack}-StreamLogs-*. A new mapping can take some "
        "minutes to start."
    ),
    Suspect.SIGNED_URL: (
        "A signed URL has the rights of the role of {function}. Check that role, the policy of "
        "the stack's bucket, and that this machine can reach S3."
    ),
    Suspect.AUTHORIZER: (
        "Read the log group {stack}-AuthorizerLogs-*, and check that the API's routes use "
        "{stack}-authorizer, with a cache of 30 s."
    ),
    Suspect.GATEWAY: (
        "Read the access log /aws/vendedlogs/{stack}/access. Its authorizerError leads to the log "
        "group {stack}-AuthorizerLogs-* and the role of {stack}-authorizer. Its integrationError "
        "leads to {log}, or to the account's quota of concurrent invocations."
    ),
    Suspect.THROTTLE: (
        "Raise the stack's RequestsPerSecond and RequestBurst, or give a longer --time-limit."
    ),
}
_LOCAL_LOG = "Read the output of `wfstate serve`, which has a line for each call."
_LOCALLY = {
    Suspect.STORAGE: (
        "Read `cause` in the output of `wfstate serve`, and check its data folder and disk, or "
        "its --table and --bucket."
    ),
    Suspect.CONDITIONS: (
        "The store did not enforce a write's condition. Check that the data folder is on a local "
        "disk, or that --table is DynamoDB itself."
    ),
    Suspect.STREAM: (
        "With `wfstate serve --table`, history needs a stack that reads that table's stream."
    ),
    Suspect.SIGNED_URL: "Check the --public-url of `wfstate serve`, or its --bucket.",
    Suspect.GATEWAY: "Read the log of the proxy in front of `wfstate serve`.",
    Suspect.THROTTLE: "Raise the rate that the proxy in front of `wfstate serve` allows.",
}
_ANYWHERE = {
    Suspect.NETWORK: "Check that the service is running, and the network between here and there.",
    Suspect.VERSION: "Upgrade the service, or check it with the `wfstate` of its own version.",
    Suspect.TIME: "Mend any failure above, or give a longer --time-limit.",
}
_RESOURCES = {
    "storage/host-file": "bucket",
    "storage/upload-file": "bucket",
    "nodes/run": "table, the bucket",
}


def advice_for(finding: Finding, url: str, stack: str | None) -> str | None:
    if (broken := finding.broken) is None:
        return None
    if places.is_in_process(url) and broken.suspect is not Suspect.TIME:
        return "Check that the folder is on a local disk with room, and is locked by no other tool."
    if broken.suspect in _ANYWHERE:
        return _ANYWHERE[broken.suspect]
    if stack is None and ".execute-api." not in url:
        return f"{_LOCALLY.get(broken.suspect, _LOCAL_LOG)} For a stack on AWS, give --stack."
    stack, function = stack or "<stack>", broken.operation.replace("/", "-")
    return _ON_AWS[broken.suspect].format(
        stack=stack,
        function=f"{stack}-{function}",
        log=f"the log group {stack}-{function.title().replace('-', '')}Logs-*",
        resource=_RESOURCES.get(broken.operation, "table"),
    )
