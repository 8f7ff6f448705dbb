import threading
from datetime import datetime, timedelta

import pytest

from browser_crawler.config.workspace import Workspace
from browser_crawler.errors import Outcome
from browser_crawler.model.items import Item
from browser_crawler.model.results import Result
from browser_crawler.scheduler.logs import log_file, logging_to
from browser_crawler.scheduler.tasks import PeriodicTask, TaskRunner
from browser_crawler.scheduler.tick import tick
from browser_crawler.store.items import save_items
from browser_crawler.store.runs import record_run, source_states
from browser_crawler.store.stories import written_editions
from tests.crawling import api, entries, write_source
from tests.jobs.board import Board
from tests.scheduler.conftest import configure

pytestmark = pytest.mark.usefixtures("database")


def always(*_):
    return True


async def test_a_tick_crawls_what_is_due_then_publishes_and_a_bad_file_stops_nothing(workspace, site, clock, tmp_path):
    site["/"] = entries()
    write_source(workspace, api(site.url()))
    (workspace.sources / "bad.toml").write_text("[[routes]]\nurll = 1")
    configure(workspace, "bad", "gone", "news", more=f"timezone = 'UTC'\n[publish.www]\nfolder = '{tmp_path / 'www'}'")
    clock.set(datetime.fromisoformat("2090-03-05T08:00Z"))

    assert not await tick(workspace, clock)
    states = source_states()
    assert {name: state.errors for name, state in states.items()} == {"bad": 1, "gone": 1, "news": 0}
    assert "bad.toml" in states["bad"].message
    assert "Story 1" in (tmp_path / "www" / "2090-03-05.html").read_text("utf-8")

    clock.ahead += timedelta(minutes=30)
    assert await tick(workspace, clock)
    assert len(site.hits) == 1


async def test_a_browser_that_will_not_start_is_each_due_sources_failure(workspace, site, clock):
    for name in "ab":
        write_source(workspace, api(site.url()), name)
    configure(workspace, "a", "b", more='[browser]\npath = "/no/such/browser"')
    for _ in range(2):
        assert not await tick(Workspace(workspace.home), clock)
        clock.ahead += timedelta(hours=1)
    assert [(state.errors, "no browser at" in state.message) for state in source_states().values()] == [(2, True)] * 2
    assert (workspace.site / "index.html").exists()


async def test_a_board_is_swept_once_a_day_unless_it_is_failing_and_stays_out_of_the_digest(workspace, site, clock):
    board = Board(site)
    board.stock(workspace, [1, 2], clock() - timedelta(days=2))
    configure(workspace, "board", more='[digest]\nedition_at = "00:00"\n[source.board]\nevery = "9h"')
    clock.ahead = timedelta(minutes=1)
    for outcome, fetched in ((Outcome.BLOCKED, []), (Outcome.OK, ["1", "2"]), (Outcome.OK, ["1", "2"])):
        record_run(Result("board", outcome), "Board", clock(), 1)
        assert await tick(workspace, clock)
        assert (board.fetched(), board.searched()) == (fetched, [])
    assert (workspace.data / "jobs.html").exists()
    assert not any(edition.failures for edition in written_editions())


@pytest.mark.parametrize(
    ("zone", "at", "start", "first"),
    [
        ("America/New_York", "02:30", "2026-03-08T05:00Z", "07:30"),
        ("America/New_York", "01:30", "2026-11-01T04:00Z", "05:30"),
        ("Asia/Shanghai", "08:00", "2026-03-04T22:00Z", "00:00"),
    ],
)
async def test_ticks_make_one_edition_for_a_local_date(workspace, zone, at, start, first):
    configure(workspace, more=f'timezone = "{zone}"\n[digest]\nedition_at = "{at}"')
    for step in range(10):
        now = datetime.fromisoformat(start) + timedelta(minutes=30 * step)
        assert await tick(workspace, lambda now=now: now)
    assert [f"{edition.made:%H:%M}" for edition in written_editions()] == [first]


async def test_one_edition_catches_up_after_hours_or_days_without_a_run(workspace, clock):
    configure(workspace, more='timezone = "UTC"')
    for number, moment in enumerate(["05T07:50", "05T11:20", "05T11:25", "08T12:00", "08T12:05"]):
        clock.set(datetime.fromisoformat(f"2026-03-{moment}Z"))
        item = Item(source="s", id=str(number), title="Story", url=f"https://example.com/{number}", category="ai")
        save_items([(item, 1)], clock())
        assert await tick(workspace, clock)
    assert [(edition.day.day, edition.stories) for edition in written_editions()] == [(8, 2), (5, 2)]


async def test_a_task_that_crashes_fails_or_hangs_stops_no_other(workspace, clock, capsys):
    configure(workspace)
    (workspace.home / ".env").write_text("HOOK=hush-hush-value")
    last_ran, secret = threading.Event(), "hush-hush-value at https://chat.example/hook/abc123"

    def crash(*_):
        raise KeyError(secret)

    later = [
        PeriodicTask("first", always, crash),
        PeriodicTask("second", always, lambda *_: ["the server\nrefused"]),
        PeriodicTask("slow", always, lambda *_: [] if last_ran.wait(60) else ["held the last one up"]),
        PeriodicTask("idle", lambda *_: False, lambda *_: ["ran when not due"]),
        PeriodicTask("last", always, lambda *_: last_ran.set() or []),
    ]
    with logging_to(workspace):
        assert not await tick(workspace, clock, TaskRunner(clock, later, wait_seconds=0.05))
    logged, shown = log_file(workspace).read_text("utf-8"), capsys.readouterr().err
    assert (shown.count("ERROR"), "Traceback" in shown) == (2, False)
    for text in ("first: internal error: KeyError", "second: the server refused", "Traceback", "in crash"):
        assert text in logged
    assert "hush" not in logged + shown
    assert "abc123" not in logged + shown
