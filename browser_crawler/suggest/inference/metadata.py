"""Chooses the columns that are an item's time, score, comments, author and summary."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from statistics import fmean

from browser_crawler.pipeline.counts import parse_count
from browser_crawler.suggest.inference.columns import Column
from browser_crawler.suggest.inference.dates import ANY_DATE, LATER_TIME, date_columns, date_score
from browser_crawler.suggest.inference.names import SUMMARY_NAME
from browser_crawler.suggest.inference.parsed_page import own_text
from browser_crawler.suggest.inference.texts import is_date, is_filler, width

_UNIT = re.compile(
    r"(?i)\b(?:point|pt|score|vote|upvote|like|star|reaction|comment|repl|answer|view|download)(?=(?:s|y|ies)?\b)"
    r"|点赞|赞|票|热度|评论|回复|回答|阅读|浏览|点击|查看|播放|人气|喜欢|[▲★⭐♥❤👍💬]"
)
# What follows a number that measures the item itself, whatever label stands before it.
_MEASURE = (
    r" ?(?:(?i:pages?|pp|figures?|figs?|tables?|words?|slides?|chapters?|photos?|files?|min(?:ute)?s?|hours?"
    r"|[kmg]i?b)\b|[万千]?[页字张章元%]|分钟)"
)
_LABEL_FIRST = re.compile(r"(?:[^\x00-\x7f] ?|[:(] ?)\d[\d,.]*[kw万]?[)）]?[ |·•,]*$|[▲★⭐♥❤👍] ?\d|[a-z]: ?\d+\b[^:]")
_COUNT_NAMES = {
    "other": r"\b(?:forks?|rank|index|position|price|ratio|id|ids|reputation|rep|width|height|size|level|page|downs?"
    r"|type|status|year|words?|reading|duration|followers?|issues|karma|awards?|subscribers|gilded|version"
    r"|date|day|month|dislikes|episode|chapter|salary)\b|排名|[$€£¥￥]",
    "comments": r"\b(?:comments?|repl(?:y|ies)|answers?|responses?|posts|descendants|discuss\w*)\b"
    r"|评论|回复|回答|回帖|💬",
    "score": r"\b(?:score|points?|pts?|(?:up)?vote[sr]?s?|voteup|ups|likes?|stars?|stargazers|hot|heat|hotness|digg"
    r"|claps?|reactions?|hearts?|thumbs?|kudos|praise|zan)\b|赞|票|热度|喜欢|[▲△★⭐♥❤👍]",
    "views": r"\b(?:views?|reads?|hits|clicks?|downloads?|plays?|visits?)\b|阅读|浏览|点击|查看|播放|人气",
}
_PERSON = re.compile(
    r"\b(?:authors?|byline|by|user ?name|\w*user|users|creator|owner|poster|submitter|member|nick\w*|writer|u|fn)\b"
    r"|作者"
)
_BYLINE = re.compile(rf"(?i)\b(?:by|posted|submitted|asked|ago)\b|作者|发[表布]|[|·•»]|{ANY_DATE.pattern}")
_GROUPING = re.compile(r"\b(?:category|tags?|forum|board|channel|company|node)\b")
_NOT_A_NAME = re.compile(
    r"\b(?:id|url|avatar|type|flair|href|last\w*|src|bio|token|email|fullname|badge|headline|prep?|prefix|label|sep)\b"
)
_BODY = re.compile(r"\b(?:content|body|text|selftext|p|dd|blockquote)\b")
_META = re.compile(
    r"\b(?:meta\w*|byline|authors?|tags?|categor\w+|stats|footer|subtext|subline|actions?|subjects|ul|ol)\b"
)


def find_metadata(columns: Sequence[Column], title: Column) -> dict[str, Column]:
    columns = [column for column in columns if column.values != title.values]
    dates = date_columns(columns, title)
    metadata: dict[str, Column | None] = {}
    metadata["published"] = _best(dates, lambda c: date_score(c) * (0.1 if _is_nested_metadata(c) else 1))
    counts = [(column, _count_kind(column)) for column in _counts(columns, title)]
    by_kind = {
        kind: _best((column for column, (named, _) in counts if named == kind), _count_score)
        for kind in ("score", "comments", "views", "")
    }
    # A forum has no votes, and ranks by its replies.
    scores = [column for column in by_kind.values() if column]
    metadata["score"] = next((column for column in scores if column.coverage >= 0.4), next(iter(scores), None))
    metadata["comments"] = by_kind["comments"]
    metadata["author"] = _best((c for c in columns if not c.overlaps([title, metadata["published"]])), _author_score)
    taken = [title, *metadata.values()]
    summary = _best((c for c in columns if not c.overlaps(taken)), lambda c: _summary_score(c, title))
    metadata["summary"] = summary and _without_button(summary)
    order = ("summary", "author", "score", "comments", "published")
    return {name: column for name in order if (column := metadata[name])}


def _best(columns: Iterable[Column], rating: Callable[[Column], float]) -> Column | None:
    """Returns the column with the highest score. Of equals, it takes the one that comes first in a row."""
    scored = [(rating(c) * c.coverage**0.6 * c.uniformity**2 * (1 - c.cost / 60), c) for c in columns if c.texts]
    top = max(scored, key=lambda pair: pair[0], default=None)
    return top[1] if top and top[0] > 0.2 else None


def _is_nested_metadata(column: Column) -> bool:
    """Tells whether a JSON column describes the item's author or category, which have counts and dates of their own."""
    return not column.elements and bool(_PERSON.search(column.context) or _GROUPING.search(column.context))


