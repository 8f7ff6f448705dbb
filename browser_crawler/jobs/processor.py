"""Processes the jobs that a list shows: filters each, reads its page, and stores it."""

import asyncio
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from browser_crawler.crawling.context import CrawlContext
from browser_crawler.crawling.throttle import cache_key
from browser_crawler.errors import Outcome
from browser_crawler.i18n import Phrase
from browser_crawler.jobs.detail import JobPageFetcher, all_details, specs_for
from browser_crawler.jobs.filters import JobFilter
from browser_crawler.model.job import CLOSED, Job, job_of
from browser_crawler.model.recruiters import without_people
from browser_crawler.model.replies import PageFailure
from browser_crawler.model.salary import parse_salary
from browser_crawler.sources.format import Route
from browser_crawler.sources.records import Record
from browser_crawler.store import jobs
from browser_crawler.store.database import run_in_db_thread
from browser_crawler.store.job_models import StoredJob

NO_POSTING = Phrase("board.not_postings")
_CLOSED_ALREADY = Phrase("board.closed_already")


@dataclass(frozen=True)
class _Listing:
    """A job as a list shows it, compared with what is stored."""

    record: Record
    job: Job
    keyword: str
    stored: StoredJob | None
    has_changed: bool
    is_reopening: bool  # It is stored as closed, and listed as open.
    done_recently: str | None  # How the crawl's message counts it, if it was processed not long ago.


