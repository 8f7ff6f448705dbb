"""Finds the terms that more headlines have in one period than in the periods before it."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from math import log

from browser_crawler.pipeline.headlines import FILLER, USUAL, is_chinese, stem, words_of

MOST_TERMS = 12
LEAST_EVENTS, LEAST_GROWTH = 3, 2
# Two terms that share this much of their events are one subject.
_SAME_SUBJECT = 0.7
_PLAIN_WORD = 0.5  # A single word that is no name rises more often by chance.
_LONGEST_PHRASE, _LONGEST_CHINESE = 3, 6
_CLAUSE_END = re.compile(r"[,:;!?|()\[\]“”\"、。「」【】《》—]|\.\s|['’]s\b")
# Alone, these name no subject. In a phrase, such as "smart glasses", they do.
_BROAD = re.compile(
    r"smart|tech|technology|digital|device|product|company|industry|market|people|future|power|system|data|app|tool"
    r"|科技|技术|产品|公司|企业|行业|市场|用户|智能|系统|平台|未来|首发|独家"
)
_LOOSE_ENDS = "和与在是有被把将从对为及也都就这那个我你他"


@dataclass(frozen=True, slots=True)
class RisingTerm:
    term: str
    count: int  # The events that have it in a title.
    before: float  # The same for an earlier period, on average.
    events: frozenset[str]


def rising_terms(
    now: Iterable[tuple[str, str]], earlier: Iterable[tuple[str, str]], periods: float
) -> list[RisingTerm]:
    """Returns the terms that rose most. Titles come with their events' ids; `earlier` covers that many `periods`."""
    events: dict[str, set[str]] = defaultdict(set)
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    titles = _by_event(now)
    for event, text in titles.items():
        for key, spelling in _terms(text):
            events[key].add(event)
            spellings[key][spelling] += 1
    events = {
        key: found
        for key, found in events.items()
        if len(found) >= LEAST_EVENTS and not any(_BROAD.fullmatch(each.casefold()) for each in spellings[key])
    }
    old_titles = _by_event(earlier)
    if not old_titles:
        return []
    before = Counter(key for text in old_titles.values() for key in events.keys() & dict(_terms(text)).keys())
    scores = {}
    for key, found in events.items():
        # As a share of all events, so that a busier week does not make every word rise.
        expected = (before[key] + 0.5) * len(titles) / len(old_titles)
        if len(found) >= LEAST_GROWTH * max(expected, before[key] / periods):
            scores[key] = len(found) * log(len(found) / expected) - len(found) + expected
            if key.isascii() and " " not in key and any(map(str.islower, spellings[key])):
                scores[key] *= _PLAIN_WORD
    return [
        RisingTerm(spellings[key].most_common(1)[0][0], len(events[key]), before[key] / periods, frozenset(events[key]))
        for key in _distinct(scores, events)
    ]


def _by_event(titles: Iterable[tuple[str, str]]) -> dict[str, str]:
    found = defaultdict(list)
    for event, title in titles:
        found[event].append(title[:300])
    return {event: "|".join(texts) for event, texts in found.items()}


def _terms(text: str) -> Iterator[tuple[str, str]]:
    """Yields each word, short phrase and run of Chinese characters, as a key and as it is spelled."""
    for clause in _CLAUSE_END.split(unicodedata.normalize("NFKC", text)):
        phrase: list[tuple[str, str]] = []
        for word in words_of(clause):
            key = stem(word.casefold())
            if is_chinese(word):
                yield from ((run, run) for run in _runs(word))
            if is_chinese(word) or word.casefold() in FILLER or key in USUAL:
                phrase = []
                continue
            phrase = [*phrase, (key, word)][-_LONGEST_PHRASE:]
            for start, (first, _) in enumerate(phrase):
                if len(first) > 1 and not first.replace(".", "").isdigit():
                    keys, words = zip(*phrase[start:], strict=True)
                    yield " ".join(keys), " ".join(words)


def _runs(characters: str) -> Iterator[str]:
    for start in range(len(characters)):
        for end in range(start + 2, min(start + _LONGEST_CHINESE, len(characters)) + 1):
            run = characters[start:end]
            if run == run.strip(_LOOSE_ENDS) and run[:2] not in USUAL and run not in USUAL:
                yield run


def _distinct(scores: Mapping[str, float], events: Mapping[str, set[str]]) -> list[str]:
    """Picks the best terms, each in its longest usual form, and no two for one subject."""
    ranked = sorted(scores, key=lambda key: (-scores[key], -len(key), key))[: MOST_TERMS * 50]
    chosen: list[str] = []
    for key in ranked:
        own = events[key]
        if len(chosen) < MOST_TERMS and all(len(own & events[each]) < len(own) * _SAME_SUBJECT for each in chosen):
            forms = [each for each in ranked if key in each and len(own & events[each]) >= len(own) * _SAME_SUBJECT]
            if (longest := max(forms, key=len)) not in chosen:
                chosen.append(longest)
    return chosen
