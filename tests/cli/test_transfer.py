import json
import re
import time
from decimal import Decimal
from pathlib import Path

import pytest

from tests.cli.terminal import on_terminal
from tests.client.harness import deliver, lose_reply, refuse_connection
from tests.support.manual import code_blocks
from tests.support.processes import WFSTATE

# Every later version must still read these files, so they are never edited.
FORMAT_1 = Path(__file__).with_name("format-1.jsonl")
FORMAT_2 = Path(__file__).with_name("format-2.jsonl")
FORMAT_3 = Path(__file__).with_name("format-3.jsonl")
HEADER = '{"format":"wfstate-export","version":2}'


def key(name="k", value=1, **changed):
    fields = {"type": "key", "space": "state", "key": name, "value": value, "expiresAt": None}
    return json.dumps(fields | changed)


def done(once_id="a", **changed):
    return json.dumps({"type": "id", "set": "s", "id": once_id, "expiresAt": None} | changed)


def file_of(*records):
    return "\n".join([HEADER, *records, json.dumps({"type": "end", "records": len(records)})])


def records(export):
    return export.split("\n")[1:]


def is_empty(cli):
    export = cli("export")
    said_so = export.exit_code == 0 and "is empty" in export.stderr
    return said_so and records(export.stdout) == ['{"type":"end","records":0}', ""]


def test_types_digits_and_expiry_times_survive_the_move(cli, other, workflow):
    values = [10**77 + 1, Decimal("0.1234567890123456789012"), "42", {"b": 1, "a": "\u2028\n"}]
    for number, value in enumerate(values):
        other.state.set(f"key\u2028{number}", value, ttl=1000 + number)
    other.storage.set("null", None, ttl=Decimal("777.777"))
    other.once.mark("s", range(1100), ttl=5000)
    other.once.mark("t", "for\never")
    other.once.claim("s", "only claimed")
    export = cli.ok("export")
    copy = f"{workflow}-copy"
    summary = json.loads(cli.ok("import", "-", "-w", copy, "--json", stdin=export))
    assert (summary["keys"]["imported"], summary["ids"]["imported"]) == (5, 1101)
    assert records(cli.ok("export", "-w", copy)) == records(export)
    expires_at = other.workflow.keys().entries[1].expires_at
    assert f'"value":{values[1]},"expiresAt":{expires_at}' in export
    assert "only claimed" not in export


@pytest.mark.parametrize(
    "saved",
    [
        lambda clean: clean,
        lambda clean: clean.replace(b":1000}", b":1000.0}").replace(b":7}", b":7.0}"),
        lambda clean: b"\xef\xbb\xbf" + clean.replace(b"\n", b"\r\n"),
        lambda clean: b"\n" + clean.replace(b"\n", b"\n \n").rstrip(),
    ],
)
def test_format_1_is_read_however_it_was_saved(cli, other, tmp_path, saved):
    (tmp_path / "export").write_bytes(saved(FORMAT_1.read_bytes()))
    assert cli.ok("import", tmp_path / "export").splitlines()[1:] == [
        "keys: 3 imported, 0 unchanged, 1 expired",
        "ids: 2 imported, 0 unchanged, 1 expired",
    ]
    assert cli.ok("get", "cursor") == "9007199254740993\n"
    assert cli.ok("get", "prix é") == '{"z":1.50,"a":["42",false,null]}\n'
    assert other.storage.get("bought").value == ["a", 2]
    assert other.once.mark("alerts", ["0xa", 42, "new"]).new == ["new"]


def test_format_3_is_read_and_written_with_every_value_and_result(cli, other):
    for outcome in ("imported", "unchanged"):
        assert json.loads(cli.ok("import", FORMAT_3, "--json"))["ids"][outcome] == 8
    export = cli.ok("export")
    assert '"version":3' in export
    assert records(export) == records(FORMAT_3.read_text("utf-8"))
    unchanged = [{"id": "sku-1", "value": Decimal("19.9")}, {"id": "sku-2", "value": None}]
    reply = other.call("once/claim", {"set": "prices", "ids": [*unchanged, {"id": "sku-3"}]})
    assert (reply["done"], reply["attempts"]) == (["sku-1", "sku-2"], {"sku-3": 2})


def test_a_change_that_a_run_holds_is_exported_as_unfinished(cli, other, workflow):
    other.call("once/mark", {"set": "s", "ids": [{"id": "a", "value": 1}]})
    other.call("once/claim", {"set": "s", "ids": [{"id": "a", "value": 2}, {"id": "plain"}]})
    cli.ok("import", "-", "-w", f"{workflow}-copy", stdin=cli.ok("export"))
    (copied,) = map(json.loads, records(cli.ok("export", "-w", f"{workflow}-copy"))[:-2])
    assert (copied["status"], copied["value"], copied["pendingValue"]) == ("released", 1, 2)


