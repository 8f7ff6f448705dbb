"""Finds the jobs that have closed. A page that can't be read says nothing, so its job stays open."""

import asyncio
from collections import Counter
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from browser_crawler.config.jobs import SweepSettings
from browser_crawler.crawling.context import CrawlContext
from browser_crawler.crawling.details import BLOCKS
from browser_crawler.crawling.engine import Engine
from browser_crawler.crawling.login_gate import LoginFailure
from browser_crawler.errors import CrawlerError, Outcome, UsageError
from browser_crawler.i18n import Phrase, joined
from browser_crawler.jobs.answers import NoAnswer, links_of
from browser_crawler.jobs.backend import Backend
from browser_crawler.jobs.closing import Closures, find_closures
from browser_crawler.jobs.crawler import cool_down_after_challenge, cooldown_reason
from browser_crawler.jobs.detail import JobPageFetcher, all_details, specs_for
from browser_crawler.jobs.list_check import is_swept_by_list, read_lists
from browser_crawler.model.job import CLOSED, job_of
from browser_crawler.model.replies import PageFailure
from browser_crawler.model.results import NextStep, Result
from browser_crawler.sources.diagnosis import Unreadable, is_challenge
from browser_crawler.sources.format import Source
from browser_crawler.store import job_progress, jobs
from browser_crawler.store.database import run_in_db_thread, writing
from browser_crawler.store.job_models import StoredJob
from browser_crawler.store.locks import try_lock
from browser_crawler.store.runs import record_run

LIVE, UNKNOWN = "live", "unknown"
_BATCH = 20
# In a row. One refusal may be meant for one page; several are a block.
_REFUSALS, _FAILURES = 3, 10
_COOLDOWN_WAITED_OUT = timedelta(seconds=15)


@dataclass
class Swept:
    source: str
    verdicts: Counter[str] = field(default_factory=Counter)
    causes: Counter[str] = field(default_factory=Counter)  # Why verdicts are unknown.
    finished: bool = False
    stopped: str | None = None  # Why it had to stop.
    busy: bool = False

    @property
    def main_causes(self) -> str:
        return joined(cause for cause, _ in self.causes.most_common(3))

    def to_json(self) -> dict[str, Any]:
        counts = {verdict: self.verdicts[verdict] for verdict in (LIVE, CLOSED, UNKNOWN)}
        return {"source": self.source, **counts, "finished": self.finished, "stopped": self.stopped}

    def __str__(self) -> str:
        if self.busy:
            return f"{self.source}: skipped: another run is at work on it"
        counts = ", ".join(f"{self.verdicts[verdict]} {verdict}" for verdict in (LIVE, CLOSED, UNKNOWN))
        if self.verdicts[UNKNOWN] and self.causes:
            counts += f" ({self.main_causes})"
        return f"{self.source}: {counts}{'' if self.finished else '; the next sweep goes on from here'}"


@dataclass
class _Check:
    cursor: str  # Where to go on after it.
    url: str | None
    job: StoredJob | None
    remote_id: str | None = None
    verdict: str = UNKNOWN


class _Stop(CrawlerError):
    pass


async def sweep_board(
    engine: Engine, source: Source, settings: SweepSettings, *, limited: bool = True, force: bool = False
) -> Swept:
    """Check a board's open jobs from the saved cursor on, up to `settings.limit`. `force` accepts any closed share."""
    with try_lock(f"source:{source.name}") as held:
        if not held:
            return Swept(source.name, busy=True)
        async with engine.open(source) as context, Backend(engine.workspace) as backend:
            if settings.backend and not backend.has("job_links"):
                raise UsageError("There is no back end whose jobs could be swept. Set url under [jobs.backend].")
            swept = await _Sweep(context, backend, settings, force).run(settings.limit if limited else None)
            if (failure := context.fetcher.gate.failure) and failure.step is NextStep.RESUME:
                # Only a recorded run alerts.
                context.fetcher.gate.amend(result := Result(source.name))
                await run_in_db_thread(record_run, result, source.title, context.clock(), 0)
            return swept


