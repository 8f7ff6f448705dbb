"""A news item, in the same form for every source."""

import re
from dataclasses import dataclass, field, fields
from datetime import datetime, timedelta
from operator import attrgetter
from typing import Any

from browser_crawler.clock import iso

# What databases, XML or terminals can't carry: controls, lone surrogates, non-characters and direction overrides.
_UNSAFE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\ud800-\udfff\ufffe\uffff\u202a-\u202e\ufeff]")

_DRIFT = timedelta(hours=12)  # Of a date that was read from "3 hours ago".

# The extra field that names an item's list, where its source reads several.
LISTED_IN = "listed_in"


def clean_text(text: str) -> str:
    """Returns the text as one line that is safe to store, print and put in a feed."""
    return " ".join(_UNSAFE.sub("", text).split())


def clean_lines(text: str) -> str:
    """Returns the text with its lines and indents, safe to store and print."""
    return _UNSAFE.sub("", text.replace("\r\n", "\n")).strip("\n").rstrip()


@dataclass(frozen=True, slots=True)
class Item:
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
    extra: dict[str, Any] = field(default_factory=dict)
    # Known once the item is stored.
    first_seen: datetime | None = None
    category: str | None = None
    story: str | None = None

    def to_json(self) -> dict[str, Any]:
        """Returns the item as JSON data. Unknown fields are left out."""
        values = zip(FIELDS, _values_of(self), strict=True)
        return {name: iso(v) if isinstance(v, datetime) else v for name, v in values if v is not None and v != {}}


FIELDS = tuple(each.name for each in fields(Item))
_values_of = attrgetter(*FIELDS)


def dates_differ(item: Item, other: Item) -> bool:
    """Tells whether both have a date, and they cannot be the same one."""
    return bool(item.published and other.published and abs(item.published - other.published) > _DRIFT)
