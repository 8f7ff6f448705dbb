"""Gives each new story its event, and finds the stories of an event."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Any

from peewee import chunked, fn

from browser_crawler.pipeline.events import SAME_EVENT_WITHIN, Report, group_reports
from browser_crawler.store.database import db, execute_many, writing
from browser_crawler.store.models import StoredItem, Story

# A story that was in an edition before events were grouped has none stored, and stands for itself.
EVENT = fn.COALESCE(Story.event, Story.id)
_UNGROUPED = Story.event.is_null() & Story.edition.is_null()
_AT_ONCE = timedelta(days=7)  # So that an import of years is not held in memory whole.
_ASSIGN = "UPDATE story SET event = ? WHERE id = ? AND event IS NULL"


def group_new_stories() -> None:
    """Gives each story that has no event one, which never changes afterwards."""
    waiting = Story.select(Story.first_seen).where(_UNGROUPED).order_by(Story.first_seen).limit(1)
    while oldest := next(iter(waiting.clone()), None):
        start, end = oldest.first_seen, oldest.first_seen + _AT_ONCE
        new = _UNGROUPED & (Story.first_seen <= end)
        ids = [story for (story,) in db.execute(Story.select(Story.id).where(new)).fetchall()]
        near = Story.first_seen.between(start - SAME_EVENT_WITHIN, end + SAME_EVENT_WITHIN)
        events = dict(zip(ids, ids, strict=True)) | group_reports(_reports(new | (near & ~_UNGROUPED)))
        with writing():
            execute_many(_ASSIGN, [(event, story) for story, event in sorted(events.items())])


def _reports(condition: Any) -> list[Report]:
    item = StoredItem
    texts = item.source, item.title, item.summary, item.url
    query = Story.select(
        Story.id, Story.event, Story.edition, fn.COALESCE(item.published, item.first_seen), *texts
    ).join(item, on=item.story == Story.id)
    rows = defaultdict(list)
    for story, event, edition, *fields in db.execute(query.where(condition, ~item.old).order_by(item.id)).fetchall():
        rows[story, event or (edition and story)].append(fields)
    reports = []
    for (story, event), items in rows.items():
        times, sources, titles, summaries, urls = zip(*items, strict=True)
        time: datetime = max(map(Story.first_seen.python_value, times))
        summary = max(filter(None, summaries), key=len, default="")
        reports.append(Report(story, event, time, frozenset(sources), tuple(dict.fromkeys(titles)), summary, urls[0]))
    return reports


def with_same_event(stories: Any) -> Any:
    """Returns a query for the ids of all the stories that have the event of one of `stories`, a query for ids."""
    given, member = Story.alias("given"), Story.alias("member")
    events = given.select(fn.COALESCE(given.event, given.id)).where(given.id.in_(stories))
    return member.select(member.id).where(member.event.in_(events)) | member.select(member.id).where(
        member.id.in_(events)
    )


def events_of(stories: Iterable[str]) -> dict[str, str]:
    query: Any = Story.select(Story.id, EVENT).tuples()
    return {story: event for batch in chunked(stories, 400) for story, event in query.where(Story.id.in_(batch))}


def stories_of(events: Iterable[str]) -> dict[str, set[str]]:
    """Returns the ids of each event's stories, and its own."""
    found = {event: {event} for event in events}
    for batch in chunked(found, 400):
        for story in Story.select(Story.id, Story.event).where(Story.event.in_(batch)):
            found[story.event or story.id].add(story.id)
    return found
