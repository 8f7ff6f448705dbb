"""Does a route's or a detail page's steps in a pooled tab, and hands over the tab that is then to be read."""

import asyncio
import re
from contextlib import suppress
from dataclasses import dataclass, field

from playwright.async_api import Error as PlaywrightError
from playwright.async_api import Page

from browser_crawler.browser.tab import Tab
from browser_crawler.crawling.mirrors import Mirrors
from browser_crawler.crawling.observer import Observer, StepEvent
from browser_crawler.crawling.secrets import CrawlSecrets
from browser_crawler.crawling.steps.concealing import conceal_secrets
from browser_crawler.crawling.steps.finding import find
from browser_crawler.crawling.steps.runner import StepRunner
from browser_crawler.model.replies import Request
from browser_crawler.sources.format import PageSpec, Route, Source
from browser_crawler.sources.script import steps_function
from browser_crawler.sources.steps import Step

_ERROR_PAGE_SECONDS = 2.0  # Some applications are served with an error's status, but most such pages stay empty.


def steps_for(spec: PageSpec, request: Request) -> tuple[Step, ...]:
    """Return the steps to do. A `next` link leads on from their result, which doing them again would undo."""
    return tuple(step for step in spec.steps if step.every_page or not request.is_next_link)


def function_name(spec: PageSpec) -> str:
    return "steps" if isinstance(spec, Route) else "detail_steps"


def has_steps(source: Source, spec: PageSpec, request: Request) -> bool:
    has_function = not request.is_next_link and function_name(spec) in source.step_functions
    return spec.in_tab and bool(has_function or steps_for(spec, request))


@dataclass(kw_only=True)
class TabSteps:
    """Does the steps of one try at one page."""

    source: Source
    spec: PageSpec
    request: Request
    secrets: CrawlSecrets
    mirrors: Mirrors
    observer: Observer
    front: Tab  # The tab, or the pop-up that the steps have led to, also when they fail.
    _runner: StepRunner | None = field(default=None, init=False)

    @property
    def submitted(self) -> bool:
        return self._runner is not None and self._runner.submitted

    async def faces_password_box(self) -> bool:
        """Tell whether the page shows a password box for which the steps have no secret."""
        if self.source.step_functions or any(step.has_secret for step in self.spec.steps):
            return False
        with suppress(PlaywrightError):
            await self.front.page.wait_for_load_state("domcontentloaded", timeout=self.source.timeout * 1000)
        return bool(await find(self.front.page, (), ["input[type=password]"], hidden_too=False))

    async def run(self) -> None:
        """Raises StepFailure."""
        tab, source, steps = self.front, self.source, steps_for(self.spec, self.request)
        states = ["waiting"] * len(steps)

        async def on_step(number: int, state: str) -> None:
            states[number - 1] = state
            await self.observer.step(StepEvent(source, steps, tuple(states), runner.windows.current))

        runner = self._runner = StepRunner(
            tab.page,
            source,
            self.secrets.env,
            self.request.values,
            self.secrets.redact,
            on_step=on_step,
            on_password=self.secrets.add,
            outward=self.mirrors.outward,
            timeout=_ERROR_PAGE_SECONDS if tab.status >= 400 else None,
        )
        tab.hand_to_steps()
        name = function_name(self.spec)
        is_scripted = name in source.step_functions and not self.request.is_next_link
        try:
            function = steps_function(source.path.with_suffix(".py"), name) if is_scripted else None
            await runner.run(steps, self.spec.frame, function)
        finally:
            await self._turn_to(runner.windows.current, runner)
        if self.spec.xhr:
            await self._keep_last_calls(self.spec.xhr, runner)

    async def conceal(self) -> None:
        """Take typed secrets off the page once it has been read, since a picture of it may be kept."""
        if self._runner and self._runner.typed_secret:
            await conceal_secrets(self.front.page, self.secrets.redact)

    async def _turn_to(self, page: Page, runner: StepRunner) -> None:
        tab = self.front
        tab.popups += [each for each in runner.windows.pages if each not in (tab.page, *tab.popups)]
        if page is not tab.page:
            self.front = await tab.adopt(page, runner.windows.documents.get(page))

    async def _keep_last_calls(self, pattern: str, runner: StepRunner) -> None:
        """Leave only the answers that the last steps asked for: earlier ones are of the list before the search."""
        asked = [(turn, call) for turn, call in runner.windows.calls if re.search(pattern, call.url)]
        if asked:
            async with asyncio.timeout(self.source.timeout):
                answers = [await call.response() for turn, call in asked if turn == asked[-1][0]]
            self.front.calls = list(filter(None, answers))
