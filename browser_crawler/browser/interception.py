"""Changing a tab's requests, for the few routes and profiles that need it: interception slows every request.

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

from browser_crawler.network.gateway import Gateway
from browser_crawler.network.http1 import ENCODING_HEADERS
from browser_crawler.replies import MAX_BODY, Request, origin_of


@dataclass(frozen=True)
class Detour:
    """The way round a channel's proxy, for addresses that its profile's rules send direct.

    The gateway sees only the host of an HTTPS request, and a rule may name a path.
    """

    takes: Callable[[str], bool]
    gateway: Gateway
    playwright: Playwright
    context: BrowserContext

    async def fetch(self, request: Request, seconds: float) -> tuple[APIResponse, bytes]:
        """One hop, with the channel's cookies."""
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
    """In UTF-8 with a byte order mark, which overrules whatever else the page says of itself."""
    return html_to_unicode(f"text/html; charset={encoding}", page)[1].encode("utf-8-sig") if encoding else page


class Interceptor:
    def __init__(self, devtools: CDPSession, detour: Detour | None) -> None:
        self._devtools, self._detour = devtools, detour
        self._request = Request("about:blank")
        self._first = self._enabled = False
        devtools.on("Fetch.requestPaused", self._on_paused)

    async def expect(self, request: Request) -> None:
        """The next navigation takes this method and body, and requests to its origin take its headers."""
        self._request, self._first = request, True
        needed = bool(self._detour or request.headers or request.encoding or request.method != "GET")
        if needed != self._enabled:
            await self._devtools.send("Fetch.enable" if needed else "Fetch.disable")
            self._enabled = needed

    async def _on_paused(self, event: dict[str, Any]) -> None:
        if "responseStatusCode" in event or "responseErrorReason" in event:
            with suppress(PlaywrightError, asyncio.CancelledError):
                await self._on_document(event)
            return
        request, paused = self._amended(event), {"requestId": event["requestId"]}
        encoding = self._request.encoding if event["resourceType"] == "Document" else None
        with suppress(PlaywrightError, asyncio.CancelledError):  # The page may have gone on, or been closed.
            if not (self._detour and self._detour.takes(request.url)):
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
                response, body = await self._detour.fetch(request, 120)
            except PlaywrightError:
                await self._devtools.send("Fetch.failRequest", paused | {"errorReason": "ConnectionFailed"})
                return
            answer = {
                "responseCode": response.status,
                "responsePhrase": response.status_text or "OK",
                "responseHeaders": [h for h in response.headers_array if h["name"].lower() not in ENCODING_HEADERS],
                "body": b64encode(_recoded(body, encoding)).decode(),
            }
            await self._devtools.send("Fetch.fulfillRequest", paused | answer)

    async def _on_document(self, event: dict[str, Any]) -> None:
        """Hands the page on in UTF-8. Chromium takes no notice of a charset that is only changed in the headers."""
        paused, status = {"requestId": event["requestId"]}, event.get("responseStatusCode")
        if not status or 300 <= status < 400:
            await self._devtools.send("Fetch.continueRequest", paused)
            return
        body, is_whole = bytearray(), False
        try:
            stream = (await self._devtools.send("Fetch.takeResponseBodyAsStream", paused))["stream"]
            while not is_whole and len(body) <= MAX_BODY:
                chunk = await self._devtools.send("IO.read", {"handle": stream, "size": 2**20})
                body += b64decode(chunk["data"]) if chunk.get("base64Encoded") else chunk["data"].encode()
                is_whole = chunk["eof"]
            await self._devtools.send("IO.close", {"handle": stream})
        except PlaywrightError:
            is_whole = False
        if not is_whole:
            await self._devtools.send("Fetch.failRequest", paused | {"errorReason": "ConnectionAborted"})
            return
        answer = {
            "responseCode": status,
            "responsePhrase": event.get("responseStatusText") or "OK",
            "responseHeaders": [h for h in event["responseHeaders"] if h["name"].lower() not in ENCODING_HEADERS],
            "body": b64encode(_recoded(bytes(body), self._request.encoding)).decode(),
        }
        await self._devtools.send("Fetch.fulfillRequest", paused | answer)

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
