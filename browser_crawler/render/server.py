"""Runs the HTTP server, and passes each request to the endpoint that answers it."""

import asyncio
import gc
import os
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import psutil
from aiohttp import web

from browser_crawler.browser.cdp import MessageTooLarge
from browser_crawler.browser.chromium import BrowserLost
from browser_crawler.config.workspace import Workspace
from browser_crawler.errors import UsageError
from browser_crawler.files import MEGABYTE
from browser_crawler.network.guard import authority
from browser_crawler.render import html_pages
from browser_crawler.render.access import check_access
from browser_crawler.render.adblock_lists import AdblockLists
from browser_crawler.render.api_response import ApiResponse
from browser_crawler.render.argument_cache import ArgumentCache
from browser_crawler.render.arguments import Arguments
from browser_crawler.render.endpoints import Endpoint, render_endpoints
from browser_crawler.render.errors import ApiError, GlobalTimeoutError, InternalError, RequestTooLarge
from browser_crawler.render.load_failures import LoadFailure
from browser_crawler.render.log import log_render, logger, open_log, shown_address
from browser_crawler.render.lua.catalog import roles
from browser_crawler.render.lua.endpoints import lua_endpoints
from browser_crawler.render.lua.processes import ProcessPool
from browser_crawler.render.options import Options
from browser_crawler.render.profile_arguments import as_profile, read_proxy
from browser_crawler.render.request_limits import RequestLimits, read_timeout
from browser_crawler.render.slots import Slots
from browser_crawler.render.tab_pool import TabPool
from browser_crawler.render.usage import peak_memory

MAX_BODY_BYTES = 32 * MEGABYTE
MAX_LINE_BYTES = MEGABYTE
_CLIENT_LEFT = 520
# Opened in a browser, a rendered page must not run its scripts as one of ours.
_INERT = {"Content-Security-Policy": "sandbox"}


