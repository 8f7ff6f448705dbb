"""Sizes a tab's viewport, and takes screenshots."""

import asyncio
import math
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass

from PIL import Image

from browser_crawler.browser.capture import MAX_HEIGHT, MAX_PIXELS, encode, paint, print_pdf, read_layout
from browser_crawler.browser.capture import Region as Region
from browser_crawler.browser.capture import Size as Size
from browser_crawler.browser.cdp import ProtocolError, TargetSession
from browser_crawler.browser.whole_page import (
    await_images_in_view,
    hiding_broken_images,
    keeping_heights,
    release_heights,
    whole_page,
    within_limits,
)
from browser_crawler.render.errors import bad_argument
from browser_crawler.render.picture_memory import PictureMemory

DEFAULT_VIEWPORT = 1024, 768
MAX_SIDE = 40_000
MAX_AREA = 51_200_000
_DRAWN_PIXELS = 4_000_000
_TRIES = 3


@dataclass(frozen=True)
class Picture:
    """The options of a screenshot. `width` scales it; `height` then crops or pads it."""

    width: int | None = None
    height: int | None = None
    vector: bool = False
    quality: int = 75
    region: Region | None = None  # In the viewport.


def viewport_fault(width: int, height: int) -> str | None:
    if 0 < width <= MAX_SIDE and 0 < height <= MAX_SIDE and width * height < MAX_AREA:
        return None
    return f"Viewport is out of range ({MAX_SIDE}x{MAX_SIDE}, area={MAX_AREA})"


class TabScreen:
    def __init__(
        self, session: TargetSession, monitor: Size, memory: PictureMemory, has_aborted_images: Callable[[], bool]
    ) -> None:
        self.viewport: Size = 0, 0
        self._session, self._monitor, self._memory = session, monitor, memory
        self._has_aborted_images = has_aborted_images
        self._keeps_heights = False
        self.warnings: list[str] = []  # What the latest capture of the whole page lacks.

    async def resize(self, size: Size) -> None:
        if self._keeps_heights and size != self.viewport:
            self._keeps_heights = False
            with suppress(ProtocolError):  # The page is going on to another.
                await release_heights(self._session)
        await self._set_viewport(size)

    async def _set_viewport(self, size: Size) -> None:
        if size != self.viewport:
            self.viewport = size
            await self._session.send(
                "Emulation.setDeviceMetricsOverride",
                width=size[0],
                height=size[1],
                screenWidth=self._monitor[0],
                screenHeight=self._monitor[1],
                deviceScaleFactor=1,
                mobile=False,
                # A huge viewport is laid out but not drawn, which would hold its pixels for as long as the tab lives.
                dontSetVisibleSize=size[0] * size[1] > _DRAWN_PIXELS,
            )

    async def fit_content(self) -> None:
        """Grows the viewport to the whole page, up to the viewport's limits."""
        page = (await read_layout(self._session)).page
        width = min(max(page[0], self.viewport[0]), MAX_SIDE)
        size = width, min(max(page[1], self.viewport[1]), MAX_SIDE, (MAX_AREA - 1) // width)
        if size[1] > self.viewport[1]:
            self._keeps_heights = True
            with suppress(ProtocolError):  # The page is going on to another.
                async with keeping_heights(self._session):
                    await self._set_viewport(size)
                await await_images_in_view(self._session)
        await self._set_viewport(size)

    async def take(self, kind: str, picture: Picture, *, whole: Size | None = None) -> bytes:
        """Returns a `png` or `jpeg` of the viewport, or of the `whole` page if its size is given."""
        layout = await read_layout(self._session)
        left, top, right, bottom = picture.region or (0, 0, *(whole or self.viewport))
        width = picture.width or right - left
        scale = width / (right - left)
        size = width, picture.height or max(1, math.floor((bottom - top) * scale + 0.5))
        if width > MAX_SIDE or size[1] > MAX_HEIGHT or width * size[1] > MAX_PIXELS:
            raise bad_argument("width", f"The image would be {width}x{size[1]}. Lower 'width', or set 'height'.")
        x, y = (0, 0) if whole else layout.view[:2]
        region = x + left, y + top, x + right, y + bottom
        pixels = max(width * size[1], (right - left) * (bottom - top))
        async with self._memory.reserve(pixels), AsyncExitStack() as undo:
            if self._has_aborted_images():
                with suppress(ProtocolError):  # The page is going on to another.
                    await undo.enter_async_context(hiding_broken_images(self._session))
            if kind == "png":
                canvas, settings = Image.new("RGBA", size), {"compress_level": 1}
            else:
                padding = "black" if scale != 1 and not picture.vector else "white"  # A quirk of Splash.
                canvas, settings = Image.new("RGB", size, padding), {"quality": picture.quality}
            try:
                await paint(self._session, canvas, region, layout, scale=scale, vector=picture.vector)
                return await asyncio.to_thread(encode, canvas, kind, **settings)
            finally:
                del canvas  # An error's traceback would keep it past its turn.

    async def take_whole(self, kind: str, picture: Picture) -> bytes:
        for _ in range(_TRIES - 1):
            with suppress(ProtocolError):  # The page went on to another one, which is captured instead.
                return await self._take_whole(kind, picture)
        return await self._take_whole(kind, picture)

    async def _take_whole(self, kind: str, picture: Picture) -> bytes:
        async with whole_page(self._session) as self.warnings:
            size = within_limits((await read_layout(self._session)).page, self.warnings)
            return await self.take(kind, picture, whole=size)

    async def pdf(self, *, print_styles: bool) -> bytes:
        async with whole_page(self._session, for_pdf=True) as self.warnings:
            pixels = math.prod((await read_layout(self._session)).page)
            async with self._memory.reserve(pixels):
                return await print_pdf(self._session, None if print_styles else self.viewport)
