"""Several observers of one crawl."""

from playwright.async_api import BrowserContext

from browser_crawler.crawling.observer import Observer, PageEvent, StepEvent
from browser_crawler.model.results import Result


class Observers(Observer):
    def __init__(self, *observers: Observer | None) -> None:
        self._all = [observer for observer in observers if observer]

    def progress(self, source: str, text: str) -> None:
        for observer in self._all:
            observer.progress(source, text)

    def finished(self, result: Result) -> None:
        for observer in self._all:
            observer.finished(result)

    async def page(self, seen: PageEvent) -> None:
        for observer in self._all:
            await observer.page(seen)

    async def step(self, event: StepEvent) -> None:
        for observer in self._all:
            await observer.step(event)

    async def context_opened(self, source_name: str, context: BrowserContext) -> None:
        for observer in self._all:
            await observer.context_opened(source_name, context)

    async def context_closing(self, source_name: str, context: BrowserContext) -> None:
        for observer in self._all:
            await observer.context_closing(source_name, context)
