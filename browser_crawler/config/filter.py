"""The [filter] table of bc.toml: items that the user never wants to see."""

from functools import cached_property

from browser_crawler.model.items import Item
from browser_crawler.pipeline.links import domains_of
from browser_crawler.pipeline.terms import Domains, Terms
from browser_crawler.pipeline.words import Words
from browser_crawler.tomlfile import Table


class FilterRules(Table):
    blocked_words: Terms = ()
    blocked_domains: Domains = ()
    min_score: int | None = None

    def rejects(self, item: Item) -> str | None:
        """Returns the reason to leave an item out, or None to keep it."""
        if self.min_score is not None and item.score is not None and item.score < self.min_score:
            return f"score {item.score} is below {self.min_score}"
        return self.blocks(item.title, item.summary, item.url)

    def blocks(self, title: str, summary: str | None, url: str) -> str | None:
        """Returns the blocked domain or word that an item has, if any."""
        for domain in domains_of(url) if self.blocked_domains else ():
            if domain in self._domains:
                return f"blocked domain {domain}"
        for text in (title, summary) if self.blocked_words else ():
            if text and (found := self._words.found_in(text)):
                return f"blocked word {found[0]!r}"
        return None

    @cached_property
    def _words(self) -> Words:
        return Words(self.blocked_words)

    @cached_property
    def _domains(self) -> frozenset[str]:
        return frozenset(self.blocked_domains)
