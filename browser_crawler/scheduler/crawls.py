"""Crawling due sources. Crawls that run at the same time share a browser, and the last to end closes it."""

import logging
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from browser_crawler.clock import Clock
from browser_crawler.config.workspace import Workspace
from browser_crawler.errors import Outcome
from browser_crawler.model.results import Result
from browser_crawler.scheduler.logs import explain
from browser_crawler.scheduler.schedule import Schedule, SourceSchedule, sweep_due
from browser_crawler.sources.catalog import load_source
from browser_crawler.sources.format import Source
from browser_crawler.store.database import run_in_db_thread
from browser_crawler.store.locks import await_database
from browser_crawler.store.outages import DatabaseAway
from browser_crawler.store.runs import record_run, source_state

if TYPE_CHECKING:
    from browser_crawler.api.crawler import Crawler

log = logging.getLogger(__name__)


class CrawlRunner:
    """Crawls and sweeps sources for a tick, the daemon or a worker, and logs how each went."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        # By the workspace object's identity: after an edit, new work gets a new crawler while the old one finishes.
        self._crawlers: dict[int, Crawler] = {}
        self._users: Counter[Crawler] = Counter()

    async def do_due(self, schedule: Schedule, entry: SourceSchedule) -> bool:
        def due() -> bool:
            return schedule.crawl_due(entry, source_state(entry.name), self._clock())

        return await self.do(schedule.workspace, entry.name, schedule.files, due)

    async def do(self, workspace: Workspace, name: str, files: dict[str, Path] | None, due: Callable[[], bool]) -> bool:
        """Crawl a source and sweep it, as far as each is due. Returns whether all went well.

        Work that can't even begin is recorded as the source's failure, so that it backs off and alerts fire.
        """
        source = None
        try:
            source = load_source(workspace, name, files)
            async with self.crawler_for(workspace) as crawler:
                await run_in_db_thread(await_database)
                succeeded = not await run_in_db_thread(due) or _log_result(await crawler.crawl_if_due(source, due))
                if source.kind == "jobs" and await run_in_db_thread(self._sweep_due, workspace, name):
                    succeeded &= await _sweep(crawler, source)
                return succeeded
        except DatabaseAway as error:
            log.error("%s: %s", name, error)
        except Exception as error:
            result = Result(name, Outcome.UNREACHABLE if source else Outcome.BROKEN, message=explain(error, name))
            await record_failure(result, source.title if source else None, self._clock)
        return False

    def _sweep_due(self, workspace: Workspace, name: str) -> bool:
        return sweep_due(workspace, name, source_state(name), self._clock())

    @asynccontextmanager
    async def crawler_for(self, workspace: Workspace) -> AsyncIterator["Crawler"]:
        """Lend the workspace's crawler, started. Its browser stays open for as long as anybody has it."""
        from browser_crawler.api.crawler import Crawler

        crawler = self._crawlers.get(id(workspace))
        if crawler is None:
            crawler = self._crawlers[id(workspace)] = Crawler.within(workspace, clock=self._clock)
        self._users[crawler] += 1
        try:
            await crawler.start()
            yield crawler
        finally:
            self._users[crawler] -= 1
            if not self._users[crawler]:
                del self._users[crawler], self._crawlers[id(workspace)]
                await crawler.close()


async def _sweep(crawler: "Crawler", source: Source) -> bool:
    log.info("%s: looking for closed jobs", source.name)
    failures = await crawler.sweep_on_schedule(source)
    for failure in failures:
        log.error("%s", failure)
    return not failures


async def record_failure(result: Result, title: str | None, clock: Clock) -> None:
    try:
        await run_in_db_thread(_record, result, title, clock())
    except Exception as error:
        log.error("%s: its failure could not be recorded: %s", result.source, explain(error, result.source))
    _log_result(result)


def _record(result: Result, title: str | None, now: datetime) -> None:
    known = source_state(result.source)
    record_run(result, title or (known.title if known else result.source), now, 0)


def _log_result(result: Result) -> bool:
    """Log the result, and return whether it is a good one."""
    counts = f"{result.found} found, {result.new} new" if result.found else ""
    parts = filter(None, [result.outcome, counts, result.message, result.evidence and f"see {result.evidence}"])
    level = logging.ERROR if result.outcome.failed else logging.WARNING if result.warning else logging.INFO
    log.log(level, "%s: %s", result.source, "; ".join(parts))
    return not result.outcome.failed