class JobProcessor:
    """Processes the jobs of one crawl of one board.

    Each step for a job returns what the crawl's message counts the job as, or None if there is nothing to say.
    """

    def __init__(self, context: CrawlContext, job_filter: JobFilter, pages: JobPageFetcher) -> None:
        self._source, self._clock = context.source, context.clock
        self._filter, self._pages = job_filter, pages
        self._list_is_blocked = False
        self._seen: set[str] = set()
        self.new = 0
        self.counts: Counter[str] = Counter()

    async def process(self, route: Route, records: Sequence[Record], keyword: str, *, list_is_blocked: bool) -> None:
        """Process a page's jobs. Raises the PageFailure that stops the crawl, once the pages in flight are stored.

        `list_is_blocked` says that the list ran into a block further down, so the board is asked for nothing more.
        """
        waiting, self._list_is_blocked = iter(records), list_is_blocked
        self._pages.resume()

        async def work() -> None:
            for record in waiting:
                if not self._pages.stopped_by and (label := await self._process_job(route, record, keyword)):
                    self.counts[label] += 1

        workers = [asyncio.create_task(work()) for _ in range(self._source.concurrency)]
        try:
            await asyncio.gather(*workers)
        finally:
            for worker in workers:
                worker.cancel()
            await asyncio.gather(*workers, return_exceptions=True)
        if failure := self._pages.stopped_by:
            failure.message = Phrase("board.on_job_page", cause=failure.message)
            raise failure

    async def _process_job(self, route: Route, record: Record, keyword: str) -> str | None:
        listing = await self._compare(record, keyword)
        is_closing = listing.job.status == CLOSED and listing.stored is not None and listing.stored.status != CLOSED
        if is_closing:
            return None  # It is closed and counted when the crawl ends.
        if listing.done_recently and not (listing.has_changed or listing.is_reopening):
            return listing.done_recently
        if reason := await self._reason_to_skip(listing.job, ask_backend=True):
            return reason
        if route.format == "jobposting" and "description" in record and not route.detail:
            return await self._save(listing, listing.job)  # The list gave the whole posting.
        if self._source.details_of(route) and listing.job.status != CLOSED:
            return await self._process_with_page(route, listing)
        if listing.is_reopening and not route.complete and not await self._has_come_back(listing.record):
            return _CLOSED_ALREADY
        return await self._save(listing, listing.job)

    async def _compare(self, record: Record, keyword: str) -> _Listing:
        """Mark a job as seen, and compare it with what is stored."""
        stored = await run_in_db_thread(jobs.mark_seen, job_of(self._source, record), keyword, self._clock())
        record = record | {"id": stored.fields["id"]} if stored else record
        job = job_of(self._source, record)
        # Only a job's first listing in a crawl counts: two searches may show it under two cities.
        before = None if job.id in self._seen else stored
        self._seen.add(job.id)
        return _Listing(
            record,
            job,
            keyword,
            stored,
            has_changed=before is not None and bool(_changes(before, job)),
            is_reopening=before is not None and before.status == CLOSED and job.status != CLOSED,
            done_recently=self._filter.recency(stored.done if stored else None, self._clock()),
        )

    async def _process_with_page(self, route: Route, listing: _Listing) -> str | None:
        specs, stored = self._source.details_of(route), listing.stored
        key = cache_key("job", listing.job.file_name, specs)
        cached = await self._pages.cached(key)
        if cached and self._filter.recency(cached.fetched, self._clock()):
            job = self._merge(listing, cached.record)
            return await self._reason_on_page(listing, cached.record, job) or await self._save(listing, job)
        is_retry = stored is not None and (stored.done is None or stored.status == CLOSED)
        page = (
            None if self._list_is_blocked else await self._pages.read(route, specs, listing.record, is_retry=is_retry)
        )
        if page is None:
            return await self._process_without_page(listing)
        job = self._merge(listing, page)
        if reason := await self._reason_on_page(listing, page, job):
            # Only its page shows why it is skipped, and that must not be fetched again on every crawl.
            await self._pages.cache(key, without_people(listing.record | page) if page else {})
            return reason
        return await self._save(listing, job)

    async def _process_without_page(self, listing: _Listing) -> str | None:
        """Store what the list says of a job whose page could not be read. The next crawl tries the page again."""
        if self._pages.stopped_by:
            return None
        if not listing.job.company:
            return Phrase("board.unread")  # It may be blacklisted, or no job at all.
        if listing.done_recently and listing.stored and listing.stored.listed is None:
            return listing.done_recently  # The list may only spell otherwise what an earlier release read on the page.
        return await self._save(listing, listing.job, is_whole=False)

    def _merge(self, listing: _Listing, page: Record) -> Job:
        """Return the job with what its page adds."""
        record = listing.record
        # The list says which job this is, and its date is the finer.
        merged = record | page | {name: record[name] for name in ("id", "url", "published") if name in record}
        if page.get("remote") is False and "remote" in record:  # The page merely does not say so.
            merged["remote"] = record["remote"]
        if "published" in page and any(spec.exact_date for spec in all_details(self._source)):
            merged["published"] = page["published"]
        job = job_of(self._source, merged)
        if listing.stored and page and _page_lags(listing.stored, listing.job, job):
            return job_of(self._source, merged | {"salary": record["salary"]})
        return job

    async def _reason_on_page(self, listing: _Listing, page: Record, job: Job) -> str | None:
        """Return a reason to skip the job that only its page shows. An empty `page` is no job's page."""
        if not page:
            return None if job.company else NO_POSTING
        if (job.company, job.published) == (listing.job.company, listing.job.published):
            return None
        return await self._reason_to_skip(job, ask_backend=not listing.job.company)

    async def _reason_to_skip(self, job: Job, *, ask_backend: bool) -> str | None:
        return await self._filter.unwanted(job) or (await self._filter.known_remotely(job) if ask_backend else None)

    async def _has_come_back(self, record: Record) -> bool:
        """Look at a closed job's link as the sweep did. A list that lags would reopen it after every sweep."""
        if self._list_is_blocked:
            return False
        try:
            page = await self._pages.fetch(*specs_for(self._source, record), record, is_guess=True)
        except PageFailure as failure:
            if failure.outcome is Outcome.BROKEN:  # It is no longer gone, and this board has no spec for its pages.
                return True
            self._pages.note_failure(failure)
            return False
        return not page or job_of(self._source, page).status != CLOSED

    async def _save(self, listing: _Listing, job: Job, *, is_whole: bool = True) -> str | None:
        is_new = await run_in_db_thread(
            jobs.save_job,
            job,
            self._source.channel_number,
            listing.keyword,
            self._clock(),
            whole=is_whole,
            company_known=self._filter.company_known(job),
            listed=listing.job,
        )
        self.new += is_new and job.status != CLOSED
        if job.status == CLOSED or (listing.is_reopening and not is_whole):
            return _CLOSED_ALREADY
        if listing.is_reopening:
            return Phrase("board.reopened")
        return (
            Phrase("board.changed")
            if listing.has_changed and listing.stored and listing.stored.listed is not None
            else None
        )


def _changes(stored: StoredJob, listed: Job) -> set[str]:
    """Return the fields that the list shows otherwise than it did. One that it leaves out is no change."""
    before = stored.fields if stored.listed is None else stored.listed
    changes = {name for name, value in listed.watched.items() if value != before.get(name)}
    # Two routes of one board may spell the same pay differently.
    return changes - {"salary"} if _pay(before) and _pay(before) == _pay(listed.fields) else changes


def _page_lags(stored: StoredJob, listed: Job, read: Job) -> bool:
    """Tell whether the list's pay overrides the page's: it has just changed, or it is the pay that is stored."""
    if stored.listed is None or not _pay(listed.fields):
        return False
    differs = any(listed.fields.get(end) != read.fields.get(end) for end in ("salary_min", "salary_max"))
    return differs and ("salary" in _changes(stored, listed) or _pay(stored.fields) == _pay(listed.fields))


def _pay(fields: Mapping[str, Any]) -> dict[str, Any]:
    read = parse_salary(fields.get("salary", ""), "CNY")
    return {name: value for name, value in read.items() if name != "salary"}
