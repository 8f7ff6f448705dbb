"""Walking a route's pages: by number, several at once, or one after another by link or cursor."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable, Mapping
from contextlib import aclosing
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from browser_crawler.crawl.attempt import Attempt
from browser_crawler.crawl.context import CrawlContext
from browser_crawler.errors import Outcome
from browser_crawler.model.replies import PageFailure, Request, origin_of
from browser_crawler.sources.extract import ExtractResult
from browser_crawler.sources.format import Route

_FAILURES_IN_A_ROW = 3
_OF_ONE_PAGE = (Outcome.UNREACHABLE, Outcome.BROKEN)
OnFirstPage = Callable[[Request, Attempt, ExtractResult], Awaitable[None]]


@dataclass(frozen=True)
class PagePosition:
    """Where a walk stands. `index` counts pages from 0; the others are what the page before it said."""

    index: int = 0
    link: str | None = None
    cursor: str | None = None


@dataclass(frozen=True)
class Page:
    index: int
    reading: ExtractResult
    following: PagePosition  # To resume after this page.


async def walk(
    visit: CrawlContext,
    route: Route,
    values: Mapping[str, Any] | None = None,
    *,
    start: PagePosition = PagePosition(),
    in_order: bool = True,
) -> AsyncGenerator[Page, None]:
    """The pages that had records. A failed page doesn't stop numbered ones after it; its failure is raised last."""
    known = dict(values or {})
    if route.token:
        known["token"] = await visit.token(route.token)
    part = visit.drift.begin_list(route, values or {}) if visit.drift else None
    walker = _Walker(
        visit, route, known, partial(visit.drift.first_page, part, route) if visit.drift and part else None
    )
    read = 0
    pages = walker.chained(start) if route.next or route.cursor else walker.numbered(start.index, in_order)
    async with aclosing(pages):
        async for page in pages:
            read += 1
            if part:
                part.add_page(page.reading)
            yield page
            if page.reading.cut_short:
                raise page.reading.cut_short
    if part and read < route.page_count and not route.click:
        part.ran_out = True


class _Walker:
    def __init__(
        self, visit: CrawlContext, route: Route, values: dict[str, Any], on_first_page: OnFirstPage | None
    ) -> None:
        self._visit, self._route, self._values, self._on_first_page = visit, route, values, on_first_page
        self._count = 1 if route.click else route.page_count  # Clicking turns the pages inside one tab.
        self._fullest = 0

    async def chained(self, place: PagePosition) -> AsyncGenerator[Page, None]:
        been: set[tuple[str | None, str | None]] = {(place.link or self._request(place).url, place.cursor)}
        while place.index < self._count:
            if place.link and not await self._visit.robots.allow(place.link):
                self._visit.notes.append(f"robots.txt forbids the next page, {place.link}")
                return
            reading = await self._read(place)
            if not reading.records:
                return
            place = PagePosition(place.index + 1, reading.next, reading.cursor)
            if not (place.link or place.cursor) or (place.link, place.cursor) in been:
                yield Page(place.index - 1, reading, PagePosition(self._count))
                return
            been.add((place.link, place.cursor))
            yield Page(place.index - 1, reading, place)

    async def numbered(self, first: int, in_order: bool) -> AsyncGenerator[Page, None]:
        running: dict[int, asyncio.Task[ExtractResult]] = {}
        failures: dict[int, PageFailure] = {}
        upcoming, end, last_full = first, self._count, -1
        empty: list[int] = []
        try:
            while running or upcoming < end:
                while upcoming < end and len(running) < self._visit.source.concurrency:
                    running[upcoming] = asyncio.create_task(self._read(PagePosition(upcoming)))
                    upcoming += 1
                awaited = [running[min(running)]] if in_order else running.values()
                await asyncio.wait(awaited, return_when=asyncio.FIRST_COMPLETED)
                index = min(index for index, task in running.items() if task.done())
                try:
                    reading = running.pop(index).result()
                except PageFailure as failure:
                    failures[index] = failure
                    at_once = failure.outcome not in _OF_ONE_PAGE or (index == first and last_full < 0)
                    if at_once or _failed_in_a_row(failures, index) >= _FAILURES_IN_A_ROW:
                        end = upcoming
                    continue
                if reading.records:
                    last_full = max(last_full, index)
                    yield Page(index, reading, PagePosition(index + 1))
                else:
                    empty.append(index)
                    end = upcoming
        finally:
            for task in running.values():
                task.cancel()
            await asyncio.gather(*running.values(), return_exceptions=True)
        if failures:
            # A wall comes first: it decides whether the route rests, and whether the login may be saved.
            worst = failures[min(failures, key=lambda index: (failures[index].outcome in _OF_ONE_PAGE, index))]
            if len(failures) > 1:
                worst.message += f"; {len(failures)} pages failed in all"
            if last_full >= 0 and not empty and end < self._count:
                worst.message += f"; pages after {end} were not tried"
            raise worst
        if empty and 0 < min(empty) < last_full:
            raise PageFailure(Outcome.BROKEN, f"page {min(empty) + 1} had no items, though later pages do")
        if empty and min(empty) > 0:
            self._visit.notes.append(f"the list ended after page {min(empty)} of {self._count}")

    async def _read(self, place: PagePosition) -> ExtractResult:
        request, hook = self._request(place), self._on_first_page if place.index == 0 else None
        if self._count > 1:
            self._visit.say(f"route {self._visit.route_number}, page {place.index + 1} of {self._count}")
        try:
            reading = await self._visit.read(
                self._route,
                request,
                may_be_past_end=place.index > 0,
                enough=0 if self._route.scroll or self._route.click else self._fullest,
                on_success=hook and (lambda attempt, reading: hook(request, attempt, reading)),
            )
        except PageFailure as failure:
            if place.index:
                failure.message = f"page {place.index + 1}: {failure.message}"
            raise
        self._fullest = max(self._fullest, reading.rows)
        return reading

    def _request(self, place: PagePosition) -> Request:
        route = self._route
        number = route.first_page + place.index * route.page_step
        request = self._visit.request(
            route, {**self._values, "page": number, "cursor": place.cursor or route.first_cursor}
        )
        if place.link is None:
            return request
        # The route's headers may hold a token, and a page may link anywhere.
        return (
            replace(request, url=place.link) if origin_of(place.link) == origin_of(request.url) else Request(place.link)
        )


def _failed_in_a_row(failures: Mapping[int, PageFailure], index: int) -> int:
    """By page number, not by time: pages that are far apart may well time out together."""
    low = high = index
    while low - 1 in failures:
        low -= 1
    while high + 1 in failures:
        high += 1
    return high - low + 1
