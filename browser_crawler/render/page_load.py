"""Prepares the page for every render.* endpoint: loads it, waits, stops, and runs the profile and `js_source`."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from multidict import CIMultiDict

from browser_crawler.browser.cdp import ProtocolError
from browser_crawler.render.arguments import Arguments
from browser_crawler.render.errors import bad_argument
from browser_crawler.render.exchange import HEADER_NAME, Exchange, Headers, empty_image
from browser_crawler.render.load_failures import LoadFailure
from browser_crawler.render.options import Options
from browser_crawler.render.profile_arguments import read_scripts
from browser_crawler.render.render_tab import RenderTab
from browser_crawler.render.request_limits import read_timeout
from browser_crawler.render.screen import DEFAULT_VIEWPORT, Size, viewport_fault
from browser_crawler.render.tab_document import JavaScriptError

# A page that keeps refreshing itself is captured after this many waits.
MAX_WAITS = 10


@dataclass
class ScriptOutput:
    result: Any = None
    console: list[str] = field(default_factory=list)


class PageLoad:
    """Loads a page as the arguments say. The constructor checks them."""

    def __init__(self, arguments: Arguments, options: Options, *, captures_all: bool = False) -> None:
        self._url = arguments.required("url")
        self._baseurl = arguments.text("baseurl")
        self._wait = arguments.number("wait", float, 0, read_timeout(arguments, options), 0.0)
        self._wait_for = arguments.text("wait_for")
        self._resource_timeout = arguments.number("resource_timeout", float, 0, 1e6, 0.0)
        self._viewport = _viewport(arguments.text("viewport"))
        self.render_all = arguments.flag("render_all")
        self._captures_all = captures_all or self.render_all
        self._images = arguments.flag("images", default=True)
        self._headers = read_headers(arguments.get("headers"))
        self._method = (arguments.text("http_method") or "GET").upper()
        self._body = _bytes(arguments.text("body") or "")
        self._profile = read_scripts(arguments.text("js"), options.js_profiles)
        self._js_source = arguments.text("js_source")
        for without_effect in ("html5_media", "http2"):
            arguments.flag(without_effect)
        self._check()

    def _check(self) -> None:
        if self._method not in ("GET", "POST"):
            raise bad_argument("http_method", f"Unsupported HTTP method {self._method}")
        if self._body and self._method == "GET":
            raise bad_argument("body", "GET request should not have a body")
        if not (self._wait or self._wait_for):
            if self._viewport is None:
                raise bad_argument("viewport", "Pass non-zero 'wait' to render full webpage")
            if self.render_all:
                raise bad_argument("render_all", "Pass non-zero 'wait' to render full webpage")

    async def run(self, tab: RenderTab, console: bool = False) -> ScriptOutput:
        tab.har.mark("_onStarted")
        await self._set_up(tab)
        body = self._body if self._method == "POST" else None
        _insist(await tab.navigator.go(self._url, self._baseurl, self._method, self._headers, body))
        with tab.awaiting(self._wait_for):
            while self._wait_for and not await tab.document.appears(self._wait_for):
                _insist(await tab.navigator.settle())
        await self._wait_after_load(tab)
        if self._wait or self._wait_for:
            await tab.document.stay()
        _insist(await tab.navigator.settle())  # It may have set out just before that.
        if not self._captures_all:  # Lazy images that are on their way would be drawn as broken.
            await tab.navigator.stop()
        tab.har.mark("_onPrepareStart")
        if self._viewport is None:
            await tab.screen.fit_content()
        return await self._run_scripts(tab, console)

    async def _set_up(self, tab: RenderTab) -> None:
        if self._wait_for and not await tab.document.is_selector(self._wait_for):
            raise bad_argument("wait_for", "'wait_for' is not a valid CSS selector")
        tab.interceptor.resource_timeout = self._resource_timeout
        if not self._images:
            tab.interceptor.request_hooks.insert(0, blank_image)
        if agent := self._headers.get("User-Agent"):
            await tab.set_user_agent(agent)
        await tab.screen.resize(self._viewport or DEFAULT_VIEWPORT)
        if not (self._wait or self._wait_for):
            await tab.document.stay_once_loaded()
        await tab.interceptor.refresh()

    async def _wait_after_load(self, tab: RenderTab) -> None:
        """Waits for `wait` seconds after the load event, and again on each page that a redirect leads to."""
        for _ in range(MAX_WAITS if self._wait else 0):
            _insist(await tab.navigator.settle())
            if not await tab.navigator.wait(self._wait, cancel_on_redirect=True):
                return
        _insist(await tab.navigator.settle())

    async def _run_scripts(self, tab: RenderTab, console: bool) -> ScriptOutput:
        output = ScriptOutput()
        if not (self._profile or self._js_source):
            return output
        listener = await tab.document.listen_to_console() if console else None
        for source in self._profile:
            with suppress(JavaScriptError):
                await tab.document.run(source)
        if self._js_source:
            with suppress(JavaScriptError, ProtocolError):
                output.result = await tab.document.evaluate(self._js_source)
        if listener:
            output.console = await tab.document.console_lines(listener)
        tab.har.mark("_onCustomJsExecuted")
        return output


def read_headers(value: Any) -> Headers:
    if isinstance(value, dict):
        pairs = [[name, str(text) if type(text) in (int, float) else text] for name, text in value.items()]
    else:
        pairs = [] if value is None else value
    if not isinstance(pairs, list) or not all(
        isinstance(pair, list) and len(pair) == 2 and all(isinstance(part, str) for part in pair) for pair in pairs
    ):
        raise bad_argument("headers", "'headers' must be either a JSON array of (name, value) pairs or a JSON object")
    headers: Headers = CIMultiDict()
    for name, text in pairs:
        if not HEADER_NAME.fullmatch(name) or re.search(r"[\x00-\x08\x0a-\x1f\x7f]", text):
            raise bad_argument("headers", f"The header {name!r} has a character that HTTP does not allow")
        headers[name] = text
    return headers


def _viewport(text: str | None) -> Size | None:
    """Reads the `viewport` argument. None stands for `full`."""
    if text in (None, "full"):
        return None if text else DEFAULT_VIEWPORT
    if not (size := re.fullmatch(r"(-?\d{1,20})x(-?\d{1,20})", str(text).strip())):
        raise bad_argument("viewport", f"Invalid viewport format: {text}")
    if fault := viewport_fault(int(size[1]), int(size[2])):
        raise bad_argument("viewport", fault)
    return int(size[1]), int(size[2])


def _bytes(body: str) -> bytes:
    try:
        return body.encode(errors="surrogateescape")
    except UnicodeEncodeError:
        raise bad_argument("body", "'body' is not valid Unicode") from None


def _insist(failure: LoadFailure | None) -> None:
    if failure:
        raise failure.error()


async def blank_image(exchange: Exchange) -> None:
    """Answers an image request with an empty image."""
    if exchange.kind == "Image":
        exchange.stand_in = empty_image()