def test_an_item_that_was_replaced_while_held_is_exported_with_its_new_payload_and_delay(
    cli, other, workflow
):
    other.call("once/add", {"set": "s", "items": [{"id": "a", "payload": "v1"}]})
    other.call("once/take", {"set": "s"})
    later = {"items": [{"id": "a", "payload": "v2"}], "replace": True, "at": 4102444800000}
    other.call("once/add", {"set": "s", **later})
    export = cli.ok("export")
    other.call("once/forget", {"set": "s", "all": True})
    cli.ok("import", "-", stdin=export)
    (entry,) = other.workflow.ids()
    assert (entry.status, entry.payload, entry.not_before) == ("waiting", "v2", later["at"])
    assert other.call("once/take", {"set": "s"})["nextAt"] == later["at"]


def test_an_oversized_value_is_refused_by_its_line_before_anything_is_imported(cli):
    file = file_of(done("a"), done("b", value="x" * 9000)).replace('"version":2', '"version":3')
    refused = cli("import", "-", stdin=file)
    assert refused.exit_code != 0
    assert re.search("Line 3: .*value.* is 9002, over the limit of 8192", refused.stderr)
    assert is_empty(cli)


def test_work_in_hand_survives_the_move_and_plain_claims_are_left_behind(cli, other, workflow):
    once = other.once
    once.add("q", {name: {"n": 10**20} for name in ("delayed", "held", "parked", "released")})
    token = once.take("q").token
    once.fail("q", "delayed", token, retry_after="1h", error="later")
    once.fail("q", "parked", token, max_failures=1)
    once.release("q", "released", token)
    once.add("q", ["bare"])
    once.claim("s", ["claimed", "failed", "parked", "released"], token=token)
    once.fail("s", "failed", token)
    once.fail("s", "parked", token, max_failures=1, error="502")
    once.release("s", "released", token)
    once.mark("s", "u" * 4096, ttl="400d", sliding=True)
    export = cli.ok("export")
    copy = ["-w", f"{workflow}-copy"]
    for outcome in ("imported", "unchanged"):
        assert json.loads(cli.ok("import", "-", *copy, "--json", stdin=export))["ids"][outcome] == 7
    placed = re.compile(r'("id":"held".*),"position":"[^"]*"')
    assert records(placed.sub(r"\1", cli.ok("export", *copy))) == records(export)
    taken = map(json.loads, cli.ok("once", "take", "q", "--holder", "h", *copy).splitlines())
    assert {item["id"]: item["payload"] for item in taken} == {
        "bare": None,
        "held": {"n": 10**20},
        "released": {"n": 10**20},
    }
    ids = ["claimed", "failed", "parked", "released", "u" * 4096]
    assert cli.ok("once", "mark", "s", *ids, *copy).split() == ["claimed", "failed", "released"]


@pytest.mark.parametrize("week", ["604800", "6.048e5"])
def test_format_2_is_read_whole(cli, other, week):
    cli.ok("import", "-", stdin=FORMAT_2.read_text().replace("604800", week))
    listed = {entry.id: entry for entry in other.workflow.ids()}
    assert {name: (each.status, each.failures, each.error) for name, each in listed.items()} == {
        "0xa": ("done", 0, None),
        "0xb": ("done", 0, None),
        "0xc": ("parked", 3, "HTTP 502"),
        "inv-1": ("waiting", 0, None),
        "inv-2": ("failed", 1, "No stock"),
        "inv-3": ("parked", 5, None),
    }
    assert listed["0xb"].response["slidingSeconds"] == 604_800
    assert listed["inv-3"].payload == "text"
    (item,) = other.once.take("orders").items
    assert (item.id, item.payload) == ("inv-1", {"wei": 10**18 + 1})
    assert cli.ok("get", "cursor") == "9007199254740993\n"


def test_an_export_cut_short_anywhere_imports_nothing(cli):
    whole = FORMAT_1.read_bytes().rstrip()
    line_ends = [at + 1 for at, byte in enumerate(whole) if byte == ord("\n")]
    for length in [0, *line_ends, line_ends[2] + 20, len(whole) - 1]:
        assert "Nothing was imported" in cli.fails(65, "import", "-", stdin=whole[:length])
    assert is_empty(cli)


def test_an_export_that_fails_has_no_end_record(cli, other, wire):
    other.state.set("k", 1)
    wire.plan("workflow/inspect", deliver, deliver, *[refuse_connection] * 6)
    failed = cli("export")
    assert failed.exit_code == 69
    assert "cut short" in cli.fails(65, "import", "-", stdin=failed.stdout)


FAR_OFF = int(time.time() + 400 * 86_400) * 1000


