"""Implements the methods of `splash` for extra requests, headers, and the callbacks that see every request."""

import asyncio
from collections import defaultdict
from typing import Any

from browser_crawler.files import MEGABYTE
from browser_crawler.render.exchange import Exchange, Headers, Hook
from browser_crawler.render.load_failures import LOCKED
from browser_crawler.render.lua import wire
from browser_crawler.render.lua.api.exchanges import LuaRequest, LuaResponse
from browser_crawler.render.lua.binding import LuaObject, ScriptState, members_of, method
from browser_crawler.render.lua.processes import script_failure
from browser_crawler.render.lua.threads import PausedRequest
from browser_crawler.render.lua.values import Callback
from browser_crawler.render.page_load import read_headers

MAX_BODY_BYTES = 256 * MEGABYTE
MAX_FETCHES = 6
_CALLBACKS = "on_request on_response_headers on_response on_navigation_locked"


class NetworkMethods(LuaObject, kind="splash"):
    def __init__(self, script: ScriptState) -> None:
        super().__init__(script)
        self.locked = False
        self._callbacks: defaultdict[str, list[Callback]] = defaultdict(list)
        self._headers = read_headers(None)
        self._fetches = asyncio.Semaphore(MAX_FETCHES)
        self._body_bytes = 0
        self.tab.interceptor.recorder.on_end.append(self._on_end)

    @method(suspends=True)
    async def http_get(self, url: str, headers: Any = None, follow_redirects: bool = True) -> LuaResponse:
        """A request beside the page, with its cookies and proxy; a response, even on failure"""
        return await self.fetch(Exchange(url, "GET", headers_of(headers)), follow_redirects)

    @method(suspends=True, body="body argument for splash:http_post() must be string")
    async def http_post(
        self, url: str, headers: Any = None, follow_redirects: bool = True, body: bytes | None = None
    ) -> LuaResponse:
        """The same with POST, which a redirect turns into GET"""
        request = Exchange(url, "POST", headers_of(headers), body or b"")
        return await self.fetch(request, follow_redirects)

    @method()
    async def set_user_agent(self, value: str) -> None:
        """For all later requests"""
        await self.tab.set_user_agent(headers_of({"User-Agent": value})["User-Agent"])

    @method(named=False)
    async def set_custom_headers(self, headers: Any) -> None:
        """For all later requests, in place of the earlier set"""
        self._headers = headers_of(headers)
        await self._hook(self.tab.interceptor.request_hooks, self._on_request)

    @method(named=False, names=_CALLBACKS)
    async def add_callback(self, name: str, callback: Callback) -> None:
        """Adds a [callback](#callbacks)"""
        self._callbacks[name].append(callback)
        if name == "on_request":
            await self._hook(self.tab.interceptor.request_hooks, self._on_request)
        elif name == "on_response_headers":
            await self._hook(self.tab.interceptor.response_hooks, self._on_headers)

    @method(names=" ".join(f"{name}_reset" for name in _CALLBACKS.split()))
    def reset_callbacks(self, name: str) -> None:
        """Removes all callbacks of that kind"""
        self._callbacks[name.removesuffix("_reset")] = []

    @method()
    async def lock_navigation(self) -> None:
        """The page can't leave its address, and `go` fails"""
        self.locked = True
        await self._hook(self.tab.interceptor.request_hooks, self._on_request)

    @method()
    def unlock_navigation(self) -> None:
        """Ends that"""
        self.locked = False

    async def fetch(self, request: Exchange, follow_redirects: bool = True) -> LuaResponse:
        request.own_headers = bool(request.headers)
        if request.method == "POST":
            request.headers.setdefault("Content-Type", "application/x-www-form-urlencoded")
        async with self._fetches:
            return LuaResponse(self.script, await self.tab.interceptor.fetch(request, follow_redirects), with_body=True)

    async def _hook(self, hooks: list[Hook], hook: Hook) -> None:
        if hook not in hooks:
            hooks.append(hook)
            await self.tab.interceptor.refresh()

    async def _on_request(self, exchange: Exchange) -> None:
        if not exchange.own_headers:
            exchange.headers.update(self._headers)
        if self.locked and exchange.main:
            await self._run("on_navigation_locked", LuaRequest(self.script, exchange))
            exchange.abort(LOCKED)
        elif exchange.listed:
            request = LuaRequest(self.script, exchange, is_open=True)
            await self._run("on_request", request)
            await request.choose_proxy()

    async def _on_headers(self, exchange: Exchange) -> None:
        await self._run("on_response_headers", LuaResponse(self.script, exchange, is_open=True))

    async def _run(self, name: str, subject: LuaRequest | LuaResponse) -> None:
        hold = PausedRequest(name, subject.exchange.main)
        for callback in list(self._callbacks[name]):
            await self.script.threads.start(
                callback, self.script.export(subject), urgent=True, paused_for=hold
            ).ended.wait()
        subject.is_open = False

    def _on_end(self, exchange: Exchange) -> None:
        self._body_bytes += len(exchange.response.body or b"") if exchange.response else 0
        if self._body_bytes > MAX_BODY_BYTES:
            why = f"{wire.TOO_MUCH_MEMORY}: it has kept over {MAX_BODY_BYTES:,} bytes of response bodies"
            self.script.threads.fail(script_failure(why))
        for callback in self._callbacks["on_response"] if exchange.listed else ():
            self.script.threads.start(callback, self.script.export(LuaResponse(self.script, exchange)))


def headers_of(table: Any) -> Headers:
    """Reads headers from a table of names and values, or from an array of pairs."""
    if isinstance(table, dict | list) and (pairs := members_of(table)):
        table = [members_of(pair) if isinstance(pair, dict) else pair for pair in pairs]
    elif isinstance(table, dict):
        table = {str(name): value for name, value in table.items()}
    return read_headers(table)
