"""Each function's role allows what the function does, on its rare paths too, and nothing else.

A function's requests are run in each situation that bears on it, and its calls to AWS are recorded.
The requests follow from its declared example. Only a path that those cannot reach is listed here.
"""

import uuid
from itertools import product

import httpx
import pytest

from tests.stack.iam import Recorder, granted
from tests.stack.streaming import StreamedTable, deliver
from tests.support.api import Api
from tests.support.aws import create_table
from tests.support.clock import DAY, FakeClock
from tests.support.stores import EarlierRelease
from wfstate import lambdas
from wfstate.aws.clients import dynamodb_client, s3_client
from wfstate.aws.dynamodb import DynamoStore
from wfstate.aws.s3 import S3Files
from wfstate.engine.layout import SPACES, Workflow, digest
from wfstate.gateway.authorizer import authorize
from wfstate.operations.catalogue import OPERATIONS
from wfstate.rules.limits import Limits
from wfstate.runner.declaration import Resend
from wfstate.services import Services

GIF = b"GIF89a\x01\x00\x01\x00\x00\x00\x00;"
INLINE = OPERATIONS["storage/host-file"].example["value"]
STREAM_READS = ("DescribeStream", "GetRecords", "GetShardIterator")
LISTED = OPERATIONS["storage/remove-from-list"].example["value"]
MANY_IDS = list(range(120))
LOCK = {"set": "wfstate:locks", "id": "job", "token": "run"}
# What the situations are about, in place of what an example names.
SUBJECTS = {"key": "k", "set": "s", "token": "run"}
# Each is tried with every operation that takes it.
OPTIONS = [
    {"expectedVersion": 0},
    {"expectedVersion": 1},
    {"holding": LOCK},
    {"purge": True},
    {"overwrite": True},
]
RARE_REQUESTS = {
    "once/forget": [{"set": "s", "all": True}],
    "once/retry": [{"set": "s", "ids": [1, 2]}],
    "nodes/run": [
        {"config": {"actionType": "State Set", "key": "k", "value": "2"}},
        {"config": {"actionType": "Storage", "operation": "delete", "key": "k"}},
        {"config": {"actionType": "Storage", "operation": "hostFile", "value": INLINE}},
    ],
    "workflow/commit": [
        {
            "steps": [
                {"operation": "state/get", "key": "k"},
                {"operation": "storage/get", "key": "k"},
            ]
        },
        {"steps": [{"operation": "once/confirm", "set": "s", "ids": 1, "token": "run"}]},
        {"steps": [{"operation": "state/delete", "key": "k", "purge": True}]},
    ],
    "workflow/inspect": [
        {"space": "once"},
        {"space": "once", "set": "s", "pending": True},
        {"space": "state", "deleted": True},
    ],
}


class Account:
    """One table and bucket. `setup` reaches them unrecorded, and `api` through the recorder."""

    def __init__(self, aws):
        self.dynamodb, s3 = aws.connect(dynamodb_client), aws.connect(s3_client)
        self.table, bucket = create_table(self.dynamodb), uuid.uuid4().hex
        s3.create_bucket(Bucket=bucket)
        self.clock, self.throttled = FakeClock(), False

        def api_on(dynamodb, s3):
            store, files = DynamoStore(dynamodb, self.table), S3Files(s3, bucket)
            limits = Limits(state_keys=1, storage_keys=1)
            return Api(Services(lambda: store, lambda: files, limits, self.clock))

        recorded = aws.connect(dynamodb_client), aws.connect(s3_client)
        recorded[0].meta.events.register("after-call.dynamodb.BatchGetItem", self._throttle)
        self.recorder = Recorder(*recorded)
        self.setup, self.api = api_on(self.dynamodb, s3), api_on(*recorded)

    def start_over(self):
        self.setup.workflow = self.api.workflow = uuid.uuid4().hex
        self.throttled = False

    def _throttle(self, parsed, **_):
        if self.throttled and (rows := parsed["Responses"].get(self.table)):
            row = rows.pop()
            parsed["UnprocessedKeys"] = {self.table: {"Keys": [{"pk": row["pk"], "sk": row["sk"]}]}}

    def fill(self, key):
        self.setup.ok("state/set", key=key, value=1, ttl=60)
        self.setup.ok("storage/set", key=key, value=[LISTED], ttlSeconds=60)

    def purge(self, key):
        """As native TTL does: the entry goes, and the counter still names it."""
        for space in SPACES:
            pk, sk = Workflow("acme", self.api.workflow).entry(space, digest(key))
            self.dynamodb.delete_item(TableName=self.table, Key={"pk": {"S": pk}, "sk": {"S": sk}})

    def upload(self, data):
        upload = self.setup.ok("storage/upload-file", sizeBytes=len(data) or 1)
        if data:
            httpx.put(upload["url"], content=data, trust_env=False).raise_for_status()
        return upload["uploadId"]

    def run(self, operation, fields):
        document = self.api.call(operation, **fields)
        assert document.get("status") not in (400, 500, 503), document