@pytest.mark.parametrize(
    ("record", "said"),
    [
        ("{'type': 'id'}", "not valid JSON"),
        ("[]", "must be a JSON object"),
        ('{"type": []}', "type must be"),
        ('{"type": "id", "type": "key"}', '"type" is given twice'),
        (key(expires_at=5), '"expires_at" is not one of'),
        ('{"type": "id", "set": "s", "id": "b"}', "expiresAt is missing"),
        (key(space="once"), "space must be"),
        (key("first"), "on line 2 too"),
        (key("a b", space="storage"), "may not contain"),
        (key(value=None), "value must be"),
        (key(value=float("nan")), "NaN is not a JSON number. Nothing"),
        ("{}", "type is missing"),
        (key(expiresAt=1.5), "epoch milliseconds"),
        (key(value="\ud800"), "surrogate"),
        (key(value="x" * 9000), "over the limit of 8192"),
        (key(value=[0] * 501, space="storage"), "over the limit of 500"),
        (key(expiresAt="2027-01-01"), "epoch milliseconds"),
        (key(expiresAt=FAR_OFF), "--shorten-expiry"),
        (done(" "), "id is blank"),
        (done(1.5), "text or an integer"),
        (done("x" * 4097), "over the limit of 4096"),
        (done(status="claimed"), "status must be"),
        (done(payload=1), "is no item"),
        (done(status="waiting", payload="x" * 40_000), "over the limit of 32768"),
        (done(set="a#b"), "may not contain"),
        ('{"type": "end", "records": 9}', "counts 9 records, but the file has 2"),
    ],
    ids=lambda given: given[:60],
)
def test_a_fault_is_named_by_its_line_and_nothing_is_written(cli, record, said):
    message = cli.fails(65, "import", "-", stdin=file_of(key("first"), done(), f"\n{record}"))
    assert message.startswith("wfstate: Line 5: ")
    assert said in message
    assert is_empty(cli)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (key(), "Line 1: it is not the header"),
        (file_of().replace('"version":2', '"version":4'), "Line 1: the format's version is 4"),
        (file_of(done(status="parked")).replace(":2", ":1"), 'Line 2: the field "status"'),
        (f"{file_of()}\n{file_of()}", "Line 3: it comes after the end record"),
        (file_of().encode("utf-16"), "Line 1: it is not UTF-8"),
    ],
)
def test_what_is_not_one_export_is_refused(cli, text, said):
    assert said in cli.fails(65, "import", "-", stdin=text)


def test_a_different_value_is_replaced_only_when_told_to(cli, other):
    other.state.set("k", "1")
    file = file_of(key("new"), done(), key("k", 1))
    assert "Line 4" in cli.fails(73, "import", "-", stdin=file)
    assert (other.state.get("new").exists, other.workflow.sets()) == (False, [])
    cli.ok("import", "-", "--overwrite", stdin=file)
    assert other.state.get("k").value == 1


def test_the_key_limit_counts_what_is_there_and_not_what_has_expired(cli, other):
    other.storage.set("0", 1)
    other.storage.set("there", 1)
    fitting = [key("expired", space="storage", expiresAt=1)]
    fitting += [key(str(number), space="storage") for number in range(24)]
    over = file_of(*fitting, key("24", space="storage"))
    assert "Line 27" in cli.fails(65, "import", "-", stdin=over)
    assert other.workflow.keys("storage").live_keys == 2
    cli.ok("import", "-", stdin=file_of(*fitting))
    assert other.workflow.keys("storage").live_keys == 25


def test_an_expiry_is_shortened_only_when_told_to(cli, other):
    cli.ok("import", "-", "--shorten-expiry", stdin=file_of(key(expiresAt=FAR_OFF)))
    assert other.state.get("k").expires_at < FAR_OFF


def test_an_interrupted_import_is_finished_by_running_it_again(cli, other, wire):
    file = file_of(key(), *map(done, range(1100)))
    wire.plan("workflow/import-ids", lose_reply, deliver, *[refuse_connection] * 6)
    assert "Run the same command again" in cli.fails(69, "import", "-", stdin=file)
    assert cli.ok("import", "-", stdin=file).splitlines()[1:] == [
        "keys: 0 imported, 1 unchanged, 0 expired",
        "ids: 100 imported, 1,000 unchanged, 0 expired",
    ]
    assert other.state.get("k").version == 1


def test_a_dry_run_only_checks(cli):
    assert cli.ok("import", FORMAT_1, "--dry-run").startswith("7 records can be imported")
    assert is_empty(cli)


def test_a_long_import_shows_progress_on_a_terminal(configured, tmp_path):
    (tmp_path / "export").write_text(file_of(*map(done, range(1001))))
    with on_terminal(WFSTATE, "import", tmp_path / "export") as terminal:
        for shown in ("Checked 1,000", "Imported 1,000 of 1,001", "ids: 1,001 imported"):
            terminal.expect(shown)


def test_the_file_in_the_manual_is_importable(cli):
    (file,) = code_blocks("reference/cli.md", "jsonl")
    assert "keys: 1 imported" in cli.ok("import", "-", stdin=file)
