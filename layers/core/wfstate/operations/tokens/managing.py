"""`tokens/*`: who may call."""

from pydantic import Field
from typing_extensions import TypedDict

from wfstate.auth import credentials
from wfstate.engine.layout import TOKENS, owner_partition
from wfstate.rules.problems import InvalidRequest, NotFound
from wfstate.runner import permissions
from wfstate.runner.call import Call
from wfstate.runner.cursors import Cursors, PagedRequest
from wfstate.runner.declaration import Resend, operation
from wfstate.runner.fields import Flag, Name, ScopeId
from wfstate.runner.request import Request, WriteRequest

_PAGE = 100


class TokenCreateRequest(WriteRequest):
    workflow_id: ScopeId | None = Field(None, description="The one workflow that it reaches.")
    all_workflows: Flag = Field(False, description="In place of workflowId: make an owner token.")
    read_only: Flag = Field(False, description="Allow no write, dry run or file operation.")
    label: Name | None = Field(None, description="A note on what it is for.")


class TokenCreateResponse(TypedDict):
    token: str
    tokenId: str


@operation(
    "tokens/create",
    needs_write_access=True,
    resend=Resend.IF_UNWRITTEN,
    permissions=permissions.PUT,
    example={"workflowId": "demo", "readOnly": True, "label": "dashboard"},
    scope="owner",
    if_unknown="Nobody has its secret. Create another, and revoke the spare if it is listed.",
)
def create(call: Call, request: TokenCreateRequest) -> TokenCreateResponse:
    """Make a token. It is shown once, and never stored."""
    if request.all_workflows == (request.workflow_id is not None):
        raise InvalidRequest("workflowId", "Send exactly one of workflowId and allWorkflows: true.")
    token, token_id = credentials.issue(
        call.engine, call.grant.owner, request.workflow_id, request.read_only, request.label
    )
    return TokenCreateResponse(token=token, tokenId=token_id)


class TokenScope(TypedDict):
    tokenId: str
    workflowId: str | None
    allWorkflows: bool
    readOnly: bool


class ListedToken(TokenScope):
    label: str | None
    createdAt: int


class TokenListResponse(TypedDict):
    tokens: list[ListedToken]
    cursor: str | None


# A read-only token may not see the other tokens.
@operation(
    "tokens/list",
    needs_write_access=True,
    resend=Resend.ALWAYS,
    permissions=permissions.QUERY,
    example={},
    scope="owner",
)
def list_(call: Call, request: PagedRequest) -> TokenListResponse:
    """List the owner's tokens, without their secrets."""
    owner, cursors = call.grant.owner, Cursors(call, TOKENS)
    after = cursors.read(request.cursor)
    page = call.engine.store.query(owner_partition(owner), TOKENS, after, _PAGE)
    tokens: list[ListedToken] = [
        {
            **_scope_of(credentials.grant_in(row, owner, address.name.removeprefix(TOKENS))),
            "label": row.fields.get("label"),
            "createdAt": row.fields["createdAt"],
        }
        for address, row in page.rows.items()
    ]
    return TokenListResponse(tokens=tokens, cursor=cursors.write(page.resume_after))


class TokenRevokeRequest(WriteRequest):
    token_id: Name = Field(description="From tokens/create or tokens/list.")


class TokenRevokeResponse(TypedDict):
    revoked: bool


@operation(
    "tokens/revoke",
    needs_write_access=True,
    resend=Resend.ALWAYS,
    permissions=permissions.GET | permissions.DELETE | permissions.PUT,
    example={"tokenId": "0123456789abcdef"},
    scope="owner",
    if_unknown="Send it again: not_found then means that it is revoked.",
)
def revoke(call: Call, request: TokenRevokeRequest) -> TokenRevokeResponse:
    """Revoke a token. It stops working within 60 seconds."""
    owner = call.grant.owner
    if not call.engine.transact(lambda unit: credentials.revoke(unit, owner, request.token_id)):
        # The id is not echoed: it may be a whole token, pasted by mistake.
        raise NotFound("There is no token with this tokenId. tokens/list shows the ids.")
    return TokenRevokeResponse(revoked=True)


class TokenCurrentResponse(TokenScope):
    owner: str


@operation(
    "tokens/current",
    needs_write_access=False,
    resend=Resend.ALWAYS,
    permissions=permissions.NOTHING,
    example={},
    scope="token",
)
def current(call: Call, request: Request) -> TokenCurrentResponse:
    """Say what the calling token may do."""
    return {"owner": call.grant.owner, **_scope_of(call.grant)}


def _scope_of(grant: credentials.Grant) -> TokenScope:
    return TokenScope(
        tokenId=grant.token_id,
        workflowId=grant.workflow_id,
        allWorkflows=grant.workflow_id is None,
        readOnly=grant.read_only,
    )
