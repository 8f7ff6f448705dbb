"""Finds what a person would call a record, and the link that shows it."""

import re

from browser_crawler.sources.records import Record
from browser_crawler.sources.typed import Fields
from browser_crawler.text import truncate

_NAME = re.compile(r"name|title|product|model|名称|名字|标题|商品|品名|产品", re.IGNORECASE)
_LINK = re.compile(r"https?://\S+")
_PICTURE = re.compile(r"\.(?:jpe?g|png|gif|webp|avif|svg)\b", re.IGNORECASE)
_LONGEST = 100


def label_of(key: str, record: Record, fields: Fields) -> str:
    """Return the text field whose name says that it names the record, or else the key."""
    texts = {name: value for name, value in record.items() if isinstance(value, str) and not _LINK.fullmatch(value)}
    names = [name for name in texts if not fields.get(name) or fields[name][0].type in ("text", None)]
    best = [*filter(_NAME.fullmatch, names), *filter(_NAME.search, names)]
    return truncate(texts[best[0]] if best else key, _LONGEST)


def link_of(page: str, record: Record, fields: Fields) -> str:
    """Return the record's own link, or else the address of its page."""
    for name, rules in fields.items():
        value = record.get(name)
        if rules[0].type == "link" and not rules[0].schema_ and isinstance(value, str) and not _PICTURE.search(value):
            return value
    return page
