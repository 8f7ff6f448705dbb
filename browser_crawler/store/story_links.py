"""Which story an item belongs to: when it is first stored, and when its link is corrected."""

from collections import Counter
from collections.abc import Hashable, Sequence
from datetime import datetime, timedelta
from hashlib import sha256

from peewee import Value

from browser_crawler.model.items import Item, dates_differ
from browser_crawler.pipeline.links import canonical, entry_link, story_id
from browser_crawler.store.deliveries import Pushed, story_key
from browser_crawler.store.item_lookup import items_where
from browser_crawler.store.models import StoredItem, Story

# Within this time, a page that a site's users submit again is the same news.
_RESUBMITTED_WITHIN = timedelta(days=7)


class StoryChooser:
    """Chooses each new item's story.

    Items that link to one page share it, unless one source lists them as different entries.
    """

    def __init__(self, links: Sequence[str], now: datetime) -> None:
        """Reads what is stored at the links of the new items. A link is the hash of a canonical one."""
        self._now, times = now, Counter(links)
        stored, former = items_where("link", times), items_where("story", times)
        self._latest: dict[Hashable, Item] = {}
        self._listed: set[tuple[str, str | None]] = {(item.source, item.story) for _, item in former}
        self._contested = {link for link, _ in (*stored, *former)} | {link for link, n in times.items() if n > 1}
        for _, item in reversed(stored):
            self._add(item)
            self._contested.add(story_id(item.url))  # It differs where the link rules have changed since.

    def story_for(self, item: Item, link: str) -> str:
        """Chooses the story of an item that is not stored yet."""
        if link not in self._contested:
            return link
        story = self._shared_story(item)
        if story is None:
            # A source may move an entry to its lasting link, and give the first link to the next.
            is_free = canonical(item.url) not in self._latest and (item.source, link) not in self._listed
            mark = f"{link} {item.source} {item.id}".encode(errors="replace")
            story = link if is_free else sha256(mark).hexdigest()[:20]
        self._add(item._replace(story=story, first_seen=item.first_seen or self._now))
        return story

    def _add(self, item: Item) -> None:
        page, entry = canonical(item.url), entry_link(item.url)
        for key in (page, (entry,), (page, item.title), (item.source, page, None), (item.source, entry, item.title)):
            self._latest[key] = item
        self._listed.add((item.source, item.story))

    def _shared_story(self, item: Item) -> str | None:
        page, entry, latest = canonical(item.url), entry_link(item.url), self._latest
        own = latest.get((item.source, page, None))
        if own is None:
            other = latest.get((page, item.title)) or latest.get((entry,)) or latest.get(page)
            return other.story if other else None
        if (twin := latest.get((item.source, entry, item.title))) and self._is_repeat(item, twin):
            return twin.story
        if entry_link(own.url) == entry and self._is_resubmitted(item, own):
            return own.story
        for other in (latest.get((page, item.title)), latest.get((entry,)) if entry != page else None):
            if other and (item.source, other.story) not in self._listed and not dates_differ(item, other):
                return other.story
        return None

    def _is_repeat(self, item: Item, twin: Item) -> bool:
        if item.published and twin.published:
            return item.published == twin.published
        return not (item.summary and twin.summary) or item.summary == twin.summary

    def _is_resubmitted(self, item: Item, other: Item) -> bool:
        has_votes = item.score is not None and other.score is not None
        has_threads = bool(item.discussion and other.discussion) and item.discussion != other.discussion
        is_recent = (item.first_seen or self._now) - (other.first_seen or self._now) < _RESUBMITTED_WITHIN
        return (has_votes or has_threads) and is_recent


def move_item(item: Item, link: str) -> bool:
    """Join a stored item to the story at its corrected link. False if there is not exactly one other story there."""
    row = StoredItem.get(StoredItem.source == item.source, StoredItem.native_id == item.id)
    found = StoredItem.select(StoredItem.story).where(StoredItem.link == link).distinct().limit(2)
    stories = [each.story for each in found]
    if len(stories) != 1 or stories[0] == row.story:
        return False
    mine, theirs = row.story, stories[0]
    if StoredItem.select().where(StoredItem.story == mine, StoredItem.id != row.id).exists():
        # Other sources still list the first link, so its story stays.
        StoredItem.update(story=theirs).where(StoredItem.id == row.id).execute()
        return True
    # The story that readers met first stays, so that no edition or feed brings it again.
    both = Story.select().where(Story.id.in_([mine, theirs]))
    met = [each.id for each in sorted(both, key=lambda each: (each.edition is None, each.first_seen, each.id == mine))]
    kept, dropped = (mine, theirs) if met[:1] == [mine] else (theirs, mine)
    StoredItem.update(story=kept).where(StoredItem.story == dropped).execute()
    Story.delete().where(Story.id == dropped).execute()
    had = Pushed.select(Pushed.destination, Value(story_key(kept))).where(Pushed.key == story_key(dropped))
    Pushed.insert_from(had, [Pushed.destination, Pushed.key]).on_conflict_ignore().execute()
    return True
