"""Parsing HTML, and the text that a reader sees of it."""

import re
from typing import Any

from bs4 import BeautifulSoup, Tag
from bs4.element import NavigableString

SPACED = frozenset(
    [
        "address",
        "article",
        "aside",
        "blockquote",
        "br",
        "dd",
        "div",
        "dl",
        "dt",
        "figcaption",
        "footer",
        "h1",
        "h2",
        "h3",
        "h4",
        "h5",
        "h6",
        "header",
        "hr",
        "li",
        "main",
        "nav",
        "ol",
        "p",
        "pre",
        "section",
        "table",
        "td",
        "th",
        "title",
        "tr",
        "ul",
    ]
)
HIDING_STYLE = re.compile(r"(?:^|[;\s])(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.IGNORECASE)
UNSEEN = frozenset({"script", "style", "template", "noscript"})
IN_HEAD = ("base", "link", "meta", "noscript", "script", "style", "template", "title")


def parse_html(html: str) -> BeautifulSoup:
    # Beautiful Soup warns of a feed or a bare address given as HTML, and a site may send either. A leading line break
    # prevents that, whereas a warnings filter would hold for the whole of a program that imports us.
    soup = BeautifulSoup("\n" + html.removeprefix("\ufeff"), "lxml")
    head = soup.html.find("head", recursive=False) if soup.html else None
    # With no `<body>` tag, the parser leaves `<main>` and the like in the head.
    if head and soup.html and (first := head.find(lambda tag: tag.name not in IN_HEAD, recursive=False)):
        if (body := soup.body) is None:
            soup.html.append(body := soup.new_tag("body"))
        for place, node in enumerate([first, *first.next_siblings]):
            body.insert(place, node)
    return soup


def text_of(element: Tag) -> str:
    """Returns the text as a browser lays it out: `Py<b>thon</b>` is one word, and two paragraphs don't run together."""
    if element.name in UNSEEN:
        return element.get_text()
    parts: list[str] = []
    waiting: list[Any] = element.contents[::-1]
    while waiting:
        node = waiting.pop()
        if type(node) in (NavigableString, str):
            parts.append(node)
        elif isinstance(node, Tag) and node.name not in UNSEEN:
            gap = [" "] if node.name in SPACED else []
            waiting += [*gap, *node.contents[::-1], *gap]
    return "".join(parts)