class _Sweep:
    def __init__(self, context: CrawlContext, backend: Backend, settings: SweepSettings, force: bool) -> None:
        self._context, self._backend, self._settings, self._force = context, backend, settings, force
        self._source, self._swept = context.source, Swept(context.source.name)
        self._pages = JobPageFetcher(context)
        self._cursor = "0"
        # From the first closed job on, verdicts wait until there are enough of them to be believed.
        self._waiting: list[_Check] = []
        self._in_a_row: Counter[Outcome] = Counter()
        self._reached = False
        self._by_lists: Closures | None = None

    async def run(self, limit: int | None) -> Swept:
        swept, settings = self._swept, self._settings
        saved = await run_in_db_thread(job_progress.cursor_of, swept.source, settings.suffix, settings.backend)
        self._cursor = saved.last_id if saved and not saved.finished else "0"
        try:
            if reason := await cooldown_reason(self._context):
                raise _Stop(reason)
            if is_swept_by_list(self._source):
                await self._read_lists()
            swept.finished = await self._walk(limit)
            if self._by_lists and self._by_lists.warnings:
                raise _Stop(joined(self._by_lists.warnings))
            if swept.causes and not self._reached:
                raise _Stop(Phrase("board.none_reached", causes=swept.main_causes))
        except _Stop as stop:
            swept.stopped = self._context.redact(str(stop))
        if reason := self._implausibility():
            swept.finished, swept.stopped, self._waiting = False, reason, []
        await self._commit(len(self._waiting))
        if swept.verdicts[LIVE] and not swept.stopped and not self._in_a_row:
            await self._context.login.save()
        return swept

    async def _read_lists(self) -> None:
        readings, causes = await read_lists(self._context)
        guard = None if self._force else self._settings
        self._by_lists = await run_in_db_thread(
            find_closures, self._source.name, readings, self._context.clock(), guard
        )
        self._swept.causes.update(map(self._context.redact, causes))
        self._reached = bool(readings)

    def _judge_by_lists(self, check: _Check) -> bool:
        """Give a job the verdict of the lists, and tell whether that is all there is to know."""
        if not (self._by_lists and check.job):
            return False
        if check.job.file_name in self._by_lists.live:
            check.verdict = LIVE
        elif check.job.file_name in self._by_lists.closed or check.job.status == CLOSED:
            check.verdict = CLOSED
        elif self._source.company_names:
            self._swept.causes[Phrase("careers.list_unread")] += 1
        else:
            return False
        self._waiting.append(check)
        return True

    async def _walk(self, limit: int | None) -> bool:
        """Check up to `limit` jobs, and tell whether the list has ended."""
        count = 0
        async with aclosing(self._backend_jobs() if self._settings.backend else self._stored_jobs()) as checks:
            async for check in checks:
                if count == limit:
                    return False
                count += 1
                self._context.report_progress(f"sweep: job {count}")
                if not self._judge_by_lists(check):
                    await self._examine(check)
                decided = [each.verdict for each in self._waiting if each.verdict != UNKNOWN]
                if CLOSED not in decided or self._force:
                    await self._commit(len(self._waiting))
                elif len(decided) >= max(_BATCH, self._settings.min_closed):
                    if self._implausibility():
                        return False
                    # Those after the last live job may be the start of an outage, so they wait on.
                    lives = [at for at, each in enumerate(self._waiting, 1) if each.verdict == LIVE]
                    await self._commit(lives[-1] if lives else len(self._waiting))
        return True

    async def _examine(self, check: _Check) -> None:
        page: dict[str, Any] | None = None
        try:
            if check.url:
                fields = check.job.fields if check.job else {}
                record = {**fields.get("extra", {}), **fields, "url": check.url}
                page = await self._pages.fetch(*specs_for(self._source, record), record)
        except LoginFailure as failure:  # It says nothing about this job, so the cursor stays before it.
            raise _Stop(failure.message) from None
        except PageFailure as failure:
            self._reached |= failure.outcome is Outcome.BROKEN
            self._swept.causes[self._context.redact(failure.message)] += 1
            # A host that is cooling down was not asked, so the cursor stays before this job.
            if failure.outcome is not Outcome.LIMITED or isinstance(failure, Unreadable):
                self._waiting.append(check)
            await self._react(failure)
            return
        if page is None:
            self._swept.causes[Phrase("board.robots") if check.url else Phrase("board.no_address")] += 1
        else:
            self._reached = True
        if page:
            check.verdict = CLOSED if job_of(self._source, page).status == CLOSED else LIVE
            self._in_a_row.clear()
        self._waiting.append(check)

    async def _react(self, failure: PageFailure) -> None:
        outcome, context = failure.outcome, self._context
        self._in_a_row[outcome] += 1
        signs = sum((detail.signs for detail in all_details(self._source)), self._source.signs)
        challenged = (
            outcome is Outcome.BLOCKED and isinstance(failure, Unreadable) and is_challenge(failure.reply, signs)
        )
        cooldown = failure.until - context.clock() if failure.until else None
        must_cool_down = outcome is Outcome.LIMITED and (cooldown is None or cooldown > _COOLDOWN_WAITED_OUT)
        if challenged or must_cool_down or self._in_a_row[outcome] >= (_REFUSALS if outcome in BLOCKS else _FAILURES):
            if outcome is Outcome.BLOCKED:
                await cool_down_after_challenge(context, context.redact(failure.message))
            advice = Phrase("advice.login", source=self._source.name) if outcome is Outcome.LOGIN else None
            cause = joined([Phrase(f"board.outcome_{outcome}"), failure.message], by="common.colon")
            raise _Stop(joined([cause, advice], by="common.full_stop"))
        if cooldown:
            await asyncio.sleep(cooldown.total_seconds() + 0.05)

    def _implausibility(self) -> str | None:
        count = Counter(each.verdict for each in self._waiting)
        closed, decided = count[CLOSED], count[CLOSED] + count[LIVE]
        if self._force or not self._settings.is_implausible(closed, decided):
            return None
        example = next(each.url for each in self._waiting if each.verdict == CLOSED)
        return Phrase("board.implausible", n=closed, total=decided, url=example, source=self._source.name)

    async def _commit(self, count: int) -> None:
        settled, self._waiting = self._waiting[:count], self._waiting[count:]
        self._cursor = settled[-1].cursor if settled else self._cursor
        self._swept.verdicts.update(check.verdict for check in settled)
        await run_in_db_thread(
            self._store, [check for check in settled if check.verdict == CLOSED], self._context.clock()
        )

    def _store(self, closed: list[_Check], now: datetime) -> None:
        source, suffix = self._source, self._settings.suffix
        with writing():
            for check in closed:
                jobs.close_job(source.name, source.channel_number, check.job, check.remote_id, now)
                name = check.remote_id or (check.job.file_name if check.job else "")
                job_progress.save_closure(source.name, suffix, name, check.url or "", now)
            swept, remote = self._swept, self._settings.backend
            job_progress.save_cursor(
                source.name, suffix, remote, self._cursor, now, finished=swept.finished, stopped=swept.stopped
            )

    async def _stored_jobs(self) -> AsyncGenerator[_Check, None]:
        last = int(self._cursor)
        while batch := await run_in_db_thread(jobs.open_jobs_after, self._source.name, last):
            for job in batch:
                yield _Check(str(job.id), job.fields["url"], job)
            last = batch[-1].id

    async def _backend_jobs(self) -> AsyncGenerator[_Check, None]:
        last, been = self._cursor, set()
        while last not in been:
            been.add(last)
            asked = {"lastId": last, "comFrom": self._source.channel_number, "suffix": self._settings.suffix}
            try:
                page = await self._backend.ask("job_links", asked, links_of)
            except NoAnswer as failure:
                raise _Stop(Phrase("backend.call_failed", call="jobLinks", cause=str(failure))) from None
            # Only if `lastId` is a job's id can the cursor stand in the middle of a page.
            by_job = bool(page.links) and page.last_id == page.links[-1][0]
            for at, (remote_id, url) in enumerate(page.links, 1):
                cursor = remote_id if by_job else page.last_id if at == len(page.links) else last
                job = await run_in_db_thread(jobs.job_at, self._source.name, url) if url else None
                yield _Check(cursor or last, url, job, remote_id)
            if not page.has_next:
                return
            last = page.last_id or last
        raise _Stop(Phrase("backend.stuck"))
