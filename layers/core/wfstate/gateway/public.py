"""What is served without a token. None of it touches storage."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from wfstate import __version__
from wfstate.gateway import console, openapi
from wfstate.gateway.headers import headers_of
from wfstate.gateway.responses import Response, json_response, problem_response
from wfstate.gateway.schemas import action_schemas
from wfstate.rules.problems import NotFound, quoted

DOCUMENTS: dict[str, Callable[[], dict[str, Any]]] = {
    "/v1/health": lambda: {"success": True, "status": "ok", "version": __version__},
    "/v1/openapi.json": cache(openapi.document),
    "/v1/action-schemas": cache(action_schemas),
}


def serve_public(event: Mapping[str, Any]) -> Response:
    """Also answers for every route that nothing else serves."""
    path = event.get("rawPath", "")
    method = event.get("requestContext", {}).get("http", {}).get("method", "")
    if method in ("GET", "HEAD"):
        if path in DOCUMENTS:
            return json_response(DOCUMENTS[path]())
        if page := console.page_at(path):
            return page
    problem = NotFound(
        f"There is no route {quoted(f'{method} {path}')}. Operations take a POST, most of them at "
        "/v1/workflows/{workflowId}/<operation>, and /v1/openapi.json lists them all."
    )
    return problem_response(problem, headers_of(event).get("accept", ""))
