"""Doing the work of due sources. What goes on at the same time shares a browser, and the last to end closes it."""

import asyncio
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
from browser_crawler.jobs import tasks as jobs
from browser_crawler.model.results import Result
from browser_crawler.scheduler.logs import explain
from browser_crawler.scheduler.schedule import Schedule, SourceSchedule, source_state, sweep_due
from browser_crawler.sources.catalog import load_source
from browser_crawler.sources.format import Source
from browser_crawler.store.database import run_in_db_thread
from browser_crawler.store.locks import await_database
from browser_crawler.store.outages import DatabaseAway
from browser_crawler.store.runs import record_run

if TYPE_CHECKING:
    from browser_crawler.crawl.engine import Engine

log = logging.getLogger(__name__)


class Crawls:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        # By the workspace object's identity: after an edit, new work gets a new engine while the old one finishes.
        self._engines: dict[int, Engine] = {}
        self._ready: dict[Engine, asyncio.Task[None]] = {}
        self._users: Counter[Engine] = Counter()
        self._launching = asyncio.Lock()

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
            async with self.engine_for(workspace) as engine:
                await run_in_db_thread(await_database)
                succeeded = _log_result(await engine.crawl(source, due=due)) if await run_in_db_thread(due) else True
                if source.kind == "jobs" and await run_in_db_thread(self._sweep_due, workspace, name):
                    succeeded &= await _sweep(engine, source)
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
    async def engine_for(self, workspace: Workspace) -> AsyncIterator["Engine"]:
        """Its browser stays open for as long as anybody is inside."""
        from browser_crawler.crawl.engine import Engine

        engine = self._engines.get(id(workspace))
        if engine is None:
            engine = self._engines[id(workspace)] = Engine(workspace, clock=self._clock)
            self._ready[engine] = asyncio.create_task(self._prepare(engine))
        self._users[engine] += 1
        try:
            await asyncio.shield(self._ready[engine])
            yield engine
        finally:
            self._users[engine] -= 1
            if not self._users[engine]:
                del self._users[engine], self._engines[id(workspace)]
                await self._close(engine)

    async def _prepare(self, engine: "Engine") -> None:
        async with self._launching:  # A launch knows its driver as the newest child process.
            await engine.prepare()

    async def _close(self, engine: "Engine") -> None:
        async def close() -> None:
            await asyncio.gather(self._ready.pop(engine), return_exceptions=True)
            await engine.pool.close()

        closing = asyncio.create_task(close())
        try:
            await asyncio.shield(closing)
        finally:  # A signal that comes just now must not leave the browser behind.
            await closing


async def _sweep(engine: "Engine", source: Source) -> bool:
    log.info("%s: looking for closed jobs", source.name)
    failures = await jobs.sweep(engine, source)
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
    """Logs the result, and returns whether it is a good one."""
    counts = f"{result.found} found, {result.new} new" if result.found else ""
    parts = filter(None, [result.outcome, counts, result.message, result.evidence and f"see {result.evidence}"])
    level = logging.ERROR if result.outcome.failed else logging.WARNING if result.warning else logging.INFO
    log.log(level, "%s: %s", result.source, "; ".join(parts))
    return not result.outcome.failed
