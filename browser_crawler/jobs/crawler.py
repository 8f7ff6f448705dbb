"""Crawls a board search after search, and resumes where a stopped crawl left off."""

import time
from contextlib import closing
from datetime import datetime, timedelta

from browser_crawler.config.jobs import parse_since
from browser_crawler.crawling.context import CrawlContext
from browser_crawler.crawling.details import BLOCKS
from browser_crawler.crawling.lists import ListCrawler
from browser_crawler.crawling.routes import COOLDOWN_AFTER_CHALLENGE, chosen_routes, route_cooldowns
from browser_crawler.crawling.sink import garbled_warning
from browser_crawler.crawling.throttle import local_time
from browser_crawler.errors import Outcome
from browser_crawler.i18n import Phrase, joined
from browser_crawler.jobs.answers import Condition
from browser_crawler.jobs.backend import Backend
from browser_crawler.jobs.closing import ListReading, find_closures
from browser_crawler.jobs.companies import find_company
from browser_crawler.jobs.detail import JobPageFetcher
from browser_crawler.jobs.filters import JobFilter
from browser_crawler.jobs.identity import JobIdentifier
from browser_crawler.jobs.processor import NO_POSTING, JobProcessor
from browser_crawler.jobs.searches import (
    SearchOptions,
    ignores_terms,
    key_of,
    label_of,
    list_key,
    routes_for,
    searches_for,
    values_of,
)
from browser_crawler.jobs.sink import ListedJobs, SearchSink
from browser_crawler.jobs.sync import deliver_and_export
from browser_crawler.model.replies import PageFailure
from browser_crawler.model.results import NextStep, Result
from browser_crawler.sources.companies import FollowedCompany
from browser_crawler.sources.format import Route
from browser_crawler.sources.requests import missing_secrets
from browser_crawler.store import job_lists, job_progress
from browser_crawler.store import throttle as cooldowns
from browser_crawler.store.database import run_in_db_thread
from browser_crawler.store.job_models import JobSearch
from browser_crawler.store.job_progress import DONE, FINISHED

_POSITION_KEPT_FOR = timedelta(days=3)
_FAILED_SEARCHES_IN_A_ROW = 3
_SECONDS_BETWEEN_UPKEEPS = 60


async def crawl_board(context: CrawlContext, options: SearchOptions) -> Result:
    source = context.source
    settings = context.workspace.settings.jobs
    if options.route is None and not context.headed and (reason := await cooldown_reason(context)):
        return Result(source.name, Outcome.BLOCKED, message=reason)
    since = options.since or (parse_since(settings.since, context.clock(), context.zone) if settings.since else None)
    async with Backend(context.workspace) as backend:
        searches = await searches_for(source, options, settings, backend)
        if not searches and source.company_names:
            return Result(source.name, Outcome.SKIPPED, message=Phrase("careers.no_companies", source=source.name))
        if not searches:
            asked = options.conditions or options.indexes or settings.conditions or settings.indexes
            why = Phrase("board.backend_named_none" if asked else "board.no_searches", source=source.name)
            return Result(source.name, Outcome.SKIPPED, message=why)
        job_filter = JobFilter(settings, backend, source.channel_number, since, context.zone)
        with closing(ListCrawler(context)) as lists:
            return await BoardCrawl(context, options, since, job_filter, lists).run(searches)


async def cooldown_reason(context: CrawlContext) -> str | None:
    cooldown = await run_in_db_thread(cooldowns.active_cooldown, _cooldown_key(context), context.clock())
    if cooldown is None:
        return None
    return Phrase("board.cooldown", until=local_time(cooldown.until, context.zone), reason=cooldown.reason)


async def cool_down_after_challenge(context: CrawlContext, reason: str) -> None:
    """Leave the whole board alone, whichever route met the challenge, unless one proxy of a pool was banned."""
    if not context.can_change_proxy:
        await run_in_db_thread(
            cooldowns.start_cooldown, _cooldown_key(context), context.clock() + COOLDOWN_AFTER_CHALLENGE, reason
        )


def _cooldown_key(context: CrawlContext) -> str:
    return f"{route_cooldowns(context.source.name)}board"


