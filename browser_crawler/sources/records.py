"""A record: one row's fields, cleaned and typed by their names, in plain JSON types. And the item that it makes."""

import math
from collections.abc import Mapping
from datetime import datetime, tzinfo
from hashlib import sha256
from typing import Any

from browser_crawler.clock import iso
from browser_crawler.model.items import Item, clean_text
from browser_crawler.pipeline.counts import parse_count
from browser_crawler.pipeline.dates import is_far_ahead, parse_date
from browser_crawler.pipeline.links import canonical, web_link
from browser_crawler.text import looks_garbled, truncate

Record = dict[str, Any]

LINKS = frozenset({"url", "discussion", "company_url"})
_COUNTS = frozenset({"score", "comments"})
_TEXTS = frozenset({"id", "title", "summary", "author"})
_ITEM_FIELDS = _COUNTS | _TEXTS | {"url", "discussion", "published"}
_LONGEST_ID, _LONGEST_TITLE, _LONGEST_SUMMARY, _DEEPEST = 400, 1000, 2000, 20


def tidy(values: Mapping[str, Any], base: str, now: datetime, zone: tzinfo) -> Record:
    """Cleans a row's fields and gives them their types.

    Leaves out what is empty or unreadable, and names that start with `_`, which only serve templates.
    """
    record = {}
    for name, raw in values.items():
        if raw is None or name.startswith("_"):
            continue
        value: Any
        if name in LINKS:
            value = web_link(clean_text(raw), base) if isinstance(raw, str) else None
        elif name in _COUNTS:
            value = parse_count(raw)
        elif name == "published":
            moment = raw if isinstance(raw, datetime) and raw.tzinfo else parse_date(raw, now, zone)
            value = iso(moment) if moment and not is_far_ahead(moment, now) else None
        elif name in _TEXTS and type(raw) in (str, int):
            value = clean_text(str(raw))
        elif name in _TEXTS:
            parts = raw if isinstance(raw, list) else [raw]
            value = clean_text(" ".join(str(part) for part in parts if type(part) in (str, int, float)))
        else:
            value = plain(raw)
        if value is not None and value != "":
            record[clean_text(name)] = value
    return record


def is_garbled(item: Item) -> bool:
    return looks_garbled(f"{item.title} {item.summary} {item.author} {item.extra}")


def identity(record: Record) -> str:
    """Returns the site's own id, or else the canonical link. A database can index only so much of it."""
    key: str = record.get("id") or canonical(record["url"])
    return key if len(key) <= _LONGEST_ID else f"{key[:200]}~{sha256(key.encode()).hexdigest()}"


def item_of(source: str, record: Record) -> Item:
    get = record.get
    summary, author, published = get("summary"), get("author"), get("published")
    return Item(
        source,
        identity(record),
        _cut(record["title"], _LONGEST_TITLE),
        record["url"],
        summary and _cut(summary, _LONGEST_SUMMARY),
        author and _cut(author, _LONGEST_TITLE),
        get("score"),
        get("comments"),
        published and datetime.fromisoformat(published),
        get("discussion"),
        {} if record.keys() <= _ITEM_FIELDS else {name: record[name] for name in record if name not in _ITEM_FIELDS},
    )


def _cut(text: str, length: int) -> str:
    return truncate(text, length, trim=False)  # As stored already, so that a long value does not seem changed.


def plain(value: Any, depth: int = 0) -> Any:
    """Returns the value as JSON data, with clean texts."""
    if depth > _DEEPEST or (isinstance(value, float) and not math.isfinite(value)):
        return None
    if isinstance(value, Mapping):
        return {clean_text(str(key)): plain(part, depth + 1) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [plain(part, depth + 1) for part in value]
    return value if value is None or isinstance(value, int | float) else clean_text(str(value))