class RenderServer:
    def __init__(self, options: Options, workspace: Workspace) -> None:
        self.tabs = TabPool(options, workspace.settings.browser)
        self._options, self._env = options, workspace.env
        self.processes = ProcessPool(options, roles())
        self._endpoints = render_endpoints() | (lua_endpoints(self.processes) if options.lua else {})
        self._filters = AdblockLists(options.filters)
        self._cache = ArgumentCache(options.argument_cache_entries)
        self._slots = Slots(options.slots, options.max_queue)

    async def handle(self, request: web.BaseRequest) -> web.Response:
        try:
            check_access(request, self._options.auth)
            reply = await self._dispatch(request)
        except ApiError as error:
            reply = _error_reply(error)
        headers = {"Content-Type": reply.content_type, **reply.headers}
        return web.Response(body=reply.body, status=reply.status, headers=headers)

    async def _dispatch(self, request: web.BaseRequest) -> ApiResponse:
        name, _, rest = request.path.removeprefix("/").partition("/")
        method = "GET" if request.method == "HEAD" else request.method
        if method not in ("GET", "POST"):
            return html_pages.status_page(501)
        if name in self._endpoints:
            return await self._render(request, self._endpoints[name])
        plain: dict[str, tuple[str, Callable[[], ApiResponse]]] = {
            "_ping": ("GET", lambda: ApiResponse.of_json({"status": "ok", "maxrss": peak_memory()})),
            "_debug": ("GET", self._debug),
            "debug": ("GET", lambda: self._debug(WARNING="/debug is deprecated; use /_debug")),
            "_gc": ("POST", self._collect),
        }
        if self._options.ui:
            home = "GET", lambda: html_pages.home_page(self._options)
            plain |= {"": home, "info": home, "_ui": ("GET", lambda: html_pages.asset(rest))}
        if name not in plain:
            return html_pages.status_page(404)
        if (name, method) == ("_ping", "GET"):
            await self.tabs.check()
        allowed, answer = plain[name]
        return answer() if method == allowed else html_pages.status_page(405, Allow=allowed)

    async def _render(self, request: web.BaseRequest, endpoint: Endpoint) -> ApiResponse:
        started, status, headers = time.monotonic(), _CLIENT_LEFT, dict(_INERT)
        arguments = Arguments(request.rel_url.raw_query_string)
        try:
            try:
                if request.method == "POST":
                    arguments.add_body(request.headers.get("Content-Type"), await _body(request))
                self._cache.load(arguments)
                if saved := self._cache.save(arguments):
                    headers["X-Splash-Saved-Arguments"] = saved
                reply = await self._run(arguments, endpoint)
            except ApiError as error:
                reply = _error_reply(error)
            except Exception as error:
                logger.exception("Internal error in %s", request.path)
                reply = _error_reply(InternalError(f"{type(error).__name__}: {error}"))
            status = reply.status
            return replace(reply, headers=headers | reply.headers)
        finally:
            facts = {"path": request.path, "status_code": status, "rendertime": round(time.monotonic() - started, 3)}
            log_render(arguments.values, self._options.unlogged, **facts, client_ip=request.remote)

    async def _run(self, arguments: Arguments, endpoint: Endpoint) -> ApiResponse:
        seconds = read_timeout(arguments, self._options)
        deadline = asyncio.get_running_loop().time() + seconds
        render = endpoint(arguments, self._options)
        limits = RequestLimits.read(arguments, self._options, self._filters)
        proxy = read_proxy(arguments.text("proxy"), self._options.proxy_profiles, self._env)
        url = str(arguments.get("url") or "")
        awaited = "browser"
        try:
            if not seconds:
                raise TimeoutError
            async with asyncio.timeout_at(deadline):
                profile = await as_profile(proxy, self.tabs.rule, url)
                async with self._slots.take(shown_address(url)), self.tabs.tab(profile) as tab:
                    limits.apply(tab)
                    try:
                        return await render(tab)
                    finally:
                        awaited = tab.awaited
        except TimeoutError:
            remaining = deadline - asyncio.get_running_loop().time()
            late = GlobalTimeoutError({"timeout": seconds, "remaining": round(remaining, 6)})
            return replace(_error_reply(late), headers={"X-Waiting-For": awaited})
        except BrowserLost:
            text = "The browser crashed or stopped answering. Send the request again."
            raise LoadFailure("Unknown", 0, text, url).error() from None
        except MessageTooLarge as error:
            raise LoadFailure("Unknown", 0, str(error), url).error() from None

    def _debug(self, **extras: str) -> ApiResponse:
        process: Any = psutil.Process()
        state = {
            "active": self._slots.active,
            "qsize": self._slots.waiting,
            "argcache": len(self._cache),
            "fds": process.num_handles() if sys.platform == "win32" else process.num_fds(),
            "maxrss": peak_memory() // 1024,
            "leaks": {"Tab": len(self.tabs.in_memory)},
        }
        return ApiResponse.of_json(state | extras)

    def _collect(self) -> ApiResponse:
        """Empties the argument cache and collects garbage. The browser's cache ends with each render anyway."""
        removed = len(self._cache)
        self._cache.clear()
        reply = ApiResponse.of_json(
            {"status": "ok", "pyobjects_collected": gc.collect(), "cached_args_removed": removed}
        )
        return replace(reply, content_type="text/html")


async def serve(options: Options, workspace: Workspace, announce: Callable[[str], None]) -> None:
    """Serves requests until it is cancelled."""
    open_log(options)
    server = RenderServer(options, workspace)
    handler = web.Server(
        server.handle,
        handler_cancellation=True,
        access_log=None,
        max_line_size=MAX_LINE_BYTES,
        max_field_size=MAX_LINE_BYTES,
    )
    runner = web.ServerRunner(handler, shutdown_timeout=0.5)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, options.ip, options.port, backlog=1024).start()
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
            place = authority(options.ip, options.port)
            raise UsageError(f"Can't listen on {place}: {cause}. Choose another --port or --ip.") from None
        announce(f"Serving Splash's API at http://{authority(*runner.addresses[0][:2])}/")
        await server.tabs.warm_up()
        if options.lua:
            server.processes.warm_up()
        await asyncio.Event().wait()
    finally:
        await runner.cleanup()
        await server.processes.close()
        await server.tabs.close()


async def _body(request: web.BaseRequest) -> bytes:
    if request.headers.get("Expect", "").lower() == "100-continue":  # curl waits for this before a large body.
        await request.writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
    try:
        return await request.clone(client_max_size=MAX_BODY_BYTES).read()
    except web.HTTPRequestEntityTooLarge:
        raise RequestTooLarge({"max": MAX_BODY_BYTES}) from None


def _error_reply(error: ApiError) -> ApiResponse:
    return ApiResponse.of_json(error.body, error.status, error.headers)
