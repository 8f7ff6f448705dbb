"""Runs hooks on a tab's requests and responses, and makes requests beside the page.

Requests are paused through the Fetch domain, which sees each hop of a redirect. That slows every one of them, so it is
on only while something needs it.
"""

import time
from base64 import b64decode, b64encode
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any
from urllib.parse import urljoin

from multidict import CIMultiDict
from w3lib.url import safe_url_string

from browser_crawler.browser.cdp import Event, ProtocolError, TargetSession
from browser_crawler.files import MEGABYTE
from browser_crawler.network.http1 import ENCODING_HEADERS
from browser_crawler.render import direct_request
from browser_crawler.render.cookies import cookie_header, store_cookies
from browser_crawler.render.deadlines import Deadlines
from browser_crawler.render.egress import Egress, endpoint_of
from browser_crawler.render.exchange import Exchange, Headers, Hook, Response, header_list, scheme_of
from browser_crawler.render.load_failures import LOCKED, OTHER, LoadFailure, dropped
from browser_crawler.render.options import Options
from browser_crawler.render.recorder import Recorder

MAX_REDIRECTS = 5
MAX_HANDED_BYTES = 64 * MEGABYTE  # Of a body that we hand to the browser, which takes it in one command.
_LOGIN_HEADERS = ("authorization", "proxy-authorization", "cookie", "host")
# Reading the body waits for its end, which these may never reach.
_STREAMS = ("EventSource", "Media")


