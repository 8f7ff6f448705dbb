"""Loads the top frame, and follows whether it has loaded, redirected or failed."""

import asyncio
import re
from collections.abc import Callable
from contextlib import suppress
from html import escape
from urllib.parse import quote

from multidict import CIMultiDict
from w3lib.encoding import html_to_unicode

from browser_crawler.browser.cdp import Event, ProtocolError, TargetSession
from browser_crawler.render.egress import Egress, endpoint_of
from browser_crawler.render.exchange import Exchange, Headers, Response, address_of, scheme_of
from browser_crawler.render.interceptor import RenderInterceptor
from browser_crawler.render.load_failures import PROXY_AUTH, UNKNOWN_HOST, UNKNOWN_SCHEME, LoadFailure

BLANK = "about:blank"
HTML = "text/html; charset=utf-8"
_FORM = "application/x-www-form-urlencoded"
_PLAIN_TEXT = ("text/plain", "text/css", "text/javascript", "application/javascript", "application/json")
_LOADABLE = ("http", "https", "data", "file")
# The full browser puts a page of its own in place of these. The headless shell does not.
_EMPTY_ERROR_PAGE = "ERR_HTTP_RESPONSE_CODE_FAILURE"
# Chromium throws such a page away unless it came from a proxy.
_SITE_SAID_407 = "ERR_UNEXPECTED_PROXY_AUTH"
_MAX_COOKIE_BYTES = 4096
_LATE_FRAME_SECONDS = 3


