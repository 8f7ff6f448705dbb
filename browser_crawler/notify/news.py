"""Chooses what a destination gets: its share of the editions and the weeks, and the stories on its watch list."""

from collections.abc import Iterable, Sequence
from datetime import date, datetime, timedelta

from browser_crawler.config.push import Destination
from browser_crawler.config.workspace import Workspace
from browser_crawler.digest.contents import period_digest
from browser_crawler.digest.formats import period_of
from browser_crawler.digest.preferences import preferences_of
from browser_crawler.digest.ranking import RankedStory, top_stories
from browser_crawler.digest.stories import DAY, stories_listed, stories_of_editions
from browser_crawler.i18n import Translator
from browser_crawler.notify.messages import Entry, Message
from browser_crawler.notify.outbox import queue_message
from browser_crawler.pipeline.words import Words
from browser_crawler.store.database import writing
from browser_crawler.store.deliveries import (
    DestinationState,
    claim_keys,
    editions_made_after,
    items_seen_after,
    keys_pushed,
    newest_item,
    story_key,
    withdraw,
)
from browser_crawler.store.events import events_of, group_new_stories, stories_of
from browser_crawler.store.stories import source_titles
from browser_crawler.views.filters import WEEK_PAGE, page_name, shorten

MOST_EDITIONS = 31
_USUAL_LIMIT = 7
_WIDELY_REPORTED = 3  # With this many outlets, a story is pushed even if no category fits it.
# A crawl stores its items a while after it stamps them, so each look at the watch list overlaps the one before.
_OVERLAP = timedelta(hours=1)


def queue_watched(workspace: Workspace, state: DestinationState, now: datetime) -> None:
    terms, newest = workspace.settings.push[state.name].watch, newest_item()
    if not terms or newest == state.watched_item:
        return
    chosen = workspace.settings.push[state.name].sources
    watched, matches = Words(terms), []
    since = max(state.watched or now, now - DAY) - _OVERLAP
    for item in items_seen_after(since):
        if chosen and item.source not in chosen:
            continue
        if workspace.settings.filter.blocks(item.title, item.summary, item.url):
            continue
        if found := watched.found_in(item.title) or watched.found_in(item.summary or ""):
            matches.append((item, found))
    group_new_stories()
    events, sources = events_of({item.story for item, _ in matches}), source_titles()
    had = _events_pushed(state.name, events.values())
    fresh = [
        (event, item, found) for item, found in matches if (event := events.get(item.story, item.story)) not in had
    ]
    recent = stories_listed(now, now - since, workspace.settings.filter, preferences_of(workspace)) if fresh else []
    outlets, words = {story.id: story.outlets for story in recent}, workspace.settings.translator()
    entries = []
    for event, item, found in fresh:
        note = _with_outlets(" · ".join([sources.get(item.source, item.source), *found]), outlets.get(event, 1), words)
        entries.append(Entry(story_key(event), item.title, item.url, note, item.summary and shorten(item.summary)))
    queue_message(state.name, "watch", Message(words.titled(words("push.watch")), entries=tuple(entries)))
    state.watched, state.watched_item = now, newest
    state.save()


def queue_editions(workspace: Workspace, state: DestinationState) -> None:
    """Queues one push for all the editions since the last push that arrived, and the week's push if it is due."""
    send = workspace.settings.push[state.name].send
    if not ({"editions", "weekly"} & set(send) and (newest := editions_made_after(state.covered, 1))):
        return
    if "weekly" in send:
        _queue_week(workspace, state.name, *next(iter(newest.items())))
    if "editions" not in send:
        state.covered_before = state.covered = max(newest.values())
        state.save()
        return
    with writing():
        if withdraw(state.name, "edition"):
            state.covered = state.covered_before
            state.save()
    editions = editions_made_after(state.covered, MOST_EDITIONS)
    message = _edition_message(workspace, state.name, sorted(editions))
    with writing():
        queue_message(state.name, "edition", message)
        state.covered_before, state.covered = state.covered, max(editions.values())
        state.save()


