"""A full disk, and a database that is read-only or partly damaged."""

import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from browser_crawler.config.workspace import Workspace
from browser_crawler.setup import doctor
from browser_crawler.store.database import db, open_sqlite, writing
from browser_crawler.store.outages import DatabaseAway
from tests.command import bc, bc_command
from tests.crawling import api, entries, write_source


def damage(path):
    """Overwrites the first page of the table of items."""
    with closing(sqlite3.connect(path)) as connection:
        [(page,)] = connection.execute("SELECT rootpage FROM sqlite_master WHERE name = 'item'")
        [(size,)] = connection.execute("PRAGMA page_size")
    with path.open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * size)


def make_read_only(path):
    """By the file's header, since modes don't bind root."""
    with path.open("r+b") as file:
        file.seek(18)
        file.write(b"\3")


def finding(workspace, check):
    return next(each for each in doctor.run_checks(Workspace(workspace.home)) if each.check == check)


@pytest.mark.parametrize(("harm", "word"), [(damage, "is damaged"), (make_read_only, "cannot be written")])
def test_a_faulty_database_is_named_and_no_source_is_blamed(workspace, site, harm, word):
    site["/"] = entries()
    write_source(workspace, api(site.url()))
    workspace.settings_file.write_text('sources = ["news"]')
    workspace.data.mkdir(exist_ok=True)
    assert finding(workspace, "database").status == "ok"
    harm(workspace.data / "bc.db")
    for command in (["crawl", "news"], ["run", "--once"], ["status"]):
        done = bc(workspace, *command)
        assert (done.returncode, word in done.stderr, "internal error" in done.stderr) == (1, True, False), done.stderr
        assert "news: ok" not in done.stderr
    found = finding(workspace, "database")
    assert (found.status, word in found.message) == ("fail", True)


def test_a_full_database_is_not_hidden_by_the_failed_rollback(tmp_path):
    open_sqlite(tmp_path / "bc.db")
    db.execute_sql("CREATE TABLE filler (data)")
    db.execute_sql("PRAGMA max_page_count = 1")
    with pytest.raises(DatabaseAway, match="disk is full"), writing(), db.atomic():
        db.execute_sql("INSERT INTO filler VALUES (zeroblob(1000000))")
    db.close()


def test_output_to_a_full_disk_gives_a_message(workspace):
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(bc_command(workspace, "--version"), stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (1, "No space left on device. Free some space on the disk.\n")


def test_the_doctor_finds_a_full_disk(workspace, monkeypatch):
    assert finding(workspace, "disk").status == "ok"
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=4096))
    assert finding(workspace, "disk").status == "fail"


def test_the_doctor_finds_a_read_only_server(workspace, postgres, monkeypatch):
    assert finding(workspace, "database").status == "ok"
    with monkeypatch.context() as patch:
        patch.setenv("PGOPTIONS", "-c default_transaction_read_only=on")
        assert "read-only" in finding(workspace, "database").message
