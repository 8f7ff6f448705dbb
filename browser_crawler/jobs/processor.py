"""Taking in the jobs that a list shows: screen each, read its page, store it."""

import asyncio
import json
import shutil
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from browser_crawler.crawl.context import CrawlContext
from browser_crawler.crawl.throttle import cache_key
from browser_crawler.errors import Outcome
from browser_crawler.jobs.detail import WALLS, read_job_page, readers_for
from browser_crawler.jobs.filters import JobFilter
from browser_crawler.model.job import CLOSED, Job, job_of
from browser_crawler.model.recruiters import without_people
from browser_crawler.model.replies import PageFailure
from browser_crawler.model.salary import parse_salary
from browser_crawler.sources.diagnosis import Unreadable
from browser_crawler.sources.format import Route
from browser_crawler.sources.records import Record
from browser_crawler.store import jobs
from browser_crawler.store import throttle as manners
from browser_crawler.store.database import run_in_db_thread
from browser_crawler.store.job_models import StoredJob

NO_POSTING = "not job postings"
_FAILURES_IN_A_ROW = 10


class JobProcessor:
    """For one crawl of one board."""

    def __init__(self, visit: CrawlContext, screen: JobFilter) -> None:
        self._visit, self._screen = visit, screen
        self._stop: PageFailure | None = None
        self._walled, self._failed_in_a_row = False, 0
        self._met: set[str] = set()
        self.new = self.pages_read = 0
        self.passed_over: Counter[str] = Counter()
        self.failures: list[PageFailure] = []

    async def take(self, route: Route, records: Sequence[Record], keyword: str, *, walled: bool) -> None:
        """Raises the PageFailure that stops the crawl, once the pages in flight are stored.

        `walled` says that the list ran into a wall further down, so the board is asked for nothing more.
        """
        waiting, self._stop, self._walled = iter(records), None, walled

        async def work() -> None:
            for record in waiting:
                if not self._stop and (reason := await self._take(route, record, keyword)):
                    self.passed_over[reason] += 1

        workers = [asyncio.create_task(work()) for _ in range(self._visit.source.concurrency)]
        try:
            await asyncio.gather(*workers)
        finally:
            for worker in workers:
                worker.cancel()
            await asyncio.gather(*workers, return_exceptions=True)
        if self._stop:
            raise self._stop

    async def _take(self, route: Route, record: Record, keyword: str) -> str | None:
        """Returns what the crawl's message counts the job as, unless it was simply stored."""
        source, screen, clock = self._visit.source, self._screen, self._visit.engine.clock
        held = await run_in_db_thread(jobs.mark_seen, job_of(source, record), keyword, clock())
        record = record | {"id": held.fields["id"]} if held else record
        listed = job = job_of(source, record)
        # Only a crawl's first sight of a job counts: two searches may show it under two cities.
        is_first = job.id not in self._met
        self._met.add(job.id)
        changes = _changes(held, listed) if held and is_first else set()
        reopening = bool(held and is_first and held.status == CLOSED and listed.status != CLOSED)
        recency = screen.recency(held.done if held else None, clock())
        if reason := (None if changes or reopening else recency) or await self._objection(job, ask=True):
            return reason
        whole = True
        is_posting = route.format == "jobposting" and "description" in record and not route.detail
        if source.details_of(route) and not is_posting and job.status != CLOSED:
            read = await self._with_page(route, record, held)
            if not isinstance(read, tuple):
                return read
            job, whole = read
            if not whole and recency and held and held.listed is None:
                return recency  # The list may only spell otherwise what the page told an earlier release.
        elif reopening and not is_posting and not await self._has_come_back(record):
            return "closed already"
        known = screen.company_known(job)
        is_new = await run_in_db_thread(
            jobs.save_job, job, source.channel_number, keyword, clock(), whole=whole, company_known=known, listed=listed
        )
        self.new += is_new and job.status != CLOSED
        if job.status == CLOSED or (reopening and not whole):
            return "closed already"
        return "reopened" if reopening else "changed" if changes and held and held.listed is not None else None

    async def _with_page(self, route: Route, record: Record, held: StoredJob | None) -> tuple[Job, bool] | str | None:
        """The job with what its page adds, and whether that page was read. Or else why the job is left out."""
        source, clock = self._visit.source, self._visit.engine.clock
        key = cache_key("job", job_of(source, record).file_name, source.details_of(route))
        kept = await run_in_db_thread(manners.cached, key)
        is_kept = kept is not None and bool(self._screen.recency(kept.fetched, clock()))
        if kept and is_kept:
            page = json.loads(bytes(kept.body))
        else:
            is_retry = held is not None and (held.done is None or held.status == CLOSED)
            page = await self._read(route, record, is_retry=is_retry)
        if self._stop and page is None:
            return None
        # The list says which job this is, and its date is the finer.
        fixed = {name: record[name] for name in ("id", "url", "published") if name in record}
        listed, job = job_of(source, record), job_of(source, record | (page or {}) | fixed)
        if held and page and _page_lags(held, listed, job):
            job = job_of(source, record | page | fixed | {"salary": record["salary"]})
        if page is None and not job.company:
            return "unread"  # It may be blacklisted, or no job at all. The next crawl tries again.
        reason = NO_POSTING if page == {} and not job.company else None
        if page and (job.company, job.published) != (listed.company, listed.published):
            reason = await self._objection(job, ask=not listed.company)
        # What only its page could tell is kept, so that the page is not fetched for it on every crawl.
        if reason and not is_kept:
            told = without_people(record | page) if page else {}
            await run_in_db_thread(manners.cache, key, json.dumps(told).encode(), clock())
        return reason or (job, page is not None)

    async def _has_come_back(self, record: Record) -> bool:
        """Look at a closed job's link as the sweep did. A list that lags would reopen it after every sweep."""
        if self._walled:
            return False
        source = self._visit.source
        try:
            page = await read_job_page(self._visit, *readers_for(source, record), record)
        except PageFailure as failure:
            if failure.outcome is Outcome.BROKEN:  # It is no longer gone, and this board has no reader for its pages.
                return True
            if failure.outcome in WALLS:
                self._stop = self._stop or failure
            else:
                self.failures.append(failure)
            return False
        return not page or job_of(source, page).status != CLOSED

    async def _objection(self, job: Job, *, ask: bool) -> str | None:
        return await self._screen.unwanted(job) or (await self._screen.known_remotely(job) if ask else None)

    async def _read(self, route: Route, record: Record, *, is_retry: bool) -> Record | None:
        """None if it could not be had, and nothing if it is no job's page."""
        if self._walled:
            return None
        try:
            page = await read_job_page(self._visit, route, self._visit.source.details_of(route), record)
        except PageFailure as failure:
            was_served = not isinstance(failure, Unreadable) or failure.reply.status < 400
            if route.links and failure.outcome is Outcome.BROKEN and was_served:
                if failure.evidence:  # Many of the links that merely look like a job's are none.
                    shutil.rmtree(failure.evidence, ignore_errors=True)
                return {}
            self._failed_in_a_row += not is_retry  # A few pages that always fail must not stop every crawl.
            if failure.outcome in WALLS or self._failed_in_a_row >= _FAILURES_IN_A_ROW:
                failure.message = f"a job's page: {failure.message}"
                self._stop = self._stop or failure
            else:
                self.failures.append(failure)
            return None
        if page is None:
            self.passed_over["pages forbidden by robots.txt"] += 1
            return None
        self._failed_in_a_row, self.pages_read = 0, self.pages_read + 1
        return page


def _changes(held: StoredJob, listed: Job) -> set[str]:
    """The fields that the list shows otherwise than it did. One that it leaves out is no change."""
    before = held.fields if held.listed is None else held.listed
    changes = {name for name, value in listed.watched.items() if value != before.get(name)}
    # Two routes of one board may spell the same pay differently.
    return changes - {"salary"} if _pay(before) and _pay(before) == _pay(listed.fields) else changes


def _page_lags(held: StoredJob, listed: Job, read: Job) -> bool:
    """Whether the list's pay stands against the page's: it has just changed, or it is the pay that is stored."""
    if held.listed is None or not _pay(listed.fields):
        return False
    differs = any(listed.fields.get(end) != read.fields.get(end) for end in ("salary_min", "salary_max"))
    return differs and ("salary" in _changes(held, listed) or _pay(held.fields) == _pay(listed.fields))


def _pay(fields: Mapping[str, Any]) -> dict[str, Any]:
    read = parse_salary(fields.get("salary", ""), "CNY")
    return {name: value for name, value in read.items() if name != "salary"}
