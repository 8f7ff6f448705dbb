"""Finds the items of a list that are not built like its rows: a lead post above them, or an essay between links."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from operator import is_

from bs4 import Tag

from browser_crawler.sources.extract import from_element, read_row
from browser_crawler.sources.format import Rule
from browser_crawler.suggest.inference.columns import Fields
from browser_crawler.suggest.inference.css import rows_selector, selectors_in
from browser_crawler.suggest.inference.names import classes_of
from browser_crawler.suggest.inference.parsed_page import HEADINGS, ParsedPage, contains, up_to, within
from browser_crawler.suggest.inference.regions import is_advert, region_of
from browser_crawler.suggest.inference.texts import is_button_text, title_score
from browser_crawler.suggest.inference.titles import ITEM_LINK, Title, link_shape, title_for

_MOST_LEADS = 6
_MOST_LEVELS_UP = 3  # From the list to the element that holds a lead post too. Bare wrappers do not count.
_MOST_KINDS = 3
_PAGE_LINK = re.compile(r"\bpaged?[-_/=]?\d")
# Boxes that only their place or their address tells from others are no kind of row.
_FITS_ONLY_TODAY = re.compile(r":nth-of-type|\[href")
_HEADLINE_SCORE = 0.85  # The linked name of a section is worth less.


@dataclass(frozen=True)
class _OtherItem:
    link: Tag
    title: Title
    boxes: list[Tag]  # The elements that hold this item and no other, the outermost first.


def add_other_rows(page: ParsedPage, rows: Sequence[Tag], rejected: Sequence[Tag], fields: Fields) -> list[str]:
    """Returns a selector for each further kind of row, and adds to `fields` the rules that those rows need."""
    kinds: dict[tuple[object, ...], list[_OtherItem]] = {}
    for item in _other_items(page, rows, rejected, fields):
        kinds.setdefault(tuple(e.name for e in (*up_to(item.link, item.boxes[0]), item.boxes[0])), []).append(item)
    selectors = []
    taken = list(rows)
    for items in sorted(kinds.values(), key=len, reverse=True)[:_MOST_KINDS]:
        for boxes in zip(*(item.boxes for item in items), strict=False):
            wider = _fields_for(page, taken, boxes, items, fields)
            if wider and not _FITS_ONLY_TODAY.search(selector := _selector(page, boxes, taken, wider)):
                fields |= wider
                selectors.append(selector)
                taken += boxes
                break
    return selectors


def _selector(page: ParsedPage, boxes: Sequence[Tag], rows: Sequence[Tag], fields: Fields) -> str:
    known = {id(row) for row in rows}
    return rows_selector(page, boxes, lambda other: id(other) not in known and any(_values([other], fields["url"])))


def _values(rows: Sequence[Tag], rules: tuple[Rule, ...]) -> list[str | None]:
    return [read_row(row, [("value", rules)], {})["value"] for row in rows]


def _other_items(page: ParsedPage, rows: Sequence[Tag], rejected: Sequence[Tag], fields: Fields) -> list[_OtherItem]:
    order = {id(element): number for number, element in enumerate(page.elements)}
    above_rows = {id(parent) for row in rows for parent in row.parents}
    spans_two = any(rule.next_row for rules in fields.values() for rule in rules)
    parts = [*rows, *(row.find_next_sibling() for row in rows if spans_two)]
    closed = {id(part) for part in (*parts, *rejected)}
    own = [link for part in parts if part for link in within(part) if page.is_link(link)]
    seen = {page.address(link) for link in own}
    hrefs = set(_values(rows, fields["url"]))
    addresses = {page.address(link).partition("#")[0] for link in own if link.get("href") in hrefs}
    shapes = Counter(map(link_shape, addresses))
    has_plain_links = not all(map(ITEM_LINK.search, addresses))
    holder = next(parent for parent in rows[0].parents if contains(parent, rows[-1]))
    wider = [e for inner, e in pairwise([holder, *holder.parents]) if page.text(e) != page.text(inner)]
    scope = [holder, *wider[:_MOST_LEVELS_UP]][-1]
    first, last = order[id(rows[0])], order[id(rows[-1])]
    blocks = [b for b in _blocks(scope, above_rows, closed) if order[id(b)] < first or contains(holder, b)]
    row_parents = {id(holder), *(id(row.parent) for row in rows)}
    blocks = [b for b in blocks if id(b.parent) in row_parents or not _names_a_section(b, holder)]
    found = [(block, items) for block in blocks if (items := list(_items_in(page, block)))]
    # A kind of box that turns up between the rows again and again is a kind of row.
    kinds = Counter(_kind_of(block) for block, _ in found if first < order[id(block)] < last)
    leads: list[_OtherItem] = []
    others: list[_OtherItem] = []
    for block, items in found:
        is_between = first < order[id(block)] < last
        times = kinds[_kind_of(block)] if contains(holder, block) else 0
        # Items that lie deep in a box belong to a list of its own, such as a chart between the stories.
        is_flat = all(len(up_to(item.boxes[0], block)) <= 1 for item in items)
        is_row_kind = (times > 1 and is_flat) or (times > 0 and len(items) == 1)
        is_among_rows = is_row_kind and id(block.parent) in row_parents
        for item in items:
            address = page.address(item.link)
            is_alike = shapes[link_shape(address)] >= max(2, len(rows) / 4) and not _PAGE_LINK.search(address)
            is_item_link = ITEM_LINK.search(address)
            fits = (is_alike and (is_item_link or has_plain_links)) or (is_among_rows and is_item_link)
            if address not in seen and fits and title_score(item.title.text) >= 0.3:
                seen.add(address)
                (others if is_between or is_row_kind or order[id(block)] > last else leads).append(item)
    few_leads = len(leads) <= min(_MOST_LEADS, len(rows) - 1)
    return [*(leads if few_leads else []), *(others if len(others) <= 5 * len(rows) else [])]


def _names_a_section(block: Tag, holder: Tag) -> bool:
    """Tells whether a block opens one of the list's sections, as a category's name stands above its forums."""
    is_first = not any(other.get_text().strip() for other in block.find_previous_siblings())
    return is_first and contains(holder, block) and not block.find("time")


def _kind_of(block: Tag) -> tuple[str, ...]:
    return (block.name, *classes_of(block)[:1])


def _blocks(scope: Tag, above_rows: set[int], closed: set[int]) -> Iterator[Tag]:
    """Yields the outermost elements in `scope` that hold no row."""
    for element in within(scope):
        if id(element.parent) in above_rows and id(element) not in above_rows and id(element) not in closed:
            yield element


def _items_in(page: ParsedPage, block: Tag) -> Iterator[_OtherItem]:
    """Yields the linked headlines of a block, apart from those in side bars and adverts."""
    found: dict[str, tuple[Tag, Title]] = {}
    for link in filter(page.is_link, within(block)):
        if page.address(link) not in found and (title := _headline_of(page, link, block)):
            found[page.address(link)] = (link, title)
    if len(found) > 4 * _MOST_LEADS:
        return
    for link, title in found.values():
        chain = [*up_to(link, block), block]
        boxes = [e for e in chain if not any(other is not link and contains(e, other) for other, _ in found.values())]
        # A post's own <header> is no site header.
        outer = [e for e in chain if "header" not in page.label(e).split()]
        boxes = [box for box in boxes if contains(box, title.element)]
        if boxes and not any(region_of(page, e) for e in outer) and not is_advert(page, boxes[-1]):
            yield _OtherItem(link, title, boxes[::-1])


def _headline_of(page: ParsedPage, link: Tag, block: Tag) -> Title | None:
    """Returns the title of a link that stands out as an item's own: in a heading, on a card, or as "Read more"."""
    if is_button_text(page.text(link)):
        box = next((e for e in [*up_to(link, block), block][1:4] if e.find(HEADINGS)), None)
        has_one = box is not None and len(box.find_all(HEADINGS, limit=2)) == 1
        title = title_for(page, link, box, None) if box and has_one else None
        return title if title and title.is_headline and title.rating >= 0.8 * _HEADLINE_SCORE else None
    if not page.text(link):
        return None
    title = title_for(page, link, link, None)
    chain = [*up_to(link, block), block][:3]
    is_card = title.element is not link and link.find("img") is not None
    if title.is_headline or is_card or any(e.name == "dt" for e in chain):
        return title if title.rating >= _HEADLINE_SCORE - 0.2 * (not title.is_headline) else None
    title = title_for(page, link, chain[-1].parent or link, None)
    return title if title.is_headline and contains(link, title.element) and title.rating >= _HEADLINE_SCORE else None


