"""The queries that only slow tests reach, so that they too run on both databases."""

import time
from datetime import UTC, datetime, timedelta

import pytest

from browser_crawler.model.items import Item
from browser_crawler.model.results import Result, Shape
from browser_crawler.store import baselines, deliveries, items, job_progress, jobs, outbox, runs, stories, throttle
from browser_crawler.store.items import save_items, search_items
from browser_crawler.store.job_search import JobQuery, find_jobs, find_openings
from browser_crawler.store.outbox import RecordKind, RecordState
from tests.jobs.board import Board

NOW = datetime(2026, 3, 5, tzinfo=UTC)
HOUR = timedelta(hours=1)
pytestmark = pytest.mark.usefixtures("database")


def save_item():
    save_items([(Item("hn", "1", "100% Python 爬虫", "https://example.com/", score=2**40, category="ai"), 1)], NOW)


def test_turns_rests_and_cached_bytes():
    turns = [throttle.take_turn("host", time.time(), 1000) for _ in range(3)]
    assert [round((turn - turns[0]) / 1000) for turn in turns] == [0, 1, 2]
    for key, hours in [("a_b:1", 2), ("a_b:1", 1), ("axb:1", 1)]:
        throttle.start_cooldown(key, NOW + hours * HOUR, "why")
    assert throttle.active_cooldown("a_b:1", NOW).until == NOW + 2 * HOUR
    throttle.end_cooldowns("a_b:")
    assert (throttle.active_cooldown("a_b:1", NOW), throttle.active_cooldown("axb:1", NOW).reason) == (None, "why")
    for body in (b"old", bytes(range(256))):
        throttle.cache("key", body, NOW)
    assert bytes(throttle.cached("key").body) == bytes(range(256))


def test_what_a_source_has_given():
    save_item()
    runs.record_run(Result("hn", route=1), "HN", NOW, 1)
    baselines.note_healthy("hn", 1, "", Shape(30, {"title": 29}))
    assert [len(search_items([word], 9)) for word in ("0% pY", "爬虫", "1_0")] == [1, 1, 0]
    assert (baselines.usual_shape("hn", 1), runs.newest_run()) == (Shape(30, {"title": 29}), 1)
    assert (items.recent_records("hn")[0]["score"], runs.last_healthy_crawl("hn", 1)) == (2**40, NOW)
    assert len(deliveries.items_seen_after(NOW - HOUR)) == 1


def test_an_edition_is_claimed_finished_and_pushed_once():
    save_item()
    day = NOW.date()
    assert stories.stories_waiting(NOW)
    for made in (NOW, NOW + HOUR):
        stories.claim_edition(day, made, [])
    stories.record_written(day, 1, "Headline")
    assert (
        stories.unfinished_editions() == [stories.find_edition(day)] == [stories.Edition(day, NOW, (), 1, "Headline")]
    )
    assert [stories.finish_edition(day) for _ in "12"] == [True, False]
    assert [entry.score for entry in stories.entries_of_editions([day])] == [2**40]
    assert (deliveries.latest_finished_edition(), deliveries.publications()) == (str(day), {})
    assert [deliveries.claim_keys("team", keys) for keys in ("a", "ab")] == [{"a"}, {"b"}]
    assert deliveries.keys_pushed("team", "bc") == {"b"}


def test_a_job_is_met_again_and_closed(workspace, site):
    Board(site).stock(workspace, [1, 2], NOW)
    first, second = jobs.open_jobs_after("board", 0)
    assert jobs.mark_seen(first, "RUST", NOW + HOUR).keywords == ["python", "RUST"]
    assert [job["file_name"] for job in find_jobs(JobQuery(keywords=["rust"]))] == [first.file_name]
    assert [each.file_names for each in find_openings(JobQuery(keywords=["rust"]))] == [[first.file_name]]
    assert (jobs.may_be_ours(first), jobs.job_at("board", second.fields["url"])) == (True, second)
    jobs.close_job("board", 7, first, "99", NOW)
    assert jobs.job_counts() == {("board", "open"): 1, ("board", "closed"): 1}
    outbox.postpone(outbox.find(second.file_name), NOW, "no answer", None)
    assert [record.reason for record in outbox.troubles("board", 5)] == ["no answer"]
    assert outbox.counts()["board", RecordKind.EXPIRY, RecordState.PENDING] == 1


def test_how_far_searches_and_sweeps_have_come():
    job_progress.save_search("board", "k", search={}, state=job_progress.DONE, route=1, place={}, updated=NOW)
    job_progress.finish_round("board", ["k"])
    assert [search.state for search in job_progress.searches_of("board")] == [job_progress.FINISHED]
    for last in "12":
        job_progress.save_cursor("board", "default", False, last, NOW, finished=True)
        job_progress.save_closure("board", "default", "job", f"url {last}", NOW)
    assert job_progress.cursor_of("board", "default", True) is None
    assert job_progress.cursor_of("board", "default", False).last_id == "2"
    assert [closure.url for closure in job_progress.closures_of("board")] == ["url 2"]