class RenderInterceptor:
    """Runs the hooks in order, until one aborts. Set the public attributes and add hooks, then call `refresh`."""

    def __init__(self, session: TargetSession, egress: Egress, options: Options, version: Event) -> None:
        self.request_hooks: list[Hook] = []
        self.response_hooks: list[Hook] = []  # They run when the headers have come.
        self.resource_timeout = 0.0
        self.keep_bodies = False
        self.has_aborted_images = False
        # The top frame's next request takes its method, headers, body and stand-in.
        self.first: Exchange | None = None
        self.user_agent: str = version["userAgent"]
        self.on_main_failure: list[Callable[[LoadFailure], None]] = []
        self.recorder = Recorder(session, egress)
        self._session, self._egress, self._options = session, egress, options
        self._deadlines = Deadlines(session, self.recorder, egress, self._report)
        self._awaited: dict[str, Exchange] = {}
        self._patterns: list[dict[str, str]] = []
        # Unless its question is answered, the full browser shows an error of its own in place of a 401 page.
        self._asks_for_logins = not version["product"].startswith("Headless")
        self._door = egress.gateway.playwright_proxy
        session.on("Fetch.requestPaused", lambda event: session.spawn(self._on_paused(event)))
        session.on("Fetch.authRequired", lambda event: session.spawn(self._on_challenge(event)))

    async def refresh(self) -> None:
        if self.resource_timeout or self.keep_bodies:
            await self.recorder.enable()
        patterns = []
        if self._sees_all():
            patterns.append({"urlPattern": "*"})
        elif self.first or self._asks_for_logins:
            patterns.append({"resourceType": "Document"})
        if patterns != self._patterns:
            self._patterns = patterns
            if patterns:
                await self._session.send("Fetch.enable", patterns=patterns, handleAuthRequests=True)
            else:
                await self._session.send("Fetch.disable")

    def _sees_all(self) -> bool:
        hooked = self.request_hooks or self.response_hooks or self.resource_timeout or self.keep_bodies
        ruled = self._egress.profile.has_rules or self._egress.domains or {"http", "https"} - set(self._options.schemes)
        return bool(hooked or ruled or "password" in self._door)

    def refusal(self, url: str) -> LoadFailure | None:
        if (scheme := scheme_of(url)) not in self._options.schemes:
            return dropped(f"the scheme {scheme!r} is not in --allowed-schemes")
        if (target := endpoint_of(url)) and not self._egress.in_domains(target[0]):
            return dropped(f"{target[0]} is not in allowed_domains")
        return None

    async def fetch(self, request: Exchange, follow_redirects: bool = True) -> Exchange:
        """Makes a request beside the page, with its cookies, proxy, hooks and HAR. Returns the last hop."""
        self._egress.begin(request.url)
        request = replace(request, headers=request.headers.copy())
        exchange = replace(request, headers=request.headers.copy())
        for hops in range(MAX_REDIRECTS + 1):
            await self._fetch_hop(exchange)
            response = exchange.response
            if exchange.failure or not (follow_redirects and response and response.is_redirect):
                break
            if hops == MAX_REDIRECTS:
                exchange.abort(LoadFailure("Network", OTHER, f"More than {MAX_REDIRECTS} redirects", exchange.url))
            else:
                exchange = Exchange(exchange.url, kind=request.kind, main=request.main)
                try:
                    exchange.url = urljoin(exchange.url, response.headers["location"])
                    if not request.main:
                        _keep_headers(request, response, exchange)
                except ValueError:
                    exchange.abort(dropped("the redirect does not give an address"))
        return exchange

    async def _fetch_hop(self, exchange: Exchange) -> None:
        self.recorder.exchanges.append(exchange)
        with suppress(ValueError):  # The courier reports it.
            exchange.url = safe_url_string(exchange.url, quote_path=False)
        exchange.headers.setdefault("user-agent", self.user_agent)  # Scripts see it in this spelling.
        if endpoint_of(exchange.url) and (cookies := await cookie_header(self._session, exchange.url)):
            exchange.headers.setdefault("Cookie", cookies)
        await self._run_request_hooks(exchange)
        if not exchange.failure:
            await self._carry(exchange)
        if exchange.response:
            await store_cookies(self._session, exchange.url, exchange.response.headers)
        self.recorder.end(exchange, time.time())

    async def _on_paused(self, event: Event) -> None:
        paused = event["requestId"]
        if "responseStatusCode" in event or "responseErrorReason" in event:
            await self._on_response(paused, event)
            return
        exchange = self.recorder.paused(event)
        before = replace(exchange, headers=exchange.headers.copy())
        if first := self.first if exchange.main else None:
            self.first = None
            exchange.method, exchange.body, exchange.stand_in = first.method, first.body, first.stand_in
            exchange.headers.update(first.headers)
            exchange.own_headers = first.own_headers
        if not exchange.stand_in:
            await self._run_request_hooks(exchange)
        if not (exchange.failure or exchange.stand_in):
            if await self._leave_to_browser(paused, exchange, before):
                if first:
                    await self.refresh()
                return
            await self._carry(exchange)
        await self._answer(paused, exchange)

    async def _leave_to_browser(self, paused: str, exchange: Exchange, before: Exchange) -> bool:
        # The browser would write its own jar over a Cookie header.
        own_cookies = "cookie" in before.headers and before.headers["cookie"] != exchange.headers.get("cookie")
        if own_cookies or not self._egress.browser_can_send(exchange):
            return False
        changes = _changes(before, exchange)
        if self.response_hooks or exchange.keep_body or exchange.timeout:
            self._awaited[paused], changes["interceptResponse"] = exchange, True
        await self._deadlines.admit(exchange)
        try:
            await self._session.send("Fetch.continueRequest", requestId=paused, **changes)
        except ProtocolError as error:
            return "header" not in str(error).lower()  # It refuses Host, Connection and a few more.
        return True

    async def _on_response(self, paused: str, event: Event) -> None:
        exchange = self._awaited.pop(paused, None)
        if exchange and not exchange.failure and "responseStatusCode" in event:
            headers = CIMultiDict((header["name"], header["value"]) for header in event.get("responseHeaders", ()))
            response = exchange.response = Response(event["responseStatusCode"], event["responseStatusText"], headers)
            await self._run_response_hooks(exchange)
            if exchange.keep_body and not exchange.failure and exchange.kind not in _STREAMS:
                if "content-encoding" in headers and not response.is_redirect:
                    await self._take_packed_body(paused, exchange, response)
                    return
                response.body = b"" if response.is_redirect else await self._body(paused)
                response.size = len(response.body or b"")
        if exchange and exchange.failure:
            await self._answer(paused, exchange)
        else:
            await self._session.send("Fetch.continueRequest", requestId=paused)

    async def _body(self, paused: str) -> bytes | None:
        """Reads a response's bytes. The Network domain would give text that was decoded and encoded again."""
        with suppress(ProtocolError):
            return b64decode((await self._session.send("Fetch.getResponseBody", requestId=paused))["body"])
        return None

    async def _take_packed_body(self, paused: str, exchange: Exchange, response: Response) -> None:
        """Reads a body in parts, and hands it back. To give it whole, the browser would unpack it to any size."""
        body, part = bytearray(), Event()
        try:
            stream = (await self._session.send("Fetch.takeResponseBodyAsStream", requestId=paused))["stream"]
            while not part.get("eof") and len(body) <= MAX_HANDED_BYTES:
                part = await self._session.send("IO.read", handle=stream, size=MEGABYTE)
                body += b64decode(part["data"]) if part.get("base64Encoded") else part["data"].encode()
            await self._session.send("IO.close", handle=stream)
            response.body, response.size = bytes(body), len(body)
        except ProtocolError:
            exchange.abort(self._egress.explain(exchange.url, "net::ERR_CONNECTION_CLOSED"))
        await self._answer(paused, exchange)

    async def _answer(self, paused: str, exchange: Exchange) -> None:
        response = exchange.stand_in or exchange.response
        if response and len(response.body or b"") > MAX_HANDED_BYTES:
            response.body = None
            text = f"the response is larger than the limit of {MAX_HANDED_BYTES:,} bytes"
            exchange.abort(LoadFailure("Network", OTHER, text, exchange.url))
        if exchange.failure or not response:
            self.has_aborted_images |= exchange.kind == "Image"
            self._report(exchange)
            # Any other reason would put Chromium's error page in a frame. But it asks again for an aborted image.
            reason = "BlockedByClient" if exchange.kind == "Image" else "Aborted"
            await self._session.send("Fetch.failRequest", requestId=paused, errorReason=reason)
            return
        headers: Headers = CIMultiDict(
            pair for pair in response.headers.items() if pair[0].lower() not in ENCODING_HEADERS
        )
        await self._session.send(
            "Fetch.fulfillRequest",
            requestId=paused,
            responseCode=response.status,
            responsePhrase=response.reason or "OK",
            responseHeaders=header_list(headers),
            body=b64encode(response.body or b"").decode(),
        )

    async def _on_challenge(self, event: Event) -> None:
        answer = {"response": "CancelAuth"}
        if event["authChallenge"].get("source") == "Proxy":
            answer = {"response": "ProvideCredentials", **{key: self._door[key] for key in ("username", "password")}}
        await self._session.send("Fetch.continueWithAuth", requestId=event["requestId"], authChallengeResponse=answer)

    async def _run_request_hooks(self, exchange: Exchange) -> None:
        exchange.timeout, exchange.keep_body = self.resource_timeout, self.keep_bodies
        await _run(self.request_hooks, exchange)
        # Last, since a hook may have changed the URL.
        if refusal := self.refusal(exchange.url):
            exchange.abort(refusal)

    async def _run_response_hooks(self, exchange: Exchange) -> None:
        await _run(self.response_hooks, exchange)

    async def _carry(self, exchange: Exchange) -> None:
        await direct_request.send(exchange, self._egress, self._run_response_hooks, not self._options.ignore_tls_errors)

    def _report(self, exchange: Exchange) -> None:
        if exchange.main and exchange.failure and exchange.failure is not LOCKED:
            for listener in self.on_main_failure:
                listener(exchange.failure)


async def _run(hooks: list[Hook], exchange: Exchange) -> None:
    for hook in list(hooks):
        if not exchange.failure:
            await hook(exchange)


def _keep_headers(request: Exchange, redirect: Response, hop: Exchange) -> None:
    """Gives the hop after a redirect the caller's headers. Those that hold a login never go to another origin."""
    elsewhere = (scheme_of(hop.url), endpoint_of(hop.url)) != (scheme_of(request.url), endpoint_of(request.url))
    outdated = ["content-type", *(["cookie"] if "set-cookie" in redirect.headers else [])]
    for name in [*outdated, *(_LOGIN_HEADERS if elsewhere else ())]:
        request.headers.popall(name, None)
    hop.headers, hop.own_headers = request.headers.copy(), request.own_headers


def _changes(before: Exchange, after: Exchange) -> dict[str, Any]:
    changes: dict[str, Any] = {}
    if after.url != before.url:
        changes["url"] = after.url
    if after.method != before.method:
        changes["method"] = after.method
    if after.body != before.body:
        changes["postData"] = b64encode(after.body or b"").decode()
    if after.headers != before.headers:
        changes["headers"] = header_list(after.headers)
    return changes
