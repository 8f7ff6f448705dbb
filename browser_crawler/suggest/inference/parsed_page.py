"""Wraps a parsed page and caches what is asked of its elements.

Elements are kept by `id()`: a Tag compares and hashes by its whole content.
"""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import islice, takewhile

from bs4 import Tag
from bs4.element import NavigableString

from browser_crawler.pipeline.links import web_link
from browser_crawler.sources.document import Document, text_of
from browser_crawler.suggest.inference.names import (
    NAMING_ATTRIBUTES,
    PLAIN,
    class_step,
    classes_of,
    is_hashed,
    label_of,
)
from browser_crawler.suggest.inference.texts import is_button_text

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
SelectorCosts = dict[str, float]  # Simple selectors that match an element, and their costs.
SCRIPTED_LINK = re.compile(r"""(?:open\(|location(?:\.href)? ?=) ?['"]([^'"#]+)['"](?! ?\+)""")

_SKIPPED = frozenset({"script", "style", "template", "noscript", "head", "select"})
_TAG_COSTS = dict.fromkeys((*HEADINGS, "time", "article", "main"), 1.3) | dict.fromkeys(("p", "dt", "dd"), 1.6)
_TAG_COSTS |= dict.fromkeys(("a", "li", "tr"), 2.0)
_LINK_ATTRIBUTE = re.compile(r"(?:data-|content-)?(?:href|url|link|permalink)")
_RELEASE = re.compile(r"(?i)(?:[^\d\s]+ )?\[?(?:(?:v|version |release )\d+\.\d|\d{1,3}\.\d+\.\d)")
_DEEPEST = 200


class ParsedPage:
    def __init__(self, document: Document) -> None:
        self.root, self.base = document.soup, document.base
        self._texts: dict[int, str] = {}
        self._labels: dict[int, str] = {}
        self._steps: dict[int, SelectorCosts] = {}
        self._places: dict[int, tuple[int, bool]] = {}
        self.elements = list(within(self.root))[1:]
        self._links = {id(element): link for element in self.elements if (link := self._find_link(element))}

    def is_boilerplate(self, element: Tag) -> bool:
        """Tells whether the page repeats the element's text, as it does a category or a button's label."""
        return self._repeats[own_text(element)] > 2

    @cached_property
    def _repeats(self) -> Counter[str]:
        return Counter(filter(None, map(own_text, self.elements)))

    @cached_property
    def navigation(self) -> list[Tag]:
        """Returns the outermost elements that are menus or footers by their tags."""
        tags = ("nav", "footer")
        return [element for element in self.elements if element.name in tags and not element.find_parent(tags)]

    def text(self, element: Tag) -> str:
        if id(element) not in self._texts:
            self._texts[id(element)] = " ".join(text_of(element).split())
        return self._texts[id(element)]

    def label(self, element: Tag) -> str:
        if id(element) not in self._labels:
            self._labels[id(element)] = label_of(element)
        return self._labels[id(element)]

    def is_release(self, element: Tag) -> bool:
        """Tells whether the element is the heading of an entry in a change log."""
        first = element if element.name in HEADINGS else next(children(element), element)
        return (
            first.name in HEADINGS and self.text(first) == self.text(element) and bool(_RELEASE.match(self.text(first)))
        )

    def release_of(self, row: Tag) -> str | None:
        """Returns the heading with which a row begins, if it names a release."""
        return next((self.text(part) for part in islice(within(row), 2) if self.is_release(part)), None)

    def is_link(self, element: Tag) -> bool:
        return id(element) in self._links

    def link_attribute(self, element: Tag) -> str:
        return self._links[id(element)][0]

    def address(self, element: Tag) -> str:
        return self._links[id(element)][1]

    def steps(self, element: Tag) -> SelectorCosts:
        if id(element) not in self._steps:
            self._steps[id(element)] = dict(self._find_steps(element))
        return self._steps[id(element)]

    def place(self, element: Tag) -> tuple[int, bool]:
        """Returns the element's `:nth-of-type`, and whether it is the last of its type."""
        if id(element) not in self._places:
            alike = [other for other in children(element.parent or element) if other.name == element.name]
            self._places.update({id(other): (n, n == len(alike)) for n, other in enumerate(alike, 1)})
        return self._places.get(id(element), (1, True))

    def _find_link(self, element: Tag) -> tuple[str, str] | None:
        if element.name in ("img", "iframe", "source", "video", "button", "use", "svg", "input", "link"):
            return None
        for name in ["href"] if element.name == "a" else filter(_LINK_ATTRIBUTE.fullmatch, element.attrs):
            value = str(element.get(name) or "").strip()
            stays_here = value.startswith("#") and not value.startswith(("#/", "#!"))
            stays_here = stays_here and not (value[1:] and element.parent and self._has_no_page(element.parent))
            # A web component may name both its own page and the page that it is about.
            if stays_here or (name == "permalink" and element.get("content-href")):
                continue
            if (element.name == "a" or "/" in value) and (link := web_link(value, self.base)):
                return name, link
        for name in ("onclick", "href"):
            if (found := SCRIPTED_LINK.search(str(element.get(name) or ""))) and (
                link := web_link(found[1], self.base)
            ):
                return name, link
        if element.get("id") and self._has_no_page(element) and not element.find("a", href=True):
            return ("id", link) if (link := web_link(f"#{element['id']}", self.base)) else None
        return None

    def _has_no_page(self, release: Tag) -> bool:
        """Tells whether no link leads to a release, so that its place in this page has to serve as its address."""
        if not self.is_release(release) or release.find_parent("a"):
            return False
        after = (other for other in release.next_siblings if isinstance(other, Tag))
        notes = takewhile(lambda other: not self.is_release(other), after)
        texts = {self.text(part) for note in notes for part in within(note) if part.name == "a"}
        return self.text(release) not in texts and not any(map(is_button_text, texts))

    def _find_steps(self, element: Tag) -> Iterator[tuple[str, float]]:
        tag = element.name if PLAIN.fullmatch(element.name) else "*"
        classes = classes_of(element)[:12]
        styled = any(name.startswith("sc-") or "-sc-" in name for name in classes)
        for order, name in enumerate(classes):
            # styled-components pairs its own class with a hash that may look like a word.
            if (step := class_step(name)) and not (styled and name.isalpha() and not name.islower()):
                yield step[0], step[1] + order / 100
        for attribute in NAMING_ATTRIBUTES:
            if PLAIN.fullmatch(value := str(element.get(attribute) or "")) and not is_hashed(value):
                yield f'[{attribute}="{value}"]', 2.0 if attribute == "role" else 0.9
        if PLAIN.fullmatch(name := str(element.get("id") or "")):
            if numbered := re.fullmatch(r"([A-Za-z_-]{3,})\d+", name):
                yield f'[id^="{numbered[1]}"]', 2.0
            elif not is_hashed(name):
                yield f"#{name}", 1.1
        # A browser adds <tbody>, and the same selector has to read the page as it was sent.
        if tag in ("tbody", "*"):
            return
        yield tag, 1.2 if "-" in tag else _TAG_COSTS.get(tag, 3.0)
        if element.has_attr("title"):
            yield f"{tag}[title]", 3.1
        if tag == "a":
            yield from _link_steps(element)
        if (icon := next(children(element), None)) and not self.text(icon):
            for step in filter(None, map(class_step, classes_of(icon)[:4])):
                yield f"{tag}:has(> {step[0]})", 2.0 + step[1]
        number, is_last = self.place(element)
        if number <= 12:
            yield f"{tag}:nth-of-type({number})", 4.0
        if is_last:
            yield f"{tag}:last-of-type", 4.2


