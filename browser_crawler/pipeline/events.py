"""Groups reports of one event by the rare terms that they share (TF-IDF), the most alike first."""

import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from functools import cached_property, lru_cache
from itertools import chain, pairwise
from math import hypot, log
from operator import attrgetter, itemgetter
from typing import NamedTuple

from browser_crawler.pipeline.headlines import (
    EVERYDAY_NAMES,
    USUAL,
    is_chinese,
    names_and_words,
    plain,
    terms_of,
    versions_of,
)
from browser_crawler.pipeline.links import host_of

SAME_EVENT_WITHIN = timedelta(hours=60)

# The least cosine of two reports: from two sources, from two sites that one source links to, and from one site's own
# list. A site rarely reports an event twice, and its titles resemble each other.
ALIKE, ALIKE_IN_ONE_SOURCE, ALIKE_IN_ONE_SITE = 0.26, 0.33, 0.46
# To join two groups, their pairs must reach this share of that: on average, and each pair from one site.
GROUP_SHARE, ONE_SITE_SHARE = 0.8, 0.75
# What the words that two reports share must add up to. One that only they have counts 1, or less outside the titles.
LEAST_EVIDENCE, EVIDENCE_OUTSIDE_TITLES = 1.7, 0.25
# The cosine is lowered where each title has a name that the other report lacks, as with two makers' headphones.
OTHER_NAMES = 0.8

# A term in a title counts 1. A phrase is two neighbouring words.
LINK_WEIGHT, SUMMARY_WEIGHT, PHRASE_WEIGHT = 0.5, 0.7, 0.65
USUAL_WEIGHT, EVERYDAY_NAME_WEIGHT, LOWER_CASE_WEIGHT = 0.4, 0.75, 0.75
# A term that no other report has says little. In Chinese it is often the halves of two words.
UNSHARED_WEIGHT, UNSHARED_CHINESE_WEIGHT = 0.7, 0.5
SUMMARY_LENGTH = 300
# A small day is weighed as if it had this many reports, or the terms that two of them share would seem common.
_LEAST_REPORTS = 400
# These bound the work for one report, however many there are.
_TERMS_SEARCHED, _REPORTS_PER_TERM, _CANDIDATES, _MEMBERS_COMPARED = 12, 40, 10, 12
# The lightest terms are not searched while together they could give no more than this share of the least cosine.
_UNSEARCHED_SHARE = 0.7

_NO_NAMES: set[str] = set()
_LINK_PATH = re.compile(r"[^/]*//[^/]*([^?#]*)")
_REPOSITORY = re.compile(r"[\w.-]+/[\w.-]+")


class Report(NamedTuple):
    """One page, as the sources that list it describe it. `event` is None until it has been grouped."""

    id: str
    event: str | None
    time: datetime
    sources: frozenset[str]
    titles: tuple[str, ...]
    summary: str
    url: str


def group_reports(reports: Sequence[Report]) -> dict[str, str]:
    """Returns the event of each report that has none. A new event takes the id of its earliest report.

    Existing events gain reports but are never joined or split, so their ids stay.
    """
    texts = [_Text(report) for report in sorted(reports, key=attrgetter("time", "id"))]
    _weigh(texts)
    known: dict[str, list[_Text]] = {}
    for text in texts:
        if text.report.event:
            text.group = known.setdefault(text.report.event, [])
        text.group.append(text)
    for _, first, second in sorted(_alike_pairs(texts), key=lambda pair: -pair[0]):
        if first.group is not second.group and _may_join(first.group, second.group):
            kept, added = sorted((first.group, second.group), key=lambda group: _seniority(group[0].report))
            kept += added
            for text in added:
                text.group = kept
    events = {t.report.id: t.group[0].report.event or t.group[0].report.id for t in texts if not t.report.event}
    for text in texts:
        text.group.clear()  # A text and its group hold each other, so neither would be freed until a collection.
    return events


def _seniority(report: Report) -> tuple[bool, datetime, str]:
    return report.event is None, report.time, report.id


