import gzip
import os
import shlex
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from click.testing import CliRunner

from tests.local import folders
from tests.local.folders import files_of, names_at_next_start, put, rows
from tests.support.manual import code_blocks
from tests.support.processes import WFSTATE, serving
from wfstate.store.port import FORMAT
from wfstate_cli import main
from wfstate_local.backups import back_up, restore
from wfstate_local.data_folder import DataFolder
from wfstate_local.folder_guard import FolderRefused


@pytest.fixture
def backup(tmp_path):
    back_up(folders.stopped(tmp_path / "source", "saved"), tmp_path / "backup")
    return tmp_path / "backup"


def documented(start):
    (line,) = [each for each in code_blocks("guides/backups.md", "sh") if each.startswith(start)]
    return shlex.split(line)[1:]


def run_sql(database, statement):
    with closing(sqlite3.connect(database)) as connection:
        connection.executescript(statement)


def test_a_backup_of_a_running_service_restores_its_keys_and_tokens(service, workflow, tmp_path):
    service.post("state/set", workflow, key="cursor", value=1)
    settings = {**os.environ, "WFSTATE_DATA": str(service.data)}
    subprocess.run([WFSTATE, *documented("wfstate backup")], cwd=tmp_path, env=settings, check=True)
    service.post("state/set", workflow, key="cursor", value=2)
    assert (tmp_path / "state.backup").stat().st_mode & 0o077 == 0

    with serving(tmp_path, *documented("wfstate serve --restore")[1:]) as restored:
        for holder in (restored, restored._replace(token=service.token)):
            assert holder.post("state/get", workflow, key="cursor").json()["value"] == 1


def test_a_folder_of_the_first_release_can_be_saved_restored_from_and_restored_to(tmp_path, backup):
    old = folders.of_the_first_release(tmp_path / "old")
    assert back_up(old, tmp_path / "old.backup") == 12
    for source in (tmp_path / "old.backup", old.path, old.database):
        new = folders.crashed(tmp_path / f"from-{source.name}", "later")
        restore(new, source)
        assert rows(new.database) == rows(tmp_path / "old.backup")
    restore(old, backup)
    assert names_at_next_start(old) == ["saved"]


def test_any_format_that_this_version_reads_is_kept_as_it_is(tmp_path, backup):
    run_sql(backup, f"PRAGMA user_version = {FORMAT}")
    restore(folder := folders.stopped(tmp_path / "data", "later"), backup)
    with closing(sqlite3.connect(folder.database)) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (FORMAT,)


def test_a_wrong_folder_gives_no_backup_and_spares_the_last_one(tmp_path, backup):
    before = backup.read_bytes()
    (tmp_path / "empty").mkdir()
    for wrong in ("empty", "missing"):
        result = CliRunner().invoke(main, ["backup", str(backup), "--data", tmp_path / wrong])
        assert result.exit_code == 78
        assert "holds no wfstate data" in result.stderr
    assert backup.read_bytes() == before
    assert list((tmp_path / "empty").iterdir()) == []


def test_settings_for_another_service_do_not_back_up_this_machine_unasked(tmp_path):
    folder = folders.stopped(tmp_path / "data", "a")
    settings = {"WFSTATE_DATA": str(folder.path), "WFSTATE_URL": "http://127.0.0.1:9"}
    runner, command = CliRunner(env=settings), ["backup", str(tmp_path / "backup")]
    assert "--data" in runner.invoke(main, command).stderr
    assert "Saved 1 record from" in runner.invoke(main, [*command, "--data", folder.path]).stdout


def test_a_backup_replaces_only_an_older_backup(tmp_path, backup):
    (notes := tmp_path / "notes.txt").write_text("mine")
    with folders.in_use(tmp_path / "other") as (other, store):
        put(store, "theirs")
        folder = folders.stopped(tmp_path / "data", "newer")
        for target in (notes, folder.database, folder.token, folder.lock, other.database):
            with pytest.raises(FolderRefused, match="another name"):
                back_up(folder, target)
    back_up(folder, backup)
    assert rows(backup) == rows(folder.database)


def overwrite(path, offset, data):
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(data)


