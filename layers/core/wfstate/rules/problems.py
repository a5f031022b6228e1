"""Every way a call can fail. A direct invocation sees the class name as its error type."""

import json
from typing import ClassVar, Literal

import simplejson

LimitName = Literal[
    "keyLength",
    "valueBytes",
    "keys",
    "listEntries",
    "fileBytes",
    "batchSize",
    "digits",
    "nesting",
    "requestBytes",
    "payloadBytes",
    "steps",
    "commitBytes",
]

_LONGEST_QUOTE = 80


def quoted(text: str) -> str:
    """Quote a caller's text for a message. It is escaped, and cut short if it is long."""
    shown = text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "…"
    return printable(json.dumps(shown, ensure_ascii=False))


def printable(text: str) -> str:
    """Spell out unpaired surrogates, which no response can carry."""
    return text.encode(errors="backslashreplace").decode()


class Problem(Exception):
    code: ClassVar[str]
    status: ClassVar[int]
    title: ClassVar[str]
    retryable = False

    def __init__(self, detail: str, **members: object) -> None:
        super().__init__(detail)
        self.detail = detail
        self.members = members

    def document(self) -> dict[str, object]:
        """The problem as RFC 9457 lays it out."""
        return {
            "success": False,
            "type": f"urn:wfstate:problem:{self.code}",
            "title": self.title,
            "status": self.status,
            "code": self.code,
            "detail": self.detail,
            "retryable": self.retryable,
            **self.members,
        }

    def __str__(self) -> str:
        return simplejson.dumps(self.document())  # a member may be an exact number


class InvalidRequest(Problem):
    code, status, title = "invalid_request", 400, "Invalid request"

    def __init__(self, field: str, detail: str) -> None:
        super().__init__(detail, field=printable(field[:_LONGEST_QUOTE]))


class UnresolvedReference(Problem):
    code, status, title = "unresolved_reference", 400, "Unresolved reference"

    def __init__(self, detail: str, references: list[str]) -> None:
        super().__init__(detail, references=references)


class Unauthorized(Problem):
    code, status, title = "unauthorized", 401, "Unauthorized"

    def __init__(self) -> None:
        super().__init__("No valid token was sent. Send one as `Authorization: Bearer <token>`.")


class Forbidden(Problem):
    code, status, title = "forbidden", 403, "Forbidden"


class NotFound(Problem):
    code, status, title = "not_found", 404, "Not found"


class VersionConflict(Problem):
    code, status, title = "version_conflict", 409, "Version conflict"

    def __init__(self, key: str, expected: int, current: int) -> None:
        if expected == 0:
            what = f"already exists, at version {current}"
        elif current == 0:
            what = f"is missing or expired, so it is not at version {expected}"
        else:
            what = f"changed: it is at version {current}, not {expected}"
        super().__init__(
            f"Key {quoted(key)} {what}. Read it again and decide from what is there now.",
            key=key,
            expectedVersion=expected,
            currentVersion=current,
        )


class WrongType(Problem):
    code, status, title = "wrong_type", 409, "Wrong type"

    @classmethod
    def held_by(cls, key: str, found: str, needed: str) -> "WrongType":
        return cls(
            f"Key {quoted(key)} holds a value of type {found}, not {needed}. "
            f"Use another key, or set this one to {needed} first.",
            key=key,
        )


class OutOfRange(Problem):
    code, status, title = "out_of_range", 409, "Out of range"


class ConditionFailed(Problem):
    code, status, title = "condition_failed", 409, "Condition failed"


class LeaseLost(Problem):
    code, status, title = "lease_lost", 409, "Lease lost"

    def __init__(self, set_name: str, once_id: str, outcome: str = "nothing was written") -> None:
        super().__init__(
            f"This run no longer holds {quoted(once_id)} in {quoted(set_name)}, so {outcome}. "
            "Another run may have taken over: stop this one.",
            set=set_name,
            id=once_id,
        )

    def part_way(self, holder: str) -> "LeaseLost":
        """The same problem, for a call that has made a commit. `holder` holds any ids it took."""
        set_name, once_id = str(self.members["set"]), str(self.members["id"])
        problem = LeaseLost(set_name, once_id, "the call stopped after part of its writes")
        problem.members |= {"partial": True} | ({"token": holder} if holder else {})
        return problem


class ResultErased(Problem):
    code, status, title = "result_erased", 410, "Result erased"

    def __init__(self) -> None:
        super().__init__(
            "This request was carried out the first time that it was sent, and was not repeated. "
            "Its result showed a value that has since been erased. Do not send it under a new "
            "idempotencyKey, which would apply it twice."
        )


class UnsupportedImage(Problem):
    code, status, title = "unsupported_image", 415, "Unsupported image"

    def __init__(self, found: str) -> None:
        super().__init__(f"The file is {found}. Send a PNG, JPEG, WebP, GIF or SVG image.")


class LimitExceeded(Problem):
    code, status, title = "limit_exceeded", 422, "Limit exceeded"

    def __init__(
        self, limit: LimitName, maximum: int, actual: int, *, what: str, advice: str
    ) -> None:
        super().__init__(
            f"{what} is {actual}, over the limit of {maximum}. {advice}",
            limit=limit,
            maximum=maximum,
            actual=actual,
        )


class IdempotencyMismatch(Problem):
    code, status, title = "idempotency_mismatch", 422, "Idempotency key reused"

    def __init__(self) -> None:
        super().__init__(
            "This idempotencyKey was used for a different request to this key in the last "
            "24 hours. Send the first request unchanged, or use a new idempotencyKey."
        )


class Internal(Problem):
    code, status, title = "internal", 500, "Internal error"

    def __init__(self) -> None:
        super().__init__("The service hit a bug. Its log has the cause.")


class Unavailable(Problem):
    code, status, title = "unavailable", 503, "Unavailable"
    retryable = True

    def __init__(self, cause: str = "Storage failed or stayed contended") -> None:
        super().__init__(f"{cause}, and nothing was written. Send the request again.")


class OutcomeUnknown(Problem):
    code, status, title = "outcome_unknown", 503, "Outcome unknown"

    def __init__(
        self, advice: str = "Check before you resend.", retryable: bool = False, **members: object
    ) -> None:
        super().__init__(f"Storage failed, and the write may have landed. {advice}", **members)
        self.retryable = retryable