class _Text:
    """A report's terms with their weights, and the group that it is in."""

    rarity: dict[str, float]
    names: set[str]

    def __init__(self, report: Report) -> None:
        self.report, self.sources, self.host = report, report.sources, host_of(report.url)
        self.summary = report.summary[:SUMMARY_LENGTH]
        self.group: list[_Text] = []
        titles = [terms_of(plain(title[:SUMMARY_LENGTH])) for title in report.titles]
        summary = terms_of(plain(self.summary)) if self.summary else []
        self.title = set(chain(*titles))
        self.weights = weights = dict.fromkeys(self.title, 1.0)
        for terms, weight in ((_link_terms(report.url), LINK_WEIGHT), (summary, SUMMARY_WEIGHT)):
            for term in set(terms) if terms else ():
                weights[term] = weights.get(term, weight / 2) + weight / 2
        if summary:
            weights.update(dict.fromkeys(_phrases(summary), SUMMARY_WEIGHT * PHRASE_WEIGHT))
        for title in titles:
            weights.update(dict.fromkeys(_phrases(title), PHRASE_WEIGHT))

    def shares_source(self, other: "_Text") -> bool:
        return not self.sources.isdisjoint(other.sources)

    def shares_site(self, other: "_Text") -> bool:
        return self.host == other.host and self.shares_source(other)

    @cached_property
    def is_repository(self) -> bool:
        return any(map(_REPOSITORY.fullmatch, self.report.titles))

    @cached_property
    def versions(self) -> dict[str, set[str]]:
        return versions_of(plain(" | ".join(self.report.titles)))


def _phrases(terms: Sequence[str]) -> list[str]:
    return [f"{first} {second}" for first, second in pairwise(map(_in_phrase, terms)) if first and second]


@lru_cache(maxsize=50_000)
def _in_phrase(term: str) -> str | None:
    return None if term in USUAL or is_chinese(term) else term


def _link_terms(url: str) -> list[str]:
    """Returns the words of the part of a link that spells out a headline."""
    path = found[1] if (found := _LINK_PATH.match(url)) else ""
    has_joints = "-" in path or "_" in path
    slug = max(path.split("/"), key=lambda part: part.count("-") + part.count("_")) if has_joints else ""
    if not slug:
        return []
    terms = [term for term in terms_of(slug.lower()) if term.isalpha() and len(term) > 1]
    return terms if len(terms) > 1 and "%" not in slug else []


def _weigh(texts: Sequence[_Text]) -> None:
    """Weighs each term by how rare it is, and scales each report's weights to a length of 1."""
    counts = Counter(chain.from_iterable(text.weights for text in texts))
    names, words = names_and_words(part for text in texts for part in (*text.report.titles, text.summary))
    total = max(len(texts), _LEAST_REPORTS)
    by_count = {count: log(1 + total / max(count, 2)) / log(1 + total / 2) for count in set(counts.values())}
    # Most terms are phrases that one report has. They count only towards its length, and are not kept.
    rarity = {term: by_count[count] * _worth(term, count, words) for term, count in counts.items() if count > 1}
    del counts
    for text in texts:
        own = text.weights
        weights = {term: own[term] * (rarity.get(term) or _worth(term, 1, words)) for term in own}
        length = hypot(*sorted(weights.values()))
        text.weights = {term: weights[term] / length for term in sorted(own.keys() & rarity.keys())}
        text.rarity, text.names = rarity, text.title & names or _NO_NAMES


def _worth(term: str, count: int, lower_case: set[str]) -> float:
    """Returns how much a term says by its kind, however rare it is today."""
    worth = 1.0 if count > 1 else UNSHARED_CHINESE_WEIGHT if is_chinese(term) else UNSHARED_WEIGHT
    if term in USUAL or term.isdigit():
        return worth * USUAL_WEIGHT
    if not EVERYDAY_NAMES.isdisjoint(term.split()):
        return worth * EVERYDAY_NAME_WEIGHT
    return worth * LOWER_CASE_WEIGHT if term in lower_case else worth


def _alike_pairs(texts: Sequence[_Text]) -> Iterator[tuple[float, _Text, _Text]]:
    index, least = _index(texts), _least_cosine(texts)

    @lru_cache(maxsize=1024)  # The titles of a series differ only in terms that no other has.
    def nearest(weights: tuple[tuple[str, float], ...]) -> list[_Text]:
        near: dict[int, float] = {}
        unseen = 0.0  # The most that a report can share beyond its score in `near`.
        for place, (term, weight) in reversed(list(enumerate(weights))):
            its_weights, numbers = index[term]
            most = weight * its_weights[0]
            if place >= _TERMS_SEARCHED or unseen + most < least * _UNSEARCHED_SHARE:
                unseen += most
                continue
            if len(numbers) == _REPORTS_PER_TERM:
                unseen += weight * its_weights[-1]
            scores = dict(zip(numbers, map(weight.__mul__, its_weights), strict=True))
            for other in scores.keys() & near.keys():
                scores[other] += near[other]
            near.update(scores)
        needed = least - unseen - 1e-9
        found = [other for other, score in near.items() if score >= needed]
        return [texts[other] for other in sorted(found, key=near.__getitem__, reverse=True)[: _CANDIDATES + 1]]

    for text in texts:
        if text.report.event:
            continue
        weights = tuple(sorted(text.weights.items(), key=itemgetter(1), reverse=True))
        for other in [each for each in nearest(weights) if each is not text][:_CANDIDATES]:
            if not _is_series(text, other) and (likeness := _likeness(text, other)) >= 1 and _has_evidence(text, other):
                yield likeness, text, other


