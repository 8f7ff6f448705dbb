"""Defines job boards as a kind of source."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from browser_crawler.clock import Clock
from browser_crawler.config.workspace import Workspace
from browser_crawler.crawling.context import CrawlContext
from browser_crawler.crawling.kind import Kind
from browser_crawler.errors import Outcome
from browser_crawler.i18n import joined
from browser_crawler.jobs.crawler import crawl_board
from browser_crawler.jobs.searches import SearchOptions
from browser_crawler.jobs.sync import SyncResult, deliver_and_export
from browser_crawler.model.recruiters import reply_without_people
from browser_crawler.model.results import Result
from browser_crawler.redaction import Redactor
from browser_crawler.sources.records import Record
from browser_crawler.store.database import run_in_db_thread
from browser_crawler.store.job_search import JobQuery, find_jobs
from browser_crawler.store.runs import amend_run
from browser_crawler.store.scrubbing import relink_jobs


class JobsKind(Kind):
    caches_lists = False  # A board's reply names its recruiters.

    def __init__(self, workspace: Workspace, options: SearchOptions | None = None) -> None:
        super().__init__(workspace)
        self._options = options or SearchOptions()

    async def crawl(self, context: CrawlContext, only_route: int | None) -> Result:
        return await crawl_board(context, replace(self._options, route=only_route))

    def stored_rows(self, source: str, seen_since: datetime) -> Iterator[dict[str, Any]]:
        return find_jobs(JobQuery([source], seen_since=seen_since))

    def scrub_evidence(self, text: str, records: Sequence[Record]) -> str:
        return reply_without_people(text, list(records))

    async def relink(self, source: str, records: Sequence[Record], moved: Mapping[str, str], secrets: Redactor) -> None:
        ids = await run_in_db_thread(relink_jobs, source, dict(moved))
        for record in records:
            if (known := ids.get(record.get("url", ""))) and "://" in record.get("id", "://"):
                record["id"] = known

    async def follow_up(
        self, results: Sequence[Result], started: datetime, clock: Clock, *, scheduled: bool
    ) -> SyncResult:
        """Deliver and export the jobs. What fails in that becomes a warning of each board's crawl."""
        if scheduled and all(result.outcome is Outcome.SKIPPED for result in results):
            return SyncResult()  # A schedule must not hurry the records that wait for their next try.
        synced = await deliver_and_export(self.workspace, clock, tried_before=started)
        for result in results if synced.failures else ():
            result.warning = joined([result.warning, *synced.failures])
            result.message = joined([result.message, *synced.failures])
            await run_in_db_thread(amend_run, result, started)
        return synced
