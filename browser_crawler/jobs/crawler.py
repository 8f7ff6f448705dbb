"""Crawling a board: search after search, each by the first route that works, with the place saved after every page."""

import time
from contextlib import aclosing, closing
from dataclasses import asdict
from datetime import datetime, timedelta
from functools import partial

from browser_crawler.config.jobs import parse_since
from browser_crawler.crawl.context import CrawlContext
from browser_crawler.crawl.doubts import garbled_warning
from browser_crawler.crawl.paging import PagePosition, walk
from browser_crawler.crawl.routes import COOLDOWN_AFTER_CHALLENGE, chosen_routes, route_cooldowns, try_routes
from browser_crawler.crawl.snapshot import Snapshot
from browser_crawler.crawl.throttle import local_time
from browser_crawler.errors import Outcome
from browser_crawler.jobs.answers import Condition
from browser_crawler.jobs.backend import Backend
from browser_crawler.jobs.detail import WALLS
from browser_crawler.jobs.filters import JobFilter
from browser_crawler.jobs.identity import JobIdentifier
from browser_crawler.jobs.processor import NO_POSTING, JobProcessor
from browser_crawler.jobs.searches import SearchOptions, key_of, label_of, routes_for, searches_for, values_of
from browser_crawler.jobs.sync import deliver_and_export
from browser_crawler.model.recruiters import without_people
from browser_crawler.model.results import Result, Step
from browser_crawler.sources.format import Route
from browser_crawler.sources.placeholders import secrets_in
from browser_crawler.sources.records import is_garbled, item_of
from browser_crawler.sources.requests import missing_secrets
from browser_crawler.store import job_progress
from browser_crawler.store import throttle as manners
from browser_crawler.store.database import run_in_db_thread
from browser_crawler.store.job_models import JobSearch
from browser_crawler.store.job_progress import DONE, FINISHED, RUNNING

_PLACE_KEPT_FOR = timedelta(days=3)
_FAILED_SEARCHES_IN_A_ROW = 3
_SECONDS_BETWEEN_UPKEEPS = 60


async def collect(visit: CrawlContext, order: SearchOptions) -> Result:
    engine, source = visit.engine, visit.source
    settings = engine.workspace.settings.jobs
    if order.route is None and not engine.headed and (reason := await cooldown_reason(visit)):
        return Result(source.name, Outcome.BLOCKED, message=reason)
    since = order.since or (parse_since(settings.since, engine.clock(), engine.zone) if settings.since else None)
    async with Backend(engine.workspace) as backend:
        searches = await searches_for(source, order, settings, backend)
        if not searches:
            asked = order.conditions or order.indexes or settings.conditions or settings.indexes
            how = f"set keywords under [jobs], or addresses under [source.{source.name}], in bc.toml"
            why = "the back end named none" if asked else f"{how}; or see `bc jobs crawl --help`"
            return Result(source.name, Outcome.SKIPPED, message=f"nothing to search for: {why}")
        screen = JobFilter(settings, backend, source.channel_number, since, engine.zone)
        with closing(Snapshot(engine.workspace.raw, source.name, engine.clock(), engine.zone)) as snapshot:
            return await BoardCrawl(visit, order, since, screen, snapshot).run(searches)


async def cooldown_reason(visit: CrawlContext) -> str | None:
    rest = await run_in_db_thread(manners.active_cooldown, _rest_key(visit), visit.engine.clock())
    return f"the board rests until {local_time(rest.until, visit.engine.zone)}, since {rest.reason}" if rest else None


async def cool_down_after_challenge(visit: CrawlContext, reason: str) -> None:
    """The whole board, whichever route met it. With a pool and no login it is the banned proxy that rests."""
    if not visit.proxies or visit.channel.logged_in:
        await run_in_db_thread(
            manners.start_cooldown, _rest_key(visit), visit.engine.clock() + COOLDOWN_AFTER_CHALLENGE, reason
        )


def _rest_key(visit: CrawlContext) -> str:
    return f"{route_cooldowns(visit.source.name)}board"