class Navigator:
    """Loads pages. A load returns None if a page came, even with a 4xx or 5xx status, and otherwise the failure."""

    def __init__(self, session: TargetSession, egress: Egress, interceptor: RenderInterceptor) -> None:
        self.url = ""
        self.requested: dict[str, str] = {}  # By frame: the address asked for, before any HTTP redirect.
        self.failure: LoadFailure | None = None
        self.departures = self.arrivals = 0
        self.pending = False  # The next document is on its way.
        self._session, self._egress, self._interceptor = session, egress, interceptor
        self._heading: dict[str, str] = {}
        self._loader = ""
        self._loading_frames: set[str] = set()
        self._late_frames: set[str] = set()  # Those that the load event's own handlers have started.
        self._loaded, self._unreachable = True, False
        self._changed = asyncio.Event()
        session.on("Page.frameStartedNavigating", self._on_started)
        session.on("Page.frameNavigated", self._on_committed)
        session.on("Page.navigatedWithinDocument", self._on_moved)
        session.on("Page.loadEventFired", self._on_loaded)
        session.on("Page.frameRequestedNavigation", self._on_requested)
        session.on("Page.frameDetached", self._on_frame_done)
        session.on("Page.frameStoppedLoading", self._on_stopped)
        session.on("Log.entryAdded", self._on_logged)
        interceptor.on_main_failure.append(self._fail)

    @property
    def settled(self) -> bool:
        return self.failure is not None or (self._loaded and not self.pending)

    async def go(
        self,
        url: str,
        baseurl: str | None = None,
        method: str = "GET",
        headers: Headers | None = None,
        body: bytes | None = None,
    ) -> LoadFailure | None:
        """Loads an address. The method, headers and body are for the first request only."""
        request = Exchange(_cleaned(url), method, CIMultiDict(headers or ()), body, "Document", main=True)
        request.own_headers = bool(headers)
        scheme = scheme_of(request.url)
        if not scheme or request.url.partition("#")[0] == BLANK:
            return await self._navigate(request.url if scheme else BLANK)
        if refusal := self._interceptor.refusal(request.url):
            return refusal
        if scheme not in _LOADABLE:
            return LoadFailure("Network", UNKNOWN_SCHEME, f'Protocol "{scheme}" is unknown', request.url)
        request.headers.popall("Content-Length", None)
        _drop_huge_cookies(request.headers)
        if method == "POST":
            request.headers.setdefault("Content-Type", _FORM)
        if baseurl and scheme.startswith("http"):
            return await self._fetch_and_show(request, baseurl)
        self._egress.begin(request.url)
        failure = await self._navigate(request.url, request if request.headers and scheme.startswith("http") else None)
        return await self._fetch_and_show(request) if failure and self._hides_407(request, failure) else failure

    def _hides_407(self, request: Exchange, failure: LoadFailure) -> bool:
        """Tells whether a 407 page lies behind a failure, and whether it is safe to ask for it again."""
        if _SITE_SAID_407 in failure.text:
            return request.method == "GET"
        proxy = self._egress.proxy_for(request)
        has_page = (
            failure.code == PROXY_AUTH and scheme_of(failure.url) == "http" and not (proxy and proxy.scheme != "http")
        )
        # A POST that the proxy refused has not reached the site.
        return has_page and (request.method == "GET" or failure.url == request.url)

    async def _fetch_and_show(self, request: Exchange, baseurl: str | None = None) -> LoadFailure | None:
        last = await self._interceptor.fetch(request)
        if last.failure or not last.response:
            return last.failure
        kind = last.response.headers.get("Content-Type", "text/html")
        return await self.set_content(last.response.body or b"", kind, baseurl or last.url)

    async def set_content(self, data: bytes, mime_type: str = HTML, baseurl: str | None = None) -> LoadFailure | None:
        """Shows content as a page. Only a web address can be the base: any other would lend it its privileges."""
        if endpoint_of(url := _cleaned(baseurl or "")):
            content = Response(200, "OK", CIMultiDict({"Content-Type": mime_type}), body=data)
            return await self._navigate(url, Exchange(url, stand_in=content))
        await self._navigate(BLANK)
        self._loaded = False
        text = html_to_unicode(mime_type, data)[1]
        if mime_type.lower().startswith(_PLAIN_TEXT):
            text = f'<pre style="word-wrap: break-word; white-space: pre-wrap;">\n{escape(text)}</pre>'
        await self._session.send("Page.setDocumentContent", frameId=self._session.frame, html=text)
        failure = await self.settle()
        if self.url == BLANK and not baseurl:
            self.url = ""
        return failure

    async def settle(self) -> LoadFailure | None:
        """Waits until the current load, and any that takes its place, has ended."""
        await self._until(lambda: self.settled)
        if self._late_frames:
            await self.within(_LATE_FRAME_SECONDS, lambda: self.failure or not self._late_frames)
            self._late_frames.clear()
            await self._until(lambda: self.settled)
        if self._unreachable:
            await self._until(lambda: self._loaded)
            if await self._error_page_status() >= 400:
                return await self.set_content(b"", HTML, self.url)
        return self.failure

    async def wait(self, seconds: float, cancel_on_redirect: bool = False, cancel_on_error: bool = True) -> str | None:
        """Waits for a time, and returns `redirect` or `error` if that cut it short."""
        departures, failure = self.departures, self.failure

        def reason() -> str | None:
            if cancel_on_error and self.failure and self.failure is not failure:
                return "error"
            return "redirect" if cancel_on_redirect and (self.departures > departures or self.pending) else None

        await self.within(seconds, reason)
        return reason()

    async def within(self, seconds: float, condition: Callable[[], object]) -> None:
        """Waits until a condition holds, or the time is up."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._until(condition)

    async def stop(self) -> None:
        self._loader = ""  # What is cut short now has not failed.
        await self._session.send("Page.stopLoading")

    async def _navigate(self, url: str, first: Exchange | None = None) -> LoadFailure | None:
        self._interceptor.first = first
        await self._interceptor.refresh()
        self.failure, self._unreachable = None, False
        try:
            result = await self._session.send("Page.navigate", url=url)
        except ProtocolError as error:
            if "invalid URL" not in str(error):
                raise
            return LoadFailure("Network", UNKNOWN_HOST, "The address is not valid", url)
        finally:
            self._interceptor.first = None
        said = result.get("errorText", "")
        if result.get("isDownload"):
            return LoadFailure("WebKit", 102, "Frame load interrupted: the reply is a download, not a page", url)
        if "ERR_ABORTED" in said:  # By a hook, which has said why, or by a reply with no content.
            self.pending = False
            return self.failure
        if loader := result.get("loaderId"):
            await self._until(lambda: self.failure or not self.pending or self._loader == loader)
        if said:
            await self._until(lambda: self._loaded)
            if _EMPTY_ERROR_PAGE in said:
                return await self.set_content(b"", HTML, self.url)
            self.failure = self._explain(said)
            return self.failure
        return await self.settle()

    async def _error_page_status(self) -> int:
        expression = "performance.getEntriesByType('navigation')[0].responseStatus"
        return int((await self._session.send("Runtime.evaluate", expression=expression))["result"].get("value", 0))

    async def _until(self, condition: Callable[[], object]) -> None:
        while not condition():
            self._changed.clear()
            await self._changed.wait()

    def _fail(self, failure: LoadFailure) -> None:
        self.failure = failure
        self._changed.set()
        self._session.spawn(self.stop())

    def _on_started(self, event: Event) -> None:
        self._heading[event["frameId"]] = event["url"]
        if event["frameId"] == self._session.frame and "samedocument" not in event["navigationType"].lower():
            self.pending, self._loader = True, ""
            self.departures += 1
            self._changed.set()

    def _on_committed(self, event: Event) -> None:
        frame = event["frame"]
        self.requested[frame["id"]] = self._heading.pop(frame["id"], address_of(frame))
        if frame["id"] == self._session.frame:
            self._loader, self.pending, self._loaded = frame["loaderId"], False, False
            self.arrivals += 1
            self._loading_frames, self._late_frames = set(), set()
            self._unreachable = "unreachableUrl" in frame
            self.url = frame.get("unreachableUrl") or address_of(frame)
            self.failure = self._why_unreachable() if self._unreachable else None
            self._changed.set()

    def _why_unreachable(self) -> LoadFailure:
        last = next((exchange for exchange in reversed(self._interceptor.recorder.exchanges) if exchange.main), None)
        if last and last.failure and last.url == self.url:
            return last.failure
        return self._explain("The page that it moved on to could not be loaded")

    def _explain(self, browser_says: str) -> LoadFailure:
        return self._egress.explain(self._interceptor.recorder.destination(self.url), browser_says)

    def _on_moved(self, event: Event) -> None:
        if event["frameId"] == self._session.frame:
            self.url = event["url"]

    def _on_requested(self, event: Event) -> None:
        if event["frameId"] != self._session.frame and event["disposition"] == "currentTab":
            self._loading_frames.add(event["frameId"])

    def _on_frame_done(self, event: Event) -> None:
        self._loading_frames.discard(event["frameId"])
        self._late_frames.discard(event["frameId"])
        self._changed.set()

    def _on_loaded(self, event: Event) -> None:
        if not self._loaded:
            self._late_frames = set(self._loading_frames)
        self._loaded = True
        self._changed.set()

    def _on_stopped(self, event: Event) -> None:
        self._on_frame_done(event)
        if event["frameId"] == self._session.frame:
            self.pending = False
            self._on_loaded(event)

    def _on_logged(self, event: Event) -> None:
        """Notices a document that breaks off half-way, which still gets its load event."""
        entry = event["entry"]
        said = re.search(r"net::ERR_(?!ABORTED)\w+", entry["text"])
        if said and entry.get("networkRequestId") == self._loader and not self.failure:
            self.failure = self._explain(said[0])
            self._changed.set()


def _drop_huge_cookies(headers: Headers) -> None:
    """Removes from a Cookie header the cookies that no browser would keep, and for which sites hang up.

    scrapy-splash repeats all of a request's cookies there, also those that are only meant for the script.
    """
    pairs = "; ".join(headers.getall("Cookie", ())).split(";")
    kept = [pair.strip() for pair in pairs if len(pair.strip()) - len("=") <= _MAX_COOKIE_BYTES]
    if not kept:
        del headers["Cookie"]
    elif len(kept) < len(pairs):
        headers["Cookie"] = "; ".join(kept)


def _cleaned(url: str) -> str:
    """Removes from a URL what a browser ignores, so that we see the same scheme. Escapes bytes that are not UTF-8."""
    url = re.sub(r"^[\x00-\x20]+|[\t\n\r]", "", url).rstrip()
    return re.sub("[\udc80-\udcff]", lambda byte: quote(byte[0], errors="surrogateescape"), url)