def _edition_message(workspace: Workspace, name: str, days: Sequence[date]) -> Message:
    settings, words = workspace.settings, workspace.settings.translator()
    stories = stories_of_editions(days, settings.filter, preferences_of(workspace))
    wanted = _wanted(stories, settings.push[name])
    had = _events_pushed(name, (story.id for story in wanted))
    limit = settings.push[name].limit or settings.digest.top or _USUAL_LIMIT
    best = top_stories((story for story in wanted if story.id not in had), limit)
    entries = tuple(_entry(story_key(story.id), story, words) for story in best)
    if len(days) == 1:
        period, rest, page = words.day(days[0]), "rest", page_name(days[0])
    else:
        period = words("period", since=words.day(days[0]), until=words.day(days[-1]))
        rest, page = "rest_of_several", "archive.html"
    label = words(f"push.{rest}", n=len(days), stories=words("stories", n=len(stories)))
    more = Entry("", label, settings.digest.url + page) if settings.digest.url else None
    return Message(words.titled(period), entries=entries, more=more)


def _queue_week(workspace: Workspace, name: str, day: date, made: datetime) -> None:
    """Queues the last seven days' push, with the first edition of each calendar week."""
    week = f"week:{day:%G-%V}"
    if keys_pushed(name, [week]):
        return
    settings, words, digest = workspace.settings, workspace.translator(), period_digest(workspace, made)
    wanted = _wanted(digest.stories, settings.push[name])
    best = top_stories(wanted, settings.push[name].limit or digest.settings.top or _USUAL_LIMIT)
    ids = {story.id for story in wanted}
    terms = words("comma").join(each.term for each in digest.terms or () if each.events & ids)
    label = words("events.whole_week", stories=words("stories", n=len(digest.stories)))
    message = Message(
        words.titled(period_of(digest, words)),
        (words("events.terms_line", terms=terms),) if terms else (),
        # It looks back, so it repeats stories that the destination has had.
        tuple(_entry(f"{week}:{story.id}", story, words) for story in best),
        Entry("", label, settings.digest.url + WEEK_PAGE) if settings.digest.url else None,
    )
    with writing():
        if claim_keys(name, [week]):
            queue_message(name, "week", message)


def _entry(key: str, story: RankedStory, words: Translator) -> Entry:
    note = _with_outlets(" / ".join(list(dict.fromkeys(map(words.listing, story.listings)))[:3]), story.outlets, words)
    return Entry(key, story.title, story.url, note, story.summary and shorten(story.summary))


def _with_outlets(note: str, outlets: int, words: Translator) -> str:
    if outlets == 1:
        return note
    return words("events.outlets_and_listings", outlets=words("events.outlets", n=outlets), listings=note)


def _events_pushed(name: str, events: Iterable[str]) -> set[str]:
    """Returns the events that a destination has had, under their own id or that of any of their stories."""
    stories = stories_of(events)
    had = keys_pushed(name, (story_key(each) for ids in stories.values() for each in ids))
    return {event for event, ids in stories.items() if not had.isdisjoint(map(story_key, ids))}


def _wanted(stories: Sequence[RankedStory], destination: Destination) -> list[RankedStory]:
    if destination.sources:
        stories = [story for story in stories if any(at.source in destination.sources for at in story.listings)]
    if destination.categories:
        stories = [story for story in stories if story.category in destination.categories]
    elif not (destination.keywords or destination.sources):
        stories = [story for story in stories if story.category != "general" or story.outlets >= _WIDELY_REPORTED]
    if not destination.keywords:
        return list(stories)
    keywords = Words(destination.keywords)
    return [
        story
        for story in stories
        if any(map(keywords.found_in, (story.summary or "", *(listing.title for listing in story.listings))))
    ]
