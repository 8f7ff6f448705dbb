"""Finds the stored items that a list's rows may be: those with the same id, link or title."""

from collections.abc import Collection, Mapping, Sequence
from itertools import accumulate
from typing import Any

from peewee import chunked

from browser_crawler.model.items import Item
from browser_crawler.pipeline.links import story_id
from browser_crawler.store.database import select_among
from browser_crawler.store.models import StoredItem

BATCH = 500  # Rows for one query or one transaction.
_RECENT = 1_000
_MOST_ALIKE = 2_000  # For one query, so that a title or link shared by countless items costs no more than this.
_TITLE_PREFIX = 100  # Of the index on titles.
_TITLE = f"substr(title, 1, {_TITLE_PREFIX})"
_BRIEF = "source, native_id, title, url, summary, author, score, discussion, story, published, first_seen"


def items_like(pages: Sequence[Sequence[Item]]) -> list[list[Item]]:
    """Returns, page by page, the items of the rows' one source that share an id, a link or a title with a row.

    Each page's items are newest first. The answer ends before the first page for which storing the earlier pages could
    change it, so the pages that it covers can be stored together. It always covers the first.
    """
    source = next((row.source for rows in pages for row in rows), "")
    ids, titles, links = _pages_by_key(pages)
    count = max([0, *ids.values()]) + 1
    found = items_where("native_id", ids, source), items_where(_TITLE, titles, source), items_where("link", links)
    if count > 1 and max(map(len, found)) >= _MOST_ALIKE:
        return items_like(pages[:1])
    alike: list[dict[str, Item]] = [{} for _ in range(count)]
    for page_of, matches in zip((ids, titles, links), found, strict=True):
        for key, item in matches:
            if item.source == source:
                alike[page_of[key]].setdefault(item.id, item)
    # The links may hold a token, and then a row with an edited title shares nothing with its item.
    relinked = {titles[title] for title, item in found[1] if links.get(story_id(item.url)) != titles[title]}
    if 0 in relinked:
        recent = f"SELECT {_BRIEF} FROM item WHERE source = ? ORDER BY last_seen DESC LIMIT {_RECENT}"
        for item in map(_brief, select_among(recent, (), source)):
            alike[0].setdefault(item.id, item)
    answer: list[list[Item]] = []
    stories: set[str | None] = set()
    for number, items in enumerate(alike):
        its_stories = {item.story for item in items.values()}
        if number and (number in relinked or not stories.isdisjoint(its_stories)):
            break
        stories |= its_stories
        answer.append(sorted(items.values(), key=lambda item: item.first_seen or 0, reverse=True))
    return answer


def items_where(column: str, among: Collection[str], source: str | None = None) -> list[tuple[str, Item]]:
    """Returns the matching items, newest first, each with the value that matched.

    They have only the fields that tell items apart.
    """
    narrowed, before = ("source = ? AND", [source]) if source else ("", [])
    # `+ 0` keeps the database from walking the whole table by id.
    query = f"""SELECT id, {column}, {_BRIEF} FROM item WHERE {narrowed} {column} IN ({{}})
        ORDER BY id + 0 DESC LIMIT {_MOST_ALIKE}"""
    rows = [row for batch in chunked(among, BATCH) for row in select_among(query, batch, *before)]
    return [(row[1], _brief(row[2:])) for row in sorted(rows, key=lambda row: row[0], reverse=True)]


def _pages_by_key(pages: Sequence[Sequence[Item]]) -> Sequence[Mapping[str, int]]:
    """Returns the page of each id, title and link.

    It stops at a page that repeats one of an earlier page, or that the end of a transaction would cut in two.
    """
    page_of: list[dict[str, int]] = [{}, {}, {}]
    for number, (rows, total) in enumerate(zip(pages, accumulate(map(len, pages)), strict=True)):
        if number and total > BATCH:
            break
        keys = (
            dict.fromkeys([row.id for row in rows], number),
            dict.fromkeys([row.title[:_TITLE_PREFIX] for row in rows], number),
            dict.fromkeys([story_id(row.url) for row in rows], number),
        )
        if not all(earlier.keys().isdisjoint(its) for earlier, its in zip(page_of, keys, strict=True)):
            break
        for earlier, its in zip(page_of, keys, strict=True):
            earlier.update(its)
    return page_of


def _brief(row: Sequence[Any]) -> Item:
    source, key, title, url, summary, author, score, discussion, story, *moments = row
    published, first_seen = map(StoredItem.published.python_value, moments)
    return Item(
        source, key, title, url, summary, author, score, None, published, discussion, {}, first_seen, None, story
    )
