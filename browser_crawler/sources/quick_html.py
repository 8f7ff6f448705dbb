"""Reads a list with lxml alone, where that gives what Beautiful Soup would. It takes a fifth of the time.

Both use lxml's parser, so they see the same elements. Anything that they might treat differently is left to Beautiful
Soup: selectors with more than names, classes and ids, rules that work on markup, and a few rare elements.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import cast

from lxml import etree  # type: ignore[import-untyped]

from browser_crawler.sources.format import Rule
from browser_crawler.sources.html_text import SPACED, UNSEEN
from browser_crawler.sources.html_tree import Element
from browser_crawler.sources.selectors import split_attribute

_COMPOUND = re.compile(r"(?=.)([a-z][a-z\d-]*)?(?:#([A-Za-z_][\w-]*))?((?:\.[A-Za-z_][\w-]*)*)", re.ASCII)
_WITH_OWN_TEXT = ("template", "rt", "rp")  # Beautiful Soup gives the texts within them types of their own.

# lxml's tree gives these attributes their name as their value.
_FLAGS = frozenset(
    {"checked", "compact", "declare", "defer", "disabled", "ismap", "multiple", "nohref", "noresize", "noshade"}
    | {"nowrap", "readonly", "selected"}
)


class Selector:
    """Matches `tag#id.class`, which may stand within, or directly below, what another selector matches."""

    def __init__(self, compound: re.Match[str], outer: "Selector | None", is_child: bool) -> None:
        self._tag, self._id, self._classes = compound[1] or "*", compound[2], frozenset(compound[3].split(".")[1:])
        self._outer, self._is_child = outer, is_child

    def select(self, scope: Element) -> Iterator[Element]:
        return filter(self._has_rest, scope.iterdescendants(self._tag))

    def match(self, element: Element) -> bool:
        return self._tag in ("*", element.tag) and self._has_rest(element)

    def _has_rest(self, element: Element) -> bool:
        if self._classes and not self._classes.issubset(element.get("class", "").split()):
            return False
        if self._id and element.get("id") != self._id:
            return False
        if self._outer is None:
            return True
        if self._is_child:
            return (parent := element.getparent()) is not None and self._outer.match(parent)
        return any(map(self._outer.match, element.iterancestors()))


@lru_cache(maxsize=1024)
def selector_of(css: str) -> Selector | None:
    """Returns the selector, or None if it needs Beautiful Soup."""
    selector = None
    for step in re.split(" *> *", css):
        for number, part in enumerate(re.split(" +", step)):
            if not (compound := _COMPOUND.fullmatch(part)):
                return None
            selector = Selector(compound, selector, is_child=number == 0)
    return selector


def can_read(rules: Iterable[Rule]) -> bool:
    for rule in rules:
        css, attribute = split_attribute(rule.select or "")
        if rule.type or rule.column or rule.schema_ or rule.html or rule.split or (css and not selector_of(css)):
            return False
        if attribute and (attribute in _FLAGS or "{" in attribute):  # To lxml, a brace starts a namespace.
            return False
    return True


def parse_page(text: str) -> Element | None:
    """Returns an element that stands for the whole document, or None if the page needs Beautiful Soup."""
    parser = etree.HTMLParser(remove_comments=True, remove_pis=True)
    try:
        parser.feed("\n" + text.removeprefix("\ufeff"))
        root = parser.close()
    except (etree.LxmlError, ValueError):
        return None
    # A fatal error, such as nesting that is too deep, ends the tree early.
    if root is None or parser.feed_error_log.filter_from_fatals():
        return None
    document = root.makeelement("_")
    document.extend([root, *root.itersiblings()])
    return document if next(document.iter(*_WITH_OWN_TEXT), None) is None else None


def is_element(row: object) -> bool:
    return isinstance(row, etree._Element)


def from_element(rule: Rule, row: Element, is_link: bool) -> str | list[str | None] | None:
    """Does what `extract.from_element` does, but for white space, which is evened out afterwards."""
    scope = row.getnext() if rule.next_row else row
    if scope is None:
        return None
    css, attribute = split_attribute(rule.select or "")
    values = []
    selector = selector_of(css)
    for element in selector.select(scope) if selector else ():
        if not rule.all:
            return _value(element, rule, attribute, is_link)
        values.append(_value(element, rule, attribute, is_link))
    if not values and (not selector or selector.match(scope)):
        values.append(_value(scope, rule, attribute, is_link))
    return values if rule.all else next(iter(values), None)


def _value(element: Element, rule: Rule, attribute: str | None, is_link: bool) -> str | None:
    if attribute:
        return cast("str | None", element.get(attribute))
    for link in (element, *element.iterdescendants("a")) if is_link else ():
        if (value := link.get("href")) is not None:
            return str(value)
    text = _text_of(element)
    return text if not is_link or rule.regex or rule.template or "://" in text else None


def _text_of(element: Element) -> str:
    if not len(element):
        return element.text or ""
    if element.tag in UNSEEN:
        return "".join(element.xpath(".//text()[not(parent::script or parent::style)]"))
    parts, waiting = [], [*element[::-1], element.text]
    while waiting:
        node = waiting.pop()
        if node is None or isinstance(node, str):
            parts.append(node or "")
        elif node.tag in UNSEEN:
            waiting.append(node.tail)
        else:
            gap = " " if node.tag in SPACED else None
            waiting += [node.tail, gap, *node[::-1], node.text, gap]
    return "".join(parts)
