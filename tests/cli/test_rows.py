"""`--id FIELD`: files as people have them, and the commands that work on their rows."""

import gzip
import io
import json
import zipfile

import pytest

from wfstate_client.locking import LOCK_SET

MARK = ["once", "mark", "s", "--id", "Order ID"]
FILES = {
    "commas": "Order ID,Processed At\n1001,2027-03-04 10:00:00\n1002,\n",
    "semicolons": "Total;Order ID\r\n1,50;1001\r\n2,00;1002\r\n",
    "tabs": "\ufeffName\tOrder ID\nA, b; c\t1001\n\t1002",
    "a title": "Orders, as of March; all\n\nsep=;\norder_id;n\n\n1001;1\n;\n 1002 ;2\n",
    "quotes": '"ORDER ID", "Note"\n"1001", "two\n\nlines, ""quoted"""\n="1002",x\n',
    "one column": "Order ID\r1001\r1002\r",
    "a Markdown table": "| Order ID | n |\n|---|:--:|\n| 1001 | 1 |\n| 1002 | 2 |\n",
    "two joined": "Order ID,n\n1001,1\nOrder ID,n\n1002,2\n1001,3\n",
    "a JSON array": '[\n  {"orderId": 1001},\n  {"orderId": "1002"}\n]\n',
    "JSON Lines": '{"Order ID": 1001}\r\n\r\n{"Order ID": 1002, "n": {"a": 1}}\r\n',
    "an array of ids": '[1001, "1002"]',
}


def workbook():
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("xl/workbook.xml", "")
    return file.getvalue()


@pytest.mark.parametrize("form", FILES)
def test_every_form_gives_the_same_ids(cli, form):
    assert cli.ok(*MARK, stdin=FILES[form].encode()) == "1001\n1002\n"


@pytest.mark.parametrize("empty", ["", "\n", "Order ID,n\n", "[]"])
def test_a_file_with_no_rows_is_no_ids(cli, empty):
    assert cli.ok(*MARK, stdin=empty) == ""


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ("Order,n\n1,2\n", 'No header has the field "Order ID"'),
        ("Order ID,n\n1,2\n,3\n", "Line 3: the id is blank"),
        ("Order ID,n\n1,2\n1,002,3\n", "Line 3: it has 3 fields"),
        ("Order ID | n\n---+---\n1 | 2\n(1 row)\n", "Line 4: it has 1 field,"),
        ("Order ID,n\n1,2\nTotal,2\n", "Line 3: it looks like a row of totals"),
        ('Order ID,n\n1,2\n2,"open\n3,4\n', "Line 3: it is not valid CSV"),
        ('Order ID,n\n1,2\n"1,002",3\n', "spreadsheet rewrote"),
        ("order id,ORDER-ID\n1,2\n", "Spell it exactly"),
        ("Order ID,n,n\n1,2,3\n", '"n" twice'),
        ('{"orders": [{"Order ID": 1}]}', 'It has "orders"'),
        ('[{"Order ID": 1}, {"Order ID": null}]', "Entry 2: the id must be text or an integer"),
        ('[{"Order ID": 1},\n{"Order ID": 2', "Line 2: it is not valid JSON"),
        ('{"Order ID": 1}\n{"Order ID": \n', "Line 2: it is not valid JSON"),
        ("Order ID\n1\n".encode("utf-16"), "UTF-16"),
    ],
)
def test_a_file_that_could_be_misread_is_refused_whole_with_the_cause(cli, other, given, said):
    assert said in cli.fails(65, *MARK, stdin=given)
    assert other.workflow.sets() == []


