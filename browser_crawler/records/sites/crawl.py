"""Crawls a whole site: takes pages from the frontier, visits several at once, and commits what they gave."""

import asyncio
import logging
import time
from collections import Counter, deque
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from browser_crawler.crawling.context import CrawlContext
from browser_crawler.crawling.lists import ListCrawler
from browser_crawler.crawling.routes import start_route_cooldown
from browser_crawler.crawling.sink import Sink
from browser_crawler.crawling.throttle import cache_key
from browser_crawler.errors import Outcome
from browser_crawler.i18n import Phrase
from browser_crawler.model.replies import PageFailure, Request
from browser_crawler.model.results import Result
from browser_crawler.records.fingerprints import Fingerprints
from browser_crawler.records.reading import Coverage, Reading
from browser_crawler.records.sites.links import Links
from browser_crawler.records.sites.report import VISITED, Summary
from browser_crawler.records.sites.visit import Visit, Visitor
from browser_crawler.sources.extract import fields_of
from browser_crawler.sources.format import Route
from browser_crawler.sources.scope import page_key
from browser_crawler.store.database import run_in_db_thread, writing
from browser_crawler.store.frontier import Frontier, FrontierPage, Link, PageState
from browser_crawler.store.records import record_set

log = logging.getLogger(__name__)

DEFAULT_PAGES = 10_000
_ANY_DEPTH = 2**30
_MOST_SITEMAPS = 1000  # Or as many as pages, if that is more.
_FAILURES_IN_A_ROW = 10  # The site is down, or has banned us.
_TAKEN_AT_ONCE, _LINKS_REMEMBERED = 64, 10_000
_PROGRESS_SECONDS, _LOG_SECONDS = 0.5, 60
_SEVERAL = 3


class SiteCrawler(ListCrawler):
    """Tries a data source's routes in turn, as for a list. A route that describes a site is crawled as one."""

    async def crawl(
        self,
        routes: Sequence[tuple[int, Route]],
        sink: Sink,
        values: Mapping[str, Any] | None = None,
        *,
        heed_cooldowns: bool,
    ) -> Result:
        """Crawl the source once. The values of a variable give several start addresses, not several crawls."""
        return await self._crawl_list(routes, sink, values or {}, heed_cooldowns)

    async def _read_route(
        self, number: int, route: Route, sink: Sink, values: Mapping[str, Any] | None, result: Result, notes: list[str]
    ) -> None:
        if not route.is_site:
            return await super()._read_route(number, route, sink, values, result, notes)
        context = self._context
        known = {"page": route.first_page, **await context.token_values(route)}
        starts = [context.request(route, {**variant.vars, **known}) for variant in context.source.variants()]
        return await _Crawl(context, number, route, starts, result).run(notes)


