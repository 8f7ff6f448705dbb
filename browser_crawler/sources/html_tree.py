"""Parses HTML into an lxml tree, for work on whole pages. That is about ten times as fast as Beautiful Soup."""

import re
from functools import lru_cache
from typing import Any

from lxml import etree, html  # type: ignore[import-untyped]

from browser_crawler.sources.html_text import IN_HEAD

Element = Any  # lxml has no type annotations.

# lxml refuses these in a text that is assigned, and the parser lets them through.
_CONTROLS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|&#0*(?:[1-8]|1[124-9]|2\d|3[01]|6553[45])(?!\d);?")
_HEX_CONTROLS = re.compile(r"&#[xX]0*(?:[1-8bcefBCEF]|1[\da-fA-F]|[fF]{3}[efEF])(?![\da-fA-F]);?")
_END_TAGS = re.compile(r"</(?:body|html)\s*>", re.IGNORECASE)  # A browser goes on after them.

# lxml.html would call back into Python for each element that is touched, to give form controls classes of their own.
_ONE_CLASS = etree.ElementDefaultClassLookup(element=html.HtmlElement)


def parse_tree(text: str) -> Element:
    """Return the `html` element of a page or of a part of one."""
    text = _END_TAGS.sub("", _HEX_CONTROLS.sub("", _CONTROLS.sub("", text.removeprefix("\ufeff"))))
    parser = html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    parser.set_element_class_lookup(_ONE_CLASS)
    root = etree.fromstring(text.encode(errors="replace") or b" ", parser)
    if root is None:
        return html.Element("html")
    _end_head(root)
    return root


def _end_head(root: Element) -> None:
    """Move content from the head to the body. With no `<body>` tag, the parser leaves `<main>` and the like there."""
    first = next((child for child in root.iterfind("head/*") if child.tag not in IN_HEAD), None)
    if first is not None:
        body = root.find("body")
        body = etree.SubElement(root, "body") if body is None else body
        moved = [first, *first.itersiblings()]
        moved[-1].tail, body.text = (moved[-1].tail or "") + (body.text or ""), None
        body[:0] = moved


def select(tree: Element, css: str) -> list[Element] | None:
    """Return what a selector matches, or None if only Beautiful Soup can tell."""
    path = _compiled(css)
    return None if path is None else list(path(tree))


def markup_of(element: Element) -> str:
    return str(html.tostring(element, encoding="unicode", with_tail=False))


@lru_cache(maxsize=256)
def _compiled(css: str) -> Any:
    from cssselect import HTMLTranslator, SelectorError

    if not css or ":" in css or "|" in css:  # The two libraries differ in their pseudo-classes and namespaces.
        return None
    try:
        return etree.XPath(HTMLTranslator().css_to_xpath(css))
    except (SelectorError, etree.XPathError, ValueError):
        return None
