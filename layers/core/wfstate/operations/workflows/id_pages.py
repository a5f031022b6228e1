"""How a listing finds the records of ids: by the start of a name, by name, or in an index."""

from collections.abc import Callable, Sequence

from wfstate.engine.layout import IndexName, indexed_record, name_in_index
from wfstate.runner.call import Call
from wfstate.store.port import MOST_ROWS_PER_CALL, Address, Page

Pages = Callable[[str | None], Page]
"""Gives the records that come after the one with this name."""

_PAGE = 1000
_SET_PROBE = 100


def starting_with(call: Call, names: str, first_of_each_set: bool) -> Pages:
    size = _SET_PROBE if first_of_each_set else _PAGE
    return lambda after: call.engine.store.query(call.workflow.partition, names, after, size)


def named(call: Call, addresses: Sequence[Address]) -> Pages:
    def page(after: str | None) -> Page:
        start = next((at + 1 for at, each in enumerate(addresses) if each.name == after), 0)
        some = addresses[start : start + MOST_ROWS_PER_CALL]
        return _records_at(call, some, some[-1].name if addresses[start + len(some) :] else None)

    return page


def in_index(call: Call, index: IndexName, names: str) -> Pages:
    """Page through the records in this index whose names start with `names`."""
    partition = call.workflow.partition

    def page(after: str | None) -> Page:
        listed = call.engine.store.query(
            partition,
            name_in_index(index, names),
            after and name_in_index(index, after),
            MOST_ROWS_PER_CALL,
        )
        addresses = [Address(partition, indexed_record(each.name)[1]) for each in listed.rows]
        last = listed.resume_after and indexed_record(listed.resume_after)[1]
        return _records_at(call, addresses, last)

    return page


def _records_at(call: Call, addresses: Sequence[Address], resume_after: str | None) -> Page:
    found = call.engine.store.get(addresses)
    return Page({each: row for each in addresses if (row := found[each])}, resume_after)
