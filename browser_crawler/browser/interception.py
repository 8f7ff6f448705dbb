"""Intercepting a tab's traffic: its documents, to limit their size, and its requests, if they must be changed.

Few routes and profiles need the latter, which slows every request.

It uses the DevTools Fetch domain, which sees each hop of a redirect. Playwright's `route` does not, and would carry a
route's headers on to whichever site it is redirected to.
"""

import asyncio
from base64 import b64decode, b64encode
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, cast

from playwright.async_api import APIResponse, BrowserContext, CDPSession, Playwright
from playwright.async_api import Error as PlaywrightError
from w3lib.encoding import html_to_unicode

from browser_crawler.browser.driver import TOO_LARGE
from browser_crawler.browser.error_texts import is_too_large
from browser_crawler.files import MEGABYTE
from browser_crawler.model.replies import MAX_BODY, NOT_FOLLOWED, Request, origin_of
from browser_crawler.network.gateway import Gateway
from browser_crawler.network.http1 import ENCODING_HEADERS

_TAIL_BYTES = 16 * 1024  # Where a page's end tag is looked for: scripts and comments often follow it.
_REQUESTS = {"requestStage": "Request"}
_NAVIGATIONS = {"requestStage": "Request", "resourceType": "Document"}
_DOCUMENTS = {"requestStage": "Response", "resourceType": "Document"}


@dataclass(frozen=True)
class ProxyBypass:
    """Fetches without the source's proxy, for addresses that its profile's rules send direct.

    The gateway sees only the host of an HTTPS request, and a rule may name a path.
    """

    takes: Callable[[str], bool]
    gateway: Gateway
    playwright: Playwright
    context: BrowserContext

    async def fetch(self, request: Request, seconds: float) -> tuple[APIResponse, bytes]:
        """Sends one request with the source's cookies, and follows no redirect."""
        jar: Any = {"cookies": await self.context.cookies(request.url), "origins": []}
        client = await self.playwright.request.new_context(proxy=self.gateway.playwright_proxy, storage_state=jar)
        try:
            response = await client.fetch(
                request.url,
                method=request.method,
                headers=dict(request.headers),
                data=request.body,
                max_redirects=0,
                timeout=seconds * 1000,
            )
            await self.context.add_cookies(cast(Any, (await client.storage_state())["cookies"]))
            return response, await response.body()
        finally:
            await client.dispose()


def _recoded(page: bytes, encoding: str | None) -> bytes:
    """Encodes the page in UTF-8 with a byte order mark, which overrules whatever else the page says of itself."""
    return html_to_unicode(f"text/html; charset={encoding}", page)[1].encode("utf-8-sig") if encoding else page


