"""Finds a step's element in a page's frames. Playwright's selectors reach into open shadow roots by themselves."""

import asyncio
from collections.abc import Sequence

from playwright.async_api import Locator, Page

from browser_crawler.browser.frames import count, frames_at


async def find(page: Page, path: Sequence[str], selectors: Sequence[str], *, hidden_too: bool) -> Locator | None:
    """Look once, and return the first match of the first selector that has one. Raises for a malformed selector."""
    frames = await frames_at(page, path)
    for visible in (True, False) if hidden_too else (True,):
        for selector in selectors:
            locators = [frame.locator(selector).filter(visible=visible).first for frame in frames]
            counts = await asyncio.gather(*map(count, locators))
            if found := next((each for each, matches in zip(locators, counts, strict=True) if matches), None):
                return found
    return None