def _counts(columns: Sequence[Column], title: Column) -> Iterator[Column]:
    for column in columns:
        if not column.texts or re.search(r"\bhref\b", column.label):
            continue
        if column.is_text and _is_replies_and_views(column):
            yield replace(column.cut(r"^\d+"), label="replies")
        elif column.share(_is_count) > 0.6:
            if column.share(re.compile(rf"\d{_MEASURE}").search) > 0.5:
                continue
            yield from [] if _runs_numbers_together(column) else [column]
        elif column.is_text and fmean(map(width, column.texts)) < 160:
            yield from _counts_in_a_line(column, column.overlaps([title]))


def _counts_in_a_line(column: Column, after_title: bool) -> Iterator[Column]:
    # In `阅读 120 评论 4` the 120 stands before 评论 too, so the ends of the line tell which way it reads.
    lines = [ANY_DATE.sub("", text).strip() for text in column.texts[:10]]
    label_first = fmean(bool(_LABEL_FIRST.search(line)) for line in lines) > 0.6
    for unit in dict.fromkeys(unit for line in lines for unit in _UNIT.findall(line)):
        number, gap = (r"(\d[\d,.]*[kKM]?)", " ?") if unit.isascii() else (r"(\d[\d,.]* ?[kw万]?)", " ?[个条人次]?")
        regex = rf"{unit}[a-z数量:：(（ ]*{number}" if label_first else number + gap + unit
        if label_first and column.share(re.compile(regex + _MEASURE).search) > 0.3:
            continue
        if column.share(re.compile(regex).search) > (0.9 if after_title else 0.4):
            # A title may hold such words too, and the last of them are the row's own.
            count = replace(column.cut(rf".*(?<![\d,.]){regex}"), cost=20) if after_title else column.cut(regex)
            yield replace(count, label="reply" if unit.lower() == "repl" else unit.lower(), context="")


def _is_replies_and_views(column: Column) -> bool:
    """Tells whether the values look like `17 / 1530`, which is neither a day nor marks out of a hundred."""
    pairs = [found for text in column.texts if (found := re.fullmatch(r"(\d+) ?/ ?(\d+)", text))]
    return len(pairs) > 0.8 * len(column.texts) and len({int(p[2]) for p in pairs if int(p[2]) > 31}) > 2


def _runs_numbers_together(column: Column) -> bool:
    """Tells whether the text joins two numbers, as `<a>17</a><em>527</em>` reads as 17527."""
    elements = filter(None, column.elements) if column.is_text else ()
    return any(sum(text.isdigit() for text in element.stripped_strings) > 1 for element in elements)


def _is_count(text: str) -> bool:
    is_number = bool(re.fullmatch(r"[\d.]+[mM]?", text))
    is_serial = bool(re.match(r"#\d|v?\d+\.\d+\.\d", text))
    return width(text) <= 30 and not is_serial and parse_count(text) is not None and (is_number or not is_date(text))


