"""Finds the title that goes with a link: in its text, in a part of it, beside it, or in an attribute."""

import re
from dataclasses import dataclass
from itertools import islice
from urllib.parse import urlsplit

from bs4 import Tag

from browser_crawler.suggest.inference.names import SUMMARY_NAME, classes_of
from browser_crawler.suggest.inference.parsed_page import (
    HEADINGS,
    ParsedPage,
    children,
    contains,
    own_text,
    up_to,
    within,
)
from browser_crawler.suggest.inference.texts import is_date, is_filler, is_printed_date, title_score, width

_TITLE = re.compile(r"(?<!sub )\b(?:\w*(?<!sub)title\w*|tit|headline|heading|subject)\b")
_ASIDE = re.compile(
    r"\b(?:authors?|user\w*|byline|avatar|member|tags?|categor(?:y|ies)|cat|badge|label|share|domain|company|comments)\b"
)
_ASIDE_LINK = re.compile(
    r"/(?:tags?|tagged|categor(?:y|ies)|authors?|users?|members?|u|people|profile|compan(?:y|ies)|employers?)/[^/]+/?$"
    r"|/(?:login|signin|vote|hide|user|search|share|memberlist)\b[^/]*/?\?"
)
ITEM_LINK = re.compile(r"//[^/]*/.*(?:\d|[a-z]-[a-z]+-[a-z])")  # A menu's links seldom have a number or a slug.
_BOLD = re.compile(r"\b(?:b|strong|(?:semi)?bold|font-medium|text-(?:lg|\d?xl))\b")
_INLINE = frozenset({"span", "b", "strong", "em", "i", "font", "mark", "code", "small", "sup", "sub", "u"})
_PIECE = re.compile(r"\b(?:word|char|letter|line|highlight\w*|hl|keyword|match)$")
_PARTS = 80


@dataclass(frozen=True)
class Title:
    element: Tag
    text: str
    rating: float
    attribute: str | None = None
    is_headline: bool = False


def title_for(page: ParsedPage, link: Tag, row: Tag, after: Tag | None) -> Title:
    """Finds and scores the title of a link.

    `after` is the element that follows the row and carries the rest of its item.
    """
    element, attribute = _locate(page, link, row, after)
    text = " ".join(str(element[attribute]).split()) if attribute else page.text(element)
    rating = title_score(text)
    if text and not is_filler(text) and ITEM_LINK.search(page.address(link)):
        rating = max(rating, 0.4)
    chain = up_to(element, row)[:3] if contains(row, element) else [element]
    is_headline = bool(text) and any(_is_headline(page, above) for above in chain)
    if is_headline:
        rating = 0.3 + rating if is_filler(text) else 0.65 + 0.55 * rating
    elif _is_prose(text) and width(text) > 60:
        rating *= 0.6
    if text == page.release_of(row) or (link.parent and page.is_release(link.parent)):
        # The version may also label a link to its code.
        return Title(element, text, 1.2 + 0.1 * ("release" in page.address(link)), attribute)
    if not contains(link, element):
        rating *= 0.8
    if link.name != "a":
        rating *= 0.9
    near = up_to(link, row)[:2] or [link, link.parent or link]
    if any(_ASIDE.search(page.label(e)) and not _is_headline(page, e) for e in near):
        rating *= 0.4
    if _ASIDE_LINK.search(page.address(link)) or ("." in text and page.address(link).endswith(f"={text}")):
        rating *= 0.4
    if _is_subheading(page, chain, row):
        rating *= 0.6
    if _in_a_sentence(page, link):
        rating *= 0.2
    return Title(element, text, rating, attribute, is_headline)


def _is_subheading(page: ParsedPage, chain: list[Tag], row: Tag) -> bool:
    """Tells whether a title's heading comes after a higher one in the row that links to an item."""
    heading = next((element for element in chain if element.name in HEADINGS), None)
    if heading is None:
        return False
    first = next((element for element in islice(within(row), _PARTS) if element.name in HEADINGS), heading)
    links = filter(page.is_link, within(first))
    is_item = any(ITEM_LINK.search(page.address(link)) and title_score(page.text(link)) > 0.5 for link in links)
    return first.name < heading.name and is_item


def _locate(page: ParsedPage, link: Tag, row: Tag, after: Tag | None) -> tuple[Tag, str | None]:
    text = page.text(link)
    if len(text) < 2 and link.parent and page.is_release(link.parent):
        return link.parent, None
    if text == page.release_of(row):
        return link, None
    if inner := _headline_in(page, link, link):
        return _title_part(page, inner), None
    if text and any(_is_headline(page, above) for above in up_to(link, row)[:3]):
        return _title_part(page, link), None
    poor = not text or is_filler(text)
    beside = _headline_in(page, row, link) or (_headline_in(page, after, link) if after and poor else None)
    if beside and (poor or page.text(beside) in text or width(page.text(beside)) > width(text)):
        return beside, None
    if not poor or (text[:1].isdigit() and not is_date(text)):  # `12 comments` leads to no story.
        return _title_part(page, link), None
    named = [name for name in link.attrs if name.endswith("title") or name == "aria-label"]
    leaf = _first_good(page, [part for part in _leaves(page, row) if not part.find_parent("a")])
    for name in named:
        value = str(link[name]).strip()
        if value and not is_filler(value) and not (leaf and page.text(leaf) in value):
            return link, name
    if leaf and title_score(page.text(leaf)) > 0.3:
        return leaf, None
    picture = link.find("img", alt=True)
    return (picture, "alt") if picture and not text else (link, None)


