"""The shared pool: one browser, and in it one context per source, each behind its own gateway."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Any, Protocol

from playwright.async_api import BrowserContext, Page

from browser_crawler.browser.chromium import BrowserLost, Chromium, Instance
from browser_crawler.browser.identity import HEIGHT, WIDTH, Identity
from browser_crawler.browser.interception import ProxyBypass
from browser_crawler.browser.logins import (
    State,
    capture_state,
    for_playwright,
    put_cookies,
    read_session_storage,
    session_storage_of,
)
from browser_crawler.browser.session import PooledContext
from browser_crawler.config.settings import Settings
from browser_crawler.model.replies import MAX_BODY
from browser_crawler.network.gateway import DialFailure, Gateway
from browser_crawler.network.guard import AddressRule, endpoint
from browser_crawler.network.profiles import DIRECT, Profile
from browser_crawler.network.proxy import Proxy

# The driver holds a whole body in memory before we see its size, so an endless one is cut off on the wire.
_MAX_CONNECTION_BYTES = 4 * MAX_BODY
_STATE_SECONDS = 10


class ContextWatcher(Protocol):
    async def context_opened(self, source_name: str, context: BrowserContext) -> None: ...

    async def context_closing(self, source_name: str, context: BrowserContext) -> None: ...


class Pool:
    """Opens source sessions in one shared browser. It launches nothing until a session is used."""

    def __init__(self, settings: Settings, chromium: Chromium, watcher: ContextWatcher) -> None:
        self.settings, self.chromium, self.watcher = settings, chromium, watcher

    async def close(self) -> None:
        await self.chromium.close()

    @asynccontextmanager
    async def open_session(
        self, name: str, rule: AddressRule, profile: Profile, login: State | None
    ) -> AsyncIterator["SourceSession"]:
        async with AsyncExitStack() as stack:
            gateways = []
            for way in (profile, DIRECT) if profile.has_rules else (profile,):
                gateways.append(
                    Gateway(rule, way.upstream, password=way.needs_password, max_bytes=_MAX_CONNECTION_BYTES)
                )
                await gateways[-1].start()
                stack.push_async_callback(gateways[-1].close)
            source_session = SourceSession(self, name, profile, gateways, login)
            stack.push_async_callback(source_session.close)
            stack.push_async_callback(source_session.close_guest)
            yield source_session


class SourceSession:
    """A source's proxy, cookies and storage, which outlive the contexts and browsers that hold them."""

    def __init__(self, pool: Pool, name: str, profile: Profile, gateways: list[Gateway], login: State | None) -> None:
        self._chromium, self._settings, self._profile, self._gateways = pool.chromium, pool.settings, profile, gateways
        self._pool, self._name = pool, name
        self._guest: SourceSession | None = None
        self._watcher: ContextWatcher | None = pool.watcher
        self.logged_in = login is not None
        self.accepts_downloads = False  # In the contexts that are opened from now on.
        self.width = WIDTH  # Of the window, in the contexts that are opened from now on.
        self._state: State = dict(login or {"cookies": [], "origins": []})
        self._session_storage = session_storage_of(self._state)
        self._pooled: PooledContext | None = None
        self._proxy: Proxy | None = None
        self._opening = asyncio.Lock()
        self._busy = 0
        self._idle = asyncio.Event()

    @property
    def reached(self) -> bool:
        """Whether any connection has been made."""
        return any(gateway.reached for gateway in self._gateways)

    def guest(self) -> "SourceSession":
        """Returns a session that has the same proxy, and no login."""
        if not self.logged_in:
            return self
        if self._guest is None:
            self._guest = SourceSession(self._pool, self._name, self._profile, self._gateways, None)
            self._guest.width = self.width
        return self._guest

    async def close_guest(self) -> None:
        if self._guest:
            await self._guest.close()

    def dial_failure(self, url: str, since: float) -> DialFailure | None:
        with suppress(ValueError):
            return next(filter(None, (gateway.failure(*endpoint(url), since) for gateway in self._gateways)), None)
        return None

    def set_proxy(self, proxy: Proxy) -> None:
        """Switches to another proxy of the profile's pool."""
        if proxy != self._proxy:
            self._proxy = proxy
            self._gateways[0].upstream = lambda *_: proxy
            self._gateways[0].drop_connections()

    def drop_connections(self) -> None:
        for gateway in self._gateways:
            gateway.drop_connections()

    @asynccontextmanager
    async def lend_context(self, *, alone: bool = False) -> AsyncIterator[PooledContext]:
        """Lends the source's context for one attempt. Raises BrowserLost if the browser dies meanwhile.

        A page that spins freezes the tabs beside it, and nothing tells which it was. Each of them is therefore tried
        again `alone`, where only the one that spins fails.
        """
        async with AsyncExitStack() as turn:
            await turn.enter_async_context(self._opening)
            old = self._pooled
            spent = old is not None and (old.needs_recycling or self._chromium.needs_recycling(old.instance))
            while self._busy and (alone or spent):  # Pages in flight may still be given cookies.
                self._idle.clear()
                await self._idle.wait()
            if old and (spent or old.needs_recycling):
                await old.close_idle_tabs()
                await self.state()
                await self.close()
            pooled = self._pooled = self._pooled or await self._open()
            self._busy += 1
            try:
                if not alone:
                    await turn.aclose()
                async with pooled.instance.watched():
                    yield pooled
            finally:
                self._busy -= 1
                self._idle.set()

    async def note_login(self, pooled: PooledContext, page: Page | None) -> None:
        """Remembers the login after a good page. A cookie that changes on each visit must survive a browser crash."""
        if self.logged_in:
            with suppress(Exception):
                async with asyncio.timeout(_STATE_SECONDS):
                    self._state["cookies"] = await pooled.context.cookies()
                    self._session_storage.update(await read_session_storage(page) if page else {})

    @property
    def noted_login(self) -> State | None:
        """The login as it was after the latest good page."""
        return self._state if self.logged_in else None

    @asynccontextmanager
    async def logged_out(self) -> AsyncIterator[None]:
        """Switches to a context that has no cookies, storage or watcher. No page may be in flight."""
        ours = self._pooled, self._state, self._session_storage, self._watcher
        self._pooled, self._state, self._session_storage = None, {"cookies": [], "origins": []}, {}
        self._watcher = None
        try:
            yield
        finally:
            try:
                await self.close()
            finally:
                self._pooled, self._state, self._session_storage, self._watcher = ours

    async def replace_login(self, login: State) -> None:
        """Goes on with another login, once the pages in flight have ended."""
        async with self._opening:
            while self._busy:
                self._idle.clear()
                await self._idle.wait()
            await self.close()
            self._state, self._session_storage = dict(login), session_storage_of(login)

    async def state(self) -> State:
        """Returns the cookies and storage now, or as they were last seen if the browser is gone."""
        if pooled := self._pooled:
            with suppress(Exception):
                async with pooled.instance.watched(), asyncio.timeout(_STATE_SECONDS):
                    self._state = await capture_state(pooled.context, self._session_storage)
        return self._state

    async def close(self) -> None:
        pooled, self._pooled = self._pooled, None
        if pooled:
            try:
                with suppress(BrowserLost):
                    async with pooled.instance.watched():
                        if self._watcher:
                            await self._watcher.context_closing(self._name, pooled.context)
                await pooled.close()
            finally:
                self._chromium.release(pooled.instance)

    async def _open(self) -> PooledContext:
        instance = await self._chromium.hold()
        try:
            async with instance.answering():
                return await self._new_context(instance)
        except BaseException:
            self._chromium.release(instance)
            raise

    async def _new_context(self, instance: Instance) -> PooledContext:
        identity = Identity.of(self._settings, instance.browser.version)
        state: Any = for_playwright({**self._state, "cookies": []})
        options = identity.context_options
        options["viewport"] = {"width": self.width, "height": HEIGHT}
        context = await instance.browser.new_context(
            proxy=self._gateways[0].playwright_proxy,
            storage_state=state,
            accept_downloads=self.accepts_downloads,
            # A worker's cache would answer for the site, and its requests escape a profile's rules.
            service_workers="block",
            **options,
        )
        await put_cookies(context, self._state["cookies"])
        await identity.apply_stealth(context)
        if self._watcher:
            await self._watcher.context_opened(self._name, context)
        bypass = None
        if self._profile.has_rules:
            bypass = ProxyBypass(
                lambda url: not self._profile.uses_proxy(url), self._gateways[1], instance.playwright, context
            )
        return PooledContext(instance, context, identity, self._session_storage, bypass)
