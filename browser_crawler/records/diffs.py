"""Finds the passages in which two long texts differ."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import takewhile
from typing import NamedTuple

from browser_crawler.text import HAN

# Chinese has no spaces, so each character is a word.
_WORD = re.compile(r"[\u2e80-\u9fff\uff00-\uffef]\s*|[^\s\u2e80-\u9fff\uff00-\uffef]+\s*")
_CONTEXT, _CHINESE_CONTEXT = 5, 12  # Words, or characters, on each side of a change.
_MOST_COMPARED = 1500  # Lines, or words of one passage. Beyond that the time would grow with their square.


class Passage(NamedTuple):
    """One place, with a few words around it. `old` is empty for added lines, and `new` for removed ones."""

    old: str
    new: str


def passages(old: str, new: str) -> Iterator[Passage]:
    before, after = ([line.strip() for line in text.splitlines() if line.strip()] for text in (old, new))
    for old_lines, new_lines in _differences(before, after, 0):
        if not (old_lines and new_lines):
            yield Passage(" ".join(old_lines), " ".join(new_lines))
            continue
        words = (_WORD.findall(" ".join(lines)) for lines in (old_lines, new_lines))
        context = _CHINESE_CONTEXT if HAN.search(new_lines[0]) else _CONTEXT
        for old_words, new_words in _differences(next(words), next(words), context):
            yield Passage("".join(old_words).strip(), "".join(new_words).strip())


def _differences(old: list[str], new: list[str], context: int) -> Iterator[tuple[Sequence[str], Sequence[str]]]:
    start = max(0, _shared_start(old, new) - context)
    end = max(0, _shared_start(old[start:][::-1], new[start:][::-1]) - context)
    old, new = old[start : len(old) - end], new[start : len(new) - end]
    if max(len(old), len(new)) > _MOST_COMPARED:
        # The parts that only one side has, in their order. It is coarser, but its time is linear.
        in_old, in_new = set(old), set(new)
        lone = [part for part in old if part not in in_new], [part for part in new if part not in in_old]
        yield lone if any(lone) and not context else (old, new)
        return
    for group in SequenceMatcher(None, old, new, autojunk=False).get_grouped_opcodes(context):
        yield old[group[0][1] : group[-1][2]], new[group[0][3] : group[-1][4]]


def _shared_start(old: list[str], new: list[str]) -> int:
    return sum(takewhile(bool, map(str.__eq__, old, new)))
