"""Ranks stored items as stories, one for each event. Stars, points and replies don't compare across sources."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import groupby, islice
from math import sqrt
from operator import attrgetter
from typing import Any, NamedTuple

from browser_crawler.clock import iso
from browser_crawler.digest.outlets import Outlets
from browser_crawler.model.items import LISTED_IN
from browser_crawler.pipeline.counts import parse_count
from browser_crawler.pipeline.headlines import is_offer, plain, terms_of
from browser_crawler.pipeline.words import Words
from browser_crawler.redaction import strip_credentials
from browser_crawler.store.stories import StoryItem
from browser_crawler.views.filters import shorten

# For each outlet after the first: more than any place within one source, and a little more for a good place there.
OUTLET_BONUS, OTHER_SITE_BONUS = 1, 0.3
FAVOUR_BONUS = 0.6
OFFER_SHARE = 0.01
RISING_BONUS = 0.05
RISING_GAIN, RISING_GROWTH, RISING_SHARE = 10, 0.2, 0.1
# In `top_stories`, each pick lowers the worth of the stories that are like it.
SAME_SOURCE, SAME_CATEGORY, GENERAL = 0.8, 0.93, 0.4

# On a business site, deals are mergers.
_OFFER_FOLDER = re.compile("/(?:deals|good-deals|coupons|giveaways?|sponsored)/")
_OFFER_LINK = re.compile(rf"//[^?#]*(?<!markets)(?<!business){_OFFER_FOLDER.pattern}")
_OFFER_BOARDS = ("推广", "优惠信息", "免费赠送")  # V2EX's nodes for them.
_WEB_ADDRESS = re.compile(r"(https?://)([^/?#\\@\s].*)", re.IGNORECASE)


@dataclass(frozen=True)
class Preferences:
    """Holds the reader's weight for each source, and the words to favour."""

    weight: Callable[[str], float] = field(default=lambda source: 1)
    favoured: Words = field(default_factory=lambda: Words(()))


class Listing(NamedTuple):
    """Describes a story as one source lists it."""

    source: str
    source_title: str
    title: str
    score: int | None
    comments: int | None
    discussion: str | None
    url: str | None
    story: str  # The page, as in an item.


class RankedStory(NamedTuple):
    """Holds an event with its listings, the headline's first. Each link is safe to publish, or None."""

    id: str
    title: str
    url: str | None
    summary: str | None
    category: str
    first_seen: datetime
    rank: float  # Higher is better: below 1 for a place within one source, plus bonuses.
    rising: bool
    listings: tuple[Listing, ...]
    outlets: int = 1
    coverage: float = 0  # The part of `rank` that comes from the number of outlets.
    is_offer: bool = False

    @property
    def own_listings(self) -> list[Listing]:
        """Returns the listings of the headline's page."""
        return [at for at in self.listings if at.story == self.listings[0].story]

    @property
    def other_reports(self) -> list[Listing]:
        """Returns the listings of the event's other pages."""
        return [at for at in self.listings if at.story != self.listings[0].story]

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
            "outlets": self.outlets,
            "listings": [
                {name: getattr(at, name) for name in ("source", "title", "url", "score", "comments", "discussion")}
                for at in self.listings
            ],
        }


def live_link(url: str | None) -> str | None:
    """Returns an http(s) address without the password that it may inherit from a private feed's address."""
    found = url and _WEB_ADDRESS.fullmatch(strip_credentials(url))
    return found[1] + found[2].replace(" ", "%20") if found else None


class _Placed(NamedTuple):
    standing: float
    rising: bool
    entry: StoryItem


