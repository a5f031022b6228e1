"""How an id's failures are counted. These functions read and write nothing."""

from wfstate.engine.id_records import IdRecord

_LAPSED = "Its lease ended while a run held it and no other id. That run may have crashed."


def with_a_failure(record: IdRecord, error: str | None, now: int) -> IdRecord:
    return record._replace(failures=(record.failures or 0) + 1, error=error, failed_at=now)


def with_its_lapse(record: IdRecord, now: int) -> IdRecord:
    return with_a_failure(record, _LAPSED, now)


def is_to_blame(record: IdRecord, now: int) -> bool:
    """Whether the claim has lapsed, and no other id or earlier payload can have been the cause."""
    return record.status_at(now) == "lapsed" and record.is_alone and not record.replaced


def has_failed_too_often(record: IdRecord, most_failures: int | None) -> bool:
    return most_failures is not None and (record.failures or 0) >= most_failures


def parked(record: IdRecord) -> IdRecord:
    return record._replace(status="parked", expires_at=None)
