from datetime import UTC, datetime

import pytest

from browser_crawler.errors import CrawlerError
from browser_crawler.model.items import Item
from browser_crawler.store.copying import copy_to_postgres
from browser_crawler.store.database import close_database, db, open_postgres, open_sqlite
from browser_crawler.store.items import all_items, save_items
from browser_crawler.store.locks import RUN_LOCK, try_lock
from tests.command import bc

NOW = datetime(2026, 3, 5, 1, 2, 3, 456, tzinfo=UTC)
SAMPLES = {
    "TEXT": "tab\t 中文\\N\n\0",
    "INTEGER": 1,
    "REAL": 0.1,
    "BLOB": b"\0\xff\\",
    "DATETIME": "2026-03-05 01:02:03.000000",
}


def item(number):
    return Item("hn", str(number), "爬虫 🕷", f"https://example.com/{number}", score=2**40, category="ai"), number


@pytest.fixture
def file(workspace, postgres):
    open_sqlite(workspace.data / "bc.db")
    save_items(map(item, range(3)), NOW)
    return workspace.data / "bc.db"


def test_every_table_is_copied_once_and_the_file_is_left_as_it_was(workspace, file, postgres):
    db.execute_sql("DROP TABLE worker")  # As an older version left it.
    db.execute_sql("DELETE FROM schema_migration WHERE name = '0006_workers'")
    tables, items = set(db.get_tables()) - {"schema_migration"}, list(all_items())
    for table in tables - {"item", "story", "score"}:
        row = [SAMPLES[column.data_type] for column in db.get_columns(table)]
        db.execute_sql(f"INSERT INTO {table} VALUES ({','.join('?' * len(row))})", row)
    close_database()
    before = file.read_bytes()

    done = bc(workspace, "database", "copy")
    assert (done.returncode, f"Copied {len(tables) + 6} rows" in done.stdout) == (0, True), done.stderr
    assert file.read_bytes() == before
    with pytest.raises(CrawlerError, match="is not empty"):
        copy_to_postgres(workspace, None, None, print)
    open_postgres(postgres)
    assert list(all_items()) == items
    assert db.execute_sql("SELECT body FROM cached_reply").fetchall() == [(SAMPLES["BLOB"],)]
    assert save_items([item(2), item(3)], NOW) == [False, True]


def test_a_copy_that_differs_is_not_kept(workspace, file, postgres, cluster):
    cluster.sql("ALTER TABLE story ALTER id TYPE char(99)", postgres)  # It pads what it is given.
    with pytest.raises(CrawlerError, match="The copy of story differs"):
        copy_to_postgres(workspace, None, None, print)
    assert cluster.sql("SELECT count(*) FROM item", postgres) == [(0,)]


def test_a_database_in_use_a_missing_one_and_a_damaged_one_are_refused(workspace, file):
    with try_lock(RUN_LOCK), pytest.raises(CrawlerError, match="Stop it first"):
        copy_to_postgres(workspace, None, None, print)
    other = workspace.home / "other.db"
    with pytest.raises(CrawlerError, match="There is no SQLite database"):
        copy_to_postgres(workspace, None, other, print)
    other.write_text("not a database" * 100)
    with pytest.raises(CrawlerError, match="cannot be read"):
        copy_to_postgres(workspace, None, other, print)
