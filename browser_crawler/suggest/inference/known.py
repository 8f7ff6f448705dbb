"""Recognises the items that a list is known to have held: stored ones, or those that another route gave."""

from collections.abc import Iterable

from browser_crawler.pipeline.links import canonical
from browser_crawler.sources.records import Record
from browser_crawler.suggest.inference.texts import title_key


class KnownItems:
    """Looks up known items by link or title.

    `phrase` is a part of one title, which the user gave to point at a list.
    """

    def __init__(self, records: Iterable[Record] = (), phrase: str = "") -> None:
        self.records = list(records)
        self.phrase = title_key(phrase)
        self._by_link = {canonical(record["url"]): record for record in reversed(self.records)}
        self._by_title = {title_key(record["title"]): record for record in reversed(self.records)}
        self._by_title.pop("", None)

    def by_link(self, link: str | None) -> Record | None:
        return self._by_link.get(canonical(link)) if link and self._by_link else None

    def by_title(self, title: str | None) -> Record | None:
        return self._by_title.get(title_key(title)) if title and self._by_title else None

    def find(self, title: str | None, link: str | None) -> Record | None:
        return self.by_link(link) or self.by_title(title)

    def has(self, title: str, link: str | None) -> bool:
        return self.find(title, link) is not None or bool(self.phrase and self.phrase in title_key(title))
