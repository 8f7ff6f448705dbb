"""A reply as indented text whose parts can be highlighted. It is only ever text, so nothing in it runs or loads."""

import json
from collections.abc import Iterator
from typing import Any

from bs4 import BeautifulSoup, Tag
from bs4.element import PreformattedString

from browser_crawler.debug.matches import NUMBER, json_node
from browser_crawler.text import truncate

# Text; `[name]`, which opens a node; or None, which closes the latest.
Piece = str | list[str] | None

MOST_PIECES, MOST_LETTERS = 100_000, 200_000
_LONGEST_VALUE, _DEEPEST = 300, 100
_CUT = "\n… the rest is not shown"


def number_elements(soup: BeautifulSoup) -> None:
    for number, element in enumerate(soup.find_all(True)):
        element[NUMBER] = str(number)


def listing_of(roots: list[Any]) -> list[Piece]:
    pieces: list[Piece] = []
    for root in roots:
        for piece in _children(root, 0) if isinstance(root, Tag) else _json(root, 0):
            if len(pieces) >= MOST_PIECES:
                return [*pieces, _CUT]
            pieces.append(piece)
        pieces.append("\n")
    return pieces


def plain_listing(text: str) -> list[Piece]:
    return [text[:MOST_LETTERS], _CUT if len(text) > MOST_LETTERS else ""]


def _children(parent: Tag, depth: int) -> Iterator[Piece]:
    for child in parent.children:
        if isinstance(child, Tag):
            yield "  " * depth
            yield from _element(child, depth)
            yield "\n"
        elif not isinstance(child, PreformattedString) and (text := _short(child.get_text() or str(child))):
            yield f"{'  ' * depth}{text}\n"


def _element(element: Tag, depth: int) -> Iterator[Piece]:
    values = {name: " ".join(element.get_attribute_list(name)) for name in element.attrs if name != NUMBER}
    yield [str(element.get(NUMBER))]
    yield f"<{element.name}" + "".join(f' {name}="{_short(value)}"' for name, value in values.items()) + ">"
    if depth < _DEEPEST and element.find(True):
        yield "\n"
        yield from _children(element, depth + 1)
        yield "  " * depth
    else:
        yield _short(element.get_text())
    yield "" if element.is_empty_element else f"</{element.name}>"
    yield None


def _json(value: Any, depth: int) -> Iterator[Piece]:
    if not (value and isinstance(value, dict | list)):
        yield json.dumps(_short(value) if isinstance(value, str) else value, ensure_ascii=False)
    elif depth >= _DEEPEST:
        yield "…"
    elif isinstance(value, list) and not any(isinstance(member, dict | list) for member in value):
        yield from ([json_node(value)], _short(json.dumps(value, ensure_ascii=False)), None)
    else:
        is_object = isinstance(value, dict)
        yield [json_node(value)]
        yield "{" if is_object else "["
        for place, (key, member) in enumerate(value.items() if isinstance(value, dict) else enumerate(value)):
            yield f"{',' if place else ''}\n{'  ' * (depth + 1)}"
            yield [json_node(value, key)]
            yield f"{json.dumps(key, ensure_ascii=False)}: " if is_object else ""
            yield from _json(member, depth + 1)
            yield None
        yield f"\n{'  ' * depth}{'}' if is_object else ']'}"
        yield None


def _short(text: str) -> str:
    text = " ".join(text.split())
    return truncate(text, _LONGEST_VALUE + 1)
