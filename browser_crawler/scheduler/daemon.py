"""`bc run`: stay up, and do each thing as it falls due.

It never sleeps long, and asks the wall clock each time it wakes, so a suspend or a change of the clock loses nothing.
Its own short pauses are on the monotonic clock.
"""

import asyncio
import logging
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from browser_crawler.clock import Clock, utc_now
from browser_crawler.config.workspace import Workspace
from browser_crawler.digest.editions import edition_due
from browser_crawler.scheduler.config_watcher import ConfigWatcher
from browser_crawler.scheduler.crawls import CrawlRunner
from browser_crawler.scheduler.logs import repeat
from browser_crawler.scheduler.schedule import Schedule, SourceSchedule
from browser_crawler.scheduler.tasks import TaskRunner
from browser_crawler.store.database import run_in_db_thread
from browser_crawler.store.locks import RUN_LOCK, await_database, try_local_lock, try_lock
from browser_crawler.store.outages import DatabaseAway, LockLost

if TYPE_CHECKING:
    from browser_crawler.scheduler.queue.dispatch import Dispatcher

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Intervals:
    """How often the daemon checks for work and how long it waits, in seconds."""

    poll: float = 5  # Between checks of the files, the clock and the periodic tasks.
    stagger: float = 3  # Between the starts of two sources, unless there are too many for that.
    retry: float = 60  # Before going back to a source that another run held.
    # A due edition waits for the crawls that are due with it, as all are after a night asleep: this long after the
    # last of them has started, and no longer than the other in all.
    edition_grace: float = 20
    edition_limit: float = 300


class Daemon:
    """Runs crawls and periodic tasks as they fall due.

    The workspace's database must be open. With a dispatcher, crawls are queued for workers instead.
    """

    def __init__(
        self,
        workspace: Workspace,
        clock: Clock = utc_now,
        runner: TaskRunner | None = None,
        intervals: Intervals | None = None,
        dispatcher: "Dispatcher | None" = None,
    ) -> None:
        self._clock, self._intervals = clock, intervals or Intervals()
        self._runner, self._crawls = runner or TaskRunner(clock), CrawlRunner(clock)
        self._workspace, self._config, self._dispatcher = workspace, ConfigWatcher(workspace), dispatcher
        self._schedule = Schedule(workspace)
        self._running: set[str] = set()
        self._not_before: dict[str, float] = {}
        self._next_start, self._standing_by = 0.0, False
        self._crawl_ended = asyncio.Event()
        self._edition_wait: _EditionWait | None = None

    async def run(self) -> None:
        """Run until cancelled. Returns at once if the workspace has a daemon already."""
        with try_local_lock(self._workspace.data, "daemon") as only:
            if not only:
                log.info("Skipped: another `bc run` is already running in %s.", self._workspace.home)
                return
            log.info("Workspace: %s; sources: %d. Ctrl-C stops.", self._workspace.home, len(self._schedule.sources))
            await repeat("run", self._run_as_leader, self._intervals.poll, self._intervals.poll)

    async def _run_as_leader(self) -> None:
        """Do the work if the run lock is free. A tick, or a daemon on another machine, may hold it."""
        await run_in_db_thread(await_database)
        with try_lock(RUN_LOCK) as held:
            if held:
                self._standing_by = False
                await self._work()
            elif not self._standing_by:
                self._standing_by = True
                log.info("Another run is at work on this database. This one takes over when it ends.")

    async def _work(self) -> None:
        poll = self._intervals.poll
        try:
            async with asyncio.TaskGroup() as group:
                start = (
                    partial(self._queue_due, self._dispatcher) if self._dispatcher else partial(self._start_due, group)
                )
                group.create_task(repeat("schedule", start, 0, poll))
                group.create_task(repeat("tasks", self._run_tasks, poll, poll))
                group.create_task(self._watch_lock())
        except* LockLost:
            log.warning("The database was away for too long, so the schedule begins afresh.")
        finally:
            await self._runner.stop()

    async def _watch_lock(self) -> None:
        while True:
            await asyncio.sleep(self._intervals.poll)
            try:
                await run_in_db_thread(await_database)
            except LockLost:
                raise
            except DatabaseAway:
                continue

    async def _queue_due(self, dispatcher: "Dispatcher") -> None:
        self._reload()
        await run_in_db_thread(dispatcher.queue_due, self._schedule, self._clock())
        if await run_in_db_thread(dispatcher.crawled_since_asked, self._workspace):
            self._runner.site_stale = True
        await asyncio.sleep(self._intervals.poll)

    async def _start_due(self, group: asyncio.TaskGroup) -> None:
        self._crawl_ended.clear()
        self._reload()
        schedule, until = self._schedule, time.monotonic() + self._intervals.poll
        waiting = await self._waiting()
        # Sources may start twice as fast as they fall due, so that a backlog always clears.
        rate = sum(1 / entry.every.total_seconds() for entry in schedule.sources.values())
        for entry in waiting:
            if len(self._running) >= self._workspace.settings.parallel or self._next_start > until:
                break
            await asyncio.sleep(self._next_start - time.monotonic())
            self._next_start = time.monotonic() + min(self._intervals.stagger, 1 / rate / 2)
            self._running.add(entry.name)
            group.create_task(self._crawl(schedule, entry))
        pause = until - time.monotonic()
        if soon := await run_in_db_thread(schedule.next_after, self._clock()):
            pause = min(pause, soon.total_seconds())
        with suppress(TimeoutError):
            async with asyncio.timeout(pause):  # Python 3.11's wait_for can swallow the signal to stop.
                await self._crawl_ended.wait()

    async def _waiting(self) -> list[SourceSchedule]:
        due, now = await run_in_db_thread(self._schedule.due, self._clock()), time.monotonic()
        return [each for each in due if each.name not in self._running and self._not_before.get(each.name, 0) <= now]

    async def _crawl(self, schedule: Schedule, entry: SourceSchedule) -> None:
        name, again = entry.name, min(self._intervals.retry, entry.every.total_seconds())
        self._not_before[name] = time.monotonic() + again
        try:
            await self._crawls.do_due(schedule, entry)
            with suppress(Exception):  # If the database is away, the pause stands.
                if not await run_in_db_thread(schedule.has_work, entry, self._clock):
                    del self._not_before[name]
        finally:
            self._runner.site_stale = True
            self._running.discard(name)
            self._crawl_ended.set()
            if self._edition_wait:
                self._edition_wait.names.discard(name)

    async def _run_tasks(self) -> None:
        await self._runner.do_due(self._schedule, edition=await self._edition_is_ready())

    async def _edition_is_ready(self) -> bool:
        """Tell whether an edition is due and has waited long enough for the crawls that are due with it."""
        if not await run_in_db_thread(edition_due, self._workspace, self._clock()):
            self._edition_wait = None
            return False
        now, intervals = time.monotonic(), self._intervals
        waiting = {entry.name for entry in await self._waiting()}
        if self._edition_wait is None:
            self._edition_wait = _EditionWait(waiting | self._running, now, now + intervals.edition_grace)
        wait = self._edition_wait
        wait.names &= waiting | self._running
        if wait.names & waiting:
            wait.until = min(now + intervals.edition_grace, wait.since + intervals.edition_limit)
        return not wait.names or now >= wait.until

    def _reload(self) -> None:
        self._workspace = self._config.read_again() or self._workspace
        self._schedule = Schedule(self._workspace)


@dataclass
class _EditionWait:
    names: set[str]
    since: float
    until: float
