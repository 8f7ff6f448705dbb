"""Finds schema.org data in a page, in JSON-LD or microdata. Job postings and products are read from it."""

import re
from collections.abc import Container, Iterator
from typing import Any

from bs4 import Tag

from browser_crawler.sources.document import parse_json
from browser_crawler.sources.selectors import compiled_css

DEEPEST = 20
# A quote ends a string only where JSON could go on from it.
_STRING = re.compile(
    r'"((?:\\.|[^"\\]|"(?!\s{0,200}(?::|[}\]]\s{0,200}(?:[,}\]]|$)|,\s{0,200}["{\[}\]])))*+)(?:"|\\?$)|,(?=\s{0,200}[}\]])',
    re.DOTALL,
)
_COMMENTS = re.compile(r"\A(?:\s*(?:<!--[^{\[]*?-->|/\*.*?\*/|//[^\n{]*\n))+", re.DOTALL)


def linked_data(page: Tag) -> list[Any]:
    """Return the value of each JSON-LD script."""
    scripts = compiled_css('script[type*="ld+json" i]').select(page)
    return [parse_loose_json(_COMMENTS.sub("", script.get_text())) for script in scripts]


def parse_loose_json(text: str) -> Any:
    """Parses hand-written JSON-LD, which may have bare quotes and backslashes in strings, trailing commas, and
    wrappers.
    """

    def repaired(found: re.Match[str]) -> str:
        if found[1] is None:
            return ""
        inside = re.sub(r'(\\(?:["\\/bfnrt]|u[0-9a-fA-F]{4}))|["\\]', lambda at: at[1] or f"\\{at[0]}", found[1])
        return f'"{inside}"'

    text = re.sub(r"(?:/\*|//)? ?(?:<!\[CDATA\[|\]\]>) ?(?:\*/)?|^\s*<!--|-->$", "", text.strip()).strip().rstrip(";")
    return parse_json(text) or parse_json(_STRING.sub(repaired, text))


def nodes_in(data: Any, skipped: Container[str] = (), depth: int = 0) -> Iterator[dict[str, Any]]:
    """Yield every object in the data, except those under a property that is `skipped`."""
    if isinstance(data, dict):
        yield data
        data = [part for name, part in data.items() if name not in skipped]
    for part in data if isinstance(data, list) and depth < DEEPEST else ():
        yield from nodes_in(part, skipped, depth + 1)


def properties_of(scope: Tag) -> Iterator[tuple[str, Tag]]:
    """Yield the name and the element of each property of a microdata item, but not those of items within it."""
    waiting = list(scope.find_all(recursive=False))[::-1]
    while waiting:
        element = waiting.pop()
        waiting += [] if element.has_attr("itemscope") else list(element.find_all(recursive=False))[::-1]
        for name in str(element.get("itemprop", "")).split():
            yield name, element


def values_in(value: Any) -> list[Any]:
    """Return a property's values, since any property may have one or a list."""
    return value if isinstance(value, list) else [value]
