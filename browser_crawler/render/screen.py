"""Sizes a tab's viewport, and takes screenshots."""

import asyncio
import io
import math
from base64 import b64decode
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from PIL import Image

from browser_crawler.browser.cdp import TargetSession
from browser_crawler.render.errors import bad_argument

Size = tuple[int, int]
Region = tuple[int, int, int, int]  # Left, top, right and bottom, in the viewport.
_Shot = tuple[Image.Image, tuple[int, int], Size]

DEFAULT_VIEWPORT = 1024, 768
MAX_SIDE = 40_000
MAX_AREA = 51_200_000


@dataclass(frozen=True)
class Picture:
    """The options of a screenshot. `width` scales it; `height` then crops or pads it."""

    width: int | None = None
    height: int | None = None
    vector: bool = False
    quality: int = 75
    region: Region | None = None


def viewport_fault(width: int, height: int) -> str | None:
    if 0 < width <= MAX_SIDE and 0 < height <= MAX_SIDE and width * height < MAX_AREA:
        return None
    return f"Viewport is out of range ({MAX_SIDE}x{MAX_SIDE}, area={MAX_AREA})"


class TabScreen:
    def __init__(self, session: TargetSession, monitor: Size) -> None:
        self.viewport: Size = 0, 0
        self._session, self._monitor = session, monitor

    async def resize(self, size: Size) -> None:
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
            )

    async def fit_content(self) -> None:
        """Grows the viewport to the whole page, up to the viewport's limits."""
        content = (await self._session.send("Page.getLayoutMetrics"))["cssContentSize"]
        width = min(max(math.ceil(content["width"]), self.viewport[0]), MAX_SIDE)
        height = min(max(math.ceil(content["height"]), self.viewport[1]), MAX_SIDE, (MAX_AREA - 1) // width)
        await self.resize((width, height))

    @asynccontextmanager
    async def showing_all(self) -> AsyncIterator[None]:
        before = self.viewport
        await self.fit_content()
        yield
        await self.resize(before)

    async def png(self, picture: Picture) -> bytes:
        shot = await self._take(picture)
        return await asyncio.to_thread(_encode, shot, "RGBA", (0, 0, 0, 0), format="PNG", compress_level=1)

    async def jpeg(self, picture: Picture) -> bytes:
        shot = await self._take(picture)
        left, _, right, _ = self._region(picture)
        scaled = picture.width not in (None, right - left)
        padding = "black" if scaled and not picture.vector else "white"  # A quirk of Splash.
        return await asyncio.to_thread(_encode, shot, "RGB", padding, format="JPEG", quality=picture.quality)

    def _region(self, picture: Picture) -> Region:
        return picture.region or (0, 0, *self.viewport)

    async def _take(self, picture: Picture) -> _Shot:
        """Returns the scaled image, where its corner goes, and the size to crop or pad it to."""
        left, top, right, bottom = self._region(picture)
        width = picture.width or right - left
        scale = width / (right - left)
        full_height = max(1, math.floor((bottom - top) * scale + 0.5))
        size = width, picture.height or full_height
        if max(size) > MAX_SIDE or size[0] * size[1] > MAX_AREA:
            raise bad_argument("width", f"The image would be {size[0]}x{size[1]}. Lower 'width', or set 'height'.")
        rows = min(bottom - top, math.ceil(size[1] / scale)) if size[1] < full_height else bottom - top
        scaled = width, full_height if rows == bottom - top else max(size[1], round(rows * scale))
        scroll = (await self._session.send("Page.getLayoutMetrics"))["cssVisualViewport"]
        x, y = scroll["pageX"] + left, scroll["pageY"] + top
        # Chromium can't start above or left of the page. What lies there is padding.
        shift = round(max(-x, 0) * scale), round(max(-y, 0) * scale)
        clip = {"x": max(x, 0), "y": max(y, 0), "width": right - left, "height": rows}
        # Chromium never answers for a picture that rounds to no pixels.
        clip["scale"] = scale if picture.vector and rows * scale >= 1 else 1
        shot = await self._session.send("Page.captureScreenshot", clip=clip, optimizeForSpeed=True)
        return await asyncio.to_thread(_decode, shot["data"], scaled), shift, size


def _decode(data: str, size: Size) -> Image.Image:
    return Image.open(io.BytesIO(b64decode(data))).resize(size, Image.Resampling.BILINEAR)


def _encode(shot: _Shot, mode: str, padding: str | Region, format: str, **settings: int) -> bytes:
    image, corner, size = shot
    canvas, file = Image.new(mode, size, padding), io.BytesIO()
    canvas.paste(image, corner)
    canvas.save(file, format, **settings)
    return file.getvalue()
