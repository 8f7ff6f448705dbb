"""Chooses an item's category from weighted words and hosts. The rules are in rules/*.toml and the user's rules.toml."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache, lru_cache
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from browser_crawler.errors import UsageError, suggest
from browser_crawler.files import read_text
from browser_crawler.pipeline.categories import CATEGORIES, category_name
from browser_crawler.pipeline.links import domains_of
from browser_crawler.pipeline.terms import Domain, Domains, Term, Terms
from browser_crawler.pipeline.words import Tokens, Words, tokens_of
from browser_crawler.tomlfile import Table, check, load_toml, parse_toml

STRONG, NORMAL, WEAK = 6.0, 3.0, 1.0
# A category needs this much; with less, an item is `general`.
ENOUGH = 1.5
SUMMARY_SHARE = 0.6
# A summary says what it is about at its start; a whole article would touch on every category.
_SUMMARY_LENGTH = 400
_HUMPS = re.compile(r"(?=[A-Z])(?:(?<=[a-z]{2})|(?<=[A-Z]{2})(?=.[a-z]{2}))")
_BUILT_IN = Path(__file__).with_name("rules")


def _flat(table: Any) -> Any:
    if isinstance(table, Mapping) and any(isinstance(each, Mapping) for each in table.values()):
        raise ValueError('a name with a dot in it needs quotes: "example.com" = 3')
    return table


Weight = Annotated[float, Field(ge=-1000, le=1000)]


class CategoryRules(Table):
    title: str | None = None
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


class RuleFile(BaseModel):
    """The words that are off, and a table for each category."""

    model_config = ConfigDict(frozen=True, extra="allow", defer_build=True)
    __pydantic_extra__: dict[str, CategoryRules]

    off: Terms = ()

    @model_validator(mode="before")
    @classmethod
    def _explain_likely_slips(cls, file: dict[str, Any]) -> dict[str, Any]:
        for key, table in file.items():
            if key != "off" and not isinstance(table, Mapping):
                raise ValueError(f"{key}: should be a [category], or stand below one. Only `off` stands above them.")
            if key != "off" and "title" not in table and (name := category_name(key)) not in CATEGORIES:
                for near in get_close_matches(name, CATEGORIES, n=1, cutoff=0.8):
                    raise ValueError(f"{key}: Did you mean {near!r}? If it is a new category, give it a `title`.")
        return file

    def categories(self) -> Iterator[tuple[str, CategoryRules]]:
        return ((category_name(key), rules) for key, rules in self.__pydantic_extra__.items())

    def titles(self) -> dict[str, str]:
        """Returns the titles of the new categories, and of the built-in ones that are given another."""
        return {
            category_name(key): rules.title or key
            for key, rules in self.__pydantic_extra__.items()
            if rules.title or category_name(key) not in CATEGORIES
        }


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
        self._verdict = lru_cache(maxsize=1024)(self._weigh)

    def classify(self, title: str, summary: str | None = None, url: str | None = None) -> Classification:
        """Returns the category with the most weight. In a tie, the one that was mentioned first."""
        named = self._words.longest_in(title)
        # A title that is only a product's name may still tell by its parts: `PhotoEditorAI`.
        if not named and (parts := _HUMPS.sub(" ", title)) != title:
            named = self._words.longest_in(parts)
        places = dict.fromkeys(named, "title")
        for term in self._words.longest_in(summary[:_SUMMARY_LENGTH]) if summary else ():
            places.setdefault(term, "summary")
        host = next((domain for domain in domains_of(url or "") if domain in self._hosts), None)
        return self._verdict(tuple(places.items()), host)

    def _weigh(self, places: tuple[tuple[str, str], ...], host: str | None) -> Classification:
        hits = [
            Hit(category, term, place, weight if place == "title" else round(weight * SUMMARY_SHARE, 2))
            for term, place in places
            for category, weight in self._weights[term].items()
        ]
        if host:
            hits += [Hit(category, host, "host", weight) for category, weight in self._hosts[host].items()]
        totals: dict[str, float] = {}
        for hit in hits:
            totals[hit.category] = totals.get(hit.category, 0) + hit.weight
        best = max(totals, key=totals.__getitem__, default="general")
        return Classification(best if totals.get(best, 0) >= ENOUGH else "general", tuple(hits))


def load_classifier(user_rules: Path) -> Classifier:
    """Loads the built-in rules, and over them the user's file if there is one."""
    return Classifier(_built_in(), [load_rules(user_rules)])


def load_rules(user_rules: Path) -> RuleFile:
    return parse_rules(read_text(user_rules) if user_rules.exists() else "", user_rules)


@lru_cache(maxsize=1)  # Each of hundreds of sources may have its category checked.
def parse_rules(text: str, path: Path) -> RuleFile:
    return check(RuleFile, parse_toml(text, path), path)


def check_category(name: str, user_rules: Path, place: str) -> None:
    """Raises UsageError unless the category is built in or the user's own. `place` says where it was named."""
    if name not in CATEGORIES and name not in (own := load_rules(user_rules).titles()):
        hint = f"{suggest(name, {*CATEGORIES, *own})} A new one needs a table in {user_rules}."
        raise UsageError(f"{place}: there is no category {name!r}. {hint}")


@cache
def _built_in() -> list[RuleFile]:
    return [load_toml(RuleFile, _BUILT_IN / f"{category}.toml") for category in CATEGORIES]
