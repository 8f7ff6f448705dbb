"""A reusable tab: load an address, wait until its list is there, and give back what it shows or fetched."""

import asyncio
import random
import re
import time
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from typing import Any

from playwright.async_api import CDPSession, ConsoleMessage, Frame, Page, Response
from playwright.async_api import Error as PlaywrightError
from playwright.async_api import Request as PageRequest

from browser_crawler.browser import error_texts
from browser_crawler.browser.chromium import closing
from browser_crawler.browser.driver import TOO_LARGE
from browser_crawler.browser.frames import frame_with, frames_at, inner_frames
from browser_crawler.browser.interception import Interceptor, ProxyBypass
from browser_crawler.browser.waiting import DRAW_SCRIPT, QUIET, Wait, settle_script, snapshot_script
from browser_crawler.i18n import Phrase
from browser_crawler.model.replies import Reply, Request

LOADS_PER_TAB = 50
# Seconds: for a list to appear on a page that fetches nothing; for calls still under way.
_PATIENCE, _STRAGGLERS = 6.0, 3.0
_MOST_DOCUMENTS = 10  # In one load. More is a loop, which would hammer the site until the deadline.
_CALLS = ("xhr", "fetch")


class Tab:
    def __init__(self, page: Page, devtools: CDPSession, bypass: ProxyBypass | None) -> None:
        self.page, self.devtools = page, devtools
        self.loads = 0
        self.address = ""  # The latest address that the top frame asked for, redirects included.
        self.document: Response | None = None
        self.calls: list[Response] = []  # Answers to the page's own XHR and fetch calls.
        self.lost_calls: list[PageRequest] = []  # Those of them that the network failed.
        self.console: deque[str] = deque(maxlen=50)
        self.popups: list[Page] = []  # Those that steps have opened. They are closed with the tab.
        self.frame: Frame | None = None  # The frame that was read, if it was not the page itself.
        self.flattened = False  # Shadow roots were read too.
        self._opener: Tab | None = None
        self._has_steps = False
        self._documents = 0
        self._alarm: asyncio.Timeout | None = None
        self._pending: set[PageRequest] = set()
        self._asked: set[PageRequest] = set()
        self._loading: set[object] = set()  # Requests of any kind, and WebSockets.
        self._interceptor = Interceptor(devtools, bypass, self._refuse)
        self._too_large = False
        self._may_be_undrawn = False
        self._is_empty = False  # The site answered with no document.
        # No listener for dialogs: without one Playwright dismisses them, and with one they hang the page.
        page.on("request", self._on_request)
        page.on("response", self._on_response)
        page.on("requestfinished", self._on_end)
        page.on("websocket", lambda socket: self._loading.add(socket))
        page.on("requestfailed", self._on_failure)
        page.on("console", self._on_console)
        page.on("pageerror", lambda error: self.console.append(str(error)[:500]))
        page.on("popup", self._on_popup)
        page.on("crash", lambda _: self.close())  # Calls to a crashed page would wait for ever.

    @property
    def status(self) -> int:
        """The document's HTTP status, or 0 until it has come."""
        return self.document.status if self.document else 0

    @property
    def reusable(self) -> bool:
        return self.loads < LOADS_PER_TAB and not (self._too_large or self._has_steps or self.page.is_closed())

    @property
    def is_idle(self) -> bool:
        """Whether the page is using no connection."""
        return not self._loading

    @property
    def _is_cut_off(self) -> bool:
        return self.document is not None and error_texts.is_connection_failure(self.document.request.failure)

    async def close(self) -> None:
        for page in (*self.popups, self.page):
            await closing(page.close())

    def hand_to_steps(self) -> None:
        """Lets pop-ups stay open. The tab is not used again, since steps leave state in it, such as sessionStorage."""
        self._has_steps = True

    async def adopt(self, popup: Page, document: Response | None) -> "Tab":
        """Returns a tab that reads one of this tab's pop-ups."""
        tab = Tab(popup, await popup.context.new_cdp_session(popup), None)
        tab.address, tab.document, tab._opener, tab._has_steps = popup.url, document or self.document, self, True
        return tab

    async def navigate(self, request: Request) -> bool:
        """Go to an address, and return as soon as its document starts to arrive. The caller enforces the deadline.

        Returns False if the site answered with no document, so that there is nothing to act on.
        """
        if self.loads and "#" in request.url:
            await self.page.goto("about:blank")  # A move to another fragment would keep the last page's list.
        self.loads += 1
        self.address, self.document, self._documents, self._is_empty = request.url, None, 0, False
        self.frame, self._may_be_undrawn = None, False
        self.console.clear()
        self._loading.clear()
        await self._interceptor.expect(request)
        async with self._guarded():
            await self.page.goto(request.url, wait_until="commit", timeout=0)
        return not self._is_empty

    async def read(self, wait: Wait, last_call: float) -> list[Reply]:
        """Wait until the page is ready, and return its document or its calls. The caller enforces the deadline.

        At `last_call`, a time on the monotonic clock, the page is read as it is, even with no list.
        """
        self._documents = min(self._documents, 1) if self._has_steps else self._documents
        if not self._is_empty:
            async with self._guarded():
                if wait.xhr:
                    return await self._read_calls(wait.xhr, wait, last_call)
                replies = await self._read_document(wait, last_call)
                around = self._opener or (self if self.frame else None)
                outer = await around.snapshot() if around and not around.page.is_closed() else None
                return [replace(reply, outer=outer) for reply in replies] if outer else replies
        return [self._reply({"url": self.address, "html": ""})]

    async def answers(self) -> bool:
        with suppress(TimeoutError, PlaywrightError):
            async with asyncio.timeout(1):
                await self.devtools.send("Runtime.evaluate", {"expression": "0"})
                return True
        return False

    async def draw(self) -> None:
        """Draws a page that was read with `leaves_at_once`, for somebody who wants to see it after all."""
        if self._may_be_undrawn:
            await self.devtools.send("Runtime.evaluate", {"expression": DRAW_SCRIPT})

    async def snapshot(self, frame: Frame | None = None) -> Reply:
        """Returns the document as it is now. It needs no timer, so it works on a page whose scripts were stopped."""
        if frame:
            return self._reply(await frame.evaluate(snapshot_script(Wait())))
        call = {"expression": snapshot_script(Wait()), "returnByValue": True}
        result = await self.devtools.send("Runtime.evaluate", call)
        return self._reply(result["result"]["value"])

    @asynccontextmanager
    async def _guarded(self) -> AsyncIterator[None]:
        """Fail when a reply is too large or breaks off, and note an answer that has no document."""
        try:
            async with self._unless_cut_off():
                yield
        except PlaywrightError as error:
            if self._too_large:
                raise PlaywrightError(TOO_LARGE) from None
            # Chromium calls an answer with no body a failed navigation, but its status tells what happened.
            if not (error_texts.is_network_error(error) and (self.status >= 400 or self.status in (204, 205))):
                raise
            self._is_empty = True

    @asynccontextmanager
    async def _unless_cut_off(self) -> AsyncIterator[None]:
        """Fail when the document's connection breaks half-way, since it would stay "loading" for ever."""
        try:
            async with asyncio.timeout(None) as self._alarm:
                # It may have happened between navigating and reading, while no alarm was set.
                if self._too_large or self._is_cut_off:
                    raise TimeoutError
                yield
        except TimeoutError:
            cause = self.document and self.document.request.failure
            raise PlaywrightError(Phrase("cause.partial_page", error=cause)) from None
        finally:
            self._alarm = None

    async def _read_document(self, wait: Wait, last_call: float) -> list[Reply]:
        policy = self.document.headers.get("content-security-policy", "") if self.document else ""
        if re.search(r"\bsandbox\b(?![^;]*allow-scripts)", policy):  # Our own waiting would never run either.
            await self.page.wait_for_load_state("domcontentloaded", timeout=0)
            return [await self.snapshot()]
        seen = await self._await_rows_anywhere(wait, last_call)
        self.flattened = seen["flattened"]
        replies = [self._reply(seen)]
        for _ in range(wait.more if seen["rows"] else 0):
            if wait.wanted and seen["rows"] >= wait.wanted:
                break
            await asyncio.sleep(random.uniform(*wait.pause))
            seen = await self._settle(wait, _STRAGGLERS, last_call, action=_action(wait))
            if not seen["grew"]:
                break
            if seen["kept"]:
                replies.pop()
            replies.append(self._reply(seen))
        return replies

    async def _await_rows_anywhere(self, wait: Wait, last_call: float) -> dict[str, Any]:
        """Waits for the rows in the page, and turns to a frame as soon as that proves to be where they are."""
        while wait.frame and self.status < 400 and time.monotonic() < last_call:
            if frames := await frames_at(self.page, wait.frame):
                self.frame = frames[0]
                with suppress(PlaywrightError):
                    await self.frame.wait_for_url(lambda url: bool(url), wait_until="commit", timeout=_PATIENCE * 1000)
                return await self._await_rows(wait, last_call)
            await asyncio.sleep(0.1)
        give_up = min(last_call, float("inf") if wait.insist else time.monotonic() + _PATIENCE)
        in_page = asyncio.create_task(self._await_rows(wait, last_call))
        try:
            while True:
                await asyncio.wait([in_page], timeout=QUIET)
                if in_page.done() and (in_page.result()["rows"] or not wait.rows or self.status >= 400):
                    return in_page.result()
                # Without steps that lead there, another site's frame is more likely an advertisement.
                frames = await inner_frames(self.page, any_site=self._has_steps)
                if frames and wait.rows and (frame := await frame_with(self.page, frames, wait.rows)):
                    in_page.cancel()
                    self.frame = frame
                    return await self._await_rows(wait, last_call)
                if in_page.done():  # A page with no scripts is read at once, before its frames have come.
                    is_loading = any(not each.url for each in self.page.frames)
                    if not (frames or is_loading) or time.monotonic() > give_up:
                        return in_page.result()
                    await asyncio.sleep(0.1)
        finally:
            in_page.cancel()
            await asyncio.gather(in_page, return_exceptions=True)

    async def _await_rows(self, wait: Wait, last_call: float) -> dict[str, Any]:
        refused = self.status >= 400
        patience = QUIET if refused or not wait.rows else float("inf") if wait.insist else _PATIENCE
        seen = await self._settle(wait, patience, last_call)
        # The page is still fetching, so what it shows may not be all. A poll that never ends is not waited out.
        give_up = min(last_call, time.monotonic() + (_STRAGGLERS if seen["rows"] else 2 * _PATIENCE))
        while self._pending and not refused and not 0 < wait.enough <= seen["rows"] and time.monotonic() < give_up:
            while self._pending and time.monotonic() < give_up:
                await asyncio.sleep(0.05)
            seen = await self._settle(wait, QUIET, last_call)
        return seen

    async def _read_calls(self, pattern: str, wait: Wait, last_call: float) -> list[Reply]:
        def answers() -> list[Response]:
            return [call for call in self.calls if re.search(pattern, call.url) and not 300 <= call.status < 400]

        async def await_answer(known: int, patience: float) -> bool:
            give_up = time.monotonic() + patience
            while len(answers()) <= known and (now := time.monotonic()) < last_call:
                if now > give_up and not any(re.search(pattern, request.url) for request in self._pending):
                    break
                await asyncio.sleep(0.02)
            return len(answers()) > known

        if not await await_answer(0, 0 if self.status >= 400 else float("inf") if wait.insist else _PATIENCE):
            return [
                self._reply(await self._settle(Wait(), 0))
            ]  # It shows why: a challenge, a login page or a redesign.
        for _ in range(wait.more):
            known = len(answers())
            # Even with no pause, the page can't scroll until it has drawn the last answer.
            await asyncio.sleep(max(QUIET, random.uniform(*wait.pause)))
            await self._settle(Wait(), 0, action=_action(wait))
            if not await await_answer(known, _STRAGGLERS):
                break
        return [await read_call(answer) for answer in answers()]

    async def _settle(
        self, wait: Wait, patience: float, last_call: float = float("inf"), action: object = None
    ) -> dict[str, Any]:
        while self._documents <= _MOST_DOCUMENTS:
            left = max(0.0, last_call - time.monotonic())
            self._may_be_undrawn = bool(wait.leaves_at_once and wait.enough and not (wait.more or self.frame))
            script = settle_script(wait, min(patience, left), action, stops_drawing=self._may_be_undrawn)
            try:
                if seen := await self._evaluate(script):
                    if seen["url"].startswith("chrome-error:"):
                        raise PlaywrightError("net::ERR_FAILED")
                    return dict(seen)
            except PlaywrightError as error:
                if self.page.is_closed() or not error_texts.is_page_replaced(error):
                    raise
            # The page went on to another one, which is read instead.
            action = None
            await asyncio.sleep(0.05)
        raise PlaywrightError(Phrase("cause.reloading"))

    async def _evaluate(self, script: str) -> Any:
        if self.frame:
            return await self.frame.evaluate(script)
        call = {"expression": script, "awaitPromise": True, "returnByValue": True}
        return (await self.devtools.send("Runtime.evaluate", call))["result"].get("value")

    def _reply(self, seen: dict[str, Any]) -> Reply:
        status, headers = (self.document.status, self.document.headers) if self.document else (200, {})
        return Reply.of_text(seen["url"], seen["html"], status, headers)

    async def _on_popup(self, popup: Page) -> None:
        if self._has_steps:
            self.popups.append(popup)
        else:
            await closing(popup.close())

    def _on_request(self, request: PageRequest) -> None:
        self._loading.add(request)
        if request.resource_type in _CALLS:
            self._pending.add(request)
            self._asked.add(request)
        elif self._is_top(request):
            self.address = request.url

    def _on_response(self, response: Response) -> None:
        if response.request in self._asked:
            self.calls.append(response)
        elif self._is_top(response.request):
            # The calls of the page before, late answers included, say nothing about this one.
            self.document, self.calls, self.lost_calls = response, [], []
            self._documents += not 300 <= response.status < 400
            self._asked.clear()
            self._pending.clear()

    def _on_end(self, request: PageRequest) -> None:
        self._pending.discard(request)
        self._loading.discard(request)

    def _on_failure(self, request: PageRequest) -> None:
        self._on_end(request)
        if not error_texts.is_connection_failure(request.failure):
            return
        if request in self._asked:
            self.lost_calls.append(request)
        elif self._alarm and self.document and request == self.document.request:
            self._alarm.reschedule(0)

    def _refuse(self) -> None:
        """Ends the load that is under way, because a reply is too large."""
        self._too_large = True
        if self._alarm and not self._alarm.expired():
            self._alarm.reschedule(0)

    async def _on_console(self, message: ConsoleMessage) -> None:
        if message.text == TOO_LARGE and not message.args:  # From driver.js, since a page's own message has arguments.
            self._refuse()
            await self.close()
        elif message.type == "error":
            self.console.append(message.text[:500])

    def _is_top(self, request: PageRequest) -> bool:
        with suppress(PlaywrightError):  # A pop-up's first request has no frame yet.
            return request.is_navigation_request() and request.frame == self.page.main_frame
        return False


async def read_call(call: Response) -> Reply:
    """Reads the answer to a request that the page made.

    Chromium has decoded a text answer and hands it over as UTF-8, whatever its headers say.
    """
    return Reply.of_text(call.url, (await call.body()).decode("utf-8-sig", "replace"), call.status, call.headers)


def _action(wait: Wait) -> object:
    return {"click": wait.click} if wait.click else "scroll"