def _least_cosine(texts: Sequence[_Text]) -> float:
    """Returns the cosine that any two of the reports need at least."""
    if not texts or not frozenset.intersection(*{text.sources for text in texts}):
        return ALIKE
    return ALIKE_IN_ONE_SOURCE if len({text.host for text in texts}) > 1 else ALIKE_IN_ONE_SITE


def _index(texts: Sequence[_Text]) -> dict[str, tuple[Sequence[float], Sequence[int]]]:
    """Returns each term's greatest weights, and the numbers of the reports that have them."""
    found: dict[str, list[tuple[float, int]]] = defaultdict(list)
    for number, text in enumerate(texts):
        for term, weight in text.weights.items():
            found[term].append((weight, number))
    index: dict[str, tuple[Sequence[float], Sequence[int]]] = {}
    for term, pairs in found.items():
        pairs.sort(key=itemgetter(0))  # The latest report wins a tie.
        weights, numbers = zip(*pairs[: -_REPORTS_PER_TERM - 1 : -1], strict=True)
        # Arrays, because reading numbers from all over the memory would take most of a search's time.
        index[term] = array("d", weights), array("l", numbers)
    return index


def _likeness(first: _Text, second: _Text) -> float:
    """Returns how alike two reports are. 1 is just enough to join them."""
    ours, theirs = first.weights, second.weights
    cosine = sum([ours[term] * theirs[term] for term in ours.keys() & theirs.keys()])
    if first.names.difference(theirs) and second.names.difference(ours):
        cosine *= OTHER_NAMES
    if first.shares_source(second):
        return cosine / (ALIKE_IN_ONE_SITE if first.shares_site(second) else ALIKE_IN_ONE_SOURCE)
    return cosine / ALIKE


def _has_evidence(first: _Text, second: _Text) -> bool:
    """Tells whether two reports share more than one name. Two short titles seem alike for a single word."""
    if len(first.title - USUAL) > 1 and first.title - USUAL == second.title - USUAL:
        return True
    dotted = first.versions.get("", set())
    if any(dotted & numbers & second.versions.get(name, set()) for name, numbers in first.versions.items() if name):
        return True  # One version of one product.
    titles = first.title | second.title
    evidence = sum(
        first.rarity[term] * (0.5 if is_chinese(term) else 1) * (1 if term in titles else EVIDENCE_OUTSIDE_TITLES)
        for term in first.weights.keys() & second.weights.keys()
        if " " not in term
    )
    return evidence >= LEAST_EVIDENCE and bool(first.title & second.title)


def _may_join(first: Sequence[_Text], second: Sequence[_Text]) -> bool:
    if first[0].report.event and second[0].report.event:
        return False
    pairs = [(one, other) for one in first[:_MEMBERS_COMPARED] for other in second[:_MEMBERS_COMPARED]]
    if any(_differ(*pair) for pair in pairs):
        return False
    if any(one.shares_site(other) and _likeness(one, other) < ONE_SITE_SHARE for one, other in pairs):
        return False
    return sum(_likeness(*pair) for pair in pairs) / len(pairs) >= GROUP_SHARE


def _differ(first: _Text, second: _Text) -> bool:
    """Tells whether two reports are of different events, however many terms they share."""
    ours, theirs = first.report, second.report
    if abs(ours.time - theirs.time) > SAME_EVENT_WITHIN or _is_series(first, second):
        return True
    if any(numbers.isdisjoint(second.versions.get(name, numbers)) for name, numbers in first.versions.items()):
        return True
    if first.is_repository and second.is_repository:
        return True
    only_ours, only_theirs = first.title - second.title, second.title - first.title
    return all(any(term.endswith(("+", "#")) for term in only) for only in (only_ours, only_theirs))


def _is_series(first: _Text, second: _Text) -> bool:
    """Tells whether one source has two titles of mostly the same words, such as "How to watch X's keynote"."""
    if first.sources.isdisjoint(second.sources):
        return False
    shared, ours, theirs = len(first.title & second.title), len(first.title), len(second.title)
    return ours <= 2 * shared >= theirs and (first.host == second.host or ours == theirs == shared + 1)
