"""Every limit: first the fixed ones, then those a deployment can change."""

from collections.abc import Mapping
from typing import NamedTuple

SECOND_MS = 1000
MINUTE_MS = 60 * SECOND_MS
HOUR_MS = 60 * MINUTE_MS
DAY_MS = 24 * HOUR_MS
MIB = 1024 * 1024

REQUEST_BYTES = MIB
FILE_BYTES = 16 * MIB
# This leaves room for a whole file as base64, with line breaks and escapes.
FILE_REQUEST_BYTES = 32 * MIB
NESTING = 64
# Python will not turn an integer of more than 4,300 digits into text or back.
NUMBER_DIGITS = 4000
COUNTER_DIGITS = 100
SAFE_INTEGER = 2**53 - 1

SCOPE_ID_LENGTH = 128
STATE_KEY_LENGTH = 256
STORAGE_KEY_LENGTH = 128
NAME_LENGTH = 256  # holders, run ids, idempotency keys and labels
ID_LENGTH = 4096
BATCH_SIZE = 1000
ID_VALUE_BYTES = 8192
PAYLOAD_BYTES = 32_768  # This is also the limit on an id's result.
ERROR_LENGTH = 1024
PAGE_BYTES = MIB
COMMIT_STEPS = 25
COMMIT_SUBJECTS = 25  # keys and ids
COMMIT_BYTES = 128 * 1024
HOLDING_CLAIMS = 4
HISTORY_VERSIONS = 10_000
DEFAULT_TAKE = 100
# A duration this long would be 31 years, so such a number is probably a timestamp.
EPOCH_LIKE_SECONDS = 1_000_000_000
DEFAULT_LEASE_SECONDS = 300
MAX_LEASE_SECONDS = 86_400
PERMITS = 1_000_000_000
DEFAULT_WAIT_SECONDS = 60
MAX_WAIT_SECONDS = 86_400
STATUS_COUNT = 10_000
FAILING_AFTER = 3  # failures
# A daily job may leave an item waiting for a day.
DEFAULT_WAITING_SECONDS = 25 * 3600

VERSION_MEMORY_MS = 30 * DAY_MS
CLAIM_MEMORY_MS = 30 * DAY_MS
FORGOTTEN_MEMORY_MS = DAY_MS
RECEIPT_MS = DAY_MS
# This is far longer than a copy of a write can be on its way to the store.
LATE_COPY_MS = HOUR_MS
# A call is surely over after this long, which is twice what the gateway allows it.
CALL_OVER_MS = MINUTE_MS
BRIEF_HOLD_MS = DEFAULT_LEASE_SECONDS * SECOND_MS

UPLOAD_URL_MS = 15 * MINUTE_MS
DOWNLOAD_URL_MS = HOUR_MS
FILE_KEPT_MS = 2 * HOUR_MS

_TEN_YEARS_SECONDS = 315_360_000


class Limits(NamedTuple):
    state_keys: int = 100
    state_value_bytes: int = 8192
    state_max_ttl_seconds: int = 31_536_000
    storage_keys: int = 25
    storage_value_bytes: int = 10_240
    storage_list_entries: int = 500
    storage_default_ttl_seconds: int = 172_800
    storage_max_ttl_seconds: int = 345_600
    history_days: int = 30


BOUNDS = {
    "state_keys": (1, 1000),
    "state_value_bytes": (128, 32_768),
    "state_max_ttl_seconds": (1, _TEN_YEARS_SECONDS),
    "storage_keys": (1, 1000),
    "storage_value_bytes": (128, 32_768),
    "storage_list_entries": (1, 10_000),
    "storage_default_ttl_seconds": (1, _TEN_YEARS_SECONDS),
    "storage_max_ttl_seconds": (1, _TEN_YEARS_SECONDS),
    # History is stored by version, so it must not outlast the tombstone that remembers the version.
    "history_days": (0, VERSION_MEMORY_MS // DAY_MS),
}


def variable_for(limit: str) -> str:
    return f"WFSTATE_{limit.upper()}"


def limits_from(environment: Mapping[str, str]) -> Limits:
    chosen = {}
    for limit, (lowest, highest) in BOUNDS.items():
        if text := environment.get(variable_for(limit), "").strip():
            if not (text.isdecimal() and lowest <= int(text) <= highest):
                raise ValueError(
                    f"{variable_for(limit)} is {text!r}; "
                    f"it must be a whole number from {lowest} to {highest}."
                )
            chosen[limit] = int(text)
    return Limits(**chosen)