def rank_stories(
    entries: Iterable[StoryItem], source_titles: Mapping[str, str], preferences: Preferences
) -> list[RankedStory]:
    """Makes a story of each event's items and sorts the stories, best first."""
    by_source: dict[str, list[StoryItem]] = defaultdict(list)
    by_list: dict[tuple[str, str], list[StoryItem]] = defaultdict(list)  # A small subreddit is not set against a large.
    for entry in entries:
        by_source[entry.source].append(entry)
        by_list[entry.source, str(entry.extra.get(LISTED_IN))].append(entry)
    by_event: dict[str, list[_Placed]] = defaultdict(list)
    for (source, _), peers in sorted(by_list.items()):
        weight = preferences.weight(source)
        for place, rising, entry in zip(_places_in_source(peers), _rising_items(peers), peers, strict=True):
            by_event[entry.event or entry.story].append(_Placed(place * weight, rising, entry))
    outlets = Outlets(by_source)
    stories = [_story(event, placed, source_titles, outlets, preferences) for event, placed in by_event.items()]
    return sorted(stories, key=attrgetter("rank", "first_seen", "id"), reverse=True)


def _places_in_source(peers: Sequence[StoryItem]) -> list[float]:
    """Scores each item's place within its source from 0 to 1. Ties share a place, and an only item is in the middle."""
    merits = [(_gained(each), each.score or 0, each.comments or 0, -(each.position or float("inf"))) for each in peers]
    places, below = [0.0] * len(peers), 0
    for _, ties in groupby(sorted(range(len(peers)), key=merits.__getitem__), key=merits.__getitem__):
        tied = list(ties)
        for number in tied:
            places[number] = (2 * below + len(tied) + 1) / 2 / (len(peers) + 1)
        below += len(tied)
    return places


def _gained(entry: StoryItem) -> int:
    """Returns what the site says that an item gained lately, such as GitHub's stars today."""
    return parse_count(entry.extra["gain"]) or 0 if entry.event and "gain" in entry.extra else 0


def _rising_items(peers: Sequence[StoryItem]) -> list[bool]:
    """Finds each source's fastest-rising items. Nearly every new item gains something, so only a few count."""
    gains = [_gain(each) for each in peers]
    least = min(sorted(gains)[-max(2, int(len(peers) * RISING_SHARE)) :])
    return [gain > 0 and gain >= least for gain in gains]


def _gain(entry: StoryItem) -> int:
    if entry.before is None or entry.after is None:
        return 0
    gain = entry.after - entry.before
    return gain if gain >= max(RISING_GAIN, entry.before * RISING_GROWTH) else 0


def _story(
    event: str, placed: list[_Placed], source_titles: Mapping[str, str], outlets: Outlets, preferences: Preferences
) -> RankedStory:
    if len(placed) == 1:
        return _lone_story(event, placed[0], source_titles, preferences)
    return _joint_story(event, placed, source_titles, outlets, preferences)


def _lone_story(event: str, placed: _Placed, source_titles: Mapping[str, str], preferences: Preferences) -> RankedStory:
    """Returns what `_joint_story` would for one item, as most events have, in a third of the time."""
    standing, rising, entry = placed
    rank, listing = standing + RISING_BONUS * rising, _listing(entry, source_titles)
    if preferences.favoured.found_in(f"{entry.title} | {entry.summary or ''}"):
        rank += FAVOUR_BONUS
    if offer := bool(entry.event) and _is_offer(entry):
        rank *= OFFER_SHARE
    summary = entry.summary if entry.summary and entry.summary != entry.title else None
    about = entry.title, listing.url, summary, entry.category, entry.story_first_seen
    return RankedStory(event, *about, rank, rising, (listing,), is_offer=offer)


