"""Finds a grid of cards, such as a shop's products, and the price on the page of one product."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from statistics import fmean
from typing import Any

from bs4 import Tag

from browser_crawler.pipeline.numbers import parse_number
from browser_crawler.sources.field_text import shown_text
from browser_crawler.suggest.inference.column_types import ID_NAME, NAME_NAME, PRICE_NAME, is_price, type_of
from browser_crawler.suggest.inference.css import RowSelector, rows_selector, selectors_in
from browser_crawler.suggest.inference.lists import shape_of
from browser_crawler.suggest.inference.names import PLAIN, classes_of, words_in
from browser_crawler.suggest.inference.parsed_page import HEADINGS, ParsedPage, children, contains, own_text, within
from browser_crawler.suggest.inference.regions import is_advert, region_of
from browser_crawler.suggest.inference.texts import is_button_text

_NOT_CARDS = frozenset({"tr", "td", "th", "tbody", "table", "option", "p", "pre", "span", "code", "br"})
_OTHER_PRICE = re.compile(
    r"\b(?:old|was|orig\w*|regular|compare|before|strike\w*|through|msrp|rrp|market|list price|price list"
    r"|sav(?:e|ings?)|shipping|delivery|unit|instal+ments?)\b|原价|市场价|划线|运费|立减|立省"
)
_OTHER_GOODS = re.compile(r"\b(?:related|recommend\w*|similar|upsells?|also|mini ?cart|basket)\b")
_BUY = re.compile(r"(?i)\W*(?:add to (?:cart|bag|basket)|buy(?: it)?(?: now)?|加入购物车|(?:立即)?[购抢][买购])\W*")
_STOCK = re.compile(r"\b(?:stock|availability|inventory)\b")
_MOST_FIELDS = 12


def card_groups(page: ParsedPage) -> Iterator[tuple[float, list[Tag]]]:
    """Yields each set of elements that are built alike, with a score for how much they say."""
    paths: dict[int, int] = {}
    alike: dict[tuple[int, str], list[tuple[set[str], list[Tag]]]] = {}
    for parent in page.elements:
        path = paths[id(parent)] = hash((paths.get(id(parent.parent)), parent.name, region_of(page, parent)))
        runs: dict[str, list[Tag]] = {}
        for child in children(parent):
            if child.name not in _NOT_CARDS and page.text(child):
                runs.setdefault(child.name, []).append(child)
        for tag, run in runs.items():
            if 2 * sum(len(_parts(card)) >= 2 for card in run[:20]) <= len(run[:20]):
                continue
            shape, groups = shape_of(run), alike.setdefault((path, tag), [])
            cards = [card for card in run if _is_like(card, shape)]
            # The rows of a grid, or its sections, hold one list between them.
            same = next((rows for other, rows in groups[-20:] if _is_same_list(rows[0], other, run[0], shape)), None)
            if same is not None:
                same += cards
            elif len(cards) > 1:
                groups.append((shape, cards))
    for _, group in (each for groups in alike.values() for each in groups):
        cards = [card for card in group if not is_advert(page, card)]
        sample = [[own_text(part) for part in _parts(card)] for card in cards[:20]]
        priced = [any(is_price(page.text(part)) for part in islice(within(card), 60)) for card in cards[:20]]
        is_prose = not any(priced) and any(card.find(("table", "pre")) for card in cards)
        if (
            len(cards) >= (2 if any(priced) else 3)
            and not is_prose
            and fmean(len(page.text(card)) for card in cards[:20]) < 1000
        ):
            said = len({text for texts in sample for text in texts}) / len(sample)
            yield len(cards) * min(said, 3) * (0.3 + 3 * fmean(priced)), cards


def _is_like(card: Tag, shape: set[str]) -> bool:
    return any(f".{name}" in shape for name in classes_of(card)) or 2 * len(shape_of([card]) & shape) > len(shape)


def _is_same_list(card: Tag, shape: set[str], other: Tag, other_shape: set[str]) -> bool:
    is_named_alike = bool(classes_of(card)) and classes_of(card) == classes_of(other)
    return len(shape & other_shape) >= (0.4 if is_named_alike else 0.7) * len(shape | other_shape)


def _parts(card: Tag) -> list[Tag]:
    return [part for part in islice(within(card), 60) if own_text(part)]


def card_fields(page: ParsedPage, cards: Sequence[Tag]) -> dict[str, Any]:
    """Returns the fields of a list of cards, as a source file has them."""
    fields: dict[str, Any] = {}
    for attribute in cards[0].attrs:
        is_id = PLAIN.fullmatch(attribute) and attribute.startswith("data-") and ID_NAME.search(words_in(attribute))
        values = [str(card.get(attribute)) for card in cards]
        is_place = values[:2] == ["0", "1"] or "test" in attribute
        if is_id and not is_place and len(set(values)) == len(cards):
            fields["sku" if "sku" in attribute else "id"] = f"@{attribute}"
            break
    selectors = [each for each in selectors_in(page, cards) if each.css]
    prices = _prices(page, cards, selectors)
    taken = [element for selector in prices for element in selector.found]
    texts = [
        each
        for each in selectors
        if 2 * sum(bool(own_text(e)) or e.name in HEADINGS for e in each.found) > len(each.found)
    ]
    texts.sort(key=lambda each: (each.cost >= 4, -len(each.found), each.cost))
    free = [each for each in texts if not _overlaps(each, taken)]
    if name := max(free, key=lambda each: _name_score(page, each), default=None):
        is_cut = any(page.text(element).endswith(("...", "…")) for element in name.found)
        titled = next((each for each in free if _overlaps(each, name.found) and each.found[0].get("title")), None)
        fields["name"] = [f"{titled.css}@title", name.css] if is_cut and titled else name.css
        taken += name.found
    if prices:
        typed = type_of("price", [_amount(element) for selector in prices for element in selector.found])
        rules = [{"select": prices[0].css, **typed}, *(selector.css for selector in prices[1:])]
        fields["price"] = rules if len(rules) > 1 else rules[0]
    for selector in texts:
        if len(fields) < _MOST_FIELDS and not _overlaps(selector, taken) and (field := _field(page, selector)):
            fields[next(n for n in (field[0], f"{field[0]}_{len(fields) + 1}") if n not in fields)] = field[1]
            taken += selector.found
    links = [each for each in selectors_in(page, cards, page.is_link) if each.found[0].name == "a"]
    link = max(links, key=lambda each: _link_score(page, each, name), default=None)
    if link and 2 * len(set(map(page.address, link.found))) > len(cards):
        fields["url"] = {"select": f"{link.css}@href", "type": "link"}
    for attribute in ("data-src", "data-original", "src"):
        pictures = {str(picture.get(attribute)) for card in cards if (picture := card.select_one(f"img[{attribute}]"))}
        if 2 * sum(not picture.startswith("data:") for picture in pictures) > len(cards):
            return fields | {"image": {"select": f"img[{attribute}]@{attribute}", "type": "link"}}
    return fields


def _overlaps(selector: RowSelector, taken: Sequence[Tag]) -> bool:
    own, around = set(map(id, taken)), {id(above) for element in taken for above in islice(element.parents, 6)}
    return any(id(e) in around or own.intersection(map(id, (e, *islice(e.parents, 6)))) for e in selector.found)


def _name_score(page: ParsedPage, selector: RowSelector) -> float:
    first, texts = selector.found[0], {page.text(element) for element in selector.found}
    is_named = any(e.name in HEADINGS or NAME_NAME.search(page.label(e).replace("product", "")) for e in _near(first))
    is_linked = any(element.name == "a" for element in _near(first))
    is_worded = fmean(bool(re.search(r"[^\W\d]{2}", text)) and len(text) < 200 for text in texts)
    return (len(texts) + len(selector.found)) / len(selector.elements) * is_worded * (
        1 + is_named + is_linked / 2 + (first.name in HEADINGS) / 2
    ) - selector.cost / 20


def _near(element: Tag) -> list[Tag]:
    """Returns the element, and its parent if that holds nothing else."""
    parent = element.parent
    return [element, parent] if parent and parent.get_text().strip() == element.get_text().strip() else [element]


def _link_score(page: ParsedPage, link: RowSelector, name: RowSelector | None) -> tuple[int, bool, float]:
    return len(set(map(page.address, link.found))), bool(name and _overlaps(link, name.found)), -link.cost


def _field(page: ParsedPage, selector: RowSelector) -> tuple[str, Any] | None:
    """Returns the name and the rule for a further part of the cards, unless it is a button or a caption."""
    texts, first = [page.text(element) for element in selector.found], selector.found[0]
    named = re.findall(r'[.#"]([A-Za-z][\w-]*)', selector.css) if selector.cost < 4 else []
    words = re.sub(r"^(?:(?:product|card|item|goods|p) )+", "", words_in(named[-1]) if named else "")
    is_everywhere = len(texts) == len(selector.elements)
    is_button = first.name == "button" or first.find_parent("button") or _BUY.fullmatch(texts[0])
    is_fixed = len(set(texts)) == 1 and (is_everywhere or not words) and not _STOCK.search(page.label(first))
    if is_button or is_fixed or all(map(is_button_text, texts)) or (not words and not is_everywhere):
        return None
    rule = type_of(words, texts) | ({} if is_everywhere else {"optional": True})
    name = words.replace(" ", "_") or str(rule.get("type", "text"))
    return name, {"select": selector.css, **rule} if rule else selector.css


def _amount(element: Tag) -> str:
    return " ".join(shown_text(element, True).split())


def _is_current_price(page: ParsedPage, element: Tag) -> bool:
    if len(page.text(element)) > 80 or not re.search(r"\d", page.text(element)):
        return False
    for each in (element, *islice(element.parents, 2)):
        if each.name in ("del", "s", "strike") or "line-through" in f"{each.get('style')} {each.get('class')}":
            return False
    text, label = _amount(element), page.label(element)
    is_amount = is_price(text) or bool(PRICE_NAME.search(label) and type_of("", [text]).get("type") == "number")
    is_struck = (struck := element.find(("del", "s", "strike"))) and page.text(struck) == page.text(element)
    return is_amount and not is_struck and not _OTHER_PRICE.search(f"{label} | {text.lower()}")


def _price_rank(page: ParsedPage, element: Tag) -> tuple[bool, bool, bool]:
    """Ranks an element that has a price: a whole one, called a price, with nothing but the amount."""
    text = _amount(element)
    after = element.find_next_sibling()
    has_cents_after = after is not None and bool(re.fullmatch(r"[.,]?\d\d", page.text(after)))
    is_whole = not has_cents_after and (is_price(text) or not is_price(page.text(element.parent or element)))
    return is_whole, bool(PRICE_NAME.search(page.label(element))), bool(type_of("", [text]))


def _prices(page: ParsedPage, cards: Sequence[Tag], selectors: Sequence[RowSelector]) -> list[RowSelector]:
    """Returns the selector of the price, and then those for the cards that it misses, such as goods on sale."""
    current = {id(e) for card in cards for e in islice(within(card), 1, 200) if _is_current_price(page, e)}
    # A card that says "Sold out" in place of its price must not rule out the selector.
    options = [
        each
        for each in selectors
        if sum(id(e) in current for e in each.found)
        >= 0.9 * sum(bool(re.search(r"\d", page.text(e))) for e in each.found)
    ]
    chosen: list[RowSelector] = []
    missing = set(range(len(cards)))
    while missing and len(chosen) < 3:
        ranked = [
            ((rank[0], each.cost < 4, len(found), *rank[1:], -each.cost), each)
            for each in options
            if (found := [e for n in missing if (e := each.elements[n]) and id(e) in current])
            if (rank := _price_rank(page, found[0]))
        ]
        if not ranked:
            break
        chosen.append(max(ranked, key=lambda pair: pair[0])[1])
        missing = {number for number in missing if chosen[-1].elements[number] is None}
    return chosen if 2 * len(missing) <= len(cards) else []


def page_price(page: ParsedPage) -> dict[str, Any] | None:
    """Returns the rule for the price of the one thing that a page sells, if it is such a page."""
    heading = page.root.h1
    order = {id(element): number for number, element in enumerate(page.elements)}
    listed = {
        id(card)
        for _, cards in card_groups(page)
        if not (heading and any(contains(card, heading) for card in cards))
        if len({tuple(classes_of(card)[:1]) for card in cards}) < len(cards)  # Not the unlike parts of one product.
        for card in cards
    }
    buttons = [e for e in page.elements if _BUY.fullmatch(own_text(e) or str(e.get("value")))]
    can_buy = any(listed.isdisjoint(map(id, button.parents)) for button in buttons)
    found = [
        element
        for element in page.elements
        if (can_buy or PRICE_NAME.search(page.label(element))) and _is_current_price(page, element)
        if not any(
            id(above) in listed or (above.name == "tr" and not can_buy) or _is_aside(page, above, heading)
            for above in (element, *element.parents)
            if above.parent
        )
    ]
    start = order.get(id(heading), 0)
    # The total of an empty cart is on every page of a shop, and so is an offer above the product's name.
    found = [
        e for e in found if parse_number(_amount(e)) and (order[id(e)] > start or PRICE_NAME.search(page.label(e)))
    ]
    if not found:
        return None
    best = max(found, key=lambda e: (*_price_rank(page, e), order[id(e)] > start, -abs(order[id(e)] - start)))
    return {"select": rows_selector(page, [best], lambda _: True), **type_of("price", [_amount(best)])}


def _is_aside(page: ParsedPage, element: Tag, heading: Tag | None) -> bool:
    is_other = region_of(page, element) or _OTHER_GOODS.search(page.label(element))
    return bool(is_other) and not (heading and contains(element, heading))


def element_with(page: ParsedPage, words: str) -> dict[str, Any] | None:
    """Returns the rule for the smallest element that shows the words."""
    wanted = " ".join(words.casefold().split())
    found = [element for element in page.elements if wanted in page.text(element).casefold()]
    if not found:
        return None
    best = min(reversed(found), key=lambda element: len(page.text(element)))
    text = _amount(best)
    return {"select": rows_selector(page, [best], lambda _: True), **type_of("price" * is_price(text), [text])}
