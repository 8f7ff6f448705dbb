"""Recognises the parts of a page that are not its content: menus, side bars, footers and adverts."""

import re
from enum import IntEnum
from itertools import islice

from bs4 import Tag

from browser_crawler.suggest.inference.names import classes_of, words_in
from browser_crawler.suggest.inference.parsed_page import HEADINGS, ParsedPage, children, within
from browser_crawler.suggest.inference.texts import title_score

ADVERT_TEXT = re.compile(r"(?i)[\[【(]?(?:ad|advert|advertisement|sponsored|promoted|广告|推广|赞助)[\]】)]?")

_NAVIGATION_ROLES = ("navigation", "banner", "contentinfo", "complementary", "menu", "menubar", "dialog", "tablist")
_NAVIGATION = re.compile(
    r"\b(?:(?:top|main|sub|side|site|mega)?(?:nav|menu)(?:bar|igation|s)?|foot(?:er)?|breadcrumbs?|dropdown|pagination"
    r"|pager|tag ?cloud|blogroll|friend ?links?|flink|modal|masthead|topbar|copyright)\b"
)
_SIDE = re.compile(
    r"\b(?:\w*side ?bar|side|aside|right ?bar|rail|widget|related|popular|recommend\w*|comments|commentlist|header"
    r"|carousel|swiper|slider|slides|slideshow|slick|marquee|ticker|toc|secondary|(?:hot|seo|quick|useful) links)\b"
)
# `has-sidebar` and `content-sidebar-wrap` are on what holds the content too.
_LAYOUT = re.compile(r"\b(?:has|with|without|no|layout|open|elementor|content side\w*|side\w* content wrap)\b")
_SIDE_HEADING = re.compile(
    r"(?i)\b(?:popular|related|most (?:read|\w+ed)|trending|recommended|you (?:may|might)|see also|archives|picks"
    r"|categories|tags|recent comments|references|further reading)\b"
    r"|热门|热榜|排行|推荐|相关|友情链接|猜你|最新评论"
)
_CERTAIN_SIDE = re.compile(r"\b(?:\w*side ?bar|aside|carousel|slider|slides|slideshow|marquee)\b")
_COLUMN = re.compile(r"(?:col(?:umn)? )?(?:right|left)(?: ?col(?:umn)?)?")
_CONTENT = re.compile(r"\b(?:main\w*|content|primary)\b")
_ADVERT = re.compile(r"\b(?:ads?|advert\w*|sponsor(?:ed)?|promo(?:ted)?|adsbygoogle)\b")


class Region(IntEnum):
    CONTENT = 0
    SIDE = 1  # Only a name or a heading says so.
    NAVIGATION = 2


def region_of(page: ParsedPage, element: Tag) -> Region:
    """Classifies an element by its own tag, names and heading."""
    if element.name in ("html", "body", "main", "article"):
        return Region.CONTENT
    hidden = element.has_attr("hidden") or re.search(r"display:\s*none", str(element.get("style") or ""))
    names = [words_in(name) for name in (*classes_of(element), str(element.get("id") or ""))]
    wording = " | ".join(name for name in names if not _LAYOUT.search(name))
    if (
        element.name in ("nav", "aside", "footer", "header", "dialog")
        or element.get("role") in _NAVIGATION_ROLES
        or _NAVIGATION.search(wording)
    ):
        region = Region.NAVIGATION
    elif hidden or _SIDE.search(wording) or _has_side_heading(page, element) or _is_side_column(element, names):
        region = Region.SIDE
    else:
        return Region.CONTENT
    return Region.CONTENT if element.find("main") else region


def is_beside_content(page: ParsedPage, element: Tag) -> bool:
    """Tells whether a side bar has a neighbour with a list of titles, and the names leave no doubt which is which."""
    label = page.label(element)
    is_certain = _CERTAIN_SIDE.search(label) and not _CONTENT.search(label)
    while element.parent and len(page.text(element.parent)) < len(page.text(element)) + 40:
        element = element.parent
    return any(
        other is not element
        and (is_certain or _CONTENT.search(page.label(other)))
        and not region_of(page, other)
        and sum(page.is_link(part) and title_score(page.text(part)) > 0.5 for part in within(other)) >= 4
        for other in children(element.parent or element)
    )


def _is_side_column(element: Tag, names: list[str]) -> bool:
    """Tells whether it is named only for its place, beside an element that is named as the content and has posts."""
    if not any(_COLUMN.fullmatch(name) for name in names):
        return False
    return any(
        {*classes_of(other), other.get("id")} & {"primary", "main", "content", "main-content"}
        and sum(heading.find("a") is not None for heading in other.find_all(HEADINGS[:3])) > 2
        for other in children(element.parent or element)
        if other is not element
    )


def _has_side_heading(page: ParsedPage, element: Tag) -> bool:
    first = next(children(element), None)
    before = element.find_previous_sibling() if element.name in ("ul", "ol", "div") else None
    # What follows a heading inside the element may have headings of its own.
    if first is not None and len(element.find_all(first.name, recursive=False, limit=2)) > 1 and first.name != "div":
        first = None
    for heading in (first, before):
        if heading and (heading.name in HEADINGS[1:] or re.search(r"\b(?:tit|hd|head)", page.label(heading))):
            text = page.text(heading)
            if len(text) <= 30 and _SIDE_HEADING.search(text) and not heading.find("h1"):
                return True
    return False


def is_advert(page: ParsedPage, row: Tag) -> bool:
    if any(_ADVERT.search(words_in(name)) for name in classes_of(row) if not name.startswith(("tag-", "category-"))):
        return True
    return any(
        "sponsored" in part.get_attribute_list("rel") or (part.name != "a" and ADVERT_TEXT.fullmatch(page.text(part)))
        for part in islice(within(row), 40)
    )