class BoardCrawl:
    """Runs the searches of one crawl of one board, and sums up their results."""

    def __init__(
        self,
        context: CrawlContext,
        options: SearchOptions,
        since: datetime | None,
        job_filter: JobFilter,
        lists: ListCrawler,
    ) -> None:
        self._context, self._options, self._since, self._job_filter, self._lists = (
            context,
            options,
            since,
            job_filter,
            lists,
        )
        self._pages = JobPageFetcher(context)
        self._processor = JobProcessor(context, job_filter, self._pages)
        self._listed = ListedJobs(JobIdentifier(context.source.name))
        self._result = Result(context.source.name)
        self._saved: dict[str, JobSearch] = {}
        self._messages: list[str] = [Phrase("careers.not_searchable")] if ignores_terms(context.source, options) else []
        self._warnings: list[str] = []
        self._readings: list[ListReading] = []

    async def run(self, searches: list[Condition]) -> Result:
        context, result = self._context, self._result
        started, to_do = context.clock(), await self._resume(searches)
        failed_in_a_row, delivered_at = 0, time.monotonic()
        for count, search in enumerate(to_do, 1):
            searched = await self._search(search)
            failed_in_a_row = 0 if searched.outcome is Outcome.OK else failed_in_a_row + bool(searched.route)
            must_stop = searched.outcome in (*BLOCKS, Outcome.SKIPPED)
            if search.company:  # Its fault is its own. A rate limit pauses its host, so the others there are not asked.
                failed_in_a_row, must_stop = 0, False
            if result.outcome is Outcome.OK or must_stop:
                result.outcome, result.route = searched.outcome, searched.route
                result.step, result.failed_route = searched.step, searched.failed_route or result.failed_route
                result.evidence = searched.evidence or result.evidence
            if searched.outcome is Outcome.BLOCKED and must_stop:
                await cool_down_after_challenge(self._context, searched.message)
            if must_stop or failed_in_a_row >= _FAILED_SEARCHES_IN_A_ROW:
                left = len(to_do) - count + 1
                self._messages.append(Phrase("board.stopped", n=left, total=len(searches)))
                break
            if count < len(to_do) and time.monotonic() - delivered_at > _SECONDS_BETWEEN_UPKEEPS:
                await deliver_and_export(context.workspace, context.clock)  # A crawl may take hours.
                delivered_at = time.monotonic()
        else:
            await run_in_db_thread(job_progress.finish_round, result.source, list(map(key_of, searches)))
        await self._close_jobs(started)
        return self._conclude()

    async def _close_jobs(self, started: datetime) -> None:
        """Close the jobs that have left a list, or that it marks closed. Until now, another list could show them."""
        context, source = self._context, self._context.source
        guard = context.workspace.settings.jobs.sweep
        found = await run_in_db_thread(find_closures, source.name, self._readings, started, guard)
        self._warnings += found.warnings
        if found.closed:
            await run_in_db_thread(job_lists.close_jobs, found.closed, source.channel_number, context.clock())
            self._processor.counts[Phrase("careers.closed")] = len(found.closed)

    async def _resume(self, searches: list[Condition]) -> list[Condition]:
        """Return the searches that a stopped crawl left, or all if it is old or skipped jobs that are wanted now."""
        now, since = self._context.clock(), self._since
        for row in (
            () if self._options.restart else await run_in_db_thread(job_progress.searches_of, self._result.source)
        ):
            covers = row.since is None or (since is not None and row.since <= since)
            if row.state != FINISHED and covers and now - row.updated < _POSITION_KEPT_FOR:
                self._saved[row.key] = row
        done = {key for key, row in self._saved.items() if row.state == DONE}
        to_do = [search for search in searches if key_of(search) not in done] or searches
        if len(to_do) < len(searches):
            self._messages.append(Phrase("board.resumed", n=len(searches) - len(to_do), total=len(searches)))
        return to_do

    async def _search(self, search: Condition) -> Result:
        context = self._context
        if not search.company:
            return await self._read(search, None)
        try:
            company = await find_company(context, search.company)
        except PageFailure as failure:
            self._messages.append(joined([label_of(search), failure.message], by="common.colon"))
            return Result(context.source.name, failure.outcome, step=NextStep.LOOK, evidence=failure.evidence)
        with context.reading(company.on(context.source)):
            return await self._read(search, company)

    async def _read(self, search: Condition, company: FollowedCompany | None) -> Result:
        context, source, label = self._context, self._context.source, label_of(search)
        fitting = dict(routes_for(source, search))
        chosen = chosen_routes(source, self._options.route, tabs_first=context.headed)
        numbers = [number for number, _ in chosen if number in fitting and number not in self._lists.refused_routes]
        usable = [number for number in numbers if not missing_secrets(fitting[number], context.workspace.env)]
        if not usable and (not numbers or len(fitting) < len(source.routes)):
            lack = Phrase("board.no_city_code", source=source.name)
            self._messages.append(
                Phrase(
                    "common.labelled", label=label, text=Phrase("board.unreadable_address") if search.address else lack
                )
            )
            return Result(source.name, Outcome.BROKEN, step=NextStep.LOOK)
        key, saved = list_key(source, search, company), self._saved.get(key_of(search))
        sink = SearchSink(context, search, saved, self._since, self._listed, self._processor, key)
        routes = [(number, fitting[number]) for number in usable or numbers[:1]]
        # It is the whole board that cools down, which was checked before the first search.
        searched = await self._lists.crawl(routes, sink, values_of(search), heed_cooldowns=False)
        if tally := sink.tally:
            is_filtered = self._since or search.keyword or search.city or self._options.keywords or self._options.cities
            self._readings.append(ListReading(label, tally, key if tally.is_whole and not is_filtered else None))
            if tally.is_capped and searched.outcome is Outcome.OK and searched.route:
                sink.start_parts()
                failed = await self._read_parts(search, searched.route, fitting[searched.route], sink, tally.parts)
                searched = failed or searched
            if tally.shortfall:
                self._warnings.append(joined([label, tally.shortfall], by="common.colon"))
        if sink.resumed_after:
            self._messages.append(Phrase("board.resumed_page", search=label or source.name, n=sink.resumed_after))
        if searched.message:
            self._messages.append(joined([label, searched.message], by="common.colon"))
        return searched

    async def _read_parts(
        self, search: Condition, number: int, route: Route, sink: SearchSink, parts: list[str]
    ) -> Result | None:
        """Read a capped list again part by part, and return the result of a part that fails."""
        if not (route.parts and isinstance(route.json_, dict)):
            return None
        narrowed = route.model_copy(update={"json_": route.json_ | route.parts.json_})
        for part in parts:
            values = values_of(search) | {"part": part}
            result = await self._lists.crawl([(number, narrowed)], sink, values, heed_cooldowns=False)
            if result.outcome is not Outcome.OK:
                return result
        return None

    def _conclude(self) -> Result:
        result, pages, counts = self._result, self._pages, self._processor.counts.copy()
        if pages.forbidden:
            counts[Phrase("board.forbidden")] = pages.forbidden
        result.found, result.new = len(self._listed.ids) - counts[NO_POSTING], self._processor.new
        warnings = [garbled_warning(len(self._listed.garbled))] if self._listed.garbled else []
        warnings += self._warnings
        if pages.failures:
            last = pages.failures[-1]
            warnings.append(Phrase("board.pages_failed", n=len(pages.failures), cause=last.message))
            result.evidence = result.evidence or last.evidence
            if result.outcome is Outcome.OK and not pages.pages_read and len(pages.failures) == result.found:
                result.outcome, result.step = last.outcome, NextStep.LOOK
        if self._listed.ids and not result.found and result.outcome is Outcome.OK:
            result.outcome, result.step = Outcome.BROKEN, NextStep.LOOK
            self._messages.append(Phrase("board.no_postings"))
        if self._job_filter.unanswered:
            warnings.append(Phrase("board.unanswered", n=self._job_filter.unanswered))
        if counts:
            self._messages.append(
                joined((Phrase("board.count", n=n, what=why) for why, n in counts.most_common()), by="common.comma")
            )
        result.warning = self._context.redact(joined(warnings)) or None
        result.message = self._context.redact(joined([*self._messages, *warnings]))
        return result
