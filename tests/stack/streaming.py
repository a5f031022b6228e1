"""A table with a stream, a bus, and Lambda's part between them, in memory and under control."""

import json
from collections import defaultdict
from itertools import count

from wfstate.aws.dynamodb import _item, _key
from wfstate.aws.event_bus import EventBus
from wfstate.store.port import Delete, Page, Put, Rejected
from wfstate.stream import follow


class StreamedTable:
    """A store that, like DynamoDB, keeps no history itself and leaves a record of each change."""

    def __init__(self):
        self.rows, self.records = {}, []
        self._numbers = count(1)

    def get(self, addresses):
        return {address: self.rows.get(address) for address in addresses}

    get_together = get

    def query(self, partition, prefix, after, limit):
        found = sorted(
            address
            for address in self.rows
            if address.partition == partition
            and address.name.startswith(prefix)
            and address.name > (after or "")
        )[:limit]
        return Page(self.get(found), found[-1].name if len(found) == limit else None)

    def shred(self):
        pass

    def commit(self, actions, _stamp):
        found = self.get(action.address for action in actions)
        if failed := [each for each in actions if not each.condition.holds(found[each.address])]:
            raise Rejected({action.address: found[action.address] for action in failed})
        for action in actions:
            if isinstance(action, Put):
                self.rows[action.address] = action.row
                self._record(action.address, found[action.address], action.row)
            elif isinstance(action, Delete) and self.rows.pop(action.address, None):
                self._record(action.address, found[action.address], None)

    def take_records(self):
        records, self.records = self.records, []
        return records

    def _record(self, address, old, new):
        images = {"OldImage": old, "NewImage": new}
        change = {name: _item(address, row) for name, row in images.items() if row}
        change |= {"Keys": _key(address), "SequenceNumber": str(next(self._numbers))}
        name = "REMOVE" if new is None else "MODIFY" if old else "INSERT"
        self.records.append({"eventName": name, "dynamodb": change})


class EventBridge:
    """Stands in for the SDK's client. `refuses` says which entries fail within a good call."""

    def __init__(self):
        self.calls, self.refuses = [], lambda _entry: False

    def put_events(self, **request):
        entries = request["Entries"]
        assert 1 <= len(entries) <= 10
        refused = [self.refuses(entry) for entry in entries]
        self.calls.append([each for each, no in zip(entries, refused, strict=True) if not no])
        return {"Entries": [{"ErrorCode": "InternalFailure"} if no else {} for no in refused]}

    @property
    def events(self):
        sent = (entry for call in self.calls for entry in call)
        return [(entry["DetailType"], json.loads(entry["Detail"])) for entry in sent]


def deliver(records, services, bridge=None, metrics=False, lag_seconds=0):
    """Invokes the function, and returns the records that Lambda would send again."""
    bus = EventBus(bridge, "orders") if bridge else None
    sent_at = {"ApproximateCreationDateTime": services.clock.now() // 1000 - lag_seconds}
    dated = [{**record, "dynamodb": record["dynamodb"] | sent_at} for record in records]
    failures = follow({"Records": dated}, services, bus, metrics)["batchItemFailures"]
    failed = {failure["itemIdentifier"] for failure in failures}
    numbers = [record["dynamodb"]["SequenceNumber"] for record in records]
    return records[min(map(numbers.index, failed), default=len(records)) :]


def shuffled_between_items(records, random):
    """Only the records of one row keep their order."""
    queues = defaultdict(list)
    for record in records:
        queues[str(record["dynamodb"]["Keys"])].append(record)
    turns = [row for row, queue in queues.items() for _ in queue]
    random.shuffle(turns)
    return [queues[row].pop(0) for row in turns]
