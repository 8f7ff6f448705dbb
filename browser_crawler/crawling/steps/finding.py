"""Finds a step's element in a page's frames. Playwright's selectors reach into open shadow roots by themselves."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from playwright.async_api import Error as PlaywrightError
from playwright.async_api import Frame, Locator, Page

_FRAME_SECONDS = 2  # A frame that never loads would hold up the search in the others.


async def frames_at(page: Page, path: Sequence[str]) -> list[Frame]:
    """Return the frame that a path of <iframe> selectors leads to, if it is there. With no path, return all frames."""
    if not path:
        return [frame for frame in page.frames if frame.url or frame is page.main_frame]
    frames = [page.main_frame]
    for selector in path:
        handles = await frames[0].locator(selector).element_handles()
        frames = [frame for handle in handles if (frame := await handle.content_frame())]
        if not frames:
            break
    return frames[:1]


async def find(page: Page, path: Sequence[str], selectors: Sequence[str], *, hidden_too: bool) -> Locator | None:
    """Look once, and return the first match of the first selector that has one. Raises for a malformed selector."""
    try:
        frames = await frames_at(page, path)
        for visible in (True, False) if hidden_too else (True,):
            for selector in selectors:
                locators = [frame.locator(selector).filter(visible=visible).first for frame in frames]
                counts = await asyncio.gather(*map(_count, locators))
                if found := next((each for each, count in zip(locators, counts, strict=True) if count), None):
                    return found
    except PlaywrightError as error:
        if _is_malformed(error):
            raise
    return None


async def _count(locator: Locator) -> int:
    try:
        with suppress(TimeoutError):
            async with asyncio.timeout(_FRAME_SECONDS):
                return await locator.count()
    except PlaywrightError as error:  # Otherwise the frame has just gone, or moved on.
        if _is_malformed(error):
            raise
    return 0


def _is_malformed(error: PlaywrightError) -> bool:
    return any(words in str(error) for words in ("while parsing", "SyntaxError", "Unknown engine", "Unknown attribute"))


def address_of(frame: Frame) -> str:
    """Return the address whose site a frame belongs to. One with no address of its own belongs to its parent's."""
    while frame.url.startswith("about:") and frame.parent_frame:
        frame = frame.parent_frame
    return frame.url
