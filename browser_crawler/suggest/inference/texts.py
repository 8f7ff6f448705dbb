"""Tells a title from the other texts of a list."""

import re
from datetime import UTC, date, datetime
from functools import lru_cache

from browser_crawler.pipeline.counts import parse_count
from browser_crawler.pipeline.dates import parse_date

_ANY_DAY = datetime(2024, 12, 30, 12, tzinfo=UTC)
_WIDE = re.compile(r"[\u2e80-\ud7af]")
_BUTTON_TEXT = re.compile(
    r"\W*(?:(?:read|learn|view|see|show|continue|full|more)\b(?: (?:the|full|more|on|reading|article|story|post"
    r"|details?|job|all))*|details?|link|permalink|pdf|download|apply(?: now)?|comments?|discuss|reply|share|open"
    r"|next(?: page)?|older posts|load more|下一页|加载更多"
    r"|(?:阅读|查看|了解|点击)(?:全文|更多|详情|原文|查看)|详情|详细|更多|全文|下载)\W*",
    re.IGNORECASE,
)
_CODE = re.compile(r"\W*(?:[A-Za-z]{0,8}[:#-]?\d[\d./:v-]*|https?://\S+)\W*")


def width(text: str) -> float:
    """Measures a text in letters. A Chinese character says as much as two or three letters."""
    return len(text) + 1.3 * len(_WIDE.findall(text))


@lru_cache(maxsize=8192)
def day_of(text: str) -> date | None:
    """Returns the day that a text names. It is right only for a text that names its year."""
    # `03-04-2014` is a date in either order, and its column tells which.
    moment = parse_date(text, _ANY_DAY, UTC) or parse_date(text, _ANY_DAY, UTC, day_first=False)
    return moment.date() if moment else None


def is_date(text: str) -> bool:
    return day_of(text) is not None


def is_printed_date(text: str) -> bool:
    """Tells whether a reader would take it for a date, even with a zone that we cannot read, such as `PT`."""
    return is_date(re.sub(r"(?<=[\dMm]) \(?[A-Z]{1,3}T\)?$", "", text))


@lru_cache(maxsize=8192)
def is_filler(text: str) -> bool:
    """Tells whether a text is a date, a count, a serial number or "Read more"."""
    if len(text) > 60:
        return bool(_CODE.fullmatch(text[:300]))
    counted = bool(re.fullmatch(r"\W*[\d.,]+\w? ?[^\W\d]{0,9}\W*", text)) and width(text) < 16
    if not re.search(r"[^\W\d]", text) or (counted and parse_count(text) is not None):
        return True
    return is_button_text(text) or bool(_CODE.fullmatch(text)) or is_printed_date(text)


def is_button_text(text: str) -> bool:
    """Tells whether a text is a button's usual label, such as "Read more"."""
    return bool(_BUTTON_TEXT.fullmatch(text))


def title_score(text: str) -> float:
    """Scores from 0 to 1 how much a text looks like a title.

    Menus and tags are too short, and a paragraph is too long.
    """
    if not text:
        return 0.0
    if is_filler(text):
        return 0.08
    size = width(text)
    return max(0.1, min(1.0, (size - 5) / 25)) if size <= 160 else max(0.3, 160 / size)


def title_key(text: str) -> str:
    """Reduces a title to what its different spellings share."""
    return re.sub(r"\W+", "", text).casefold()