def never_written(account):
    pass


def locked(account):
    account.setup.ok("once/claim", set=LOCK["set"], ids=LOCK["id"], token=LOCK["token"])


def live(account):
    account.fill("k")
    locked(account)


def expired(account):
    live(account)
    account.clock.advance(DAY)


def batch_reads_throttled(account):
    live(account)
    account.throttled = True


def full(account):
    account.fill("other")


def full_of_expired_keys(account):
    full(account)
    account.clock.advance(DAY)


def full_of_keys_that_ttl_took(account):
    full_of_expired_keys(account)
    account.purge("other")


def emptied(account):
    live(account)
    for space in SPACES:
        account.setup.ok(f"{space}/delete", key="k")


def claimed(account):
    account.setup.ok("once/claim", set="s", ids=[1, 2], token="run")


def claimed_and_throttled(account):
    claimed(account)
    account.throttled = True


def changes_left_unfinished(account):
    account.setup.ok("once/claim", set="s", ids=[{"id": each, "value": 1} for each in (1, 2)])
    account.clock.advance(DAY)


def waiting_items(account):
    locked(account)
    account.setup.ok("once/add", set="s", items=[{"id": each, "payload": 1} for each in (1, 2)])


def taken_items(account):
    waiting_items(account)
    claimed(account)


def failed_items(account):
    taken_items(account)
    account.setup.ok("once/fail", set="s", ids=[1, 2], token="run")


def failed_by_an_earlier_release(account):
    earlier = account.setup.with_store(EarlierRelease(account.setup.services.store()))
    earlier.ok("once/claim", set="s", ids=[1, 2], token="run")
    earlier.ok("once/fail", set="s", ids=[1, 2], token="run")


def retried_by_an_earlier_release(account):
    failed_items(account)
    earlier = account.setup.with_store(EarlierRelease(account.setup.services.store()))
    earlier.ok("once/retry", set="s", ids=[1, 2])


def waiting_and_throttled(account):
    waiting_items(account)
    account.throttled = True


KEY_SITUATIONS = (
    *(live, expired, emptied, batch_reads_throttled),
    *(full, full_of_expired_keys, full_of_keys_that_ttl_took),
)
ID_SITUATIONS = (
    *(locked, claimed, claimed_and_throttled, changes_left_unfinished),
    *(waiting_items, waiting_and_throttled, taken_items, failed_items),
    *(failed_by_an_earlier_release, retried_by_an_earlier_release),
)


def situations_of(operation):
    if operation.scope != "workflow" or "GetItem" not in operation.permissions:
        return (live,)
    if "key" in operation.example:
        return (never_written, *KEY_SITUATIONS)
    if "set" in operation.example:
        return (never_written, *ID_SITUATIONS)
    return (never_written, *KEY_SITUATIONS, *ID_SITUATIONS)


