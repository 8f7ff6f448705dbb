"""The window in which the user logs in. Unlike a crawl's tab, it leaves pop-ups and dialogs to them."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from playwright.async_api import Error as PlaywrightError

from browser_crawler.browser.logins import (
    SessionStorage,
    State,
    capture_state,
    read_session_storage,
    with_session_storage,
)
from browser_crawler.browser.session import PooledContext
from browser_crawler.model.replies import Reply

_POLL_SECONDS, _ANSWER_SECONDS, _CAPTURE_SECONDS = 0.25, 2, 20
# A page may show the account just before it has stored its token.
_GRACE_SECONDS = 0.5
_LOCAL_STORAGE = "[location.origin, Object.entries(localStorage).map(([name, value]) => ({name, value}))]"


class LoginWindow:
    """Keeps notes as the user goes: sessionStorage dies with its tab, and everything with a browser that is quit."""

    def __init__(self, pooled: PooledContext) -> None:
        self._pooled, self._context = pooled, pooled.context
        self._cookies: list[State] = []
        self._origins: dict[str, State] = {}
        self._session_storage: SessionStorage = {}
        self._addresses: list[str] = []
        # Without a listener, Playwright dismisses "Wrong password" before anybody has read it.
        self._context.on("dialog", lambda _: None)

    @property
    def moved_on(self) -> bool:
        """Whether the first tab has left the page on which it opened."""
        return bool(self._addresses) and self._addresses[0] != self._addresses[-1]

    async def open(self, url: str, seconds: float) -> None:
        page = await self._pooled.open_page()
        page.on("framenavigated", lambda _: self._addresses.append(page.url.partition("?")[0]))
        await page.goto(url, wait_until="commit", timeout=seconds * 1000)

    async def wait(self, is_logged_in: Callable[[Reply], bool] | None, confirmed: asyncio.Event) -> None:
        """Wait until a page shows the login, the user says so, or they close the window."""
        while self._context.pages and not confirmed.is_set():
            if await self._poll(is_logged_in):
                await asyncio.sleep(_GRACE_SECONDS)
                break
            await asyncio.sleep(_POLL_SECONDS)
        await self._poll(None)

    async def state(self) -> State:
        """Capture the login. Call it only at the end, because Playwright opens a tab of its own for it."""
        with suppress(Exception):
            async with self._pooled.instance.watched(), asyncio.timeout(_CAPTURE_SECONDS):
                return await capture_state(self._context, self._session_storage)
        origins = [origin for origin in self._origins.values() if origin["localStorage"]]
        return with_session_storage({"cookies": self._cookies, "origins": origins}, self._session_storage)

    async def _poll(self, is_logged_in: Callable[[Reply], bool] | None) -> bool:
        shown = False
        # The first tab comes last: a pop-up has only a copy of its sessionStorage.
        for page in reversed(self._context.pages):
            with suppress(PlaywrightError, TimeoutError):  # The page is going on to another, or shows a dialog.
                async with asyncio.timeout(_ANSWER_SECONDS):
                    self._cookies = [dict(cookie) for cookie in await self._context.cookies()]
                    self._session_storage.update(await read_session_storage(page))
                    origin, entries = await page.evaluate(_LOCAL_STORAGE)
                    self._origins[origin] = {"origin": origin, "localStorage": entries}
                    if is_logged_in:
                        shown |= is_logged_in(Reply.of_text(page.url, await page.content(), 200, {}))
        return shown
