"""Holds a list from HTML or JSON as a table, in which each column is a rule and what it reads from each row."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import fmean
from typing import Any

from bs4 import Tag

from browser_crawler.sources.format import Rule
from browser_crawler.suggest.inference.parsed_page import contains
from browser_crawler.suggest.inference.texts import title_score

Fields = dict[str, tuple[Rule, ...]]


@dataclass(frozen=True)
class Column:
    rule: Rule
    values: Sequence[Any]  # None where a row has nothing.
    label: str = ""  # The words by which the markup, or the key, calls it.
    context: str = ""  # The words around it: its parents, an icon, the head of its table column.
    cost: float = 0
    uniformity: float = 1  # The share of its values that come from the same kind of element.
    link_share: float = 0  # How much of its text is links.
    elements: Sequence[Tag | None] = ()

    @cached_property
    def texts(self) -> list[str]:
        return [str(value) for value in self.values if value is not None]

    @property
    def coverage(self) -> float:
        return len(self.texts) / len(self.values)

    @property
    def variety(self) -> float:
        return len(set(self.texts)) / max(1, len(self.texts))

    @property
    def is_text(self) -> bool:
        """Tells whether it reads the text of elements, rather than an attribute or JSON."""
        return bool(self.elements) and "@" not in (self.rule.select or "")

    def share(self, test: Callable[[str], object]) -> float:
        """Returns the share of its values that pass the test."""
        return fmean(bool(test(text)) for text in self.texts) if self.texts else 0

    def overlaps(self, others: Iterable["Column | None"]) -> bool:
        """Tells whether its elements mostly hold those of another column."""
        for other in filter(None, others):
            pairs = [(a, b) for a, b in zip(self.elements, other.elements, strict=False) if a and b]
            if self.is_text and pairs and 2 * sum(contains(a, b) for a, b in pairs) > len(pairs):
                return True
        return False

    def cut(self, regex: str) -> "Column":
        """Returns the column as the extractor would read it with this `regex` in the rule."""
        found = (None if value is None else re.search(regex, str(value)) for value in self.values)
        values = [match and (next((g for g in match.groups() if g is not None), match[0]) or None) for match in found]
        return replace(self, rule=self.rule.model_copy(update={"regex": regex}), values=values, cost=self.cost + 3)


@dataclass
class ListTable:
    """Holds a list's selector and columns. `fields` are the best guesses; `columns` are all that could be read."""

    items: str
    columns: list[Column]
    titles: Column
    links: Sequence[str | None]  # Absolute.
    fields: Fields = field(default_factory=dict)
    score: float = 0
    dates: Sequence[str] = ()  # As the rows print them.

    @property
    def is_clear(self) -> bool:
        """Tells whether this is surely a list, and not the links of a login page or the menu of a page that is still
        loading.
        """
        return self.score >= 3 or sum(title_score(title) > 0.7 for title in set(self.titles.texts)) >= 4
