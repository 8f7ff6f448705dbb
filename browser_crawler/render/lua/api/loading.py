"""Implements the methods of `splash` that load pages, wait for them and read them."""

import asyncio
from contextlib import suppress
from typing import Any
from urllib.parse import urlencode

from browser_crawler.browser.cdp import ProtocolError
from browser_crawler.render.load_failures import CANCELLED, LoadFailure
from browser_crawler.render.lua.api.network import NetworkMethods, headers_of
from browser_crawler.render.lua.binding import LuaObject, at_least_zero, members_of, method
from browser_crawler.render.lua.bridge import DocumentGone, PageException
from browser_crawler.render.lua.threads import paused_request
from browser_crawler.render.lua.values import Fault, bytes_of
from browser_crawler.render.navigation import HTML

Outcome = bool | tuple[None, str]

# Chromium needs longer than WebKit to change pages, and scripts' waits were tuned on WebKit.
_GRACE_SECONDS = 0.5
_LOOK_SECONDS = 0.05


class LoadingMethods(LuaObject, kind="splash"):
    _holding = False
    _letting_go: asyncio.Task[Any] | None = None
    _departures = 0  # Those that `go` or `wait` has given time to.
    _failure: LoadFailure | None = None

    @method(
        suspends=True,
        body="request body must be a string",
        formdata="formdata argument for go() must be a Lua table",
    )
    async def go(
        self,
        url: str,
        baseurl: str | None = None,
        headers: Any = None,
        http_method: str = "GET",
        body: bytes | None = None,
        formdata: dict[Any, Any] | list[Any] | None = None,
    ) -> Outcome:
        """Loads a page, to its load event; ok, reason. `headers` replace the custom ones on the first request"""
        verb, given = http_method.upper(), headers_of(headers)
        if verb not in ("GET", "POST"):
            raise Fault(f"Unsupported HTTP method: {http_method}", argument="http_method")
        if formdata is not None and body is not None:
            raise Fault("formdata and body cannot be passed to go() in one call", argument="body")
        body = body if formdata is None else _form(formdata)
        if verb == "GET" and body:
            raise Fault("GET request cannot have body", argument="body")
        if self.script.part(NetworkMethods).locked:
            return None, "navigation_locked"
        if agent := given.get("User-Agent"):
            await self.tab.set_user_agent(agent)
        before = len(self.tab.interceptor.recorder.exchanges)
        failure = await self._load(self.tab.navigator.go, url, baseurl, verb, given, body if verb == "POST" else None)
        status = self._status(before) or 0
        if 400 <= status < 600 and not (failure and failure.type == "Network"):
            return None, f"http{status}"
        return self._outcome(failure)

    @method(suspends=True)
    async def set_content(self, data: bytes, mime_type: str = HTML, baseurl: str | None = None) -> Outcome:
        """Shows `data` as a page; ok, reason"""
        return self._outcome(await self._load(self.tab.navigator.set_content, data, mime_type, baseurl))

    @method(suspends=True)
    async def wait(self, time: float, cancel_on_redirect: bool = False, cancel_on_error: bool = True) -> Outcome:
        """Lets the page and callbacks run for `time` seconds; true, or nil and `redirect` or `error`"""
        navigator = self.tab.navigator
        arrivals, failure = navigator.arrivals, navigator.failure

        def reason() -> str | None:
            if cancel_on_error and navigator.failure and navigator.failure is not failure:
                return "error"
            return "redirect" if cancel_on_redirect and navigator.arrivals > arrivals else None

        await navigator.within(at_least_zero(time, "time"), reason)
        if self._letting_go:
            letting_go, self._letting_go = self._letting_go, None
            await asyncio.wait([letting_go], timeout=_GRACE_SECONDS)
        if navigator.departures > self._departures:
            self._departures = navigator.departures
            await navigator.within(_GRACE_SECONDS, lambda: navigator.settled)
        return (None, why) if (why := reason()) else True

    @method(suspends=True)
    async def wait_for(self, selector: str, timeout: float = 0) -> Outcome:
        """Waits until a CSS selector matches, also on a later page; ok, reason. After `timeout` seconds, unless that
        is 0, the reason is `timeout_over`. Splash does not have it"""
        navigator = self.tab.navigator
        earlier = navigator.failure
        with suppress(TimeoutError), self.tab.awaiting(selector):
            async with asyncio.timeout(at_least_zero(timeout, "timeout") or None):
                while not await self._matches(selector):
                    if navigator.failure and navigator.failure is not earlier:
                        return self._outcome(navigator.failure)
                    await asyncio.sleep(_LOOK_SECONDS)
                return True
        return None, "timeout_over"

    async def _matches(self, selector: str) -> bool:
        try:
            return await self.script.page.call("select", selector) is not None
        except PageException:
            raise Fault(f"{selector!r} is not a valid CSS selector", argument="selector") from None
        except (DocumentGone, ProtocolError):
            return False

    @method()
    async def stop(self) -> None:
        """Stops loading"""
        await self.tab.navigator.stop()
        if self._holding:
            await self.tab.document.forget_departure()

    @method()
    async def html(self) -> str:
        """The top frame's DOM, as text"""
        await self.script.page.reach()
        text = await self.tab.document.html()
        self.tab.har.mark("_onHtmlRendered")
        return text

    @method()
    async def url(self) -> str:
        """The page's address; empty before the first load"""
        if self.tab.navigator.url and not (self.tab.navigator.pending or paused_request.get()):
            await self.tab.document.about()  # Word of a `pushState` comes before this answer.
        return self.tab.navigator.url

    @method()
    def status_code(self) -> int | None:
        """The HTTP status of the last page, or nil"""
        return self._status(0)

    @method()
    def history(self) -> list[Any]:
        """A HAR entry for each page that the top frame has shown"""
        return self.tab.har.history()

    @method()
    async def har(self, reset: bool = False) -> dict[str, Any]:
        """Every request since the last reset, as HAR"""
        log = await self.tab.har.log(with_title=not self.tab.navigator.pending)
        if reset:
            self.har_reset()
        return log

    @method()
    def har_reset(self) -> None:
        """Empties the HAR, and keeps the history"""
        self.tab.har.reset()

    def let_go(self, staying: bool) -> None:
        """Lets a loaded page navigate, now that the script has suspended. In Splash a page does not run until then."""
        if self._holding and staying:
            self._letting_go = self.tab.session.spawn(self.tab.document.let_go())
        self._holding = False

    def hint_for(self, message: str) -> dict[str, str]:
        """Returns why the last load failed in words, if the error has its bare reason from `go`."""
        return {"hint": self._failure.text} if self._failure and _reason(self._failure) in message else {}

    async def _load(self, load: Any, *arguments: Any) -> LoadFailure | None:
        if self.tab.navigator.pending:
            await self.tab.navigator.stop()
        hold = await self.tab.document.stay_once_loaded(for_now=True)
        try:
            failure: LoadFailure | None = await load(*arguments)
        except asyncio.CancelledError:
            self.script.page.abandoned_load = self.tab.navigator.departures
            raise
        finally:
            self._holding, self._departures = True, self.tab.navigator.departures
            self.tab.session.spawn(self.tab.document.remove_script(hold))
        return failure

    def _outcome(self, failure: LoadFailure | None) -> Outcome:
        self._failure = failure
        return (None, _reason(failure)) if failure else True

    def _status(self, since: int) -> int | None:
        for exchange in reversed(self.tab.interceptor.recorder.exchanges[since:]):
            if exchange.main and exchange.listed and exchange.response and not exchange.response.is_redirect:
                return exchange.response.status
        return None


def _reason(failure: LoadFailure) -> str:
    if (failure.type, failure.code) == ("Network", CANCELLED):
        return "render_error"
    if failure.type in ("Network", "WebKit"):
        return f"{failure.type.lower()}{failure.code}"
    return "render_error" if failure.type == "HTTP" else "error"


def _form(fields: dict[Any, Any] | list[Any]) -> bytes:
    def encoded(value: Any) -> bytes:
        return bytes_of(str(value).lower() if isinstance(value, bool | int | float) else value)

    with suppress(AttributeError, TypeError, ValueError):
        pairs = list(map(members_of, members_of(fields))) or dict(fields).items()
        return urlencode(
            [
                (encoded(name), encoded(value))
                for name, given in pairs
                for value in (members_of(given) if isinstance(given, list | dict) else [given])
            ]
        ).encode()
    raise Fault("formdata argument for go() must be a Lua table of strings and numbers", argument="formdata")