def ways_to_send(operation):
    """Each is a list of requests: one alone, or one that leaves a receipt and then its replay."""
    example = {name: SUBJECTS.get(name, given) for name, given in operation.example.items()}
    accepted = operation.request.accepted().keys()
    for name in {"ids", "items"} & example.keys():
        entry = example[name][0]
        example[name] = [
            {**entry, "id": each} if isinstance(entry, dict) else each for each in (1, 2)
        ]
        yield [{**example, name: example[name][:1]}]
    yield [example]
    yield from ([example | option] for option in OPTIONS if option.keys() <= accepted)
    yield from ([fields] for fields in RARE_REQUESTS.get(operation.name, ()))
    if operation.resend is Resend.WITH_IDEMPOTENCY_KEY:
        yield [{**example, "idempotencyKey": "run"}] * 2


def further_requests(account, operation):
    """Those that need something made for them first."""
    if operation in ("storage/host-file", "nodes/run"):
        for data in (GIF, b"not an image", b""):
            fields = {"uploadId": account.upload(data)}
            node = {"config": {"actionType": "Storage", "operation": "hostFile", **fields}}
            yield node if operation == "nodes/run" else fields
    if operation in ("workflow/delete", "once/forget"):
        account.setup.ok("once/mark", set="s", ids=MANY_IDS)
        yield {"set": "s", "all": True} if operation == "once/forget" else {}
    if operation == "workflow/inspect":
        for key in "ab":
            account.setup.with_limits(state_keys=2).ok("state/set", key=key, value=1)
        yield {"space": "state"}
    if operation == "tokens/revoke":
        yield {"tokenId": account.setup.ok("tokens/create", allWorkflows=True)["tokenId"]}


@pytest.fixture(scope="module")
def shared_account(ministack):
    return Account(ministack)


@pytest.fixture
def account(shared_account):
    shared_account.recorder.needed.clear()
    shared_account.start_over()
    return shared_account


@pytest.mark.parametrize("operation", OPERATIONS)
def test_an_operations_role_allows_exactly_what_it_does(operation, account, template):
    for fields in further_requests(account, operation):
        account.run(operation, fields)
    declared = OPERATIONS[operation]
    for situation, requests in product(situations_of(declared), ways_to_send(declared)):
        account.start_over()
        situation(account)
        for request in requests:
            account.run(operation, request)

    assert account.recorder.needed == granted(template, declared.folder)


def test_the_authorizers_role_allows_exactly_what_it_does(account, template):
    token = account.setup.ok("tokens/create", allWorkflows=True)["token"]
    event = {"headers": {"authorization": f"Bearer {token}"}}

    assert authorize(event, account.api.services, metrics=False)["isAuthorized"]
    assert account.recorder.needed == granted(template, "authorizer")


def test_the_sweeps_role_allows_exactly_what_it_does(account, template, monkeypatch):
    monkeypatch.setattr(lambdas, "services", lambda: account.api.services)
    account.setup.ok("storage/host-file", uploadId=account.upload(GIF))
    account.clock.advance(DAY)

    assert lambdas.sweep_handler({}, None)["removed"] >= 2
    assert account.recorder.needed == granted(template, "sweep")


def test_the_streams_role_allows_exactly_what_it_and_lambda_do(account, template):
    table = StreamedTable()
    for fields in ({"value": 1}, {"value": 2}, {"value": 3}):
        account.setup.with_store(table).ok("state/set", key="k", **fields)
    account.setup.with_store(table).ok("state/delete", key="k", purge=True)
    lambda_needs = {
        *((f"dynamodb:{call}", "Stream") for call in STREAM_READS),
        ("dynamodb:ListStreams", "*"),
        ("sqs:SendMessage", "FailedEvents"),
    }

    assert deliver(table.take_records(), account.api.services) == []
    assert granted(template, "stream") == {
        *account.recorder.needed,
        *lambda_needs,
        ("events:PutEvents", "EventBusName"),
    }


def test_the_public_function_may_touch_no_storage(template):
    assert granted(template, "public") == set()
