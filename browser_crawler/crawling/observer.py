"""Lets others watch a crawl: for progress on the terminal, and for showing the work in a window."""

from collections.abc import Sequence
from dataclasses import dataclass

from playwright.async_api import BrowserContext, Page

from browser_crawler.browser.session import PooledContext
from browser_crawler.browser.tab import Tab
from browser_crawler.model.replies import PageFailure, Reply
from browser_crawler.model.results import Result
from browser_crawler.sources.format import PageSpec, Source
from browser_crawler.sources.steps import Step


@dataclass(frozen=True)
class PageEvent:
    """A page after its last try. It has been read, and its tab is still open."""

    source: Source
    page_spec: PageSpec
    session: PooledContext
    tab: Tab | None
    replies: Sequence[Reply]
    failure: PageFailure | None


@dataclass(frozen=True)
class StepEvent:
    """A step has begun or ended."""

    source: Source
    steps: Sequence[Step]
    states: Sequence[str]  # For each step: waiting, running, done, skipped or failed.
    page: Page  # The window in front.


class Observer:
    """Does nothing; subclasses override what they need."""

    def progress(self, source: str, text: str) -> None:
        """Show what a source is doing now."""

    def finished(self, result: Result) -> None:
        """Show that a source is done."""

    async def page(self, seen: PageEvent) -> None:
        """Look at a page. No deadline applies while this runs."""

    async def step(self, event: StepEvent) -> None:
        """Show how far a page's steps are. No deadline applies while this runs."""

    async def context_opened(self, source_name: str, context: BrowserContext) -> None:
        """Take note of a new browser context. A long crawl opens several contexts for a source, one after another."""

    async def context_closing(self, source_name: str, context: BrowserContext) -> None:
        """Take a last look at a browser context. It is not called if the browser has crashed."""
