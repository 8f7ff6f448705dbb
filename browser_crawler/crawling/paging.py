"""Reads a route's pages: by number, several at once, or one after another by link or cursor."""

from collections.abc import AsyncGenerator, Mapping, Sequence
from contextlib import aclosing
from dataclasses import dataclass, replace
from typing import Any

from browser_crawler.crawling.context import CrawlContext
from browser_crawler.crawling.drift import Part
from browser_crawler.crawling.page_loads import PageLoads
from browser_crawler.errors import Outcome
from browser_crawler.i18n import Phrase, joined
from browser_crawler.model.replies import PageFailure, Request, origin_of
from browser_crawler.sources.extract import ExtractResult
from browser_crawler.sources.format import Route

_FAILURES_IN_A_ROW = 3
_OF_ONE_PAGE = (Outcome.UNREACHABLE, Outcome.BROKEN)


@dataclass(frozen=True)
class PagePosition:
    """Says how far a list has been read. `index` counts pages from 0; the others are what the page before it said."""

    index: int = 0
    link: str | None = None
    cursor: str | None = None


@dataclass(frozen=True)
class Page:
    index: int
    extracted: ExtractResult
    following: PagePosition  # To resume after this page.
    ahead: Sequence[ExtractResult] = ()  # The pages that have arrived already, and come next without a wait.


class Paginator:
    """Reads the pages of one list. `values` fill in the route's placeholders, as a board's search does."""

    def __init__(self, context: CrawlContext, route: Route, values: Mapping[str, Any] | None = None) -> None:
        self._context, self._route, self._values = context, route, dict(values or {})
        self._count = 1 if route.click else route.page_count  # Clicking turns the pages inside one tab.
        self._fullest = 0
        self._part: Part | None = None
        self.forbidden_link: str | None = None  # The next page, if robots.txt forbids it.
        self.ended_after: int | None = None  # The last numbered page, if the list had fewer than were asked for.

    async def pages(self, start: PagePosition = PagePosition(), *, in_order: bool = True) -> AsyncGenerator[Page, None]:
        """Yield the pages that have records. A failed page doesn't stop numbered ones after it, and is raised last."""
        context, route, values = self._context, self._route, self._values
        await self._take_token()
        part = self._part = context.drift.begin_list(context.route_number, route, values) if context.drift else None
        read = 0
        pages = self._chained(start) if route.next or route.cursor else self._numbered(start.index, in_order)
        async with aclosing(pages):
            async for page in pages:
                read += 1
                if part:
                    part.add_page(page.extracted)
                yield page
                if page.extracted.cut_short:
                    raise page.extracted.cut_short
        if part and read < route.page_count and not route.click:
            part.note_end()

    async def page_after_last(self) -> ExtractResult:
        """Read the numbered page that follows the route's `pages`, to see if the list goes on. Raises PageFailure."""
        await self._take_token()
        spec = self._context.fetch_spec(self._route, self._request(PagePosition(self._count)))
        spec = replace(spec, page_spec=None, may_be_past_end=True, save_evidence=False)
        return (await self._context.fetcher.fetch(spec)).extracted

    async def _take_token(self) -> None:
        self._values = self._values | await self._context.token_values(self._route)

    async def _chained(self, position: PagePosition) -> AsyncGenerator[Page, None]:
        visited: set[tuple[str | None, str | None]] = {(position.link or self._request(position).url, position.cursor)}
        while position.index < self._count:
            if position.link and not await self._context.robots.allow(position.link):
                self.forbidden_link = position.link
                return
            extracted = await self._read(position)
            if not extracted.records:
                return
            position = PagePosition(position.index + 1, extracted.next, extracted.cursor)
            if not (position.link or position.cursor) or (position.link, position.cursor) in visited:
                yield Page(position.index - 1, extracted, PagePosition(self._count))
                return
            visited.add((position.link, position.cursor))
            yield Page(position.index - 1, extracted, position)

    async def _numbered(self, first: int, in_order: bool) -> AsyncGenerator[Page, None]:
        at_once, failures = self._context.source.concurrency, dict[int, PageFailure]()
        # Items' own pages would load beside the pages that are read ahead, which is more than the source allows.
        reads_ahead = not (in_order or self._route.detail or at_once == 1)
        loads = PageLoads(lambda index: self._read(PagePosition(index)), first, self._count, at_once, reads_ahead)
        last_full = -1
        empty: list[int] = []
        async with aclosing(loads):
            while ended := await loads.take(in_order=in_order):
                full: dict[int, ExtractResult] = {}
                for index, outcome in ended.items():
                    if isinstance(outcome, PageFailure):
                        failures[index] = outcome
                        is_final = outcome.outcome not in _OF_ONE_PAGE or (index == first and last_full < 0)
                        if is_final or _failed_in_a_row(failures, index) >= _FAILURES_IN_A_ROW:
                            loads.stop()
                    elif outcome.records:
                        last_full, full[index] = max(last_full, index), outcome
                    else:
                        empty.append(index)
                        loads.stop()
                loads.read_ahead()
                for index in list(full):
                    yield Page(index, full.pop(index), PagePosition(index + 1), tuple(full.values()))
        if failures:
            # A block comes first: it decides whether the route cools down, and whether the login may be saved.
            worst = failures[min(failures, key=lambda index: (failures[index].outcome in _OF_ONE_PAGE, index))]
            if len(failures) > 1:
                worst.message = joined([worst.message, Phrase("cause.pages_failed", n=len(failures))])
            if last_full >= 0 and not empty and loads.end < self._count:
                worst.message = joined([worst.message, Phrase("cause.pages_not_tried", n=loads.end)])
            raise worst
        if empty and 0 < min(empty) < last_full:
            raise PageFailure(Outcome.BROKEN, Phrase("cause.empty_page", n=min(empty) + 1))
        if empty and min(empty) > 0:
            self.ended_after = min(empty)

    async def _read(self, position: PagePosition) -> ExtractResult:
        request = self._request(position)
        if self._count > 1:
            self._context.report_progress(
                f"route {self._context.route_number}, page {position.index + 1} of {self._count}"
            )
        full_page = 0 if self._route.scroll or self._route.click else self._fullest
        try:
            extracted = await self._context.read_list_page(
                self._route, request, is_first=position.index == 0, full_page=full_page, part=self._part
            )
        except PageFailure as failure:
            if position.index:
                failure.message = Phrase("cause.on_page", n=position.index + 1, cause=failure.message)
            raise
        self._fullest = max(self._fullest, extracted.rows)
        return extracted

    def _request(self, position: PagePosition) -> Request:
        route = self._route
        number = route.first_page + position.index * route.page_step
        request = self._context.request(
            route, {**self._values, "page": number, "cursor": position.cursor or route.first_cursor}
        )
        if position.link is None:
            return request
        # The route's headers may hold a token, and a page may link anywhere.
        return (
            replace(request, url=position.link, is_next_link=True)
            if origin_of(position.link) == origin_of(request.url)
            else Request(position.link, values=request.values, is_next_link=True, as_guest=request.as_guest)
        )


def _failed_in_a_row(failures: Mapping[int, PageFailure], index: int) -> int:
    """Count the failed pages around one, by number: pages that are far apart may well time out together."""
    low = high = index
    while low - 1 in failures:
        low -= 1
    while high + 1 in failures:
        high += 1
    return high - low + 1
