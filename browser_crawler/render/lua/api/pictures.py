"""Implements the methods of `splash` for the viewport, scrolling and screenshots."""

import math
from dataclasses import replace
from typing import Any

from browser_crawler.browser.capture import MAX_HEIGHT, MAX_PIXELS
from browser_crawler.browser.whole_page import await_images_in_view, whole_page
from browser_crawler.render.lua.binding import LuaObject, Number, at_least_zero, attribute, members_of, method, setter
from browser_crawler.render.lua.bridge import PageRef
from browser_crawler.render.lua.values import Binary, Fault
from browser_crawler.render.screen import MAX_SIDE, Picture, Region, Size, viewport_fault


class PictureMethods(LuaObject, kind="splash"):
    @method()
    async def png(
        self,
        width: int | None = None,
        height: int | None = None,
        render_all: bool = False,
        scale_method: str = "raster",
        region: Any = None,
    ) -> Binary | None:
        """A binary object, or nil if it is empty. `region` is left, top, right and bottom in the viewport"""
        return await self._take("png", picture_of(width, height, scale_method, region=region), render_all)

    @method()
    async def jpeg(
        self,
        width: int | None = None,
        height: int | None = None,
        render_all: bool = False,
        scale_method: str = "raster",
        quality: int = 75,
        region: Any = None,
    ) -> Binary | None:
        """The same as JPEG"""
        return await self._take("jpeg", picture_of(width, height, scale_method, quality, region), render_all)

    @method()
    def get_viewport_size(self) -> Size:
        """Width, height"""
        return self.tab.screen.viewport

    @method()
    async def set_viewport_size(self, width: int, height: int) -> None:
        """The page is laid out again at once"""
        if fault := viewport_fault(width, height):
            raise Fault(fault)
        await self.script.page.reach()
        await self.tab.screen.resize((width, height))

    @method()
    async def set_viewport_full(self) -> Size:
        """Grows the viewport to the whole page, and returns its width and height"""
        await self.script.page.reach()
        await self.tab.screen.fit_content()
        return self.tab.screen.viewport

    @method()
    async def scroll_to(self, x: Number | None = None, y: Number | None = None) -> None:
        """Scrolls the page. An axis that is left out stays"""
        await self.script.page.call("scroll", x, y)

    @attribute()
    async def scroll_position(self) -> Any:
        """`{x=, y=}`; setting it is `scroll_to`"""
        return await self.script.page.call("scrollPosition")

    @setter(scroll_position)
    async def set_scroll_position(self, position: dict[Any, Any] | list[Any]) -> None:
        values = position if isinstance(position, list) else [position]
        await vars(PictureMethods.scroll_to)["member"].call(self, "scroll_position", values)

    async def of_node(self, kind: str, node: PageRef, picture: Picture, pad: Any) -> Binary | None:
        page, screen = self.script.page, self.tab.screen
        margins = _four([pad] * 4 if type(pad) in (int, float) else pad, "pad")
        scroll = await self.scroll_position()

        async def region() -> Region | None:
            if not (box := await page.call("reveal", on=node)):
                return None
            left, top, right, bottom = (math.floor(side + 0.5) for side in box)
            return left - margins[0], top - margins[1], right + margins[2], bottom + margins[3]

        if not (found := await region()):
            return None
        if found[2] - found[0] <= screen.viewport[0] and found[3] - found[1] <= screen.viewport[1]:
            if await self.scroll_position() != scroll:
                await await_images_in_view(self.tab.session)
                found = await region()
            image = await self._take(kind, replace(picture, region=found)) if found else None
        else:
            async with whole_page(self.tab.session):
                found, at = await region(), await self.scroll_position()
                await page.call("scroll", 0, 0)  # Or a fixed header would lie across it.
                x, y = round(at["x"]), round(at["y"])
                found = found and (found[0] + x, found[1] + y, found[2] + x, found[3] + y)
                image = await self._take(kind, replace(picture, region=found)) if found else None
        await self.scroll_to(scroll["x"], scroll["y"])
        return image

    async def _take(self, kind: str, picture: Picture, render_all: bool = False) -> Binary | None:
        left, top, right, bottom = picture.region or (0, 0, 1, 1)
        if right <= left or bottom <= top or 0 in (picture.width, picture.height):
            return None
        if right - left > MAX_SIDE or bottom - top > MAX_HEIGHT or (right - left) * (bottom - top) > MAX_PIXELS:
            raise Fault(f"region is out of range ({MAX_SIDE}x{MAX_HEIGHT}, area={MAX_PIXELS})", argument="region")
        await self.script.page.reach()
        return Binary(await self.tab.screenshot(kind, picture, render_all), f"image/{kind}")


def picture_of(
    width: int | None, height: int | None, scale_method: str, quality: int = 75, region: Any = None
) -> Picture:
    at_least_zero(width or 0, "width")
    at_least_zero(height or 0, "height")
    if scale_method not in ("raster", "vector"):
        raise Fault(f"Invalid 'scale_method': {scale_method}", argument="scale_method")
    if not 0 <= quality <= 100:
        raise Fault("quality must be from 0 to 100", argument="quality")
    if region is not None and height is not None:
        raise Fault("'height' argument is not supported when 'region' is given", argument="height")
    return Picture(
        width, height, scale_method == "vector", quality, None if region is None else _four(region, "region")
    )


def _four(table: Any, argument: str) -> Region:
    sides = members_of(table) if isinstance(table, dict | list) else []
    if len(sides) != 4 or not all(type(side) in (int, float) and abs(side) < 2**31 for side in sides):
        raise Fault(f"{argument} must be a table of 4 numbers: left, top, right and bottom", argument=argument)
    return int(sides[0]), int(sides[1]), int(sides[2]), int(sides[3])
