"""`bc crawl --headed`: shows each page with what was read from it, and stops at one that went wrong."""

import asyncio
import re
from collections.abc import Callable, Sequence
from contextlib import suppress

from playwright.async_api import BrowserContext, Page
from playwright.async_api import Error as PlaywrightError

from browser_crawler.config.workspace import Workspace
from browser_crawler.crawling.drift import baseline_route
from browser_crawler.crawling.observer import Observer, PageEvent, StepEvent
from browser_crawler.debug.edit_loop import EditLoop
from browser_crawler.debug.edits import route_number
from browser_crawler.debug.keyboard import at_terminal
from browser_crawler.debug.page_view import PageView
from browser_crawler.debug.step_panel import show_steps, step_lines
from browser_crawler.model.items import clean_text
from browser_crawler.sources.format import Route, Source
from browser_crawler.store.baselines import usual_shape
from browser_crawler.store.database import run_in_db_thread

# Seconds: a route's first page, and each later one; a failure with no terminal; until a missing list is remarked on.
FIRST_LOOK, LATER_LOOK, UNATTENDED, _REMARK = 2.5, 0.7, 30.0, 1.0
STEP_LOOK = 0.5  # Before each step of the first page that has them.


class DebugWindow(Observer):
    """Shows each page of a crawl in a window. The source must load one page at a time."""

    def __init__(
        self, workspace: Workspace, sources: Sequence[Source], say: Callable[[str], None], *, pause: bool
    ) -> None:
        self._workspace, self._say, self._pause = workspace, say, pause
        self._sources = {source.name: source for source in sources}
        self._patience = None if pause or at_terminal() else UNATTENDED
        self._user_left = False
        self._met: set[int] = set()
        self._stopped_at: set[int] = set()
        self._stepped: set[int] = set()
        self._awaited: Route | None = None
        self._steps: list[dict[str, str]] = []  # Those of the page that is being loaded.
        self.fixed: dict[str, str] = {}  # For each source that the user fixed, what it now reads.

    def progress(self, source: str, text: str) -> None:
        self._say(f"{source}: {clean_text(text)}")
        if starting := re.fullmatch(r"route (\d+)", text):
            self._awaited = self._sources[source].routes[int(starting[1]) - 1]

    async def context_opened(self, source_name: str, context: BrowserContext) -> None:
        context.on("page", lambda page: page.on("domcontentloaded", lambda page: self._remark(source_name, page)))

    async def step(self, event: StepEvent) -> None:
        self._awaited, self._steps = None, step_lines(event)
        await show_steps(event, self._steps)
        if "running" in event.states:
            at = event.states.index("running")
            self._say(f"{event.source.name}: step {at + 1} of {len(event.steps)}: {clean_text(str(event.steps[at]))}")
            await asyncio.sleep(0 if id(event.steps[at]) in self._stepped else STEP_LOOK)
            self._stepped.add(id(event.steps[at]))

    async def page(self, seen: PageEvent) -> None:
        self._awaited = None
        key = id(seen.page_spec)
        first = key not in self._met
        self._met.add(key)
        number = route_number(seen.source, seen.page_spec) if first and isinstance(seen.page_spec, Route) else None
        usual = (
            await run_in_db_thread(usual_shape, seen.source.name, baseline_route(seen.source, number))
            if number
            else None
        )
        view = PageView(self._workspace, seen, usual, self._steps)
        self._steps = []
        summary = view.summary
        if summary.failure and not seen.failure and not summary.extracted.records:
            return  # The page after a list's last.
        # One stop for a route's trouble: thirty detail pages fail for one reason.
        troubled = not summary.healthy and key not in self._stopped_at
        try:
            if (troubled or (self._pause and first)) and not (self._user_left or seen.source.name in self.fixed):
                self._stopped_at.update([key] if troubled else [])
                await self._hold(view)
            else:
                await self._glance(view, FIRST_LOOK if first else LATER_LOOK)
        finally:
            await view.clear()

    async def _hold(self, view: PageView) -> None:
        loop = EditLoop(self._workspace, view, self._say)
        self._user_left = not await loop.run(self._patience)
        if loop.fixed:
            self.fixed[view.source.name] = f"{view.title} now reads {view.summary.headline}"

    async def _glance(self, view: PageView, seconds: float) -> None:
        self._say(view.redact(f"{view.title}: {clean_text(view.summary.headline)}"))
        with suppress(PlaywrightError, TimeoutError):  # Closing the window must not fail a page that was read.
            await view.read()
            await view.show(view.summary.headline, [], None, held=False)
            await view.poll()
            await asyncio.sleep(seconds)

    async def _remark(self, source: str, page: Page) -> None:
        """Tells the user what the crawl is waiting for.

        The wait is as long as without a window, or debugging would mislead.
        """
        route = self._awaited
        if not (route and route.in_tab and route.format == "html" and not route.xhr):
            return
        css = route.wait_for or route.items
        with suppress(PlaywrightError):
            await asyncio.sleep(_REMARK)
            missing = self._awaited is route and await page.evaluate("css => !document.querySelector(css)", css)
            if missing and self._awaited is route:
                self._awaited = None
                self._say(f"{source}: `{css}` matches nothing so far; waiting in case the page's scripts add it")
