"""Finds the columns that hold dates, and judges which of them says when an item was published."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from itertools import pairwise
from statistics import fmean

from browser_crawler.sources.format import Rule
from browser_crawler.suggest.inference.columns import Column
from browser_crawler.suggest.inference.parsed_page import contains
from browser_crawler.suggest.inference.texts import day_of, is_date, width

MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*"
_CLOCK = r"(?:,? (?:at )?\d\d?:\d\d(?::\d\d)?(?: ?[apAP][mM])?)?"
# A form with no year must not match a part of a date that has one.
DATE_FORMS = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?(?:(?:,? |T)\d\d?:\d\d(?::\d\d)?(?: ?[apAP][mM])?)?",
    r"(?:\d{2,4} ?年 ?)?\d\d? ?月 ?\d\d? ?日(?: ?(?:[上下]午)?\d\d?:\d\d)?",
    rf"{MONTH}\.? \d\d?(?:st|nd|rd|th)?,? \d{{4}}{_CLOCK}",
    rf"\d\d?(?:st|nd|rd|th)? {MONTH},? \d{{4}}{_CLOCK}",
    rf"\d\d?[-/.]\d\d?[-/.]\d{{4}}{_CLOCK}",
    rf"(?:\d+|an?) ?[a-z]+ ago|(?:[Yy]esterday|Today(?=,? (?:at )?\d)){_CLOCK}|just now",
    r"\d+ ?(?:秒|分钟|小时|天|周|个月|年)前|[昨前今]天(?: ?\d\d?:\d\d)?|刚刚",
    r"(?<![\d/.-])\d\d-\d\d(?![-/.,]? ?\d{4}|[-/.]?\d)(?: \d\d:\d\d(?: ?[apAP][mM])?)?",
)
ANY_DATE = re.compile("|".join(DATE_FORMS))
# A number may be an id, `12:30` a running time and `5 min` a reading time.
_MAYBE_NO_DATE = re.compile(r"\d+(?:\.\d+)?(?: ?(?:m|mins?|minutes))?|\d\d?:\d\d(?::\d\d)?")
_RUNNING_TIME = re.compile(r"(?:2[5-9]|[3-9]\d|\d{3}):\d\d")  # No clock shows it.
_TIME_OF_DAY = re.compile(r"(?i)[a-z ]{0,10}?(\d\d?):(\d\d)(?::\d\d)? ?(?:([ap])\.?m\.?)?(?: [a-z]{2,4})?")
_YEAR_LAST = re.compile(r"(?<![\d./-])(\d\d?)([-/.])(\d\d?)\2\d{4}")
_DAY = re.compile(
    rf"\b\d\d?[-/.]\d\d?\b|\d ?[月日]|\b{MONTH}\.? \d|\d {MONTH}\b|\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)(?:[a-z]*day)?\b"
)
_TIME = re.compile(r"\b(?:\w*time\w*|\w*date\w*|age|ago|at|ts|when|creat\w+|publish\w*|pub|posted|utc)\b|时间|日期")
_FIRST_TIME = re.compile(r"\b(?:creat\w+|publish\w*|pub\w*|posted|ctime)\b|发布|发表")
LATER_TIME = re.compile(r"\b(?:updat\w+|modif\w+|last\w*|edit\w*|bump\w*|push\w*|mtime|expir\w+|end|deadline)\b|最后")


def date_columns(columns: Sequence[Column], title: Column) -> list[Column]:
    """Returns the columns that may say when an item was published, cut down to the date where they say more."""
    others = [column for column in columns if column.is_text and not column.overlaps([title])]
    shows_day = any(column.coverage > 0.6 and column.share(_DAY.search) > 0.6 for column in others)
    dates = [column for column in _dates(columns, title) if not _lacks_its_day(column, shows_day)]
    return _first_dates(dates)


def date_rules(columns: Sequence[Column], best: Column) -> tuple[Rule, ...]:
    """Returns the rules for the date: two where only some rows keep it in a tooltip, and the others print it."""
    dates = [column for column in columns if column.elements and column.share(is_date) == 1]
    pairs = [(best, c) for c in dates if c.is_text] + [(c, best) for c in dates if date_score(c) > 0.3]
    fitting = [
        (exact, shown)
        for exact, shown in pairs
        if shown.is_text and not exact.is_text and exact.coverage < shown.coverage
        if all(outer and contains(outer, e) for outer, e in zip(shown.elements, exact.elements, strict=True) if e)
    ]
    pair = min(fitting, key=lambda pair: (-pair[0].coverage, pair[0].cost + pair[1].cost), default=(best,))
    return tuple(column.rule for column in pair)


def day_order(texts: Sequence[str]) -> str | None:
    """Returns a `date_format` for dates such as 03/04/2025, or "" if no row shows their order. None for other dates."""
    found = [match for text in texts if (match := _YEAR_LAST.search(text))]
    if not found:
        return None
    day_first, month_first = (any(int(match[place]) > 12 for match in found) for place in (1, 3))
    return "" if day_first == month_first else found[0][2].join(("%d", "%m", "%Y") if day_first else ("%m", "%d", "%Y"))


def _dates(columns: Sequence[Column], title: Column) -> Iterator[Column]:
    whole = [column for column in columns if column.share(is_date) > 0.6]
    printed = [c for c in whole if c.is_text and c.coverage > 0.9 and c.share(ANY_DATE.search) > 0.9]
    for column in columns:
        if any(column is each for each in whole):
            yield column
        # `user1` before `2 days ago` reads as 12 days, so a date that has an element of its own is not cut out.
        elif column.is_text and column.texts and not column.overlaps(printed):
            # Beside a title or in a sentence, only a date at either end is the item's own.
            loose = not column.overlaps([title]) and fmean(map(width, column.texts)) < 110
            shares = {form: share for form in DATE_FORMS if (share := column.share(re.compile(form).search))}
            forms = [form for form, share in shares.items() if share > 0.6]
            # A forum says "Yesterday" of its new topics, and gives the date of the others.
            if loose and len(shares) > 1 and max(shares.values()) < column.share(ANY_DATE.search) > 0.6:
                forms.append("|".join(shares))
            for form in forms:
                yield from [column.cut(form)] if loose else []
                for end in () if loose else (rf"({form})\W*$", rf"^\W*({form})"):
                    yield replace(column.cut(end), cost=20, label="")


def _lacks_its_day(column: Column, shows_day: bool) -> bool:
    """Tells whether the column has only times of day, and they are not those of the last 24 hours, newest first."""
    clocks = [found for text in column.texts if (found := _TIME_OF_DAY.fullmatch(text)) and "day" not in text]
    if len(clocks) <= 0.8 * len(column.texts):
        return False
    times = [(int(c[1]) % 12 + 12 * (c[3] in "pP") if c[3] else int(c[1]), c[2]) for c in clocks]
    midnights = sum(later > earlier for earlier, later in pairwise(times))
    return shows_day or column.variety < 0.5 or midnights > (times[-1] > times[0])


def _first_dates(dates: list[Column]) -> list[Column]:
    """Drops the columns that say when a topic was last answered, where another says when it began."""
    days = {id(column): [_comparable_day(str(value)) for value in column.values] for column in dates}

    def is_later(column: Column, rival: Column) -> bool:
        pairs = zip(days[id(column)], days[id(rival)], strict=True)
        gaps = [(a[1] - b[1]).days for a, b in pairs if a and b and a[0] == b[0]]
        return 2 * len(gaps) > len(column.values) and min(gaps) >= 0 and 3 * sum(gap > 1 for gap in gaps) > len(gaps)

    def shows_the_same(column: Column, other: Column) -> bool:
        pairs = [(a, b) for a, b in zip(column.elements, other.elements, strict=False) if a and b]
        is_whole = not column.rule.regex and column.is_text != other.is_text
        return is_whole and 2 * sum(contains(a, b) for a, b in pairs) > len(column.values)

    rivals = [c for c in dates if c.elements and c.uniformity > 0.9 and c.cost < 20 and date_score(c) > 0.9]
    later = [column for column in dates if any(is_later(column, rival) for rival in rivals)]
    return [column for column in dates if not any(column is other or shows_the_same(column, other) for other in later)]


def _comparable_day(text: str) -> tuple[bool, date] | None:
    """Returns whether a date is an age, and its day. An age can be compared only with another age."""
    is_age = bool(re.search("(?i)ago|前|yesterday|today|[昨今]天", text))
    day = day_of(text) if is_age or re.search(r"\d{4}", text) else None
    return (is_age, day) if day else None


def date_score(column: Column) -> float:
    wording = f"{column.label} {column.context}"
    named = bool(_TIME.search(column.label))
    doubtful = column.share(_MAYBE_NO_DATE.fullmatch) > 0.8
    if column.share(_RUNNING_TIME.fullmatch):
        return 0
    if (doubtful and not named) or re.search(r"\b(?:duration|reading|read time|id|href)\b", column.label):
        return 0
    exact = column.share(re.compile(r"\d{4}").search) + column.share(re.compile(r"\d:\d\d|\d{10}").search)
    rating = (
        1 + 0.2 * named + 0.2 * exact + 0.4 * bool(_FIRST_TIME.search(wording)) - 0.6 * bool(LATER_TIME.search(wording))
    )
    return rating * column.share(is_date) ** 2 * (1 if column.coverage > 0.4 else 0.3)
