"""Chooses what a destination gets: its share of the editions, and the stories on its watch list."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta

from browser_crawler.config.push import Destination
from browser_crawler.config.workspace import Workspace
from browser_crawler.digest.ranking import RankedStory, top_stories
from browser_crawler.digest.stories import DAY, stories_of_editions
from browser_crawler.notify.messages import Entry, Message
from browser_crawler.notify.outbox import queue_message
from browser_crawler.pipeline.words import Words
from browser_crawler.store.database import writing
from browser_crawler.store.deliveries import (
    DestinationState,
    editions_made_after,
    items_seen_after,
    keys_pushed,
    newest_item,
    story_key,
    withdraw,
)
from browser_crawler.store.stories import source_titles
from browser_crawler.views.filters import page_name, shorten

MOST_EDITIONS = 31
_USUAL_LIMIT = 7
# A crawl stores its items a while after it stamps them, so each look at the watch list overlaps the one before.
_OVERLAP = timedelta(hours=1)


def queue_watched(workspace: Workspace, state: DestinationState, now: datetime) -> None:
    terms, newest = workspace.settings.push[state.name].watch, newest_item()
    if not terms or newest == state.watched_item:
        return
    chosen = workspace.settings.push[state.name].sources
    watched, sources, entries = Words(terms), source_titles(), []
    for item in items_seen_after(max(state.watched or now, now - DAY) - _OVERLAP):
        if chosen and item.source not in chosen:
            continue
        if workspace.settings.filter.blocks(item.title, item.summary, item.url):
            continue
        if found := watched.found_in(item.title) or watched.found_in(item.summary or ""):
            note = " · ".join([sources.get(item.source, item.source), *found])
            entries.append(
                Entry(story_key(item.story), item.title, item.url, note, item.summary and shorten(item.summary))
            )
    words = workspace.settings.translator()
    queue_message(state.name, "watch", Message(words.titled(words("push.watch")), entries=tuple(entries)))
    state.watched, state.watched_item = now, newest
    state.save()


def queue_editions(workspace: Workspace, state: DestinationState) -> None:
    """Queues one push for all the editions since the last push that arrived."""
    if "editions" not in workspace.settings.push[state.name].send or not editions_made_after(state.covered, 1):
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
    stories = stories_of_editions(days, settings.filter)
    wanted = _wanted(stories, settings.push[name])
    had = keys_pushed(name, (story_key(story.id) for story in wanted))
    limit = settings.push[name].limit or settings.digest.top or _USUAL_LIMIT
    entries = tuple(
        Entry(
            story_key(story.id),
            story.title,
            story.url,
            " / ".join(map(words.listing, story.listings[:3])),
            story.summary and shorten(story.summary),
        )
        for story in top_stories((story for story in wanted if story_key(story.id) not in had), limit)
    )
    if len(days) == 1:
        period, rest, page = words.day(days[0]), "rest", page_name(days[0])
    else:
        period = words("period", since=words.day(days[0]), until=words.day(days[-1]))
        rest, page = "rest_of_several", "archive.html"
    label = words(f"push.{rest}", n=len(days), stories=words("stories", n=len(stories)))
    more = Entry("", label, settings.digest.url + page) if settings.digest.url else None
    return Message(words.titled(period), entries=entries, more=more)


def _wanted(stories: Sequence[RankedStory], destination: Destination) -> list[RankedStory]:
    if destination.sources:
        stories = [story for story in stories if any(at.source in destination.sources for at in story.listings)]
    if destination.categories:
        stories = [story for story in stories if story.category in destination.categories]
    elif not (destination.keywords or destination.sources):
        stories = [story for story in stories if story.category != "general"]
    if not destination.keywords:
        return list(stories)
    keywords = Words(destination.keywords)
    return [
        story
        for story in stories
        if any(map(keywords.found_in, (story.summary or "", *(listing.title for listing in story.listings))))
    ]
