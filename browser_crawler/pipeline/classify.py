"""Chooses an item's category from weighted words and hosts. The rules are in rules/*.toml and the user's rules.toml."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, model_validator

from browser_crawler.pipeline.links import domains_of
from browser_crawler.pipeline.terms import Domain, Domains, Term, Terms
from browser_crawler.pipeline.words import Tokens, Words, tokens_of
from browser_crawler.tomlfile import Table, load_toml

STRONG, NORMAL, WEAK = 6.0, 3.0, 1.0
# A category needs this much; with less, an item is `general`.
ENOUGH = 1.5
SUMMARY_SHARE = 0.6
# A summary says what it is about at its start; a whole article would touch on every category.
_SUMMARY_LENGTH = 400
_HUMPS = re.compile(r"(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})")
_BUILT_IN = Path(__file__).with_name("rules")


def _flat(table: Any) -> Any:
    if isinstance(table, Mapping) and any(isinstance(each, Mapping) for each in table.values()):
        raise ValueError('a name with a dot in it needs quotes: "example.com" = 3')
    return table


Weight = Annotated[float, Field(ge=-1000, le=1000)]


class CategoryRules(Table):
    strong: Terms = ()
    words: Terms = ()
    weak: Terms = ()
    weights: Annotated[dict[Term, Weight], BeforeValidator(_flat)] = Field(default_factory=dict)
    hosts: Domains = ()
    host_weights: Annotated[dict[Domain, Weight], BeforeValidator(_flat)] = Field(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _explain_likely_slips(cls, table: Any) -> Any:
        if isinstance(table, Mapping):
            if "off" in table:
                raise ValueError("`off` holds for all categories. Move it above the first [category].")
            if any(isinstance(table.get(key), Mapping) for key in ("words", "hosts")):
                raise ValueError("`words` and `hosts` are lists. Put numbers in `weights` and `host_weights`.")
        return table

    @property
    def weighted_terms(self) -> dict[str, float]:
        tiers = ((self.weak, WEAK), (self.words, NORMAL), (self.strong, STRONG))
        return {term: weight for terms, weight in tiers for term in terms} | self.weights

    @property
    def weighted_hosts(self) -> dict[str, float]:
        return dict.fromkeys(self.hosts, NORMAL) | self.host_weights


class RuleFile(Table):
    off: Terms = ()
    ai: CategoryRules | None = None
    frontend: CategoryRules | None = None
    languages: CategoryRules | None = None
    backend: CategoryRules | None = None
    devops: CategoryRules | None = None
    security: CategoryRules | None = None
    mobile: CategoryRules | None = None
    tools: CategoryRules | None = None
    hardware: CategoryRules | None = None
    career: CategoryRules | None = None
    general: CategoryRules | None = None

    def categories(self) -> Iterator[tuple[str, CategoryRules]]:
        return ((name, rules) for name, rules in self if isinstance(rules, CategoryRules))


CATEGORIES: tuple[str, ...] = tuple(name for name in RuleFile.model_fields if name != "off")


@dataclass(frozen=True, slots=True)
class Hit:
    """One rule that matched. `place` is `title`, `summary` or `host`."""

    category: str
    term: str
    place: str
    weight: float


@dataclass(frozen=True, slots=True)
class Classification:
    category: str
    hits: tuple[Hit, ...]

    @property
    def rules(self) -> tuple[Hit, ...]:
        """The rules that gave the category; `hits` also has those that lost."""
        return tuple(hit for hit in self.hits if hit.category == self.category)


class Classifier:
    def __init__(self, *layers: Iterable[RuleFile]) -> None:
        """Merges layers of rules. A later layer's rules for a word or a host replace all the earlier ones for it."""
        terms: dict[Tokens, tuple[str, dict[str, float]]] = {}
        self._hosts: dict[str, dict[str, float]] = {}
        for layer in layers:
            new_terms: dict[Tokens, tuple[str, dict[str, float]]] = {}
            new_hosts: dict[str, dict[str, float]] = {}
            for file in layer:
                for term in file.off:
                    new_terms.setdefault(tokens_of(term), (term, {}))
                for category, rules in file.categories():
                    for term, weight in rules.weighted_terms.items():
                        new_terms.setdefault(tokens_of(term), (term, {}))[1][category] = weight
                    for host, weight in rules.weighted_hosts.items():
                        new_hosts.setdefault(host, {})[category] = weight
            terms |= new_terms
            self._hosts |= new_hosts
        self._weights = dict(terms.values())
        self._words = Words(self._weights)

    def classify(self, title: str, summary: str | None = None, url: str | None = None) -> Classification:
        """Returns the category with the most weight. In a tie, the one that was mentioned first."""
        # A title that is only a product's name may still tell by its parts: `PhotoEditorAI`.
        named = self._words.longest_in(title) or self._words.longest_in(_HUMPS.sub(" ", title))
        places = dict.fromkeys(named, "title")
        for term in self._words.longest_in(summary[:_SUMMARY_LENGTH]) if summary else ():
            places.setdefault(term, "summary")
        hits = [
            Hit(category, term, place, weight if place == "title" else round(weight * SUMMARY_SHARE, 2))
            for term, place in places.items()
            for category, weight in self._weights[term].items()
        ]
        if host := next((domain for domain in domains_of(url or "") if domain in self._hosts), None):
            hits += [Hit(category, host, "host", weight) for category, weight in self._hosts[host].items()]
        totals: dict[str, float] = {}
        for hit in hits:
            totals[hit.category] = totals.get(hit.category, 0) + hit.weight
        best = max(totals, key=totals.__getitem__, default="general")
        return Classification(best if totals.get(best, 0) >= ENOUGH else "general", tuple(hits))


def load_classifier(user_rules: Path) -> Classifier:
    """Loads the built-in rules, and over them the user's file if there is one."""
    return Classifier(_built_in(), [load_toml(RuleFile, user_rules)] if user_rules.exists() else [])


@cache
def _built_in() -> list[RuleFile]:
    return [load_toml(RuleFile, _BUILT_IN / f"{category}.toml") for category in CATEGORIES]
