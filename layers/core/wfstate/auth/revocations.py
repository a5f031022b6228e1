"""Keeping revoked tokens revoked when a restored store takes the place of another.

Revoking a token leaves a row that says so. A token that is merely missing from the replaced store
may not have been revoked, because that store may be new, or older than the backup.

`make deploy` imports this module beside the SAM CLI, so it uses only the standard library.
"""

from collections.abc import Container, Mapping
from typing import NamedTuple

OWNERS = "owner#"
TOKENS = "token#"
REVOKED = "revoked#"
# A token from release 0.2 or earlier lacks this field, and may have been revoked with no trace.
LEAVES_TRACE = "leavesTrace"

RowKey = tuple[str, str]
OwnerRows = Mapping[RowKey, Container[str]]
"""Each row of the owners' partitions, with the names of its fields."""


class Revocations(NamedTuple):
    to_copy: list[RowKey]
    """The replaced store's `revoked#` rows, which the next restore will need too."""
    to_delete: list[RowKey]
    """The tokens in the restored store that have been revoked."""


def to_carry_over(replaced: OwnerRows, restored: OwnerRows) -> Revocations:
    tokens = [row for row in restored if row[1].startswith(TOKENS)]
    is_same_store = any(row in replaced or _trace_of(row) in replaced for row in tokens)

    def is_revoked(token: RowKey) -> bool:
        is_gone_without_trace = token not in replaced and LEAVES_TRACE not in restored[token]
        return _trace_of(token) in replaced or (is_same_store and is_gone_without_trace)

    return Revocations(
        [row for row in replaced if row[1].startswith(REVOKED) and row not in restored],
        list(filter(is_revoked, tokens)),
    )


def _trace_of(token: RowKey) -> RowKey:
    return token[0], REVOKED + token[1].removeprefix(TOKENS)
