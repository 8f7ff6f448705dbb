"""Storing, listing and searching items."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any

from peewee import chunked

from browser_crawler.model.items import Item
from browser_crawler.pipeline.links import story_id
from browser_crawler.store.database import execute_many, select_among, writing
from browser_crawler.store.item_lookup import BATCH
from browser_crawler.store.models import StoredItem
from browser_crawler.store.story_links import StoryChooser, move_item

_RECORD_FIELDS = ("title", "url", "summary", "author", "score", "comments", "published", "discussion")
_moment: Callable[[datetime | None], str | None] = StoredItem.first_seen.db_value
_json = StoredItem.extra.db_value

# Written out because building a statement for each page through the ORM took longer than running it.
_STORY = """
    INSERT INTO story (id, first_seen) VALUES (?, ?)
    ON CONFLICT (id) DO UPDATE SET first_seen = excluded.first_seen WHERE excluded.first_seen < story.first_seen"""
# What a route doesn't tell is kept from the route that did. The first date stays, since "3 days ago" drifts.
# A date that comes late can still show an item to be old, unless an edition has it already.
_ITEM = """
    INSERT INTO item (source, native_id, story, link, title, url, summary, author, score, comments, published,
                      discussion, extra, category, position, first_seen, last_seen, "old")
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
    ON CONFLICT (source, native_id) DO UPDATE SET
        link = excluded.link, title = excluded.title, url = excluded.url, last_seen = excluded.last_seen,
        extra = excluded.extra,
        category = CASE WHEN excluded.summary IS NULL AND item.summary IS NOT NULL AND excluded.title = item.title
                        THEN item.category ELSE excluded.category END,
        summary = COALESCE(excluded.summary, item.summary),
        author = COALESCE(excluded.author, item.author),
        score = COALESCE(excluded.score, item.score),
        comments = COALESCE(excluded.comments, item.comments),
        published = COALESCE(item.published, excluded.published),
        "old" = item."old" OR (excluded."old" AND item.published IS NULL AND NOT EXISTS
                               (SELECT 1 FROM story WHERE story.id = item.story AND story.edition IS NOT NULL)),
        discussion = COALESCE(excluded.discussion, item.discussion),
        position = CASE WHEN item.position IS NULL OR excluded.position < item.position
                        THEN excluded.position ELSE item.position END"""
_SCORE = """
    INSERT INTO score (item, seen, score, comments)
    SELECT id, last_seen, score, comments FROM item WHERE source = ? AND native_id = ?
    ON CONFLICT (item, seen) DO UPDATE SET score = excluded.score, comments = excluded.comments"""


Entry = tuple[Item, int | None]  # An item, and its place in its list.


def save_items(entries: Iterable[Entry], now: datetime, old: Collection[tuple[str, str]] = ()) -> list[bool]:
    """Store classified items, and tell for each whether it was new.

    `old` has the source and id of those that are no news. They get no row in `story`, so no edition takes them.
    """
    new = []
    for batch in chunked(entries, BATCH):
        links = [story_id(item.url) for item, _ in batch]  # Before the lock, which all other writers wait for.
        with writing():
            new += _save_batch(batch, links, now, old)
    return new


def forget_dates(source: str, wrong: Mapping[str, datetime], now: datetime) -> None:
    """Takes these dates from the items with these ids, so that the next save dates them and judges their age anew."""
    dated = "source = ? AND native_id = ? AND published = ?"
    keys = [(source, key, _moment(moment)) for key, moment in wrong.items()]
    story = f"INSERT INTO story (id, first_seen) SELECT story, ? FROM item WHERE {dated} ON CONFLICT (id) DO NOTHING"
    with writing():
        execute_many(story, [(_moment(now), *key) for key in keys])
        execute_many(f'UPDATE item SET published = NULL, "old" = FALSE WHERE {dated}', keys)


def _save_batch(
    batch: Sequence[Entry], links: Sequence[str], now: datetime, old: Collection[tuple[str, str]]
) -> list[bool]:
    items = [item for item, _ in batch]
    known = _known(items)
    moved = [(item, link) for item, link in zip(items, links, strict=True) if _has_moved(item, link, known)]
    arrivals = Counter((item.source, link) for item, link in moved)
    # Entries that all take one link at once are no corrections.
    if [item for item, link in moved if arrivals[item.source, link] == 1 and move_item(item, link)]:
        known = _known(items)
    chooser = StoryChooser(
        [link for item, link in zip(items, links, strict=True) if (item.source, item.id) not in known], now
    )
    seen = _moment(now)
    stories, rows, scored, new = [], [], [], []
    for (item, position), link in zip(batch, links, strict=True):
        key = (item.source, item.id)
        first_seen = _moment(item.first_seen) if item.first_seen else seen
        new.append(key not in known)
        if key in known:
            story, _, score, comments, extra = known[key]
        else:
            story, score, comments, extra = chooser.story_for(item, link), None, None, {}
            if key not in old:
                stories.append((story, first_seen))
        if item.score not in (None, score) or item.comments not in (None, comments):
            scored.append(key)
        extra = {**extra, **item.extra}
        known[key] = (story, link, item.score, item.comments, extra)
        text = (item.title, item.url, item.summary, item.author)
        facts = (item.score, item.comments, _moment(item.published), item.discussion, _json(extra or None))
        rows.append((*key, story, link, *text, *facts, item.category, position, first_seen, seen, key in old))
    for statement, values in ((_STORY, sorted(stories)), (_ITEM, rows), (_SCORE, scored)):
        execute_many(statement, values)
    return new


# By source and id: the story, the link's hash, the score, the comments and the extra fields.
_Known = dict[tuple[str, str], tuple[str, str, int | None, int | None, dict[str, Any]]]


def _known(items: Sequence[Item]) -> _Known:
    query = "SELECT native_id, story, link, score, comments, extra FROM item WHERE source = ? AND native_id IN ({})"
    return {
        (source, native_id): (story, link, score, comments, StoredItem.extra.python_value(extra) or {})
        for source in {item.source for item in items}
        for native_id, story, link, score, comments, extra in select_among(
            query, {item.id for item in items if item.source == source}, source
        )
    }


def _has_moved(item: Item, link: str, known: _Known) -> bool:
    return (item.source, item.id) in known and known[item.source, item.id][1] != link


def all_items(
    sources: Collection[str] = (),
    category: str | None = None,
    since: datetime | None = None,
    *,
    seen_since: datetime | None = None,
) -> Iterator[Item]:
    """Yields every item, oldest first. They are read a batch at a time."""
    query = _narrowed(sources, category).order_by(StoredItem.id).limit(BATCH)
    if since:
        query = query.where(StoredItem.first_seen >= since)
    if seen_since:
        query = query.where(StoredItem.last_seen >= seen_since)
    last = 0
    while rows := list(query.where(StoredItem.id > last)):
        yield from map(_item, rows)
        last = rows[-1].id


def count_items() -> int:
    return int(StoredItem.select().count())


def search_items(
    words: Iterable[str], limit: int, sources: Collection[str] = (), category: str | None = None
) -> list[Item]:
    """Finds the newest items that hold every word.

    It uses LIKE, because SQLite's full-text index misses two-character words.
    """
    query = _narrowed(sources, category)
    for word in words:
        query = query.where(StoredItem.title.contains(word) | StoredItem.summary.contains(word))
    return [_item(row) for row in query.order_by(StoredItem.id.desc()).limit(limit)]


def _narrowed(sources: Collection[str], category: str | None) -> Any:
    query = StoredItem.select().namedtuples()
    if sources:
        query = query.where(StoredItem.source.in_(list(sources)))
    return query.where(StoredItem.category == category) if category else query


def _item(row: Any) -> Item:
    return Item(
        source=row.source,
        id=row.native_id,
        title=row.title,
        url=row.url,
        summary=row.summary,
        author=row.author,
        score=row.score,
        comments=row.comments,
        published=row.published,
        discussion=row.discussion,
        extra=row.extra or {},
        first_seen=row.first_seen,
        category=row.category,
        story=row.story,
    )


def recent_records(source: str, limit: int = 300) -> list[dict[str, Any]]:
    """Returns the items seen last, each as the fields that were read."""
    rows = StoredItem.select().where(StoredItem.source == source)
    return [
        {**(row.extra or {}), "id": row.native_id}
        | {n: v for n in _RECORD_FIELDS if (v := getattr(row, n)) is not None}
        for row in rows.order_by(StoredItem.last_seen.desc(), StoredItem.id).limit(limit)
    ]
