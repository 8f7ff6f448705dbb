import os
from datetime import UTC, datetime, timedelta

import pytest

from browser_crawler.model.items import Item
from browser_crawler.model.results import Result
from browser_crawler.scheduler import housekeeping
from browser_crawler.store.items import save_items
from browser_crawler.store.models import CachedReply, Cooldown, Run, Score, StoredItem
from browser_crawler.store.pruning import BATCH
from browser_crawler.store.runs import record_run
from browser_crawler.store.throttle import cache, start_cooldown

pytestmark = pytest.mark.usefixtures("database")
NOW = datetime(2026, 3, 5, tzinfo=UTC)


def ago(days):
    return NOW - timedelta(days=days)


def test_old_rows_go_and_items_stay(workspace):
    items = [Item("s", str(n), "Story", f"https://example.com/{n}", score=1, category="ai") for n in range(BATCH + 9)]
    save_items([(item, 1) for item in items[1:]], ago(31))
    save_items([(items[0], 1)], ago(29))
    for source, days in (("busy", 92), ("retired", 200), ("retired", 100), ("busy", 89), ("busy", 1)):
        record_run(Result(source), source, ago(days), 1)
    for key, days in (("old", 8), ("new", 6)):
        cache(key, b"", ago(days))
        start_cooldown(key, ago(days - 7), "limited")

    assert housekeeping.run(workspace, NOW) == []
    assert (StoredItem.select().count(), [row.seen for row in Score.select()]) == (len(items), [ago(29)])
    assert [(NOW - run.started).days for run in Run.select().order_by(Run.id)] == [100, 89, 1]
    assert [row.key for table in (CachedReply, Cooldown) for row in table.select()] == ["new", "new"]


def test_only_our_own_old_files_go(workspace):
    workspace.settings_file.write_text('timezone = "UTC"\n[housekeeping]\nraw = "2d"')
    going = ["raw/2026-03-02-2359-知乎.json", "raw/2026-03-01-0000-a.2.json", "site/.0123456789abcdef.tmp"]
    going += ["failures/2025-01-01-000000-a/report.json"]
    staying = ["raw/2026-03-03-0001-a.json", "raw/notes.json", "site/.mine.tmp", "site/2020-01-01.html"]
    staying += ["failures/2025-01-02-000000-a/report.json", in_use := "raw/.fedcba9876543210.tmp"]
    for name in going + staying:
        path = workspace.data / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("{}")
        os.utime(path, (ago(0 if name == in_use else 2).timestamp(),) * 2)
    assert housekeeping.run(workspace, NOW) == []
    assert [name for name in going + staying if (workspace.data / name).exists()] == staying


def test_it_is_due_once_a_day_even_after_the_clock_is_set_back(workspace):
    assert housekeeping.due(workspace, NOW)
    housekeeping.run(workspace, NOW)
    assert [housekeeping.due(workspace, ago(days)) for days in (-0.9, -1, 400)] == [False, True, True]
