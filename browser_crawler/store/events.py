"""Gives each new story its event, and finds the stories of an event."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from functools import cache, lru_cache
from typing import Any

from peewee import chunked, fn

from browser_crawler.pipeline.events import SAME_EVENT_WITHIN, Report, group_reports
from browser_crawler.store.database import db, execute_many, writing
from browser_crawler.store.deliveries import Pushed, story_key
from browser_crawler.store.models import StoredItem, Story

# A story that was in an edition before events were grouped has none stored, and stands for itself.
EVENT = fn.COALESCE(Story.event, Story.id)
_UNGROUPED = Story.event.is_null() & Story.edition.is_null()
_AT_ONCE = timedelta(days=7)  # So that an import of years is not held in memory whole.
# How far back, and for how many stories at most, new reports may change the grouping.
_REGROUPED_FOR, _MOST_REGROUPED = timedelta(days=1), 2_000
_ASSIGN = "UPDATE story SET event = ? WHERE id = ? AND edition IS NULL AND COALESCE(event, '') = ?"


def group_new_stories() -> None:
    """Gives each story that has no event one.

    Recent events that no edition or push has carried are grouped again with them, since a few reports are a poor
    guide to which words are rare. So the result hardly depends on the order in which the sources were crawled.
    """
    waiting = Story.select(Story.first_seen).where(_UNGROUPED).order_by(Story.first_seen).limit(1)
    while oldest := next(iter(waiting.clone()), None):
        start, end = oldest.first_seen, oldest.first_seen + _AT_ONCE
        new = _UNGROUPED & (Story.first_seen <= end)
        ids = [story for (story,) in db.execute(Story.select(Story.id).where(new)).fetchall()]
        near = Story.first_seen.between(start - SAME_EVENT_WITHIN, end + SAME_EVENT_WITHIN)
        loose = _uncarried(start - _REGROUPED_FOR, end)
        reports = _reports(new | (near & ~_UNGROUPED))
        groups = group_reports([each._replace(event=None) if each.id in loose else each for each in reports])
        events = dict(zip(ids, ids, strict=True)) | _with_former_ids(groups, loose)
        changes = [(event, story, loose.get(story, "")) for story, event in sorted(events.items())]
        with writing():
            if _uncarried(start - _REGROUPED_FOR, end) == loose:  # Otherwise another process was first.
                execute_many(_ASSIGN, [(event, story, former) for event, story, former in changes if event != former])


def _uncarried(since: datetime, until: datetime) -> dict[str, str]:
    """Returns each story's event, oldest first, for the events wholly of that time that no edition or push has had."""
    query = Story.select(Story.id, Story.event).where(
        Story.edition.is_null(), Story.event.is_null(False), Story.first_seen.between(since, until)
    )
    newest = db.execute(query.order_by(Story.first_seen.desc(), Story.id.desc()).limit(_MOST_REGROUPED)).fetchall()
    events: dict[str, str] = dict(reversed(newest))
    free = set(events)
    for batch in chunked(events, 1_000):
        pushed = Pushed.select(Pushed.key).where(Pushed.key.in_([story_key(story) for story in batch]))
        keys = {key for (key,) in db.execute(pushed).fetchall()}
        free -= {story for story in batch if story_key(story) in keys}
    members = stories_of(set(events.values()))
    return {story: event for story, event in events.items() if members[event] <= free}


def _with_former_ids(groups: Mapping[str, str], former: Mapping[str, str]) -> dict[str, str]:
    """Gives each new group the oldest id that one of its stories gave to an event, since the feeds have shown that."""
    ids: dict[str, str] = {}
    for story, event in former.items():
        if story == event and (group := groups.get(story)) and group in groups:
            ids.setdefault(group, story)
    return {story: ids.get(group, group) for story, group in groups.items()}


def _reports(condition: Any) -> list[Report]:
    item = StoredItem
    texts = item.source, item.title, item.summary, item.url
    query = Story.select(
        Story.id, Story.event, Story.edition, fn.COALESCE(item.published, item.first_seen), *texts
    ).join(item, on=item.story == Story.id)
    moment: Any = lru_cache(maxsize=4096)(Story.first_seen.python_value)  # A page's items share their time.
    sources_of = cache(lambda source: frozenset([source]))
    by_story: dict[str, list[Report]] = defaultdict(list)
    rows = db.execute(query.where(condition, ~item.old).order_by(item.id)).fetchall()
    for story, event, edition, time, source, title, summary, url in rows:
        about = (title,), summary or "", url
        by_story[story].append(Report(story, event or (edition and story), moment(time), sources_of(source), *about))
    return [reports[0] if len(reports) == 1 else _merged(reports) for reports in by_story.values()]


def _merged(reports: Sequence[Report]) -> Report:
    return reports[0]._replace(
        time=max(each.time for each in reports),
        sources=frozenset(source for each in reports for source in each.sources),
        titles=tuple(dict.fromkeys(title for each in reports for title in each.titles)),
        summary=max((each.summary for each in reports), key=len),
    )


def with_same_event(stories: Any) -> Any:
    """Returns a query for the ids of all the stories that have the event of one of `stories`, a query for ids."""
    given, member = Story.alias("given"), Story.alias("member")
    events = given.select(fn.COALESCE(given.event, given.id).alias("id")).where(given.id.in_(stories)).distinct()
    events = events.alias("events")
    return member.select(member.id).join(events, on=(member.event == events.c.id) | (member.id == events.c.id))


def events_of(stories: Iterable[str]) -> dict[str, str]:
    query: Any = Story.select(Story.id, EVENT).tuples()
    return {story: event for batch in chunked(stories, 400) for story, event in query.where(Story.id.in_(batch))}


def stories_of(events: Iterable[str]) -> dict[str, set[str]]:
    """Returns the ids of each event's stories, and its own."""
    found = {event: {event} for event in events}
    for batch in chunked(found, 400):
        for story, event in db.execute(Story.select(Story.id, Story.event).where(Story.event.in_(batch))).fetchall():
            found[event].add(story)
    return found