def _joint_story(
    event: str, placed: list[_Placed], source_titles: Mapping[str, str], outlets: Outlets, preferences: Preferences
) -> RankedStory:
    placed.sort(key=lambda each: (-each.standing, each.entry.source, each.entry.title))
    # An edition that was made before events were grouped keeps the order that it was published in.
    is_grouped = any(each.entry.event for each in placed)
    news = [each for each in placed if not (is_grouped and _is_offer(each.entry))]
    lead = _best_headline([each.entry for each in news or placed])
    entries = sorted((each.entry for each in placed), key=lambda entry: (entry is not lead, entry.story != lead.story))
    counted = [each for each in news if each.standing] or placed[:1]
    count = outlets.count([each.entry for each in counted]) if len(counted) > 1 else 1
    coverage = OUTLET_BONUS * (count - 1) * is_grouped
    rising = any(each.rising for each in placed)
    rank = counted[0].standing + coverage + RISING_BONUS * rising
    rank += sum(OTHER_SITE_BONUS * (1 + standing) / 2 for standing in _other_standings(counted, outlets, is_grouped))
    if any(preferences.favoured.found_in(f"{each.title} | {each.summary or ''}") for each in entries):
        rank += FAVOUR_BONUS
    # `general` only means that no rule matched; another site's title may have said more.
    categories = Counter(each.category for each in entries if each.category != "general")
    return RankedStory(
        id=event,
        title=lead.title,
        url=live_link(lead.url),
        summary=next((each.summary for each in entries if each.summary and each.summary != lead.title), None),
        category=max(categories, key=categories.__getitem__, default="general"),
        first_seen=min(each.story_first_seen for each in entries),
        rank=rank if news else rank * OFFER_SHARE,
        rising=rising,
        listings=tuple(_listing(each, source_titles) for each in entries),
        outlets=count,
        coverage=coverage,
        is_offer=not news,
    )


def _other_standings(placed: Sequence[_Placed], outlets: Outlets, by_outlet: bool) -> list[float]:
    """Returns the best standing at each outlet but the best one."""
    best: dict[str, float] = {}
    for standing, _, entry in placed if len(placed) > 1 else ():
        best.setdefault(outlets.name(entry) if by_outlet else entry.source, standing)
    return list(best.values())[1:]


def _is_offer(entry: StoryItem) -> bool:
    has_offer_link = _OFFER_FOLDER.search(entry.url) and _OFFER_LINK.search(entry.url)  # The first is much quicker.
    return entry.extra.get("node") in _OFFER_BOARDS or bool(has_offer_link) or is_offer(entry.title)


def _best_headline(entries: Sequence[StoryItem]) -> StoryItem:
    """Picks the item whose title has most of what the others say, in the fewest words. `entries` are best first."""
    if len({each.story for each in entries}) == 1:
        return entries[0]
    terms = [set(terms_of(plain(each.title))) for each in entries]
    texts = (terms_of(plain(shorten(each.summary or ""))) for each in entries)
    counts = Counter(term for title, summary in zip(terms, texts, strict=True) for term in title.union(summary))
    worth = [
        sum(counts[term] - 1 for term in title) / sqrt(max(len(title), len(each.title.split())) + 1)
        for title, each in zip(terms, entries, strict=True)
    ]
    return entries[worth.index(max(worth))]


def _listing(entry: StoryItem, source_titles: Mapping[str, str]) -> Listing:
    name, links = source_titles.get(entry.source, entry.source), (live_link(entry.discussion), live_link(entry.url))
    return Listing(entry.source, name, entry.title, entry.score, entry.comments, *links, entry.story)


def top_stories(stories: Iterable[RankedStory], count: int) -> list[RankedStory]:
    """Picks the best `count`, spread over sources and categories, and no offer. `stories` are best first."""
    return list(islice(_spread(story for story in stories if not story.is_offer), count))


def _spread(stories: Iterable[RankedStory]) -> Iterator[RankedStory]:
    # Stories of one source, category and coverage lose worth together, so only the best of each kind can be next.
    kinds: dict[tuple[str, str, float], list[RankedStory]] = defaultdict(list)
    for story in stories:
        kinds[story.listings[0].source, story.category, story.coverage].append(story)
    for queue in kinds.values():
        queue.reverse()
    sources: Counter[str] = Counter()
    categories: Counter[str] = Counter()

    def worth(kind: tuple[str, str, float]) -> float:
        source, category, coverage = kind
        taken = categories[category]
        variety = GENERAL ** (taken + 1) if category == "general" else SAME_CATEGORY**taken
        return coverage + (kinds[kind][-1].rank - coverage) * SAME_SOURCE ** sources[source] * variety

    while kinds:
        kind = max(kinds, key=worth)
        yield kinds[kind].pop()
        sources[kind[0]] += 1
        categories[kind[1]] += 1
        if not kinds[kind]:
            del kinds[kind]
