"""Gets a page ready to be captured from top to bottom, for `bc shot`, crawls and the render server alike.

The viewport keeps its size. If it grew to the page's height, so would a banner that is as tall as the window.
"""

import asyncio
import itertools
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

from browser_crawler.browser.capture import MAX_HEIGHT, MAX_PIXELS, DevTools, Size
from browser_crawler.browser.cdp import ProtocolError
from browser_crawler.i18n import Phrase

_SCRIPT = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
_MAX_WIDTH = 40_000
_SCROLL_SECONDS = 15
_FRAME_SECONDS = 1
_PLACEHOLDER_SECONDS = 0.35  # Scripts that load images often act only once the scrolling has paused.
_POLL_SECONDS = 0.05


@asynccontextmanager
async def whole_page(
    devtools: DevTools, *, patience: float = 5, for_pdf: bool = False, panel: str | None = None
) -> AsyncIterator[list[str]]:
    """Load lazy images, expand a panel that scrolls in the page's place, and go to the top. Undo that afterwards.

    Yields warnings of what a picture will lack. `patience` is the number of seconds to wait for images and fonts.
    `panel` is the CSS of an element to expand if it scrolls. The caller enforces a deadline.
    """
    page = await _PageScript.start(devtools)
    warnings: list[str] = []
    has_scripts = await page.call("begin", panel)
    if has_scripts and not await _scroll_through(page):
        warnings.append(Phrase("picture.not_scrolled", seconds=_SCROLL_SECONDS))
    if missing := await page.wait_while("pending", patience):
        warnings.append(Phrase("picture.not_loaded", n=missing, seconds=patience))
    if await page.call("finish"):
        warnings.append(Phrase("picture.panel"))
    await page.drawn()
    await page.call("endAnimations")
    if for_pdf:
        await page.call("prepareForPdf")
    try:
        yield warnings
    except Exception:  # Not when cancelled: the page may have stopped answering.
        await page.restore()
        raise
    await page.restore()


def within_limits(size: Size, warnings: list[str]) -> Size:
    """Return as much of a size as one picture may have, and add a warning if that is not all."""
    width = min(size[0], _MAX_WIDTH)
    kept = width, min(size[1], MAX_HEIGHT, MAX_PIXELS // width)
    if kept != size:
        warnings.append(Phrase("picture.cut", page="{}x{}".format(*size), kept="{}x{}".format(*kept)))
    return kept


@asynccontextmanager
async def keeping_heights(devtools: DevTools) -> AsyncIterator[None]:
    """Keep banners at their height while a block makes the viewport taller, and until `release_heights`."""
    page = await _PageScript.start(devtools)
    await page.call("noteHeights")
    yield
    await page.call("keepHeights")


async def release_heights(devtools: DevTools) -> None:
    await (await _PageScript.start(devtools)).call("releaseHeights")


@asynccontextmanager
async def hiding_broken_images(devtools: DevTools) -> AsyncIterator[None]:
    """For a block that takes a picture: leave out the mark that Chromium draws for an image that failed."""
    page = await _PageScript.start(devtools)
    await page.call("hideBrokenImages")
    yield
    await page.restore()


async def await_images_in_view(devtools: DevTools, patience: float = 5) -> None:
    """Wait for the lazy images that have just come into view."""
    page = await _PageScript.start(devtools)
    await page.drawn()
    await page.wait_while("pendingInView", patience)


async def _scroll_through(page: "_PageScript") -> bool:
    """Show each screen in turn, as a reader would. Returns False if the time ran out."""
    started = time.monotonic()
    for screen in itertools.count():
        placeholders = 0
        with suppress(TimeoutError):
            async with asyncio.timeout(_FRAME_SECONDS):
                placeholders = await page.call("show", screen, MAX_HEIGHT, awaitPromise=True)
        if placeholders is None:
            break
        if (spent := time.monotonic() - started) > _SCROLL_SECONDS:
            return False
        if placeholders and spent < _SCROLL_SECONDS / 2:
            await page.wait_while("hasPlaceholder", _PLACEHOLDER_SECONDS)
    await page.drawn()  # What the last screen has set off gets to start.
    return True


class _PageScript:
    """Calls whole_page.js in a world of its own, where the page can't replace the functions that it uses."""

    def __init__(self, devtools: DevTools, handle: str) -> None:
        self._devtools, self._handle = devtools, handle

    @classmethod
    async def start(cls, devtools: DevTools) -> "_PageScript":
        frame = (await devtools.send("Page.getFrameTree"))["frameTree"]["frame"]["id"]
        world = await devtools.send("Page.createIsolatedWorld", frameId=frame, worldName="whole-page")
        made = await devtools.send("Runtime.evaluate", expression=_SCRIPT, contextId=world["executionContextId"])
        return cls(devtools, made["result"]["objectId"])

    async def call(self, name: str, *arguments: Any, **how: bool) -> Any:
        reply = await self._devtools.send(
            "Runtime.callFunctionOn",
            functionDeclaration=f"function (...values) {{ return this.{name}(...values) }}",
            objectId=self._handle,
            arguments=[{"value": value} for value in arguments],
            returnByValue=True,
            **how,
        )
        if "exceptionDetails" in reply:
            raise ProtocolError(reply["result"].get("description", name))
        return reply["result"].get("value")

    async def drawn(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_FRAME_SECONDS):
                await self.call("drawn", awaitPromise=True)

    async def wait_while(self, name: str, seconds: float) -> int:
        """Wait until a function returns zero or false. Returns its last answer."""
        give_up = time.monotonic() + seconds
        while (left := await self.call(name)) and time.monotonic() < give_up:
            await asyncio.sleep(_POLL_SECONDS)
        return int(left)

    async def restore(self) -> None:
        with suppress(ProtocolError):  # The page has gone on to another.
            await self.call("restore")