def _is_headline(page: ParsedPage, element: Tag) -> bool:
    return element.name in HEADINGS or bool(_TITLE.search(page.label(element)))


def _headline_in(page: ParsedPage, scope: Tag, link: Tag) -> Tag | None:
    """Finds a headline in `scope` that is not the text of a link to somewhere else."""
    found = []
    for element in islice(within(scope), 1, _PARTS):
        if _is_headline(page, element) and page.text(element) and not is_filler(page.text(element)):
            links = [*filter(page.is_link, [*islice(within(element), _PARTS), *up_to(element, scope)])]
            if all(page.address(other) == page.address(link) for other in links) and not contains(element, link):
                found += [] if element.parent and _is_split_text(page, element.parent) else [element]
    innermost = [element for element in found if not any(o is not element and contains(element, o) for o in found)]
    innermost = [element for element in innermost if not _ASIDE.search(page.label(element))] or innermost
    return _first_good(page, [element for element in innermost if element.name in HEADINGS] or innermost)


def _title_part(page: ParsedPage, element: Tag) -> Tag:
    """Finds the title among the texts of a card that is one big link."""
    leaves = _leaves(page, element)
    if len(leaves) < 2 or leaves[0] is element:
        return element
    best = _first_good(page, leaves)
    if best is None:
        return element
    one_line = all(part.name in _INLINE for leaf in leaves for part in up_to(leaf, element))
    is_one_name = width(page.text(element)) < 40 and not any(is_filler(page.text(leaf)) for leaf in leaves)
    return element if one_line and is_one_name else best


def _leaves(page: ParsedPage, scope: Tag) -> list[Tag]:
    """Returns the outermost elements that have text of their own."""
    leaves: list[Tag] = []
    for element in islice(within(scope), _PARTS):
        has_text = own_text(element).strip("|·•-–—[]() ") or _is_split_text(page, element)
        if has_text and not (leaves and contains(leaves[-1], element)):
            leaves.append(element)
    return leaves


def _is_split_text(page: ParsedPage, element: Tag) -> bool:
    """Tells whether the children are pieces of one text: its words, its lines, or the matches of a search."""
    pieces = [child for child in children(element) if page.text(child)]
    if len(pieces) < 2 or any(piece.name not in _INLINE and piece.name != "div" for piece in pieces):
        return False
    texts = [page.text(piece) for piece in pieces]
    is_inline = element.name in HEADINGS or all(piece.name in _INLINE for piece in pieces)
    if is_inline and any(piece.name == "mark" or _PIECE.search(page.label(piece)) for piece in pieces):
        return not any(map(is_date, texts))
    is_uniform = len({(p.name, re.sub(r"\d", "", "".join(classes_of(p)[:1]))) for p in pieces}) == 1
    are_words = all(" " not in text and width(text) < 20 for text in texts)
    are_metadata = 2 * sum(map(is_filler, texts)) >= len(texts) or _ASIDE.search(page.label(pieces[0]))
    return is_uniform and are_words and len(pieces) > (2 if is_inline else 3) and not are_metadata


def link_shape(address: str) -> tuple[str, ...]:
    """Returns what the addresses of one kind of page share: `/blog/2026/a-post` and `/blog/2025/b` are alike."""
    parts = urlsplit(address)
    folders = re.sub(r"\d+", "0", parts.path).strip("/").split("/")
    if not (parts.path.strip("/") or parts.query):
        return (address,)  # A home page is like no other.
    if parts.query and not re.search("[0-]", folders[-1]):
        return (parts.netloc, *folders, parts.query.partition("=")[0])
    numbered = re.fullmatch(r"[a-z]+(?:[-_]0)+(?:\.\w+)?", folders[-1])  # `thread-12-1.html` is no `forum-3-1.html`.
    return (parts.netloc, *folders[:-1][:1], str(len(folders)), numbered[0] if numbered else "")


def permalink_in(page: ParsedPage, row: Tag) -> Tag | None:
    """Returns the link that a blog puts on a post's date, or marks as its permanent address."""
    for link in filter(page.is_link, islice(within(row), _PARTS)):
        text = page.text(link)
        if re.search(r"\b(?:permalink|bookmark)\b", f"{page.label(link)} {text.lower()}") or is_printed_date(text):
            return link
    return None


def _first_good(page: ParsedPage, elements: list[Tag]) -> Tag | None:
    """Returns the first element that looks like a title. A title comes before its summary, and after a short label."""

    def rating(element: Tag) -> float:
        text, label = page.text(element), page.label(element)
        if is_filler(text):
            return 0
        if page.is_boilerplate(element) or _ASIDE.search(label):
            return 0.05
        is_prose = _is_prose(text) or SUMMARY_NAME.search(label)
        is_bold = _BOLD.search(" ".join([element.name, *classes_of(element)]))
        return 0.15 if is_prose else min(1.0, title_score(text) + 0.5 * bool(is_bold))

    ratings = list(map(rating, elements))
    enough = max(0.6 * max(ratings, default=0), 0.01)
    return next((element for element, rating in zip(elements, ratings, strict=True) if rating >= enough), None)


def _is_prose(text: str) -> bool:
    return text.endswith((".", "。", "…")) or width(text) > 130


def _in_a_sentence(page: ParsedPage, link: Tag) -> bool:
    before = link.previous_sibling
    lead = " ".join(before.split()) if isinstance(before, str) else ""
    return width(lead) > 20 and not is_filler(lead.strip(":-–—»· ")) and bool(re.search(r"[^\W\d]{2}[,，]?$", lead))
