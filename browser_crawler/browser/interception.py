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

from browser_crawler.network.gateway import Gateway
from browser_crawler.network.http1 import ENCODING_HEADERS
from browser_crawler.replies import Request, origin_of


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


class Interceptor:
    def __init__(self, devtools: CDPSession, detour: Detour | None) -> None:
        self._devtools, self._detour = devtools, detour
        self._request = Request("about:blank")
        self._first = self._enabled = False
        devtools.on("Fetch.requestPaused", self._on_paused)

    async def expect(self, request: Request) -> None:
        """The next navigation takes this method and body, and requests to its origin take its headers."""
        self._request, self._first = request, True
        needed = bool(self._detour or request.headers or request.method != "GET")
        if needed != self._enabled:
            await self._devtools.send("Fetch.enable" if needed else "Fetch.disable")
            self._enabled = needed

    async def _on_paused(self, event: dict[str, Any]) -> None:
        request, paused = self._amended(event), {"requestId": event["requestId"]}
        with suppress(PlaywrightError, asyncio.CancelledError):  # The page may have gone on, or been closed.
            if not (self._detour and self._detour.takes(request.url)):
                headers = [{"name": name, "value": value} for name, value in request.headers.items()]
                changes: dict[str, Any] = {"method": request.method, "headers": headers}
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
                "body": b64encode(body).decode(),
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
