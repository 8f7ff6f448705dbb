"""What the digest reads and writes: the items of a set of stories, failed sources, and editions."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import lru_cache
from typing import Any, NamedTuple

from peewee import Case, chunked, fn

from browser_crawler.errors import Outcome
from browser_crawler.store.database import db, writing
from browser_crawler.store.events import EVENT, group_new_stories, with_same_event
from browser_crawler.store.models import Score, SourceState, StoredEdition, StoredItem, Story
from browser_crawler.store.runs import latest_runs

GAIN_PERIOD = timedelta(hours=3)


class FailedSource(NamedTuple):
    """All that may be published about a failed source."""

    title: str
    outcome: str
    partly_read: bool = False  # The crawl gave items, and one of its pages or lists failed.


@dataclass(frozen=True, slots=True)
class Edition:
    day: date
    made: datetime
    failures: tuple[FailedSource, ...]
    stories: int | None
    headline: str | None


class StoryItem(NamedTuple):
    """One item of a story. `before` and `after` are its count at each end of the gain period, if it was seen again."""

    story_first_seen: datetime
    extra: dict[str, Any]
    event: str | None  # None in an edition that was made before events were grouped.
    story: str
    source: str
    title: str
    url: str
    summary: str | None
    category: str
    score: int | None
    comments: int | None
    discussion: str | None
    position: int | None
    before: int | None
    after: int | None


def entries_first_seen(since: datetime, until: datetime) -> list[StoryItem]:
    """Returns the items of the events that have a story first seen after `since` and up to `until`."""
    stories = Story.select(Story.id).where(Story.first_seen > since, Story.first_seen <= until)
    return _entries(with_same_event(stories), until)


def leading_entries(since: datetime, until: datetime, each_source: int, newest: int) -> list[StoryItem]:
    """Returns the part of `entries_first_seen` that can lead the ranking, and the `newest` stories.

    That is each source's items with the highest counts or places, and whatever has more than one item.
    """
    item, in_time = StoredItem.alias("listed"), (Story.first_seen > since) & (Story.first_seen <= until)
    merits = (fn.COALESCE(item.score, 0).desc(), fn.COALESCE(item.comments, 0).desc(), item.position.asc(nulls="last"))
    place = fn.ROW_NUMBER().over(partition_by=[item.source], order_by=merits).alias("place")
    size = fn.COUNT(item.id).over(partition_by=[EVENT]).alias("size")
    rank = fn.ROW_NUMBER().over(order_by=[Story.first_seen.desc()]).alias("age")
    listed = Story.select(Story.id, place, size, rank).join(item, on=item.story == Story.id).where(in_time, ~item.old)
    day: Any = listed.alias("day")
    leading = day.select_from(day.c.id).where((day.c.place <= each_source) | (day.c.size > 1) | (day.c.age <= newest))
    return _entries(with_same_event(leading), until)


def count_first_seen(since: datetime, until: datetime) -> int:
    return int(Story.select().where(Story.first_seen > since, Story.first_seen <= until).count())


def titles_first_seen(since: datetime, until: datetime) -> list[tuple[str, datetime, str, str | None, str]]:
    """Returns the event, time, title, summary and link of each item first seen in that time."""
    item = StoredItem
    query: Any = item.select(EVENT, item.first_seen, item.title, item.summary, item.url)
    query = query.join(Story, on=Story.id == item.story)
    return list(query.where(item.first_seen > since, item.first_seen <= until, ~item.old).tuples())


def entries_listed(since: datetime, until: datetime, at: datetime) -> list[StoryItem]:
    """Returns the items of the events that a source began to list in that time, even if another had them earlier."""
    fresh = StoredItem.alias()
    listed = fresh.select(fresh.story).where(fresh.first_seen > since, fresh.first_seen <= until, ~fresh.old)
    return _entries(with_same_event(listed), at)


def events_carried_before(day: date, events: Collection[str]) -> set[str]:
    """Returns those of the events that an edition before that day has."""
    earlier: Any = Story.select(EVENT).where(Story.edition < day.isoformat()).tuples()
    return {
        event
        for batch in chunked(events, 400)
        for (event,) in earlier.where(Story.event.in_(batch) | Story.id.in_(batch))
        if event in events
    }


def entries_of_editions(days: Iterable[date]) -> list[StoryItem]:
    keys = [day.isoformat() for day in days]
    editions = _editions(StoredEdition.select().where(StoredEdition.day.in_(keys)))
    if not editions:
        return []
    return _entries(Story.select(Story.id).where(Story.edition.in_(keys)), max(each.made for each in editions))


def _entries(stories: Any, at: datetime) -> list[StoryItem]:
    item, start = StoredItem, at - GAIN_PERIOD
    # Where a site has no votes, its replies are what grows.
    count = Case(None, [(item.score.is_null(), Score.comments)], Score.score)
    history = Score.select(count).where(Score.item == item.id, count.is_null(False)).limit(1)
    latest = history.order_by(Score.seen.desc())
    before = fn.COALESCE(latest.where(Score.seen <= start), history.order_by(Score.seen))
    may_have_grown = (item.last_seen > start) & (item.last_seen != item.first_seen)
    ends = [Case(None, [(may_have_grown, end)]) for end in (before, latest.where(Score.seen <= at))]
    columns = [getattr(item, name) for name in StoryItem._fields[3:-2]]
    query = (
        item.select(Story.first_seen, item.extra, Story.event, *columns, *ends)
        .join(Story, on=Story.id == item.story)
        .where(item.story.in_(stories), ~item.old)
    )
    # The bare cursor: peewee's conversion of every column would take longer than the query.
    moment: Any = lru_cache(maxsize=4096)(Story.first_seen.python_value)  # A page's stories share their time.
    extra = item.extra.python_value
    return [StoryItem(moment(row[0]), extra(row[1]) or {}, *row[2:]) for row in db.execute(query).fetchall()]


def source_titles() -> dict[str, str]:
    return {state.name: state.title for state in SourceState.select(SourceState.name, SourceState.title)}


def failed_sources(enabled: Collection[str] | None) -> tuple[FailedSource, ...]:
    return tuple(
        FailedSource(state.title, state.outcome, any(run.found for run in latest_runs(state.name, 1)))
        for state in SourceState.select().order_by(SourceState.name)
        if Outcome(state.outcome).failed and (enabled is None or state.name in enabled)
    )


def find_edition(day: date) -> Edition | None:
    return next(iter(_editions(StoredEdition.select().where(StoredEdition.day == day.isoformat()))), None)


def written_editions(limit: int | None = None) -> list[Edition]:
    """Returns the written editions, newest first."""
    query = StoredEdition.select().where(StoredEdition.stories.is_null(False))
    return _editions(query.order_by(StoredEdition.day.desc()).limit(limit))


def unfinished_editions() -> list[Edition]:
    """Returns the unfinished editions, oldest first."""
    return _editions(StoredEdition.select().where(~StoredEdition.finished).order_by(StoredEdition.day))


def _editions(query: Any) -> list[Edition]:
    return [
        Edition(date.fromisoformat(day), made, tuple(FailedSource(*each) for each in failures), stories, headline)
        for day, made, failures, stories, headline, _ in query.tuples()
    ]


def stories_waiting(seen_by: datetime) -> bool:
    return bool(Story.select().where(Story.edition.is_null(), Story.first_seen <= seen_by).exists())


def claim_edition(day: date, now: datetime, failures: Iterable[FailedSource]) -> None:
    """Give the day's edition every story that has none, unless somebody else has begun that edition."""
    group_new_stories()  # Most of the work, before the lock that other writers wait for.
    with writing():
        group_new_stories()
        insert = StoredEdition.insert(day=day.isoformat(), made=now, failures=list(failures)).on_conflict_ignore()
        if insert.as_rowcount().execute():
            Story.update(edition=day.isoformat(), event=EVENT).where(Story.edition.is_null()).execute()


def record_written(day: date, stories: int, headline: str | None) -> None:
    StoredEdition.update(stories=stories, headline=headline).where(StoredEdition.day == day.isoformat()).execute()


def finish_edition(day: date) -> bool:
    """Marks an edition as finished. Returns True for exactly one caller."""
    unfinished = (StoredEdition.day == day.isoformat()) & ~StoredEdition.finished
    return bool(StoredEdition.update(finished=True).where(unfinished).execute())
