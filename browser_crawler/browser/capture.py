"""Captures a region of a page as an image, strip by strip, or prints the page as a PDF."""

import asyncio
import io
import math
from base64 import b64decode
from dataclasses import dataclass
from typing import Any, Protocol

from PIL import Image
from playwright.async_api import CDPSession
from playwright.async_api import Error as PlaywrightError

from browser_crawler.browser.cdp import Event, ProtocolError

Size = tuple[int, int]
Region = tuple[int, int, int, int]  # Left, top, right and bottom.

MAX_HEIGHT = 65_000  # JPEG allows little more.
MAX_PIXELS = 128_000_000
# Chromium holds several copies of what it captures, and leaves parts of a much larger capture blank.
_STRIP_PIXELS, _STRIP_ROWS = 6_000_000, 8_000
_PIXELS_PER_INCH = 96
_A4_INCHES = 8.27, 11.69


class DevTools(Protocol):
    """Sends DevTools commands to one page. Raises ProtocolError."""

    async def send(self, method: str, /, **parameters: Any) -> Event: ...


@dataclass(frozen=True)
class PlaywrightDevTools:
    session: CDPSession

    async def send(self, method: str, /, **parameters: Any) -> Event:
        try:
            return await self.session.send(method, parameters)
        except PlaywrightError as error:
            raise ProtocolError(error.message) from None


@dataclass(frozen=True)
class Layout:
    page: Size  # At least the viewport's.
    view: Region  # The part of the page that is in the viewport.


async def read_layout(devtools: DevTools) -> Layout:
    metrics = await devtools.send("Page.getLayoutMetrics")
    content, view = metrics["cssContentSize"], metrics["cssVisualViewport"]
    left, top = round(view["pageX"]), round(view["pageY"])
    right, bottom = left + round(view["clientWidth"]), top + round(view["clientHeight"])
    page = max(math.ceil(content["width"]), right, 1), max(math.ceil(content["height"]), bottom, 1)
    return Layout(page, (left, top, right, bottom))


async def paint(
    devtools: DevTools, canvas: Image.Image, region: Region, layout: Layout, *, scale: float = 1, vector: bool = False
) -> None:
    """Paint a region of the page onto a canvas. Where the region lies outside the page, the canvas stays as it is.

    With `vector`, the browser draws at that scale; otherwise its pixels are scaled.
    """
    left, top = max(region[0], 0), max(region[1], 0)
    right = min(region[2], layout.page[0])
    bottom = min(region[3], layout.page[1], region[1] + math.ceil(canvas.height / scale))
    if right <= left:
        return
    view = layout.view
    beyond = left < view[0] or top < view[1] or right > view[2] or bottom > view[3]

    def on_canvas(x: int, y: int) -> Size:
        return math.floor((x - region[0]) * scale + 0.5), math.floor((y - region[1]) * scale + 0.5)

    zoom = max(scale, 1)
    rows = max(1, int(min(_STRIP_PIXELS / (right - left) / zoom, _STRIP_ROWS) / zoom))
    for start in range(top, bottom, rows):
        end = min(start + rows, bottom)
        corner, far = on_canvas(left, start), on_canvas(right, end)
        clip = {"x": left, "y": start, "width": right - left, "height": end - start, "scale": 1.0}
        # Chromium never answers for a picture that rounds to no pixels.
        if vector and min(right - left, end - start) * scale >= 1:
            clip["scale"] = scale
        shot = await devtools.send(
            "Page.captureScreenshot", clip=clip, captureBeyondViewport=beyond, optimizeForSpeed=True
        )
        size = max(1, far[0] - corner[0]), max(1, far[1] - corner[1])
        await asyncio.to_thread(_paste, canvas, shot["data"], corner, size)


def _paste(canvas: Image.Image, data: str, corner: Size, size: Size) -> None:
    canvas.paste(Image.open(io.BytesIO(b64decode(data))).resize(size, Image.Resampling.BILINEAR), corner)


def encode(canvas: Image.Image, kind: str, **settings: int) -> bytes:
    """Return the canvas as a `png` or `jpeg` file, and free its memory."""
    file = io.BytesIO()
    canvas.save(file, kind, **settings)
    canvas.close()
    return file.getvalue()


async def print_pdf(devtools: DevTools, sheet: Size | None) -> bytes:
    """Print the page with its backgrounds: as on the screen, on sheets of this many pixels, or else as for paper."""
    if sheet:
        width, height = (side / _PIXELS_PER_INCH for side in sheet)
        options: Event = dict.fromkeys(("marginTop", "marginBottom", "marginLeft", "marginRight"), 0)
    else:
        (width, height), options = _A4_INCHES, {"preferCSSPageSize": True}
    await devtools.send("Emulation.setEmulatedMedia", media="screen" if sheet else "print")
    printed = await devtools.send(
        "Page.printToPDF",
        printBackground=True,
        paperWidth=width,
        paperHeight=height,
        transferMode="ReturnAsStream",
        **options,
    )
    await devtools.send("Emulation.setEmulatedMedia", media="")
    file, part = io.BytesIO(), {"eof": False}
    while not part["eof"]:
        part = chunk = await devtools.send("IO.read", handle=printed["stream"], size=2**21)
        file.write(b64decode(chunk["data"]) if chunk.get("base64Encoded") else chunk["data"].encode())
    await devtools.send("IO.close", handle=printed["stream"])
    return file.getvalue()