DAMAGE = {
    "cut short": (lambda path: os.truncate(path, path.stat().st_size // 2), "malformed"),
    "a page lost": (lambda path: overwrite(path, 5 * 4096, bytes(4096)), "damaged|malformed"),
    "a record torn": (lambda path: run_sql(path, "UPDATE items SET fields = '{'"), "damaged"),
    "no rows": (lambda path: run_sql(path, "DELETE FROM items"), "nothing in it|no wfstate data"),
    "no bytes": (lambda path: path.write_bytes(b""), "not a wfstate backup|no wfstate data"),
    "another program's": (lambda path: run_sql(path, "DROP TABLE items"), "wfstate"),
    "compressed": (lambda path: path.write_bytes(gzip.compress(path.read_bytes())), "Unpack|not a"),
    "an export": (lambda path: path.write_text('{"wfstate": 1}\n' * 99), "import|not a database"),
    "from a later version": (
        lambda path: run_sql(path, f"PRAGMA user_version = {FORMAT + 1}"),
        "Upgrade wfstate",
    ),
}


@pytest.mark.parametrize("kind", DAMAGE)
def test_a_bad_database_is_neither_saved_nor_restored(tmp_path, backup, kind):
    damage, message = DAMAGE[kind]
    bad = folders.stopped(tmp_path / "bad", *map(str, range(100)), size=500)
    damage(bad.database)
    folder = folders.crashed(tmp_path / "data", "later")
    before = files_of(folder), backup.read_bytes()
    with pytest.raises(FolderRefused, match=message):
        back_up(bad, backup)
    with pytest.raises(FolderRefused, match=message):
        restore(folder, bad.database)
    assert (files_of(folder), backup.read_bytes()) == before
    assert not list(tmp_path.glob("*.part*"))


@pytest.mark.parametrize("kind", DAMAGE)
def test_a_bad_database_can_be_restored_over_and_is_kept(tmp_path, backup, kind):
    folder = folders.stopped(tmp_path / "data", *map(str, range(100)), size=500)
    DAMAGE[kind][0](folder.database)
    before = folder.database.read_bytes()
    kept = restore(folder, backup).kept
    assert names_at_next_start(folder) == ["saved"]
    assert (DataFolder(kept).database.read_bytes() if kept else b"") == before


def test_a_restore_can_be_undone(tmp_path, backup):
    folder = folders.crashed(tmp_path / "data", "later")
    restore(folder, restore(folder, backup).kept)
    assert names_at_next_start(folder) == ["later"]


def test_a_restart_with_the_option_left_in_does_not_turn_time_back_again(tmp_path, backup):
    restore(folder := folders.stopped(tmp_path / "data", "old"), backup)
    folders.stopped(folder.path, "since")
    with pytest.raises(FolderRefused, match="Start without --restore"):
        restore(folder, backup)
    assert names_at_next_start(folder) == ["saved", "since"]
    for allow_again in (folder.restored, folder.database):
        allow_again.unlink()
        restore(folder, backup)
        assert names_at_next_start(folder) == ["saved"]


def test_a_database_that_another_program_has_open_is_not_replaced(tmp_path, backup):
    folder = folders.crashed(tmp_path / "data", "later")
    with closing(sqlite3.connect(folder.database)) as other:
        other.execute("SELECT * FROM items").fetchall()
        with pytest.raises(FolderRefused, match="Another program"):
            restore(folder, backup)
    assert names_at_next_start(folder) == ["later"]


def test_a_crash_at_any_step_of_a_restore_leaves_the_old_state_or_the_new(
    tmp_path, backup, monkeypatch
):
    folder, crashes = folders.crashed(tmp_path / "data", "later"), []

    def crashing_before(step):
        def take_step(*arguments, **options):
            crashes.append(shutil.copytree(folder.path, tmp_path / f"crash-{len(crashes)}"))
            return step(*arguments, **options)

        return take_step

    with monkeypatch.context() as patch:
        for owner, name in ((os, "fsync"), (Path, "replace"), (Path, "unlink")):
            patch.setattr(owner, name, crashing_before(getattr(owner, name)))
        restore(folder, backup)
    found = [names_at_next_start(DataFolder(crash)) for crash in crashes]
    changed_at = found.index(["saved"])
    assert changed_at > 0
    assert found == [["later"]] * changed_at + [["saved"]] * (len(found) - changed_at)
    assert not list(tmp_path.glob("crash-*/state.sqlite3.*"))
