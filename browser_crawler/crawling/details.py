"""Fetches the pages of a list's rows for any kind of source: several at once, with a cache, and not past a block."""

import asyncio
import json
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from browser_crawler.crawling.context import CrawlContext
from browser_crawler.crawling.fetch import FetchedPage
from browser_crawler.errors import Outcome
from browser_crawler.model.replies import PageFailure, Request, origin_of
from browser_crawler.sources.diagnosis import Unreadable
from browser_crawler.sources.format import Detail, Route
from browser_crawler.sources.placeholders import names_in
from browser_crawler.sources.records import Record
from browser_crawler.sources.requests import first_address
from browser_crawler.store import throttle as store
from browser_crawler.store.database import run_in_db_thread

BLOCKS = (Outcome.BLOCKED, Outcome.LOGIN, Outcome.LIMITED)  # After these, a site is asked for no further page.


class CachedDetail(NamedTuple):
    record: Record
    fetched: datetime


class DetailFetcher:
    """Reads detail pages, and counts how that went. A subclass may check and choose a page's record."""

    most_failures_in_a_row: int | None = None  # So many stop the fetching, as a block does.

    def __init__(self, context: CrawlContext) -> None:
        self._context = context
        self._slots = asyncio.Semaphore(context.source.concurrency)
        self._failed_in_a_row = 0
        self.stopped_by: PageFailure | None = None
        self.failures: list[PageFailure] = []  # Those that did not stop it.
        self.pages_read = self.forbidden = 0

    def resume(self) -> None:
        """Fetch again after a stop, as for another list."""
        self.stopped_by = None

    async def cached(self, key: str) -> CachedDetail | None:
        kept = await run_in_db_thread(store.cached, key)
        return CachedDetail(json.loads(bytes(kept.body)), kept.fetched) if kept else None

    async def cache(self, key: str, record: Record) -> None:
        await run_in_db_thread(store.cache, key, json.dumps(record).encode(), self._context.clock())

    async def read(
        self, route: Route, specs: Sequence[Detail], row: Mapping[str, Any], *, is_retry: bool = False
    ) -> Record | None:
        """Return the fields on a row's page, or None if it failed, is forbidden, or fetching has stopped.

        The failure of a retry is not counted as one in a row: a few pages that always fail must not stop every crawl.
        """
        async with self._slots:
            if self.stopped_by:
                return None
            try:
                found = await self.fetch(route, specs, row, is_guess=bool(route.links))
            except PageFailure as failure:
                if route.links and _is_other_page(failure):
                    return {}
                self._failed_in_a_row += not is_retry
                most = self.most_failures_in_a_row
                self.note_failure(failure, stops=most is not None and self._failed_in_a_row >= most)
                return None
        if found is None:
            self.forbidden += 1
        else:
            self._failed_in_a_row, self.pages_read = 0, self.pages_read + 1
        return found

    def note_failure(self, failure: PageFailure, *, stops: bool = False) -> None:
        """Count a failure. A block always stops the fetching."""
        if stops or failure.outcome in BLOCKS:
            self.stopped_by = self.stopped_by or failure
        else:
            self.failures.append(failure)

    async def fetch(
        self, route: Route, specs: Sequence[Detail], row: Mapping[str, Any], *, is_guess: bool = False
    ) -> Record | None:
        """Read a row's page by the first spec that fits, or return None if robots.txt forbids it. Raises PageFailure.

        `is_guess` says that the link only looks like a row's, so that another kind of page there leaves no evidence.
        """
        failures: list[PageFailure] = []
        for spec in specs:
            try:
                if (request := await self._request(route, spec, row)) is None:
                    return None
                page = await self._context.fetch_page(spec, request, save_evidence=len(specs) == 1 and not is_guess)
                self.check_page(page, spec, row)
                await self._context.accept(spec, page)
                return self.choose_record(page.extracted.records, spec, row)
            except PageFailure as failure:
                failures.append(failure)
                if failure.outcome is not Outcome.BROKEN:
                    break
        reported = failures[0] if failures[-1].outcome is Outcome.BROKEN else failures[-1]
        if not (is_guess and _is_other_page(reported)):
            self._context.evidence.save(reported)
        raise reported

    def check_page(self, page: FetchedPage, spec: Detail, row: Mapping[str, Any]) -> None:
        """Raise PageFailure if the page is not the row's own."""

    def choose_record(self, records: Sequence[Record], spec: Detail, row: Mapping[str, Any]) -> Record:
        """Return the row's own among the records of its page. Raises PageFailure."""
        return records[0] if records else {}

    async def _request(self, route: Route, spec: Detail, row: Mapping[str, Any]) -> Request | None:
        context = self._context
        request = context.request(
            spec, dict.fromkeys(names_in(spec.model_dump(include={"url", "steps"})) & route.fields.keys()) | dict(row)
        )
        if spec.url.startswith("{") and not names_in(spec.url.partition("}")[0] + "}") & context.source.vars.keys():
            if not await context.robots.allow(request.url):
                return None
            if origin_of(request.url) != origin_of(first_address(context.source, route, row)):
                # The page chose this site, so it gets none of our headers.
                request = Request(request.url, values=request.values, as_guest=request.as_guest)
        return request


def _is_other_page(failure: PageFailure) -> bool:
    """Tell whether the site served a page, though not one that the spec can read."""
    return failure.outcome is Outcome.BROKEN and (not isinstance(failure, Unreadable) or failure.reply.status < 400)
