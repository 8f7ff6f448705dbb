"""A news item, in the same form for every source."""

import re
from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from browser_crawler.clock import iso

# What databases, XML or terminals can't carry: controls, lone surrogates, non-characters and direction overrides.
_UNSAFE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\ud800-\udfff\ufffe\uffff\u202a-\u202e\ufeff]")

_DRIFT = timedelta(hours=12)  # Of a date that was read from "3 hours ago".

# The extra field that names an item's list, where its source reads several.
LISTED_IN = "listed_in"


def clean_text(text: str) -> str:
    """Returns the text as one line that is safe to store, print and put in a feed."""
    return " ".join((text if text.isprintable() else _UNSAFE.sub("", text)).split())


def clean_lines(text: str) -> str:
    """Returns the text with its lines and indents, safe to store and print."""
    return _UNSAFE.sub("", text.replace("\r\n", "\n")).strip("\n").rstrip()


class Item(NamedTuple):
    source: str
    id: str
    title: str
    url: str
    summary: str | None = None
    author: str | None = None
    score: int | None = None
    comments: int | None = None
    published: datetime | None = None
    discussion: str | None = None
    extra: Mapping[str, Any] = {}
    # Known once the item is stored.
    first_seen: datetime | None = None
    category: str | None = None
    story: str | None = None

    def to_json(self) -> dict[str, Any]:
        """Returns the item as JSON data. Unknown fields are left out."""
        values: dict[str, Any] = {name: value for name, value in zip(FIELDS, self, strict=True) if value is not None}
        if not self.extra:
            del values["extra"]
        for name in values.keys() & _MOMENTS:
            values[name] = iso(values[name])
        return values


FIELDS = Item._fields
_MOMENTS = ("published", "first_seen")


def dates_differ(item: Item, other: Item) -> bool:
    """Tells whether both have a date, and they cannot be the same one."""
    return bool(item.published and other.published and abs(item.published - other.published) > _DRIFT)
