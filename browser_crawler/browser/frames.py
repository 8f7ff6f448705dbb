"""Finds a page's frames: by a path of selectors, or by what they hold."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from playwright.async_api import Error as PlaywrightError
from playwright.async_api import Frame, Locator, Page

from browser_crawler.browser import error_texts
from browser_crawler.pipeline.domains import site_of

_ANSWER_SECONDS = 3  # A frame that never loads would hold up the search in the others.


async def frames_at(page: Page, path: Sequence[str]) -> list[Frame]:
    """Returns the frame that a path of <iframe> selectors leads to, if it is there. With no path, returns them all."""
    if not path:
        return [frame for frame in page.frames if frame.url or frame is page.main_frame]
    frames = [page.main_frame]
    try:
        async with asyncio.timeout(_ANSWER_SECONDS * len(path)):
            for selector in path:
                handles = await frames[0].locator(selector).element_handles() if frames else []
                frames = [frame for handle in handles if (frame := await handle.content_frame())]
    except (TimeoutError, PlaywrightError) as error:
        if error_texts.is_bad_selector(error):
            raise
        return []
    return frames[:1]


async def count(locator: Locator) -> int:
    """Counts matches, of which a frame that has gone or does not answer has none. Raises for a malformed selector."""
    try:
        async with asyncio.timeout(_ANSWER_SECONDS):
            return await locator.count()
    except (TimeoutError, PlaywrightError) as error:
        if error_texts.is_bad_selector(error):
            raise
        return 0


async def inner_frames(page: Page, *, any_site: bool) -> list[Frame]:
    frames = [frame for frame in await frames_at(page, ()) if frame is not page.main_frame]
    return [frame for frame in frames if any_site or site_of(address_of(frame)) == site_of(page.url)]


async def frame_with(page: Page, frames: Sequence[Frame], css: str) -> Frame | None:
    """Returns the frame with the most matches, unless the page itself has one."""
    with suppress(PlaywrightError):  # Our CSS knows more than the browser's.
        own, *counts = await asyncio.gather(*(count(each.locator(f"css={css}")) for each in (page.main_frame, *frames)))
        if any(counts) and not own:
            return frames[counts.index(max(counts))]
    return None


def address_of(frame: Frame) -> str:
    """Returns the address whose site a frame belongs to. One with no address of its own belongs to its parent's."""
    while frame.url.startswith("about:") and frame.parent_frame:
        frame = frame.parent_frame
    return frame.url