def _link_steps(link: Tag) -> Iterator[tuple[str, float]]:
    for relation in link.get_attribute_list("rel"):
        if relation in ("author", "bookmark", "tag", "next"):
            yield f'a[rel~="{relation}"]', 1.2
    href = re.sub(r"^(?:https?:)?//[^/]*", "", str(link.get("href") or ""))[:300]
    for part in re.findall(r"(?=(/[a-z_-]{1,20}/))", href)[:3] + re.findall(r"[a-z_.]{2,20}\?", href)[:1]:
        yield f'a[href*="{part}"]', 3.2
    if tail := re.search(r"[/#][a-z_-]{3,20}$", href):
        yield f'a[href$="{tail[0]}"]', 2.4


def children(element: Tag) -> Iterator[Tag]:
    return (child for child in element.children if isinstance(child, Tag) and child.name not in _SKIPPED)


def within(element: Tag) -> Iterator[Tag]:
    """Yields the element and those in it that a reader may see, in order."""
    waiting = [(element, 0)]
    while waiting:
        node, depth = waiting.pop()
        yield node
        if node.name != "svg" and depth < _DEEPEST:
            waiting += [(c, depth + 1) for c in node.contents[::-1] if isinstance(c, Tag) and c.name not in _SKIPPED]


def up_to(element: Tag, top: Tag) -> list[Tag]:
    """Returns the element and its ancestors below `top`, the nearest first."""
    chain: list[Tag] = []
    node: Tag | None = element
    while node is not None and node is not top:
        chain.append(node)
        node = node.parent
    return chain


def contains(outer: Tag, inner: Tag) -> bool:
    return outer is inner or any(parent is outer for parent in inner.parents)


def own_text(element: Tag) -> str:
    return " ".join("".join(part for part in element.children if type(part) is NavigableString).split())