def _count_kind(column: Column) -> tuple[str, float]:
    """Returns what a column counts, and how sure that is. Its unit outranks its name, and its name its surroundings."""
    units = Counter(re.sub(r"[\d.,]+[kmw万]?", " ", text.lower()).strip() for text in column.texts)
    unit, count = units.most_common(1)[0]
    if len(units) > 4 and count < 0.4 * len(column.texts):
        return "other", 0
    for sureness, wording in ((1.0, unit), (1.0, column.label), (0.8, column.context)):
        kinds = [kind for kind, pattern in _COUNT_NAMES.items() if re.search(pattern, wording)]
        if kinds and "hot rank" in wording:
            return "score", sureness
        if kinds and (wording is not column.context or len(kinds) == 1):
            return kinds[0], sureness
    bare = column.is_text and not re.search(r"\w", unit) and column.coverage > 0.5 and column.variety > 0.3
    return ("", 0.5) if bare else ("other", 0)


def _count_score(column: Column) -> float:
    numbers = [number for value in column.values if (number := parse_count(value)) is not None]
    is_place = len(numbers) > 2 and all(b - a == 1 for a, b in pairwise(numbers))
    kind, sureness = _count_kind(column)
    if not numbers or (not kind and (is_place or all(1900 < number < 2100 or number > 10**6 for number in numbers))):
        return 0
    of_late = column.share(re.compile(r"today|this (?:week|month)|今日|本周").search)
    borrowed = _is_nested_metadata(column)
    plainest = bool(re.search(r"\b(?:score|points|hot|heat|comments)\b", column.label)) and not column.rule.regex
    rating = sureness * column.share(_is_count) ** 2 * (1 + 0.1 * plainest - 0.3 * of_late - 0.85 * borrowed)
    return rating * (1 if len(set(numbers)) > 1 else 0.5)


def _author_score(column: Column) -> float:
    if _NOT_A_NAME.search(column.label) or (column.elements and not column.is_text and "author" not in column.label):
        return 0
    # A person whom a paragraph mentions did not write it.
    around = [own_text(element.parent) for element in column.elements if element and element.parent]
    is_mention = 2 * sum(width(text) > 30 and not _BYLINE.search(text) for text in around) > len(around)
    if is_mention and not re.search(r"\b(?:author|byline)", f"{column.label} {column.context}"):
        return 0
    named = bool(_PERSON.search(column.label))
    beside = bool(_PERSON.search(column.context)) and (
        bool(column.elements) or bool(re.search("name|login", column.label))
    )
    names = column.share(lambda text: width(text) <= 40 and not is_date(text) and not text.startswith("http"))
    names *= column.share(re.compile(r"[^\W\d]").search) > 0.5
    names *= column.share(ANY_DATE.search) < 0.5
    leads = column.share(re.compile(r"(?i)(?:posted )?(?:by|por|par|von)\b|作者").match)
    rating = 1 if named else 0.7 if beside and column.variety > 0.2 else 0
    rating *= 0.8 if re.search(r":last|\+", column.rule.select or "") else 1  # Who replied last.
    return rating * names**2 * (1 - 0.2 * leads) * (0.4 if LATER_TIME.search(column.context) else 1)


def _without_button(summary: Column) -> Column:
    """Cuts a link such as "Read more" off the end of a summary."""
    links = (element.find_all("a")[-1:] for element in summary.elements if element)
    labels = Counter(" ".join(link.get_text().split()) for last in links for link in last)
    for label, _ in labels.most_common(1):
        if label and summary.share(re.compile(f"{re.escape(label)}$").search) > 0.5:
            return summary.cut(rf"^(.*?)\s*(?:{re.escape(label)})?$")
    return summary


def _summary_score(column: Column, title: Column) -> float:
    if (
        _is_nested_metadata(column)
        or column.variety < 0.6
        or column.link_share > 0.6
        or (column.elements and not column.is_text)
    ):
        return 0
    named, size = bool(SUMMARY_NAME.search(column.label)), fmean(map(width, column.texts))
    named = named or (not column.elements and bool(SUMMARY_NAME.search(column.context)))
    if not named and (_META.search(column.label) or size < (20 if _BODY.search(column.label) else 40)):
        return 0
    if not named and size < 90 and column.share(ANY_DATE.search) > 0.7:
        return 0
    pairs = [(str(text), str(head)) for text, head in zip(column.values, title.values, strict=True) if text and head]
    if 2 * sum(text in head for text, head in pairs) > len(pairs):
        return 0
    prose = column.share(lambda text: not is_filler(text) and bool(re.search(r"\w \w|[\u2e80-\ud7af]{2}", text)))
    rating = 1.5 if named else 1.0 if _BODY.search(column.label) else 0.7 if column.elements else 0
    return rating * prose**2 * (0.7 + 0.3 * min(1, size / 80)) * (1 - column.link_share)
