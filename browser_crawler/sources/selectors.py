"""Selectors as source files spell them: CSS with an optional `@attribute`, or JMESPath."""

import re
from functools import lru_cache
from itertools import islice
from typing import TYPE_CHECKING, Any

import jmespath
from jmespath.exceptions import JMESPathError

if TYPE_CHECKING:
    from bs4 import Tag
    from soupsieve import SoupSieve

_PLAIN = re.compile(r"(?=.)([a-z][a-z\d-]*)?((?:\.[A-Za-z_][\w-]*)*)", re.ASCII)
_ATTRIBUTE = re.compile(r"(.*?)\s*(?<!\\)@([^\s\"'\]\)=@]+)\s*", re.DOTALL)


@lru_cache(maxsize=1024)
def split_attribute(selector: str) -> tuple[str, str | None]:
    """Splits a selector into its CSS and its attribute.

    `a.title@href` is ("a.title", "href"). No CSS, or `.`, means the row itself.
    """
    found = _ATTRIBUTE.fullmatch(selector)
    css, attribute = (found[1].strip(), found[2].lower()) if found else (selector.strip(), None)
    return "" if css == "." else f":scope {css}" if css.startswith(">") else css, attribute


class PlainCss:
    """Matches `tag.class`, which most selectors are. soupsieve takes ten times as long to match one."""

    def __init__(self, name: str | None, classes: str) -> None:
        self._name, self._classes = name, frozenset(classes.split(".")[1:])

    def match(self, tag: "Tag") -> bool:
        return self._name in (None, tag.name) and self._classes.issubset(tag.attrs.get("class") or ())

    def select(self, root: "Tag", limit: int = 0) -> "list[Tag]":
        nodes: Any = root.descendants
        return list(islice((node for node in nodes if node.name and self.match(node)), limit or None))

    def select_one(self, root: "Tag") -> "Tag | None":
        return next(iter(self.select(root, 1)), None)


@lru_cache(maxsize=1024)
def compiled_css(css: str) -> "PlainCss | SoupSieve":
    if plain := _PLAIN.fullmatch(css):
        return PlainCss(*plain.groups())
    import soupsieve  # It brings BeautifulSoup, which a tick with nothing due must not wait for.

    return soupsieve.compile(css)


def search_json(path: str, data: Any) -> Any:
    """Returns what a JMESPath selects. Returns None if the data has a type that the path's functions can't take."""
    if path.isidentifier():  # Most fields are one key, and this is asked for each of every row's.
        return data.get(path) if isinstance(data, dict) else None
    try:
        return jmespath.search(path, data)
    except (JMESPathError, TypeError):
        return None


def check_css(css: str) -> str:
    if _PLAIN.fullmatch(css):
        return css
    import soupsieve

    try:
        compiled_css(css)
    except (soupsieve.SelectorSyntaxError, NotImplementedError, ValueError) as error:
        hint = " For an attribute write `a@href`; for text, the selector alone." if "::" in css else ""
        raise ValueError(f"`{css}` is not a CSS selector: {str(error).splitlines()[0]}.{hint}") from None
    return css


def check_selector(selector: str, format: str) -> str:
    if format == "html":
        if css := split_attribute(selector)[0]:
            check_css(css)
        return selector
    try:
        jmespath.compile(selector)
    except JMESPathError:
        hint = "Write one such as `data.items`, or `@` for the whole; put other keys than a-z in double quotes."
        raise ValueError(f"`{selector}` is not a JMESPath. {hint}") from None
    return selector
