"""One Playwright context of a source, with its reusable tabs."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace

from playwright.async_api import APIResponse, BrowserContext, Page
from playwright.async_api import Error as PlaywrightError

from browser_crawler.browser.chromium import Instance, closing
from browser_crawler.browser.error_texts import is_stale_connection
from browser_crawler.browser.identity import HONEST_AGENT, Identity
from browser_crawler.browser.interception import Interceptor, ProxyBypass
from browser_crawler.browser.logins import SessionStorage, login_values, restore_session_storage
from browser_crawler.browser.tab import Tab
from browser_crawler.model.replies import Reply, Request
from browser_crawler.redaction import secrets_of

LOADS_PER_CONTEXT = 200
_REQUESTS_PER_LOAD = 10  # A request leaves next to nothing behind in the browser.


class PooledContext:
    def __init__(
        self,
        instance: Instance,
        context: BrowserContext,
        identity: Identity,
        session_storage: SessionStorage,
        bypass: ProxyBypass | None,
    ) -> None:
        self.instance, self.context = instance, context
        self.loads = self._requests = 0
        self.frozen = False  # A tab stopped answering, and the others share its renderer.
        self.identity, self._session_storage, self.bypass = identity, session_storage, bypass
        self._idle: list[Tab] = []
        # Tabs that open side by side are all late. In turn, the first loads its page while the others open.
        self._opening = asyncio.Lock()

    @property
    def needs_recycling(self) -> bool:
        return self.frozen or self.loads >= LOADS_PER_CONTEXT

    @asynccontextmanager
    async def tab(self) -> AsyncIterator[Tab]:
        """Lends a tab. A tab that is left by an exception may be stuck, so it is closed rather than used again."""
        self._count_load()
        self._idle = [tab for tab in self._idle if tab.reusable]
        tab = self._idle.pop() if self._idle else await self._new_tab()
        reusable = False
        try:
            yield tab
            reusable = tab.reusable
        finally:
            if reusable:
                self._idle.append(tab)
            elif not self.instance.lost:
                await tab.close()

    async def open_page(self) -> Page:
        """Opens a page for a person or a program. Unlike a tab, it keeps its pop-ups."""
        async with self.instance.answering():
            page = await self.context.new_page()
            await self._prepare_page(page)
            await restore_session_storage(page, self._session_storage)
        self.context.on("page", self._prepare_page)
        return page

    async def fetch(self, request: Request, seconds: float) -> Reply:
        """Sends one request without a tab.

        The caller follows redirects, since Playwright would carry our headers along.
        """
        self._requests += 1
        if self._requests % _REQUESTS_PER_LOAD == 0:
            self._count_load()
        request = replace(request, headers={"user-agent": HONEST_AGENT, **request.headers})
        if self.bypass and self.bypass.takes(request.url):
            response, body = await self.bypass.fetch(request, seconds)
        else:
            try:
                response = await self._send(request, seconds)
            except PlaywrightError as error:
                if not is_stale_connection(error):
                    raise
                response = await self._send(request, seconds)
            body = await response.body()
            await response.dispose()  # The driver keeps every body until then.
        return Reply(request.url, body, response.status, response.headers)

    async def cookie_values(self) -> list[str]:
        """Returns the cookie values that may be secrets, to keep them out of evidence."""
        with suppress(Exception):
            async with asyncio.timeout(5):
                state = {"cookies": await self.context.cookies(), "origins": []}
                return secrets_of(login_values(state), doubtful=True)
        return []

    async def close_idle_tabs(self) -> None:
        idle, self._idle = self._idle, []
        if not self.instance.lost:
            await asyncio.gather(*(tab.close() for tab in idle))

    async def close(self) -> None:
        if not self.instance.lost:
            await closing(self.context.close())

    async def _send(self, request: Request, seconds: float) -> APIResponse:
        return await self.context.request.fetch(
            request.url,
            method=request.method,
            headers=dict(request.headers),
            data=request.body,
            max_redirects=0,
            # Behind any proxy, Node drops a few TLS connections in a hundred before it has sent anything.
            max_retries=1 if request.url.startswith("https:") else 0,
            timeout=seconds * 1000,
        )

    async def _new_tab(self) -> Tab:
        async with self._opening, self.instance.answering():
            page = await self.context.new_page()
            devtools = await self.context.new_cdp_session(page)
            await self.identity.set_client_hints(devtools)
            await restore_session_storage(page, self._session_storage)
        return Tab(page, devtools, self.bypass)

    async def _prepare_page(self, page: Page) -> None:
        with suppress(PlaywrightError):  # A pop-up may be gone at once.
            devtools = await self.context.new_cdp_session(page)
            await self.identity.set_client_hints(devtools)
            await Interceptor(devtools, self.bypass).expect(Request("about:blank"))

    def _count_load(self) -> None:
        self.loads += 1
        self.instance.loads += 1
