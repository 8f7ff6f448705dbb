"""Defines the render.* endpoints. Each checks its arguments at once, and returns the task to run in a free slot."""

from base64 import b64encode
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from browser_crawler.browser.cdp import ProtocolError
from browser_crawler.render.api_response import ApiResponse
from browser_crawler.render.arguments import Arguments
from browser_crawler.render.navigation import HTML
from browser_crawler.render.options import Options
from browser_crawler.render.page_load import PageLoad
from browser_crawler.render.render_tab import RenderTab
from browser_crawler.render.screen import Picture
from browser_crawler.render.tab_document import Frame, JavaScriptError

MAX_WIDTH, MAX_HEIGHT = 1920, 1080

RenderTask = Callable[[RenderTab], Awaitable[ApiResponse]]
Endpoint = Callable[[Arguments, Options], RenderTask]


def render_endpoints() -> dict[str, Endpoint]:
    return {
        "render.html": _render_html,
        "render.png": _render_image("png"),
        "render.jpeg": _render_image("jpeg"),
        "render.pdf": _render_pdf,
        "render.har": _render_har,
        "render.json": _render_json,
    }


def _render_html(arguments: Arguments, options: Options) -> RenderTask:
    page_load = PageLoad(arguments, options)

    async def render(tab: RenderTab) -> ApiResponse:
        await page_load.run(tab)
        return ApiResponse((await tab.document.html()).encode(errors="replace"), HTML)

    return render


def _render_image(kind: str) -> Endpoint:
    def endpoint(arguments: Arguments, options: Options) -> RenderTask:
        page_load, picture = PageLoad(arguments, options), _picture(arguments, with_quality=kind == "jpeg")

        async def render(tab: RenderTab) -> ApiResponse:
            await page_load.run(tab)
            return _captured(tab, await tab.screenshot(kind, picture, page_load.render_all), f"image/{kind}")

        return render

    return endpoint


def _render_pdf(arguments: Arguments, options: Options) -> RenderTask:
    page_load = PageLoad(arguments, options, captures_all=True)
    print_styles = arguments.choice("media", ("screen", "print")) == "print"

    async def render(tab: RenderTab) -> ApiResponse:
        await page_load.run(tab)
        return _captured(tab, await tab.screen.pdf(print_styles=print_styles), "application/pdf")

    return render


def _captured(tab: RenderTab, body: bytes, content_type: str) -> ApiResponse:
    warning = "; ".join(tab.screen.warnings)
    return ApiResponse(body, content_type, headers={"X-Picture-Warning": warning} if warning else {})


def _render_har(arguments: Arguments, options: Options) -> RenderTask:
    page_load, record = PageLoad(arguments, options), _recording(arguments)

    async def render(tab: RenderTab) -> ApiResponse:
        await record(tab)
        await page_load.run(tab)
        return ApiResponse.of_json(await tab.har.log())

    return render


def _render_json(arguments: Arguments, options: Options) -> RenderTask:
    page_load, picture, record = (
        PageLoad(arguments, options),
        _picture(arguments, with_quality=True),
        _recording(arguments),
    )
    parts = ("html", "png", "jpeg", "iframes", "script", "console", "history", "har")
    wanted = {part for part in parts if arguments.flag(part)}

    async def render(tab: RenderTab) -> ApiResponse:
        if wanted & {"history", "har"}:
            await record(tab)
        output = await page_load.run(tab, console="console" in wanted)
        result = await _frame(tab, tab.session.frame, [0, 0, *tab.screen.viewport], "html" in wanted)
        if "html" in wanted:
            tab.har.mark("_onHtmlRendered")
        for kind in ("png", "jpeg"):
            if kind in wanted:
                result[kind] = b64encode(await tab.screenshot(kind, picture, page_load.render_all)).decode()
        if "iframes" in wanted:
            children = await _children(tab, await tab.document.frames(), "html" in wanted)
            result |= {"childFrames": children, "frameName": ""}
            tab.har.mark("_onIframesRendered")
        if "script" in wanted and output.result:
            result["script"] = output.result
        if output.console:
            result["console"] = output.console
        if "history" in wanted:
            result["history"] = tab.har.history()
        if "har" in wanted:
            result["har"] = await tab.har.log()
        return ApiResponse.of_json(result)

    return render


def _picture(arguments: Arguments, with_quality: bool) -> Picture:
    return Picture(
        arguments.number("width", int, 1, MAX_WIDTH, 0) or None,
        arguments.number("height", int, 1, MAX_HEIGHT, 0) or None,
        arguments.choice("scale_method", ("raster", "vector")) == "vector",
        arguments.number("quality", int, 0, 100, Picture.quality) if with_quality else Picture.quality,
    )


def _recording(arguments: Arguments) -> Callable[[RenderTab], Awaitable[None]]:
    request_bodies, response_bodies = arguments.flag("request_body"), arguments.flag("response_body")

    async def record(tab: RenderTab) -> None:
        tab.har.request_bodies, tab.interceptor.keep_bodies = request_bodies, response_bodies
        await tab.har.start()

    return record


async def _frame(tab: RenderTab, frame: str, geometry: list[int], with_html: bool) -> dict[str, Any]:
    about = await tab.document.about(frame)
    result = {**about, "requestedUrl": tab.navigator.requested.get(frame, about["url"]), "geometry": geometry}
    return result | {"html": await tab.document.html(frame)} if with_html else result


async def _children(tab: RenderTab, parent: Frame, with_html: bool) -> list[dict[str, Any]]:
    children = []
    for child in parent.children:
        with suppress(ProtocolError, JavaScriptError):  # The page has just removed it.
            result = await _frame(tab, child.id, await tab.document.geometry(child.id), with_html)
            children.append(result | {"childFrames": await _children(tab, child, with_html), "frameName": child.name})
    return children
