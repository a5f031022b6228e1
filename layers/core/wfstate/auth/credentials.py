"""Bearer tokens. A token contains its owner, its id and a secret, of which only a hash is kept."""

import hashlib
import hmac
import re
from typing import NamedTuple

from wfstate.auth.revocations import LEAVES_TRACE, REVOKED
from wfstate.engine.engine import Engine
from wfstate.engine.layout import owner_partition, token_address
from wfstate.engine.unit import UnitOfWork
from wfstate.rules.keys import is_scope_id
from wfstate.store.port import Address, Row

TOKEN_ID = re.compile(r"[0-9a-f]{16}")
_TOKEN = re.compile(rf"wfs_(.+)_({TOKEN_ID.pattern})_([0-9a-f]{{64}})")


class Grant(NamedTuple):
    """What a caller may do."""

    owner: str
    token_id: str = "direct"
    workflow_id: str | None = None
    """If this is None, the caller may use all of the owner's workflows."""
    read_only: bool = False


class Token(NamedTuple):
    owner: str
    id: str
    secret: str

    @classmethod
    def parse(cls, text: str) -> "Token | None":
        parts = _TOKEN.fullmatch(text)
        return cls(*parts.groups()) if parts and is_scope_id(parts[1]) else None

    @property
    def address(self) -> Address:
        return token_address(self.owner, self.id)

    def put(
        self, unit: UnitOfWork, workflow_id: str | None, read_only: bool, label: str | None
    ) -> None:
        fields = {
            "secretHash": _hash(self.secret),
            "workflowId": workflow_id,
            "readOnly": read_only,
            "label": label,
            "createdAt": unit.now,
            LEAVES_TRACE: True,
        }
        unit.put(self.address, fields, None)

    def grant_from(self, row: Row | None) -> Grant | None:
        if row and hmac.compare_digest(row.fields["secretHash"], _hash(self.secret)):
            return grant_in(row, self.owner, self.id)
        return None


def grant_in(row: Row, owner: str, token_id: str) -> Grant:
    return Grant(owner, token_id, row.fields.get("workflowId"), row.fields["readOnly"])


def issue(
    engine: Engine, owner: str, workflow_id: str | None, read_only: bool, label: str | None
) -> tuple[str, str]:
    """Returns the token and its id."""
    token = Token(owner, engine.services.random_hex(64), engine.services.random_hex(256))
    engine.transact(
        lambda unit: token.put(unit, workflow_id, read_only, label), known={token.address: None}
    )
    return f"wfs_{owner}_{token.id}_{token.secret}", token.id


def verify(engine: Engine, text: str) -> Grant | None:
    token = Token.parse(text)
    return token.grant_from(engine.store.get([token.address])[token.address]) if token else None


def revoke(unit: UnitOfWork, owner: str, token_id: str) -> bool:
    """Returns whether there was such a token."""
    address = token_address(owner, token_id)
    if not (TOKEN_ID.fullmatch(token_id) and unit.read(address)):
        return False
    unit.delete(address)
    # A restore looks for this, so that it does not bring the token back.
    unit.put_part(trace_address(owner, token_id), {"revokedAt": unit.now}, None)
    return True


def trace_address(owner: str, token_id: str) -> Address:
    return Address(owner_partition(owner), REVOKED + token_id)


def _hash(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
