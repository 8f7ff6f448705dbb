"""Stores the rows of one search on a board, and saves the search's position after every page."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from datetime import datetime

from browser_crawler.crawling.context import CrawlContext
from browser_crawler.crawling.details import BLOCKS
from browser_crawler.crawling.paging import Page, PagePosition
from browser_crawler.crawling.sink import Row, Sink
from browser_crawler.jobs.answers import Condition
from browser_crawler.jobs.identity import JobIdentifier
from browser_crawler.jobs.processor import JobProcessor
from browser_crawler.jobs.searches import key_of, label_of, values_of
from browser_crawler.jobs.tally import ListTally
from browser_crawler.model.items import Item
from browser_crawler.model.job import file_name
from browser_crawler.model.recruiters import without_people
from browser_crawler.model.results import Result
from browser_crawler.sources.format import Route
from browser_crawler.sources.records import is_garbled, item_of
from browser_crawler.store import job_lists, job_progress
from browser_crawler.store.database import run_in_db_thread
from browser_crawler.store.job_models import JobSearch
from browser_crawler.store.job_progress import DONE, RUNNING


@dataclass
class ListedJobs:
    """Collects the ids that all the searches of one crawl have listed."""

    identifier: JobIdentifier
    ids: set[str] = field(default_factory=set)
    garbled: set[str] = field(default_factory=set)


class SearchSink(Sink):
    needs_page_order = ends_at_repeated_page = stops_at_block = True

    def __init__(
        self,
        context: CrawlContext,
        search: Condition,
        saved: JobSearch | None,  # How far a stopped crawl had come.
        since: datetime | None,
        listed: ListedJobs,
        processor: JobProcessor,
        list_key: str | None,
    ) -> None:
        self._context, self._name, self._search = context, context.source.name, search
        self._saved, self._since, self._listed, self._processor = saved, since, listed, processor
        self._list_key = list_key
        self.resumed_after = 0  # Pages.
        self.tally: ListTally | None = None  # Of the last route that was tried.
        self._is_part = False

    def start_parts(self) -> None:
        """Take the following lists as parts of the one that was read, which add what its cap cut off."""
        self._is_part = True

    def start_list(self, number: int, route: Route) -> PagePosition:
        self._number, self._route, self._position = number, route, PagePosition()
        if self._is_part:
            self._part = ListTally(self._context.source, route)
            return self._position
        if self._saved and (self._saved.state, self._saved.route) == (RUNNING, number):
            self._position = PagePosition(**self._saved.place)
            self.resumed_after = self._position.index
        self.tally = self._whole = self._part = ListTally(self._context.source, route, self._position.index)
        return self._position

    async def identify(self, rows: Sequence[Row]) -> list[Row]:
        return await self._listed.identifier.identify(rows, self._listed.ids)

    def for_snapshot(self, rows: Sequence[Row]) -> list[Item]:
        unseen = (row.record for row in rows if row.record["id"] not in self._listed.ids)
        return [item_of(self._name, without_people(record)) for record in unseen]

    async def store(self, page: Page, rows: Sequence[Row], result: Result) -> None:
        records, cut_short = [row.record for row in rows], page.extracted.cut_short
        self._part.add(page, records)
        if self._is_part:
            self._whole.listed |= self._part.listed
            records = [record for record in records if record["id"] not in self._listed.ids]
        self._listed.ids.update(record["id"] for record in records)
        self._listed.garbled.update(record["id"] for record in records if is_garbled(item_of(self._name, record)))
        self._context.report_progress(f"{label_of(self._search)} page {page.index + 1}: {len(records)} jobs")
        is_blocked = cut_short is not None and cut_short.outcome in BLOCKS
        try:
            await self._processor.process(self._route, records, self._search.keyword, list_is_blocked=is_blocked)
        finally:
            if self._route.complete and self._list_key:
                names = [file_name(self._name, "job", record["id"]) for record in records]
                await run_in_db_thread(job_lists.put_on_list, names, self._list_key)
        if page.index == self._position.index and not cut_short:  # Never past a page that failed.
            self._position = page.following
            await self._save(RUNNING)

    def has_all(self) -> bool:
        # A part that is as large as the whole list shows that the site ignores the filter.
        is_no_part = self._is_part and self._part.total is not None and self._part.total == self._whole.total
        return self._route.page_count > 1 and (self._part.has_reached_total or is_no_part)

    async def end_list(self, result: Result, *, is_complete: bool) -> list[str]:
        self._part.ended = is_complete
        if is_complete:
            await self._save(DONE)
        return []

    async def _save(self, state: str) -> None:
        if self._is_part:
            return
        await run_in_db_thread(
            job_progress.save_search,
            self._name,
            key_of(self._search),
            search=values_of(self._search),
            state=state,
            route=self._number,
            place=asdict(self._position),
            since=self._since,
            updated=self._context.clock(),
        )