class _Crawl:
    def __init__(
        self, context: CrawlContext, number: int, route: Route, starts: Sequence[Request], result: Result
    ) -> None:
        self._context, self._source, self._number, self._route = context, context.source, number, route
        self._result, self._most_pages = result, route.pages or DEFAULT_PAGES
        self._deepest = _ANY_DEPTH if route.depth is None else route.depth + route.sitemap
        urls = [start.url for start in starts]
        self._links = Links(route, urls, context.stored_secrets, logged_in=context.session.logged_in)
        self._visitor = Visitor(context, route, starts, self._links)
        self._queue: deque[FrontierPage] = deque()
        self._running: dict[asyncio.Task[Visit], FrontierPage] = {}
        self._added: dict[str, int] = {}  # The depths of links that are in the frontier already, to spare writes.
        self._started: Counter[bool] = Counter()  # Against the limits: sitemaps under True, and pages under False.
        self._failure: Visit | None = None  # The one to report.
        self._empty: PageFailure | None = None
        self._refused: Visit | None = None  # The first page that the site refused.
        self._is_halted = self._has_read = self._is_in_doubt = False
        self._in_a_row = self._resumed_after = 0
        self._reported, self._logged = 0.0, time.monotonic()

    async def run(self, notes: list[str]) -> None:
        """Crawl until the frontier is empty, a limit is met or the site stops us. Raises PageFailure."""
        await run_in_db_thread(self._begin)
        try:
            await self._visit_all()
        finally:
            for task in self._running:
                task.cancel()
            await asyncio.gather(*self._running, return_exceptions=True)
        summary = await run_in_db_thread(self._end)
        result = self._result
        notes += [*summary.notes(), *self._reading.report(result)]
        summary.warn(result)
        if summary.is_mostly_refused:
            self._failure = self._failure or self._refused
        if self._failure and (failure := self._failure.failure):
            self._context.evidence.save(failure)
            if self._is_halted and failure.outcome is Outcome.BLOCKED:
                await start_route_cooldown(self._context, self._number, failure)
            failure.message = summary.cause(failure.message, self._links.url_of(self._failure.page))
            raise failure
        if not result.found and not self._route.allow_empty:
            raise PageFailure(Outcome.BROKEN, summary.why_nothing(self._empty.message if self._empty else None))

    def _begin(self) -> None:
        source, route, prints = self._source, self._route, Fingerprints(self._source)
        fields = [(name, prints.field(name)) for name in fields_of(route)]
        fingerprint = cache_key(
            prints.scope(route, source.vars),
            fields,
            route.via,
            route.headers,
            self._links.starts,
            self._context.session.logged_in,
        )
        with writing():
            frontier = self._frontier = Frontier(source.name, self._number)
            is_latest = record_set(source.name).read == frontier.crawl.read
            self._is_resumed = is_latest and frontier.can_resume(fingerprint, self._links.in_memory)
            self._reading = Reading.begin(source, route, resume=self._is_resumed)
            self._is_first_crawl = not self._reading.has_baseline
            if self._is_resumed:
                frontier.resume()
            else:
                frontier.start(fingerprint, record_set(source.name).read)
                frontier.add(((link, 0, True) for link in self._links.starts), is_first_crawl=self._is_first_crawl)
            for is_sitemap in (False, True):
                counts = frontier.counts(sitemaps=is_sitemap)
                self._started[is_sitemap] = sum(counts[state] for state in VISITED)
        self._resumed_after, self._result.found = self._started[False], frontier.crawl.found
        self._links.narrow(frontier.crawl.folders)

    async def _visit_all(self) -> None:
        finished: list[Visit] = []
        while True:
            self._start_visits()  # Before the commit, so that the site is not kept waiting for the database.
            if finished:
                await self._commit(finished)
            if not self._queue and self._has_room(is_sitemap=False):
                await self._refill()
            self._start_visits()
            if not self._running:
                return
            await self._report_progress()
            done, _ = await asyncio.wait(self._running, return_when=asyncio.FIRST_COMPLETED)
            finished = [task.result() for task in self._running if task in done]
            self._running = {task: page for task, page in self._running.items() if task not in done}
            for visit in finished:
                self._note(visit)

    def _has_room(self, *, is_sitemap: bool) -> bool:
        most = max(self._most_pages, _MOST_SITEMAPS) if is_sitemap else self._most_pages
        is_full = self._source.limit is not None and self._result.found >= self._source.limit
        return not (self._is_halted or is_full) and self._started[is_sitemap] < most

    def _start_visits(self) -> None:
        at_once = 1 if self._context.headed else self._source.concurrency
        while self._queue and len(self._running) < at_once and self._has_room(is_sitemap=self._queue[0].is_sitemap):
            page = self._queue.popleft()
            self._started[page.is_sitemap] += 1
            self._running[asyncio.create_task(self._visitor.visit(page))] = page

    async def _refill(self) -> None:
        running = list(self._running.values())
        pages = await run_in_db_thread(
            self._frontier.waiting, _TAKEN_AT_ONCE, self._deepest, {page.key for page in running}
        )
        if pages and self._route.depth is not None:  # Level by level, or a page may be reached by a longer way first.
            level = min(page.depth for page in [*pages, *running] if page.is_sitemap == pages[0].is_sitemap)
            pages = [page for page in pages if page.depth == level]
        self._queue += pages

    def _note(self, visit: Visit) -> None:
        """React to a visit before any further page is started."""
        page, state, failure = visit.page, visit.state, visit.failure
        if state not in VISITED:
            self._started[page.is_sitemap] -= 1
        if state is PageState.EMPTY:
            self._empty = self._empty or failure
        if state is PageState.REFUSED:
            self._refused = self._refused or visit
        self._has_read = self._has_read or state in (PageState.READ, PageState.UNCHANGED, PageState.EMPTY)
        if state in (PageState.READ, PageState.EMPTY):  # A notice of maintenance may have the status 200.
            lost_links = not visit.links and len(page.known_links()) >= _SEVERAL
            self._is_in_doubt |= lost_links or (state is PageState.EMPTY and (page.records or 0) >= _SEVERAL)
        is_bad = failure and (state is PageState.FAILED or failure.outcome is Outcome.BLOCKED)
        self._in_a_row = self._in_a_row + 1 if is_bad else 0
        halts = not self._is_halted and (visit.halts or self._in_a_row >= _FAILURES_IN_A_ROW)
        if halts or (state is PageState.FAILED and not self._failure):
            self._failure = visit
        self._is_halted = self._is_halted or halts
        if state is PageState.MOVED and page.depth == 0 and not page.is_sitemap:
            address, mark, query = self._links.url_of(page).partition("?")
            if visit.links[0].key == page_key(f"{address}/{mark}{query}"):
                self._frontier.crawl.folders = [*self._frontier.crawl.folders, page.key]
                self._links.narrow(self._frontier.crawl.folders)

    async def _commit(self, visits: Sequence[Visit]) -> None:
        links: list[tuple[Link, int, bool]] = []
        if len(self._added) > _LINKS_REMEMBERED:
            self._added.clear()
        for visit in visits:
            for link in visit.links:
                depth = visit.page.depth + (visit.state is not PageState.MOVED and not link.is_sitemap)
                if depth < self._added.get(link.key, depth + 1) and (link.url or link.key in self._links.in_memory):
                    self._added[link.key] = depth
                    links.append((link, depth, visit.page.is_baseline))
        found, new, again = await run_in_db_thread(self._store, visits, links, self._result.found)
        self._result.found, self._result.new = found, self._result.new + new
        self._started[False] -= len(again)
        self._queue.extendleft(again)

    def _store(
        self, visits: Sequence[Visit], links: Sequence[tuple[Link, int, bool]], found: int
    ) -> tuple[int, int, list[FrontierPage]]:
        """Store pages' records, links and marks in one transaction.

        Returns the number of records so far, how many of these pages' records are new, and the pages to ask for again.
        """
        new, again, marks, now = 0, [], [], self._context.clock()
        with writing():
            for visit in visits:
                page, extracted = replace(visit.page), visit.extracted
                if visit.state in (PageState.UNCHANGED, PageState.FORBIDDEN):
                    kept = self._reading.keep_page(page.address, now) if page.address else 0
                    found += kept
                    if visit.state is PageState.UNCHANGED and kept != page.records:  # Other pages show its records too.
                        again.append(replace(page, records=None))
                        continue
                elif visit.state is not PageState.FAILED:
                    self._remember(page, visit)
                if extracted and (extracted.records or extracted.unusable):
                    room = None if self._source.limit is None else max(0, self._source.limit - found)
                    saved = self._reading.save_page(
                        extracted, now, extracted.records[:room], is_news=not visit.page.is_baseline
                    )
                    found, new = found + saved.found, new + saved.new
                    if saved.found != len(extracted.records) or not self._reading.can_settle_dates(extracted):
                        page.records = None
                marks.append((page, visit.state))
            self._frontier.add(links, is_first_crawl=self._is_first_crawl)
            self._frontier.mark(marks)
            self._frontier.note_found(found)
        for visit in visits:
            self._result.left_out += visit.extracted.left_out if visit.extracted else Counter()
        return found, new, again

    def _remember(self, page: FrontierPage, visit: Visit) -> None:
        """Set what the next crawl is to know of a page."""
        records = visit.extracted.records if visit.extracted else []
        is_page = visit.state in (PageState.READ, PageState.EMPTY)
        headers = visit.reply.headers if visit.reply and is_page else {}
        validators = headers.get("etag"), headers.get("last-modified")
        # Scripts may draw something new on an unchanged page, and a change to be confirmed needs its second read.
        is_settled = not self._source.changes.confirm or validators == (page.etag, page.modified)
        is_static = page.is_sitemap or not self._route.in_tab
        may_ask = is_page and is_settled and is_static and all(link.url for link in visit.links)
        page.etag, page.modified = validators
        page.records = len(records) if may_ask else None
        page.address = visit.extracted.url if visit.extracted and records else None
        page.is_baseline = page.is_baseline and visit.state is PageState.REFUSED
        page.keep_links(visit.links if is_page else ())

    def _end(self) -> Summary:
        frontier = self._frontier
        with writing():
            summary = Summary(frontier, self._route, self._most_pages, self._deepest, self._resumed_after)
            summary.record_limit = self._source.limit if self._result.found == self._source.limit else None
            # A page that stops every crawl must not keep the others from being read again.
            is_stuck = self._is_resumed and not self._has_read and not summary.untried
            is_limited = self._failure and self._failure.failure and self._failure.failure.outcome is Outcome.LIMITED
            summary.is_paused = self._is_halted and bool(summary.read) and bool(is_limited or not is_stuck)
            if not summary.is_paused:
                gave_any = bool(self._result.found) or (self._route.allow_empty and summary.is_complete)
                whole = Coverage.LIKELY_COMPLETE if self._is_in_doubt else Coverage.COMPLETE
                coverage = whole if summary.is_complete else Coverage.PARTIAL
                self._reading.end(coverage if gave_any else Coverage.BROKEN_OFF, self._context.clock())
                frontier.finish(is_complete=summary.is_complete and gave_any)
        return summary

    async def _report_progress(self) -> None:
        if time.monotonic() - self._reported >= _PROGRESS_SECONDS:
            known = await run_in_db_thread(self._frontier.queued)
            done = self._started[False] - sum(not page.is_sitemap for page in self._running.values())
            total = min(done + known, self._most_pages)
            self._context.report_progress(
                text := Phrase("sites.progress", done=done, total=total, found=self._result.found)
            )
            self._reported = time.monotonic()
            if self._reported - self._logged >= _LOG_SECONDS:
                log.info("%s: %s", self._source.name, text)
                self._logged = self._reported
