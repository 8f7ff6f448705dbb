"""Writes the newest stories as Atom (RFC 4287) and as JSON Feed 1.1."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from html import escape
from itertools import pairwise
from xml.etree.ElementTree import Element, SubElement, tostring

from browser_crawler.clock import iso
from browser_crawler.config.workspace import Workspace
from browser_crawler.digest.preferences import preferences_of
from browser_crawler.digest.ranking import RankedStory, top_stories
from browser_crawler.digest.stories import DAY, leading_stories, stories_between
from browser_crawler.i18n import Translator
from browser_crawler.model.items import clean_text
from browser_crawler.store.stories import count_first_seen
from browser_crawler.views.filters import shorten

FEED_STORIES = 1_000
FEED_PERIOD = timedelta(days=7)
_BEST_SHARE = 0.7  # Of a full feed, at most this much is kept for each day's best stories.
_MOST_RANKED = 2_000  # Of an earlier day's stories. Every refresh of the site ranks them again.


@dataclass(frozen=True)
class Feed:
    title: str
    url: str | None
    language: str
    updated: datetime
    entries: list[tuple[RankedStory, str]]  # Each story with its HTML.


def recent_feed(workspace: Workspace, now: datetime, last_day: Sequence[RankedStory]) -> Feed:
    """Makes the feed of the last week. `last_day` are the index's stories, so that they are ranked only once."""
    words = workspace.translator()
    stories = _recent_stories(workspace, now, last_day)
    stories.sort(key=lambda story: story.first_seen, reverse=True)
    entries = [(each, _html(each, words)) for each in stories]
    return Feed(words.title, workspace.settings.digest.url, words.tag, now, entries)


def _recent_stories(workspace: Workspace, now: datetime, last_day: Sequence[RankedStory]) -> list[RankedStory]:
    """Returns the period's stories. If they are too many, each day's best stay, and then the newest."""
    reader, since = (workspace.settings.filter, preferences_of(workspace)), now - FEED_PERIOD
    if count_first_seen(since, now + DAY) <= FEED_STORIES:
        return stories_between(since, now + DAY, *reader)
    ends = [now - DAY * back for back in range(1, FEED_PERIOD.days + 1)]
    each_day = max(1, int(FEED_STORIES * _BEST_SHARE / len(ends)))
    days = [[story for story in last_day if story.first_seen > ends[0]]]
    for end, start in pairwise(ends):
        if count_first_seen(start, end) <= _MOST_RANKED:
            days.append(stories_between(start, end, *reader))
        else:
            room = FEED_STORIES - sum(map(len, days))
            days.append(leading_stories(start, end, *reader, each_source=2 * each_day, newest=room))
    best = {story.id for day in days for story in top_stories(day, each_day)}
    stories = [story for day in days for story in day]
    return sorted(stories, key=lambda story: (story.id in best, story.first_seen), reverse=True)[:FEED_STORIES]


def atom_feed(feed: Feed) -> bytes:
    root = Element("feed", {"xmlns": "http://www.w3.org/2005/Atom", "xml:lang": feed.language})
    _add(root, "id", feed.url or "urn:browser-crawler:digest")
    _add(root, "title", feed.title)
    _add(root, "updated", iso(feed.updated))
    _add(SubElement(root, "author"), "name", feed.title)
    SubElement(root, "link", rel="self", href=f"{feed.url or ''}feed.xml")
    SubElement(root, "link", rel="alternate", type="text/html", href=feed.url or "index.html")
    for story, html in feed.entries:
        entry, seen = SubElement(root, "entry"), iso(story.first_seen)
        _add(entry, "id", _permanent_id(story))
        _add(entry, "title", story.title, type="text")
        if story.url:
            SubElement(entry, "link", href=clean_text(story.url))
        _add(entry, "published", seen)
        # Not the time of the latest score: some readers show an updated entry as unread again.
        _add(entry, "updated", seen)
        SubElement(entry, "category", term=clean_text(story.category))
        _add(entry, "content", html, type="html")
    return bytes(tostring(root, encoding="utf-8", xml_declaration=True))


def json_feed(feed: Feed) -> str:
    addresses = {"home_page_url": feed.url, "feed_url": f"{feed.url}feed.json"} if feed.url else {}
    items = [
        {
            "id": _permanent_id(story),
            **({"url": story.url} if story.url else {}),
            "title": story.title,
            "content_html": html,
            "date_published": iso(story.first_seen),
            "tags": [story.category],
        }
        for story, html in feed.entries
    ]
    head = {"version": "https://jsonfeed.org/version/1.1", "title": feed.title, "language": feed.language}
    return json.dumps({**head, **addresses, "items": items}, ensure_ascii=False)


def _permanent_id(story: RankedStory) -> str:
    return f"urn:browser-crawler:story:{story.id}"


def _add(parent: Element, tag: str, text: str, **attributes: str) -> None:
    # ElementTree writes control characters as they are, and one of them makes the whole feed unreadable.
    SubElement(parent, tag, attributes).text = clean_text(text)


def _link(text: str, url: str | None) -> str:
    return f'<a href="{escape(url)}">{escape(text)}</a>' if url else escape(text)


def _html(story: RankedStory, words: Translator) -> str:
    lines = [escape(shorten(story.summary))] if story.summary else []
    lines += (_link(words.listing(each), each.discussion) for each in story.own_listings)
    for each in story.other_reports:
        lines.append(f"{_link(each.title, each.url)} — {_link(words.listing(each), each.discussion)}")
    return "".join(f"<p>{line}</p>" for line in lines)
