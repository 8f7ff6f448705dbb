"""Follows a page and its pop-ups while steps run: which one is in front, and what they are still loading."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from playwright.async_api import Error as PlaywrightError
from playwright.async_api import Page, Request, Response

# Seconds: for an action's requests to start; for a page's calls and images, some of which never end.
_MOMENT, _STRAGGLERS = 0.15, 3.0
# After the last step: for a search that waits for more keys, and for its answer, lest the list before it be read.
_LAST_MOMENT, _LAST_STRAGGLERS = 0.5, 12.0


class Windows:
    def __init__(self, page: Page) -> None:
        self.pages = [page]  # The one in front comes last.
        self.submitted = False  # A request that may change something, such as a POST, followed an action.
        self.documents: dict[Page, Response] = {}
        self.lost: Request | None = None  # A page that the network failed to bring.
        self.turn = 0  # Counts the actions.
        self.calls: list[tuple[int, Request]] = []  # The pages' own calls, each with the action that it followed.
        self._navigations: set[Request] = set()
        self._calls: dict[Request, float] = {}
        self._loaded = ""
        self._popup_documents: list[Response] = []

    @property
    def open(self) -> list[Page]:
        """The open windows, from front to back."""
        return [page for page in reversed(self.pages) if not page.is_closed()] or self.pages[:1]

    @property
    def current(self) -> Page:
        return self.open[0]

    def bring_forward(self, page: Page) -> None:
        self.pages.remove(page)
        self.pages.append(page)

    @contextmanager
    def listening(self) -> Iterator[None]:
        context = self.current.context
        context.on("request", self._on_request)
        context.on("response", self._on_response)
        context.on("requestfinished", self._on_end)
        context.on("requestfailed", self._on_end)
        for page in self.pages:
            page.on("popup", self._on_popup)
        try:
            yield
        finally:
            context.remove_listener("request", self._on_request)
            context.remove_listener("response", self._on_response)
            context.remove_listener("requestfinished", self._on_end)
            context.remove_listener("requestfailed", self._on_end)
            for page in self.pages:
                page.remove_listener("popup", self._on_popup)

    async def settle(self, seconds: float, *, is_last: bool = False) -> bool:
        """Wait for what the last action set off. Returns False if a page has still not come after `seconds`."""
        give_up = time.monotonic() + seconds
        await asyncio.sleep(_LAST_MOMENT if is_last else _MOMENT)
        patience = _LAST_STRAGGLERS if is_last else _STRAGGLERS
        calls_until = time.monotonic() + patience
        while self._is_busy(calls_until, patience) and time.monotonic() < give_up:
            while self._is_busy(calls_until, patience) and time.monotonic() < give_up:
                await asyncio.sleep(0.02)
            await asyncio.sleep(_MOMENT)
        if any(_page_of(request) for request in self._navigations):
            return False
        with suppress(PlaywrightError):  # The next step says whether the page is usable.
            await self.current.wait_for_load_state("domcontentloaded", timeout=seconds * 1000)
            if self.current.url != self._loaded:  # An image that never comes is waited for once.
                self._loaded = self.current.url
                await self.current.wait_for_load_state("load", timeout=_STRAGGLERS * 1000)
        return True

    def _is_busy(self, calls_until: float, patience: float) -> bool:
        now = time.monotonic()
        is_calling = now < calls_until and any(now - started < patience for started in self._calls.values())
        return bool(self._navigations) or is_calling

    def _on_popup(self, popup: Page) -> None:
        self.pages.append(popup)
        popup.on("popup", self._on_popup)
        for response in self._popup_documents:
            if _page_of(response.request) is popup:
                self.documents[popup] = response

    def _on_request(self, request: Request) -> None:
        page = _page_of(request)
        # A pop-up's first request has no page yet. It may be another tab's, which only costs a wait.
        if page is not None and page not in self.pages:
            return
        if self.turn and request.method not in ("GET", "HEAD", "OPTIONS") and request.resource_type != "ping":
            self.submitted = True
        if request.is_navigation_request() and (page is None or request.frame is page.main_frame):
            self._navigations.add(request)
        elif request.resource_type in ("xhr", "fetch", "document"):
            self._calls[request] = time.monotonic()
            if request.resource_type != "document":
                self.calls.append((self.turn, request))

    def _on_response(self, response: Response) -> None:
        if response.request in self._navigations:
            self._navigations.discard(response.request)
            self._calls[response.request] = time.monotonic()
            if page := _page_of(response.request):
                self.documents[page] = response
                # The calls of the page before say nothing about this one.
                self.calls = [(turn, call) for turn, call in self.calls if _page_of(call) is not page]
                self._calls = {call: at for call, at in self._calls.items() if call.is_navigation_request()}
            else:
                self._popup_documents.append(response)

    def _on_end(self, request: Request) -> None:
        failure = request.failure or ""  # A download, or a move to yet another page, aborts a request.
        if request in self._navigations and _page_of(request) in self.pages and failure and "ABORTED" not in failure:
            self.lost = request
        self._navigations.discard(request)
        self._calls.pop(request, None)


def _page_of(request: Request) -> Page | None:
    with suppress(PlaywrightError):
        return request.frame.page
    return None
