"""Makes a picture or PDF of the page in a pooled tab, or a picture of one element."""

import asyncio
import math
from contextlib import suppress
from dataclasses import dataclass

from PIL import Image
from playwright.async_api import Error as PlaywrightError
from playwright.async_api import Page

from browser_crawler.browser import error_texts
from browser_crawler.browser.capture import PlaywrightDevTools, Region, Size, encode, paint, print_pdf, read_layout
from browser_crawler.browser.cdp import ProtocolError
from browser_crawler.browser.fonts import shows_chinese_as_boxes
from browser_crawler.browser.identity import HEIGHT, SCREEN, WIDTH
from browser_crawler.browser.tab import Tab
from browser_crawler.browser.whole_page import whole_page, within_limits
from browser_crawler.errors import Outcome
from browser_crawler.i18n import Phrase
from browser_crawler.model.replies import PageFailure

_SECONDS = 180  # The largest page, on a small and busy server.
_LOADING_SECONDS = 10
_JPEG_QUALITY = 85


@dataclass(frozen=True)
class PictureSpec:
    format: str  # png, jpg or pdf.
    element: str | None = None
    print_styles: bool = False


@dataclass(frozen=True)
class TakenPicture:
    data: bytes
    warnings: list[str]  # What it lacks.


async def take_picture(tab: Tab, spec: PictureSpec) -> TakenPicture:
    """Raises PageFailure, after which the tab may be closed."""
    try:
        async with asyncio.timeout(_SECONDS):
            return await _take(tab, spec)
    except TimeoutError:
        message = Phrase("picture.too_slow", seconds=_SECONDS)
    except (ProtocolError, PlaywrightError) as error:
        message = Phrase("picture.failed", error=error_texts.summary(error))
    await tab.close()
    raise PageFailure(Outcome.BROKEN, message)


async def _take(tab: Tab, spec: PictureSpec) -> TakenPicture:
    devtools, viewport = PlaywrightDevTools(tab.devtools), tab.page.viewport_size
    window: Size = (viewport["width"], viewport["height"]) if viewport else (WIDTH, HEIGHT)
    with suppress(PlaywrightError):  # What has still not come is counted below.
        await tab.page.wait_for_load_state("load", timeout=_LOADING_SECONDS * 1000)
    # After each capture, Chromium goes back to the size that this session has set, and knows nothing of Playwright's.
    await devtools.send(
        "Emulation.setDeviceMetricsOverride",
        width=window[0],
        height=window[1],
        screenWidth=SCREEN["width"],
        screenHeight=SCREEN["height"],
        deviceScaleFactor=1,
        mobile=False,
    )
    warnings: list[str] = [Phrase("picture.no_chinese_font")] if await shows_chinese_as_boxes(tab.page) else []
    is_pdf = spec.format == "pdf"
    async with whole_page(devtools, patience=_LOADING_SECONDS, for_pdf=is_pdf, panel=spec.element) as lacking:
        warnings += lacking
        if is_pdf:
            return TakenPicture(await print_pdf(devtools, None if spec.print_styles else window), warnings)
        box = await _region_of(tab.page, spec.element) if spec.element else None
        layout = await read_layout(devtools)
        left, top, right, bottom = box or (0, 0, *layout.page)
        if box:  # A page that is written from right to left starts at its right edge.
            left, right = left + layout.view[0], right + layout.view[0]
        size = within_limits((right - left, bottom - top), warnings)
        canvas = Image.new("RGB", size, "white")
        await paint(devtools, canvas, (left, top, left + size[0], top + size[1]), layout)
    kind, settings = ("png", {}) if spec.format == "png" else ("jpeg", {"quality": _JPEG_QUALITY})
    return TakenPicture(await asyncio.to_thread(encode, canvas, kind, **settings), warnings)


async def _region_of(page: Page, selector: str) -> Region:
    element, box = page.locator(selector).filter(visible=True).first, None
    if await element.count():
        # A box that scrolls may hide it. The page itself goes back, or a fixed header could lie across it.
        await element.evaluate("""(element) => {
          element.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
          scrollTo({ left: 0, top: 0, behavior: "instant" });
        }""")
        box = await element.bounding_box()
    if not box:
        raise PageFailure(Outcome.BROKEN, Phrase("picture.no_element", selector=selector))
    left, top = math.floor(box["x"] + 0.5), math.floor(box["y"] + 0.5)
    right, bottom = math.floor(box["x"] + box["width"] + 0.5), math.floor(box["y"] + box["height"] + 0.5)
    return left, top, max(right, left + 1), max(bottom, top + 1)