class Interceptor:
    def __init__(
        self, devtools: CDPSession, bypass: ProxyBypass | None, on_too_large: Callable[[], None] | None = None
    ) -> None:
        """Prepares to intercept a tab. Documents are limited only if there is an `on_too_large` to tell."""
        self._devtools, self._bypass, self._on_too_large = devtools, bypass, on_too_large
        self._request = Request("about:blank")
        self._first = False
        self._top_frame = ""
        self._patterns: list[dict[str, str]] = []
        self._unmarked: set[str] = set()  # Origins whose pages have no end tag.
        devtools.on("Fetch.requestPaused", self._on_paused)

    async def expect(self, request: Request) -> None:
        """Sets the method and body of the next navigation, and the headers of requests to its origin."""
        self._request, self._first = request, True
        needed = bool(self._bypass or request.headers or request.encoding or request.method != "GET")
        patterns = [_REQUESTS] * needed + [_DOCUMENTS] * bool(self._on_too_large)
        if request.may_lead_to:
            patterns += [_NAVIGATIONS] * (not needed)
            if not self._top_frame:
                self._top_frame = (await self._devtools.send("Page.getFrameTree"))["frameTree"]["frame"]["id"]
        if patterns != self._patterns:
            await self._devtools.send("Fetch.enable", {"patterns": patterns})
            self._patterns = patterns

    async def _on_paused(self, event: dict[str, Any]) -> None:
        if "responseStatusCode" in event or "responseErrorReason" in event:
            with suppress(PlaywrightError, asyncio.CancelledError):
                await self._on_document(event)
            return
        request, paused = self._amended(event), {"requestId": event["requestId"]}
        encoding = self._request.encoding if event["resourceType"] == "Document" else None
        with suppress(PlaywrightError, asyncio.CancelledError):  # The page may have gone on, or been closed.
            if self._is_refused(event):
                headers = [{"name": NOT_FOLLOWED, "value": "1"}, {"name": "Content-Type", "value": "text/html"}]
                empty = {"responseCode": 200, "responseHeaders": headers, "body": ""}
                await self._devtools.send("Fetch.fulfillRequest", paused | empty)
                return
            if not (self._bypass and self._bypass.takes(request.url)):
                headers = [{"name": name, "value": value} for name, value in request.headers.items()]
                changes: dict[str, Any] = {
                    "method": request.method,
                    "headers": headers,
                    "interceptResponse": bool(encoding),
                }
                if request.body is not None and request.body is self._request.body:
                    changes["postData"] = b64encode(request.body).decode()
                await self._devtools.send("Fetch.continueRequest", paused | changes)
                return
            try:
                response, body = await self._bypass.fetch(request, 120)
            except PlaywrightError as error:
                await self._fail(paused, error)
                return
            answer = {
                "responseCode": response.status,
                "responsePhrase": response.status_text or "OK",
                "responseHeaders": [h for h in response.headers_array if h["name"].lower() not in ENCODING_HEADERS],
                "body": b64encode(_recoded(body, encoding)).decode(),
            }
            await self._devtools.send("Fetch.fulfillRequest", paused | answer)

    def _is_refused(self, event: dict[str, Any]) -> bool:
        """Tells whether the page is about to go to an address that our request may not lead to."""
        allows, sent = self._request.may_lead_to, event["request"]
        is_top = event["resourceType"] == "Document" and event["frameId"] == self._top_frame
        return bool(allows and is_top and not allows(sent["url"] + sent.get("urlFragment", "")))

    async def _on_document(self, event: dict[str, Any]) -> None:
        """Reads a page before the tab does, if it is packed or has to be recoded.

        A tab that is busy with a huge page reports nothing of its size. And Chromium takes no notice of a charset that
        is only changed in the headers.
        """
        paused, status = {"requestId": event["requestId"]}, event.get("responseStatusCode")
        headers = {header["name"].lower(): header["value"] for header in event.get("responseHeaders", ())}
        url, encoding, is_packed = event["request"]["url"], self._request.encoding, "content-encoding" in headers
        may_ask_again = event["request"]["method"] == "GET" and origin_of(url) not in self._unmarked
        if not status or 300 <= status < 400 or not (encoding or (is_packed and may_ask_again)):
            await self._devtools.send("Fetch.continueRequest", paused)
            return
        try:
            body = await self._read_body(paused)
            if not is_packed and (length := headers.get("content-length", "")).isdecimal() and len(body) < int(length):
                raise PlaywrightError("cut short")
        except PlaywrightError as error:
            await self._fail(paused, error)
            return
        answer = {
            "responseCode": status,
            "responsePhrase": event.get("responseStatusText") or "OK",
            "responseHeaders": [h for h in event["responseHeaders"] if h["name"].lower() not in ENCODING_HEADERS],
            "body": b64encode(_recoded(body, encoding)).decode(),
        }
        if not encoding and status < 400 and b"</html>" not in body[-_TAIL_BYTES:].lower():
            # The stream ends in the same way when the connection breaks. Only a tab that loads the page can tell.
            self._unmarked.add(origin_of(url))
            answer = {"responseCode": 307, "responseHeaders": [{"name": "Location", "value": url}], "body": ""}
        await self._devtools.send("Fetch.fulfillRequest", paused | answer)

    async def _read_body(self, paused: dict[str, str]) -> bytes:
        stream = {"handle": (await self._devtools.send("Fetch.takeResponseBodyAsStream", paused))["stream"]}
        body = bytearray()
        try:
            while len(body) <= MAX_BODY:
                chunk = await self._devtools.send("IO.read", stream | {"size": MEGABYTE})
                body += b64decode(chunk["data"]) if chunk.get("base64Encoded") else chunk["data"].encode()
                if chunk["eof"]:
                    return bytes(body)
        finally:
            await self._devtools.send("IO.close", stream)
        raise PlaywrightError(TOO_LARGE)

    async def _fail(self, paused: dict[str, str], error: PlaywrightError) -> None:
        if self._on_too_large and is_too_large(error):
            self._on_too_large()
        await self._devtools.send("Fetch.failRequest", paused | {"errorReason": "ConnectionFailed"})

    def _amended(self, event: dict[str, Any]) -> Request:
        sent, ours = event["request"], self._request
        method, headers = sent["method"], {name.lower(): value for name, value in sent["headers"].items()}
        body = b"".join(b64decode(part.get("bytes", "")) for part in sent.get("postDataEntries", [])) or None
        if origin_of(sent["url"]) == origin_of(ours.url):
            first = self._first and event["resourceType"] == "Document"
            if first:
                method, body, self._first = ours.method, ours.body, False
            headers |= {name: value for name, value in ours.headers.items() if first or name != "content-type"}
        return Request(sent["url"], method, headers, body)
