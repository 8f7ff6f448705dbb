"""Reads a board's complete lists for a sweep. It stores no job, and only notes which ones are listed."""

from collections.abc import Sequence
from contextlib import closing

from browser_crawler.crawling.context import CrawlContext
from browser_crawler.crawling.lists import ListCrawler
from browser_crawler.crawling.paging import Page, PagePosition
from browser_crawler.crawling.sink import Row, Sink
from browser_crawler.errors import Outcome
from browser_crawler.i18n import joined
from browser_crawler.jobs.answers import Condition
from browser_crawler.jobs.closing import ListReading
from browser_crawler.jobs.companies import find_company
from browser_crawler.jobs.identity import JobIdentifier
from browser_crawler.jobs.searches import former_list, label_of, list_key, routes_for, values_of, whole_lists
from browser_crawler.jobs.tally import ListTally
from browser_crawler.model.items import Item
from browser_crawler.model.replies import PageFailure
from browser_crawler.model.results import Result
from browser_crawler.sources.format import Route, Source
from browser_crawler.store.database import run_in_db_thread
from browser_crawler.store.job_lists import link_of, open_jobs


def is_swept_by_list(source: Source) -> bool:
    """Tell whether a board's lists say more than its jobs' pages, which it has no way to read."""
    return all(route.complete and not source.details_of(route) for route in source.routes)


async def read_lists(context: CrawlContext) -> tuple[list[ListReading], list[str]]:
    """Return the readings, and why the other lists could not be read.

    The list of a company that is no longer followed is read too while it has open jobs, since no crawl closes them.
    """
    source = context.source
    stored = await run_in_db_thread(open_jobs, source.name, context.clock())
    unread = {key: name for name, key in stored.items() if key}  # Each list, with one of its jobs.
    readings: list[ListReading] = []
    causes: list[str] = []

    async def read(search: Condition, *, is_followed: bool) -> None:
        try:
            company = await find_company(context, search.company) if search.company else None
        except PageFailure as failure:
            causes.append(joined([label_of(search), failure.message], by="common.colon"))
            return
        sink, key = _TallySink(source), list_key(source, search, company)
        unread.pop(key or "", None)
        with context.reading(company.on(source) if company else source):
            result = await lists.crawl(routes_for(source, search), sink, values_of(search), heed_cooldowns=False)
        if lists.lacked_company and not is_followed:  # It has left the system, and its jobs with it.
            readings.append(ListReading(label_of(search), ListTally(source, source.routes[0]), key))
        elif result.outcome is not Outcome.OK:
            causes.append(joined([label_of(search), result.message], by="common.colon"))
        elif tally := sink.tally:
            readings.append(ListReading(label_of(search), tally, key if tally.is_whole else None))

    with closing(ListCrawler(context)) as lists:
        for search in whole_lists(source):
            await read(search, is_followed=True)
        for key, name in sorted(unread.items()):
            if former := former_list(source, key, await run_in_db_thread(link_of, name)):
                await read(former, is_followed=False)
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
