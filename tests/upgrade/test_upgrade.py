"""What a release stored opens whole with today's code. record.py says how the workspaces were made."""

import json
import sqlite3
from contextlib import closing

import pytest

from tests.upgrade.record import RELEASES, files_of
from tests.upgrade.sites import COOKIE, FORUM, Sites, bc_at

# A migration that renames or rewrites stored data on purpose names it here, as "table" or "table.column", and has a
# test of its own that shows where the data went.
MIGRATED = set()


class OldWorkspace:
    """A recorded workspace, restored with the addresses of this test's site."""

    def __init__(self, release, home, site, postgres_url):
        self.release, self.home, self.site, self.postgres_url = release, home, site, postgres_url
        self.files, self.shown = json.loads(self.read("files.json")), json.loads(self.read("shown.json"))
        for name, text in self.files.items():
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            (home / name).write_text(text, "utf-8", newline="")
        with self.connect() as connection:
            if postgres_url:
                connection.execute(self.read("postgresql.sql"))
            else:
                connection.executescript("PRAGMA journal_mode=wal;" + self.read("sqlite.sql"))

    def read(self, name):
        text = (self.release / name).read_text("utf-8")
        return text.replace("@HOME@", self.home.as_posix()).replace("@SITE@", f"127.0.0.1:{self.site.port}")

    def connect(self):
        if not self.postgres_url:
            return closing(sqlite3.connect(self.home / "data/bc.db"))
        import psycopg

        return psycopg.connect(self.postgres_url, autocommit=True)

    def tables(self):
        """Every row of every table, read without the product."""
        names = "SELECT name FROM sqlite_master WHERE type = 'table'"
        if self.postgres_url:
            names = "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"
        tables = {}
        with self.connect() as connection:
            for (name,) in connection.execute(names).fetchall():
                cursor = connection.execute(f'SELECT * FROM "{name}"')
                columns = [column[0] for column in cursor.description]
                tables[name] = [dict(zip(columns, row, strict=True)) for row in cursor.fetchall()]
        return tables


@pytest.fixture(params=sorted(RELEASES.iterdir()), ids=lambda folder: folder.name)
def release(request):
    return request.param


@pytest.fixture(params=["sqlite", "postgresql"])
def old(request, release, workspace, site, monkeypatch):
    if request.param == "sqlite":
        yield OldWorkspace(release, workspace.home, site, None)
        return
    cluster = request.getfixturevalue("cluster")
    monkeypatch.setenv("BC_DATABASE", url := cluster.create(""))
    yield OldWorkspace(release, workspace.home, site, url)
    cluster.drop(url)


def values(text):
    """Of one JSON document, or of JSON Lines."""
    return [json.loads(text)] if text.startswith("{\n") else [json.loads(line) for line in text.splitlines()]


def cut_to(old, new):
    """`new` without the keys that `old` lacks, since a later version may show more."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: cut_to(old[key], new[key]) for key in old if key in new}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [cut_to(*pair) for pair in zip(old, new, strict=True)]
    return new


def test_every_row_file_and_edition_is_kept(old):
    before = old.tables()
    assert {row["state"] for row in before["job_record"]} == {"pending", "delivered", "refused", "given_up"}
    assert {row["status"] for row in before["job"]} == {"open", "closed"}
    assert (len(before["item"]), len(before["edition"]), len(before["outgoing"])) == (7, 2, 1)

    for question, answer in old.shown.items():
        shown = values(bc_at("2026-03-04 09:30", old.home, *question.split()))
        assert cut_to(values(answer), shown) == values(answer), question

    after = old.tables()
    for table in before.keys() - MIGRATED:
        for row in before[table]:
            kept = {column: value for column, value in row.items() if f"{table}.{column}" not in MIGRATED}
            assert kept in [cut_to(kept, each) for each in after[table]], table
    assert cut_to(old.files, files_of(old.home)) == old.files


def test_nothing_is_new_again_and_only_what_waited_is_sent(old):
    def pushed_stories(chat):
        texts = [json.dumps(json.loads(body), ensure_ascii=False) for to, body in sites.pushes if to == chat]
        return [[number for number in FORUM if f"news.example/{number}" in text] for text in texts]

    sites = Sites(old.site, day=2)
    last_run = max(row["id"] for row in old.tables()["run"])
    # The source `moved` still fails, which gives the status. Its alert went out less than a day ago.
    bc_at("2026-03-04 12:00", old.home, "run", "--once", status=1)
    runs = {row["source"]: (row["found"], row["new"]) for row in old.tables()["run"] if row["id"] > last_run}
    assert runs == {"forum": (5, 0), "club": (2, 0), "board": (4, 0), "moved": (0, 0)}
    assert COOKIE in old.site.hits_on("/club")[-1].headers["Cookie"]
    assert not [hit.path for hit in old.site.hits if hit.path.startswith("/job/")]
    assert (pushed_stories("team"), pushed_stories("phone"), sites.records) == ([[4, 5]], [], ["board_job_5"])

    # The archive differs only in that the pending job has moved to the delivered ones.
    files = files_of(old.home)
    changed = {name for name, text in old.files.items() if name.startswith("data/jobs/") and files.get(name) != text}
    assert {name.rpartition("/")[2] for name in changed if "/progress/" not in name} == {"board_job_5.json"}
    assert "data/jobs/board/success/20260304/job/board_job_5.json" in files
    assert FORUM[2] in (old.home / "data/site/2026-03-03.html").read_text("utf-8")

    snapshot = old.home / "data/raw/2026-03-04-0900-forum.json"
    bc_at("2026-03-04 12:10", old.home, "import", snapshot)
    assert len(old.tables()["item"]) == 7

    # The next day brings one story, and it alone is sent. The phone also gets the daily reminder of the alert.
    sites.day = 3
    bc_at("2026-03-05 09:30", old.home, "run", "--once", status=1)
    assert (pushed_stories("team"), sorted(pushed_stories("phone"))) == ([[4, 5], [6]], [[], [6]])
    assert sites.records == ["board_job_5"]