@pytest.mark.parametrize("arguments", [MARK, MARK[:3]])
@pytest.mark.parametrize(
    ("given", "said"),
    [
        (workbook(), "a workbook"),
        (gzip.compress(b"1001"), "gzip"),
        (b"SQLite format 3\0", "a SQLite database"),
        (b"--\n-- PostgreSQL database dump\n--\n", "a SQL dump"),
        (b"PRAGMA foreign_keys=OFF;\n", "a SQL dump"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_workbook_or_a_dump_is_named(cli, other, arguments, given, said):
    assert said in cli.fails(65, *arguments, stdin=given)
    assert other.workflow.sets() == []


def test_every_command_that_reads_ids_reads_rows(cli):
    def on_rows(command, *options):
        return cli.ok("once", command, "s", "--id", "id", *options, stdin="id,n\na,1\n")

    assert on_rows("add") == "a\n"
    assert json.loads(cli.ok("once", "take", "s", "--holder", "h"))["payload"] == {
        "id": "a",
        "n": "1",
    }
    on_rows("fail", "--holder", "h")
    assert on_rows("retry") == "1\n"
    for settle in ("release", "confirm"):
        assert on_rows("claim", "--holder", "h") == "a\n"
        on_rows(settle, "--holder", "h")
    assert on_rows("forget") == "1\n"


@pytest.fixture
def run(cli, tmp_path):
    """Returns the exit code, and what the command got on standard input."""

    def run(rows, *options, then=":"):
        (log := tmp_path / "log").write_text("")
        command = ["sh", "-c", f"cat >>{log}; {then}", "--"]
        result = cli("once", "run", "s", "--id", "sku", *options, "--", *command, stdin=rows)
        return result.exit_code, list(map(json.loads, log.read_text().splitlines()))

    return run


def test_the_command_gets_its_ids_row(run):
    rows = "sku,price\na,1\n"
    assert [run(rows), run(rows)] == [(0, [{"sku": "a", "price": "1"}]), (0, [])]


def test_the_command_runs_for_what_was_added_changed_or_removed(run, cli):
    watching = ["--value", "price", "--removed", "--keep-output"]
    run("sku,price,note\na,1,x\nb,1,x\nc,1,x\n", *watching, then='echo "row-$1"')
    code, told = run("sku,price,note\na,1,y\nb,7,x\nb,2,x\nd,1,x\n", *watching)
    assert (
        code,
        [[each[name] for name in ("id", "kind", "previous", "value", "result")] for each in told],
    ) == (
        0,
        [
            ["c", "removed", "1", None, "row-c"],
            ["b", "changed", "1", "2", "row-b"],
            ["d", "added", None, "1", None],
        ],
    )
    assert cli.ok("once", "get", "s", "b") == "row-b\n"
    assert [cli("once", "get", "s", each).exit_code for each in "cd"] == [1, 1]


def test_a_whole_row_changes_with_any_field_but_not_with_their_order(run):
    run("sku,price,note\na,1,x\n", "--whole-row")
    assert run("note;price;sku\nx;1;a\n", "--whole-row") == (0, [])
    assert run("sku,price,note\na,1,y\n", "--whole-row")[1][0]["kind"] == "changed"


def test_each_field_that_is_named_is_watched(run):
    watching = ["--value", "price", "--value", "name"]
    run("sku,price,name,note\na,1,hat,x\nb,1,hat,x\nc,1,hat,x\n", *watching)
    _, told = run("sku,price,name,note\na,2,hat,x\nb,1,cap,x\nc,1,hat,y\n", *watching)
    assert {each["id"]: each["value"] for each in told} == {
        "a": {"price": "2", "name": "hat"},
        "b": {"price": "1", "name": "cap"},
    }


def test_a_second_field_for_the_id_is_refused_and_not_dropped(cli):
    result = cli("once", "mark", "s", "--id", "shop", "--id", "sku", stdin="shop,sku\n1,a\n2,a\n")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "an id is one field" in result.stderr


def test_a_change_whose_command_failed_is_run_again_though_the_input_has_moved_on(run):
    assert run("sku,price\na,1\n", "--value", "price", then="exit 3")[0] == 123
    code, (told,) = run("sku,price\n", "--value", "price")
    assert (code, told["value"], told["retried"]) == (0, "1", True)


def test_an_input_that_lacks_most_ids_removes_them_only_by_force(run, cli):
    rows = "sku,price\n" + "".join(f"{number},1\n" for number in range(10))
    cli.ok("once", "mark", "s", "--id", "sku", "--value", "price", stdin=rows)
    assert run("sku,price\n", "--value", "price", "--removed") == (71, [])
    assert len(run("", "--value", "price", "--removed", "--force")[1]) == 10


def test_a_blank_input_removes_not_even_one_id(run):
    run("sku,price\na,1\n", "--value", "price")
    assert run("\n", "--value", "price", "--removed") == (71, [])
    assert run("[]", "--value", "price", "--removed")[1][0]["kind"] == "removed"


def test_a_second_row_of_an_id_is_not_dropped_unseen(run, cli):
    rows = "sku,item\n1,hat\n1,hat\n2,hat\n2,shoe\n"
    assert run(rows) == (65, [])
    assert '"2" has two rows' in cli.fails(65, "once", "add", "t", "--id", "sku", stdin=rows)
    assert cli.ok("once", "mark", "t", "--id", "sku", stdin=rows) == "1\n2\n"
    assert [row["item"] for row in run(rows, "--raw")[1]] == ["hat", "hat"]


def test_changes_are_read_only_under_the_sets_lock(run, other):
    other.once.claim(LOCK_SET, "changes:s")
    assert run("no header\n", "--value", "price") == (75, [])


def test_an_oversized_value_is_refused_by_its_line_before_anything_runs(cli, other):
    rows = f"sku,price\na,1\nb,{'9' * 9000}\n"
    message = cli.fails(
        65, "once", "run", "s", "--id", "sku", "--whole-row", "--", "true", stdin=rows
    )
    assert (message.startswith("wfstate: Line 3"), list(other.workflow.ids("s"))) == (True, [])


def test_output_that_is_too_long_to_keep_is_an_error_and_repeats_no_work(run):
    assert run("sku\na\n", "--keep-output", then="seq 20000")[0] == 65
    assert run("sku\na\n", "--keep-output") == (0, [])


@pytest.mark.parametrize(
    "options",
    [
        ["--value", "v"],
        ["--id", "i", "--removed"],
        ["--id", "i", "--whole-row", "--max-failures", 1],
    ],
)
def test_options_that_make_no_sense_together_are_refused(cli, options):
    cli.fails(2, "once", "run", "s", *options, "--", "true", stdin="")
