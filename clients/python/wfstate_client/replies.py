"""What an HTTP reply, or the lack of one, says about a request."""

from typing import Any

import httpx

from wfstate.rules import values
from wfstate.rules.problems import Problem
from wfstate_client import errors

_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout, httpx.ProxyError)
_BAD_TOKEN = "The service does not accept this token: it is mistyped, revoked or another service's."


def document_of(response: httpx.Response, service: str) -> dict[str, Any]:
    """The success that a reply holds. Raises its failure."""
    try:
        document = values.loads(response.content.decode())
    except (ValueError, Problem):
        document = None
    match document:
        case {"success": True} if response.is_success:
            return dict(document)
        case {"success": False, "code": "unauthorized"}:
            raise errors.Unauthorized(_BAD_TOKEN, document)
        case {"success": False, "code": str(), "detail": str(), "status": int()}:
            raise errors.error_for({**document, **_retry_after(response)})
    raise _gateway_error(response, service)


def check_upload(response: httpx.Response) -> None:
    """An upload changes nothing that anyone sees until it is hosted. Its URL is a secret."""
    status = response.status_code
    if status >= 500 or status in (408, 429):
        raise errors.Unavailable(f"The upload failed with HTTP {status}.", {"retryable": True})
    if not response.is_success:
        raise errors.Refused(f"The upload URL answered HTTP {status}. Ask for a new one.")


def error_for_silence(failure: httpx.RequestError, url: str) -> errors.WfstateError:
    reason = str(failure).rstrip(".") or type(failure).__name__
    if isinstance(failure, _NEVER_SENT):
        return errors.Unavailable(
            f"Cannot reach {url} ({reason}). Start the service with `wfstate serve`, "
            "or check the URL.",
            {"retryable": True},
        )
    return errors.OutcomeUnknown(
        f"No reply came from {url} ({reason}), so the request may have been carried out.",
        {"retryable": True},
    )


def _gateway_error(response: httpx.Response, service: str) -> errors.WfstateError:
    """API Gateway, or a proxy, answered in words of its own."""
    status = response.status_code
    answered = f"{service} answered HTTP {status}"
    passing = {"status": status, "retryable": True, **_retry_after(response)}
    if status >= 500:
        return errors.OutcomeUnknown(
            f"{answered}, so the request may have been carried out.", passing
        )
    if status in (408, 429):
        return errors.Unavailable(f"{answered}: it is busy. Try again later.", passing)
    # API Gateway says 403 when the authorizer turns a token down. Our own 403 has a code.
    if status in (401, 403):
        return errors.Unauthorized(_BAD_TOKEN, {"status": status})
    if status == 413:
        return errors.LimitExceeded(
            f"{answered}: the request is too large. Send less at once.",
            {"status": status, "limit": "requestBytes", "actual": len(response.request.content)},
        )
    kind: type[errors.WfstateError] = errors.NotFound if status == 404 else errors.Refused
    if response.is_success:
        kind = errors.OutcomeUnknown
    return kind(f"{answered}, and not as wfstate does. Check the URL.", {"status": status})


def _retry_after(response: httpx.Response) -> dict[str, int]:
    seconds = response.headers.get("retry-after", "")
    return {"retryAfter": int(seconds[:9])} if seconds.isdecimal() else {}