class BoardCrawl:
    def __init__(
        self, visit: CrawlContext, order: SearchOptions, since: datetime | None, screen: JobFilter, snapshot: Snapshot
    ) -> None:
        self._visit, self._order, self._since, self._screen, self._snapshot = visit, order, since, screen, snapshot
        self._gatherer = JobProcessor(visit, screen)
        self._identifier = JobIdentifier(visit.source.name)
        self._result = Result(visit.source.name)
        self._seen: set[str] = set()
        self._saved: dict[str, JobSearch] = {}
        self._refused_routes: set[int] = set()
        self._told: list[str] = []
        self._garbled: set[str] = set()

    async def run(self, searches: list[Condition]) -> Result:
        engine, result = self._visit.engine, self._result
        to_do = await self._resume(searches)
        failed_in_a_row, kept_up = 0, time.monotonic()
        for count, search in enumerate(to_do, 1):
            ending = await self._search(search)
            failed_in_a_row = 0 if ending.outcome is Outcome.OK else failed_in_a_row + bool(ending.route)
            is_wall = ending.outcome in (*WALLS, Outcome.SKIPPED)
            if result.outcome is Outcome.OK or is_wall:
                result.outcome, result.route = ending.outcome, ending.route
                result.step, result.failed_route = ending.step, ending.failed_route or result.failed_route
                result.evidence = ending.evidence or result.evidence
            if ending.outcome is Outcome.BLOCKED:
                await cool_down_after_challenge(self._visit, ending.message)
            if is_wall or failed_in_a_row >= _FAILED_SEARCHES_IN_A_ROW:
                left = len(to_do) - count + 1
                self._told.append(f"stopped, with {left} of {len(searches)} searches left for the next crawl")
                break
            if count < len(to_do) and time.monotonic() - kept_up > _SECONDS_BETWEEN_UPKEEPS:
                await deliver_and_export(engine.workspace, engine.clock)  # A crawl may take hours.
                kept_up = time.monotonic()
        else:
            await run_in_db_thread(job_progress.finish_round, result.source, list(map(key_of, searches)))
        return self._conclude()

    async def _resume(self, searches: list[Condition]) -> list[Condition]:
        """What a stopped crawl had done counts, unless that was long ago or left out jobs that are wanted now."""
        now, since = self._visit.engine.clock(), self._since
        for row in () if self._order.restart else await run_in_db_thread(job_progress.searches_of, self._result.source):
            covers = row.since is None or (since is not None and row.since <= since)
            if row.state != FINISHED and covers and now - row.updated < _PLACE_KEPT_FOR:
                self._saved[row.key] = row
        done = {key for key, row in self._saved.items() if row.state == DONE}
        to_do = [search for search in searches if key_of(search) not in done] or searches
        if len(to_do) < len(searches):
            self._told.append(f"resumed: {len(searches) - len(to_do)} of {len(searches)} searches were done")
        return to_do

    async def _search(self, search: Condition) -> Result:
        visit, source, label = self._visit, self._visit.source, label_of(search)
        fitting = dict(routes_for(source, search))
        chosen = chosen_routes(source, self._order.route, tabs_first=visit.engine.headed)
        numbers = [number for number, _ in chosen if number in fitting and number not in self._refused_routes]
        usable = [number for number in numbers if not missing_secrets(fitting[number], visit.engine.workspace.env)]
        if not usable and (not numbers or len(fitting) < len(source.routes)):
            lack = f"the city has no code. Add it under [source.{source.name}.city_codes] in bc.toml"
            self._told.append(f"{label}: {'no route can read that address' if search.address else lack}")
            return Result(source.name, Outcome.BROKEN, step=Step.LOOK)
        endings = []
        for number in usable or numbers[:1]:
            ending = await try_routes(visit, partial(self._read, search, number, fitting[number]), number)
            endings.append(ending)
            if ending.message:
                self._told.append(f"{label}: {ending.message}" if label else ending.message)
            # A token that is refused is no wall: the user's own login is the way in.
            has_token = secrets_in(fitting[number].model_dump())
            if ending.outcome is Outcome.LOGIN and has_token and not ending.found and number in usable[:-1]:
                self._refused_routes.add(number)
            elif ending.found or ending.outcome not in (Outcome.UNREACHABLE, Outcome.BROKEN):
                ending.evidence = ending.evidence or endings[0].evidence
                ending.failed_route = endings[0].failed_route
                return ending
        return endings[0]

    async def _read(self, search: Condition, number: int, route: Route, _: Route, result: Result) -> None:
        visit, source = self._visit, self._visit.source
        saved = self._saved.get(key_of(search))
        place = (
            PagePosition(**saved.place) if saved and (saved.state, saved.route) == (RUNNING, number) else PagePosition()
        )
        if place.index:
            self._told.append(f"{label_of(search) or source.name}: resumed after page {place.index}")
        listed: set[str] = set()
        try:
            async with aclosing(walk(visit, route, values_of(search), start=place)) as pages:
                async for page in pages:
                    on_page = await self._identifier.by_id(page.reading.records, self._seen)
                    ids = [each for each in on_page if each not in listed]
                    if ids or not listed:  # Or else it is the last page once more.
                        result.left_out += page.reading.left_out
                        if route.xhr or not (route.scroll or route.click):
                            result.left_out["left out as repeated"] += len(page.reading.records) - len(ids)
                    ids = ids[: source.limit - len(listed)] if source.limit else ids
                    records = [on_page[each] | {"id": each} for each in ids]
                    unseen = (record for record in records if record["id"] not in self._seen)
                    self._snapshot.add(item_of(source.name, without_people(record)) for record in unseen)
                    self._garbled.update(each["id"] for each in records if is_garbled(item_of(source.name, each)))
                    listed.update(ids)
                    self._seen.update(ids)
                    result.found = len(listed)
                    visit.say(f"{label_of(search)} page {page.index + 1}: {len(records)} jobs")
                    cut = page.reading.cut_short
                    await self._gatherer.take(route, records, search.keyword, walled=bool(cut and cut.outcome in WALLS))
                    if page.index == place.index and not cut:  # Never past a page that failed.
                        place = page.following
                        await self._save(search, RUNNING, number, place)
                    # Past its last page, a board may show that page again.
                    if not ids or len(listed) == source.limit:
                        break
        finally:
            visit.notes[:] = [note for note in visit.notes if not note.startswith("the list ended")]
            self._told += visit.notes
            visit.notes.clear()
        await self._save(search, DONE, number, place)

    async def _save(self, search: Condition, state: str, route: int, place: PagePosition) -> None:
        now, name = self._visit.engine.clock(), self._result.source
        values = {"search": values_of(search), "state": state, "route": route, "place": asdict(place)}
        await run_in_db_thread(job_progress.save_search, name, key_of(search), **values, since=self._since, updated=now)

    def _conclude(self) -> Result:
        result, gatherer = self._result, self._gatherer
        result.found, result.new = len(self._seen) - gatherer.passed_over[NO_POSTING], gatherer.new
        warnings = [garbled_warning(len(self._garbled))] if self._garbled else []
        if gatherer.failures:
            last = gatherer.failures[-1]
            warnings.append(f"{len(gatherer.failures)} jobs' pages failed, and will be tried again: {last.message}")
            result.evidence = result.evidence or last.evidence
            if result.outcome is Outcome.OK and not gatherer.pages_read and len(gatherer.failures) == result.found:
                result.outcome, result.step = last.outcome, Step.LOOK
        if self._seen and not result.found and result.outcome is Outcome.OK:
            result.outcome, result.step = Outcome.BROKEN, Step.LOOK
            self._told.append("none of the pages that `links` selects has a JobPosting")
        if self._screen.unanswered:
            warnings.append(
                f"the back end left {self._screen.unanswered} checks unanswered, which counted as not known"
            )
        if gatherer.passed_over:
            self._told.append(", ".join(f"{count} {why}" for why, count in gatherer.passed_over.most_common()))
        result.warning = self._visit.redact("; ".join(warnings)) or None
        result.message = self._visit.redact("; ".join([*self._told, *warnings]))
        return result
