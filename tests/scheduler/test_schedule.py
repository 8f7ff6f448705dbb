from datetime import timedelta

import pytest

from browser_crawler.clock import parse_duration, utc_now
from browser_crawler.config.workspace import Workspace
from browser_crawler.crawling.schedule import next_run
from browser_crawler.errors import Outcome
from browser_crawler.model.results import Result
from browser_crawler.scheduler.schedule import Schedule
from browser_crawler.sources.catalog import enabled_names, load_sources
from browser_crawler.store.runs import record_run, source_states
from tests.crawling import api, write_source
from tests.scheduler.conftest import configure

pytestmark = pytest.mark.usefixtures("database")


def source(workspace, every):
    configure(workspace, "news")
    return write_source(workspace, f'every = "{every}"\n{api("http://127.0.0.1:1/")}')


def crawled(at, outcome=Outcome.OK):
    record_run(Result("news", outcome), "News", at, 1)


def is_due(workspace, now, lenient=False):
    return bool(Schedule(Workspace(workspace.home), lenient=lenient).due(now))


@pytest.mark.parametrize(
    ("every", "outcome", "waits"),
    [
        ("15m", Outcome.BROKEN, "15m 30m 1h 2h 2h 2h"),
        ("1d", Outcome.BLOCKED, "1d 1d"),
        ("1d", Outcome.UNREACHABLE, "1h 2h 4h 8h 16h 1d 1d"),
        ("15m", Outcome.SKIPPED, "1d 1d"),
    ],
)
def test_a_failing_source_backs_off_to_a_cap_and_recovers(workspace, every, outcome, waits):
    news, now = source(workspace, every), utc_now() + timedelta(hours=1)
    assert is_due(workspace, now)
    for ending, wait in [*((outcome, wait) for wait in waits.split()), (Outcome.OK, every)]:
        crawled(now, ending)
        now += parse_duration(wait)
        assert next_run(news, source_states()["news"]) == now
        assert (is_due(workspace, now - timedelta(seconds=1)), is_due(workspace, now)) == (False, True)


def test_a_tick_that_is_seconds_early_crawls_and_one_that_is_minutes_early_does_not(workspace):
    source(workspace, "15m")
    tick = utc_now()
    crawled(tick + timedelta(seconds=8))
    assert [is_due(workspace, tick + timedelta(minutes=n), lenient=True) for n in (10, 15)] == [False, True]


def test_a_clock_set_back_stalls_nothing(workspace):
    source(workspace, "15m")
    crawled(now := utc_now())
    assert [is_due(workspace, now - back) for back in (timedelta(seconds=5), timedelta(days=400))] == [False, True]


@pytest.mark.parametrize("file", [".env", "storage_state/news.json", "sources/news.py"])
def test_a_skipped_source_is_tried_once_as_soon_as_it_is_set_up(workspace, file):
    source(workspace, "15m")
    crawled(skipped := utc_now(), Outcome.SKIPPED)
    assert not is_due(workspace, utc_now())
    path = workspace.home / file
    path.parent.mkdir(exist_ok=True)
    while not path.exists() or path.stat().st_mtime <= skipped.timestamp():  # File times are coarse.
        path.write_text("")
    assert is_due(workspace, utc_now())
    crawled(utc_now(), Outcome.SKIPPED)
    assert not is_due(workspace, utc_now())


def test_an_edit_counts_at_once_and_a_bad_one_makes_the_source_due(workspace):
    source(workspace, "9h")
    crawled(utc_now() - timedelta(hours=2))
    assert not is_due(workspace, utc_now())
    news = source(workspace, "60m")
    assert is_due(workspace, utc_now())
    crawled(utc_now())
    (workspace.data / "timetable.json").write_text("{damaged")
    assert not is_due(workspace, utc_now())
    news.path.write_text("every = ")
    assert is_due(workspace, utc_now())


def test_the_schedule_agrees_with_the_sources_read_in_full(workspace):
    write_source(workspace, api("http://127.0.0.1:1/"), "Mine")
    workspace.settings_file.write_text('[source.V2EX]\nevery = "2 hours"')
    timings = Schedule(workspace).sources
    assert list(timings) == enabled_names(workspace)
    assert [(t.every, t.kind) for t in timings.values()] == [(s.every, s.kind) for s in load_sources(workspace)]
