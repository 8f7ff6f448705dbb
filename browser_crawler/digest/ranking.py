"""Ranks stored items as stories. Stars, points and replies don't compare, so it uses places within each source."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from heapq import nlargest
from itertools import islice
from typing import Any

from browser_crawler.clock import iso
from browser_crawler.redaction import strip_credentials
from browser_crawler.store.stories import StoryItem

OTHER_SITE_BONUS = 0.3
RISING_BONUS = 0.05
RISING_GAIN, RISING_GROWTH, RISING_SHARE = 10, 0.2, 0.1
# In `top_stories`, each pick lowers the worth of the stories that are like it.
SAME_SOURCE, SAME_CATEGORY, GENERAL = 0.8, 0.93, 0.4

_WEB_ADDRESS = re.compile(r"(https?://)([^/?#\\@\s].*)", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Listing:
    """Describes a story as one source lists it."""

    source: str
    source_title: str
    title: str
    score: int | None
    comments: int | None
    discussion: str | None


@dataclass(frozen=True, slots=True)
class RankedStory:
    """Holds a story with its listings, best first. `url` and each `discussion` are safe to publish, or None."""

    id: str
    title: str
    url: str | None
    summary: str | None
    category: str
    first_seen: datetime
    rank: float  # Higher is better: below 1 for a place within one source, plus bonuses.
    rising: bool
    listings: tuple[Listing, ...]

    def to_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "title": self.title,
            "url": self.url,
            "summary": self.summary,
            "category": self.category,
            "first_seen": iso(self.first_seen),
            "rank": round(self.rank, 4),
            "rising": self.rising,
            "listings": [
                {"source": at.source, "score": at.score, "comments": at.comments, "discussion": at.discussion}
                for at in self.listings
            ],
        }


def live_link(url: str | None) -> str | None:
    """Returns an http(s) address without the password that it may inherit from a private feed's address."""
    found = _WEB_ADDRESS.fullmatch(strip_credentials(url or ""))
    return found[1] + found[2].replace(" ", "%20") if found else None


def rank_stories(entries: Iterable[StoryItem], source_titles: Mapping[str, str]) -> list[RankedStory]:
    """Groups items into stories and sorts them, best first."""
    by_source: dict[str, list[StoryItem]] = defaultdict(list)
    for entry in entries:
        by_source[entry.source].append(entry)
    by_story: dict[str, list[tuple[float, bool, StoryItem]]] = defaultdict(list)
    for source in sorted(by_source):
        peers = by_source[source]
        for placed in zip(_places_in_source(peers), _rising_items(peers), peers, strict=True):
            by_story[placed[2].story].append(placed)
    stories = [_story(placed, source_titles) for placed in by_story.values()]
    return sorted(stories, key=lambda story: (story.rank, story.first_seen, story.id), reverse=True)


def _places_in_source(peers: Sequence[StoryItem]) -> Iterator[float]:
    """Scores each item's place within its source from 0 to 1. Ties share a place, and an only item is in the middle."""
    merits = [(each.score or 0, each.comments or 0, -(each.position or float("inf"))) for each in peers]
    ordered = sorted(merits)
    for merit in merits:
        yield (bisect_left(ordered, merit) + bisect_right(ordered, merit) + 1) / 2 / (len(peers) + 1)


def _rising_items(peers: Sequence[StoryItem]) -> list[bool]:
    """Finds each source's fastest-rising items. Nearly every new item gains something, so only a few count."""
    gains = [_gain(each) for each in peers]
    least = nlargest(max(2, int(len(peers) * RISING_SHARE)), gains)[-1]
    return [gain > 0 and gain >= least for gain in gains]


def _gain(entry: StoryItem) -> int:
    if entry.before is None or entry.after is None:
        return 0
    gain = entry.after - entry.before
    return gain if gain >= max(RISING_GAIN, entry.before * RISING_GROWTH) else 0


def _story(placed: list[tuple[float, bool, StoryItem]], source_titles: Mapping[str, str]) -> RankedStory:
    placed.sort(key=lambda each: (-each[0], each[2].source, each[2].title))
    rank, _, lead = placed[0]
    counted, listings, rising = {lead.source}, [], False
    summary, category = lead.summary, lead.category
    for standing, riser, entry in placed:
        if entry.source not in counted:
            counted.add(entry.source)
            rank += OTHER_SITE_BONUS * (1 + standing) / 2
        rising = rising or riser
        summary = summary or entry.summary
        # `general` only means that no rule matched; another site's title may have said more.
        category = entry.category if category == "general" else category
        name = source_titles.get(entry.source, entry.source)
        listings.append(
            Listing(entry.source, name, entry.title, entry.score, entry.comments, live_link(entry.discussion))
        )
    return RankedStory(
        id=lead.story,
        title=lead.title,
        url=live_link(lead.url),
        summary=summary if summary and summary != lead.title else None,
        category=category,
        first_seen=lead.story_first_seen,
        rank=rank + RISING_BONUS * rising,
        rising=rising,
        listings=tuple(listings),
    )


def top_stories(stories: Iterable[RankedStory], count: int) -> list[RankedStory]:
    """Picks the best `count`, spread over sources and categories. `stories` are best first."""
    return list(islice(_spread(stories), count))


def _spread(stories: Iterable[RankedStory]) -> Iterator[RankedStory]:
    # Stories of one source and category lose worth together, so only the best of each kind can be next.
    kinds: dict[tuple[str, str], list[RankedStory]] = defaultdict(list)
    for story in stories:
        kinds[story.listings[0].source, story.category].append(story)
    for queue in kinds.values():
        queue.reverse()
    sources: Counter[str] = Counter()
    categories: Counter[str] = Counter()

    def worth(kind: tuple[str, str]) -> float:
        source, category = kind
        taken = categories[category]
        variety = GENERAL ** (taken + 1) if category == "general" else SAME_CATEGORY**taken
        return kinds[kind][-1].rank * SAME_SOURCE ** sources[source] * variety

    while kinds:
        kind = max(kinds, key=worth)
        yield kinds[kind].pop()
        sources[kind[0]] += 1
        categories[kind[1]] += 1
        if not kinds[kind]:
            del kinds[kind]