def _fields_for(
    page: ParsedPage, rows: Sequence[Tag], boxes: Sequence[Tag], items: Sequence[_OtherItem], fields: Fields
) -> Fields | None:
    """Returns rules that read the items from `boxes`, and read `rows` as before. None if there are no such rules."""
    for rule in (rule for rules in fields.values() for rule in rules if rule.next_row):
        for box, item in zip(boxes, items, strict=True):
            if not contains(item.boxes[0], box.find_next_sibling() or box) and from_element(rule, box, False):
                return None  # It would take a value from the next item.
    wider = dict(fields)
    wanted = {"title": [item.title.element for item in items], "url": [item.link for item in items]}
    for name, elements in wanted.items():
        attribute = f"@{page.link_attribute(elements[0])}" if name == "url" else ""
        selector = next(
            (selector for selector in selectors_in(page, boxes) if all(map(is_, selector.elements, elements))), None
        )
        if selector is None:
            return None
        own = fields[name][0].model_copy(update={"select": selector.css + attribute or ".", "next_row": False})
        right = _values(rows, fields[name]) + _values(boxes, (own,))
        choices = (fields[name], (*fields[name], own), (own, *fields[name]))
        rules = next((rules for rules in choices if _values([*rows, *boxes], rules) == right), None)
        if rules is None:
            return None
        wider[name] = rules
    return wider
