"""Finds a step's element in a page's frames. Playwright's selectors reach into open shadow roots by themselves."""

import asyncio
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import reduce
from typing import Any

from playwright.async_api import Error as PlaywrightError
from playwright.async_api import Frame, Locator, Page

from browser_crawler.browser.frames import count, frames_at

_LABEL = re.compile(r"""(?:^|>>)\s*label\s*=\s*(?:"((?:\\.|[^"\\])*)"|'([^']*)'|(.+?))\s*(?:>>|$)""")
_NAMED: Any = ("link", "button", "textbox", "searchbox", "combobox", "checkbox", "radio", "tab", "menuitem", "option")
_VISIBLE_ANCESTOR = """(element) => {
  while (element && !element.checkVisibility({ visibilityProperty: true })) element = element.parentElement;
  return element?.matches("body, html") ? null : element;
}"""


async def find(page: Page, path: Sequence[str], selectors: Sequence[str], *, hidden_too: bool) -> Locator | None:
    """Look once, and return the first match of the first selector that has one. Raises for a malformed selector."""
    frames = await frames_at(page, path)
    for visible in (True, False) if hidden_too else (True,):
        for selector in selectors:
            locators = [_locate(frame, selector).filter(visible=visible).first for frame in frames]
            counts = await asyncio.gather(*map(count, locators))
            if found := next((each for each, matches in zip(locators, counts, strict=True) if matches), None):
                return found
    return None


def _locate(root: Frame | Locator, selector: str) -> Locator:
    """Return a selector's locator. `label=` is ours: a box, button or link by the name that a screen reader says."""
    if not (found := _LABEL.search(selector)):
        return root.locator(selector)
    before, after = selector[: found.start()], selector[found.end() :]
    root = root.locator(before) if before else root
    name = re.sub(r"\\(.)", r"\1", found[1] or found[2] or found[3] or "")
    ways = [root.get_by_role(role, name=name, exact=True) for role in _NAMED]
    named = reduce(Locator.or_, ways, root.get_by_label(name, exact=True))
    return _locate(named, after) if after.strip() else named


async def open_menu(hidden: Locator) -> None:
    """Move the mouse onto what holds a hidden element, since a menu may show it then."""
    with suppress(PlaywrightError):
        if holder := (await hidden.evaluate_handle(_VISIBLE_ANCESTOR, timeout=1000)).as_element():
            await holder.hover(timeout=1000)
