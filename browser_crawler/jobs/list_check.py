"""Reads a board's complete lists for a sweep. It stores no job, and only notes which ones are listed."""

from collections.abc import Sequence
from contextlib import closing

from browser_crawler.crawling.context import CrawlContext
from browser_crawler.crawling.lists import ListCrawler
from browser_crawler.crawling.paging import Page, PagePosition
from browser_crawler.crawling.sink import Row, Sink
from browser_crawler.errors import Outcome
from browser_crawler.i18n import joined
from browser_crawler.jobs.closing import ListReading
from browser_crawler.jobs.companies import find_company
from browser_crawler.jobs.identity import JobIdentifier
from browser_crawler.jobs.searches import label_of, list_key, routes_for, values_of, whole_lists
from browser_crawler.jobs.tally import ListTally
from browser_crawler.model.items import Item
from browser_crawler.model.replies import PageFailure
from browser_crawler.model.results import Result
from browser_crawler.sources.format import Route, Source


def is_swept_by_list(source: Source) -> bool:
    """Tell whether a board's lists say more than its jobs' pages, which it has no way to read."""
    return all(route.complete and not source.details_of(route) for route in source.routes)


async def read_lists(context: CrawlContext) -> tuple[list[ListReading], list[str]]:
    """Return the readings, and why the other lists could not be read."""
    source, readings, causes = context.source, [], []
    with closing(ListCrawler(context)) as lists:
        for search in whole_lists(source):
            try:
                company = await find_company(context, search.company) if search.company else None
            except PageFailure as failure:
                causes.append(joined([label_of(search), failure.message], by="common.colon"))
                continue
            sink = _TallySink(source)
            with context.reading(company.on(source) if company else source):
                result = await lists.crawl(routes_for(source, search), sink, values_of(search), heed_cooldowns=False)
            if result.outcome is not Outcome.OK:
                causes.append(joined([label_of(search), result.message], by="common.colon"))
            elif tally := sink.tally:
                key = list_key(source, search, company) if tally.is_whole else None
                readings.append(ListReading(label_of(search), tally, key))
    return readings, causes


class _TallySink(Sink):
    needs_page_order = ends_at_repeated_page = stops_at_block = True

    def __init__(self, source: Source) -> None:
        self._source, self._identifier = source, JobIdentifier(source.name)
        self._ids: set[str] = set()
        self.tally: ListTally | None = None

    def start_list(self, number: int, route: Route) -> PagePosition:
        self.tally = self._tally = ListTally(self._source, route)
        return PagePosition()

    async def identify(self, rows: Sequence[Row]) -> list[Row]:
        return await self._identifier.identify(rows, self._ids)

    def for_snapshot(self, rows: Sequence[Row]) -> list[Item]:
        return []

    async def store(self, page: Page, rows: Sequence[Row], result: Result) -> None:
        self._ids.update(row.record["id"] for row in rows)
        self._tally.add(page, [row.record for row in rows])

    def has_all(self) -> bool:
        return self._tally.has_reached_total

    async def end_list(self, result: Result, *, is_complete: bool) -> list[str]:
        self._tally.ended = is_complete
        return []
