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
from browser_crawler.scheduler.crawls import Crawls
from browser_crawler.scheduler.edits import ConfigWatcher
from browser_crawler.scheduler.logs import repeat
from browser_crawler.scheduler.tasks import Chores
from browser_crawler.scheduler.timetable import Timetable, Timing
from browser_crawler.store.database import run_in_db_thread
from browser_crawler.store.locks import RUN_LOCK, await_database, try_local_lock, try_lock
from browser_crawler.store.outages import DatabaseAway, LockLost

if TYPE_CHECKING:
    from browser_crawler.scheduler.queue.dispatch import Dispatcher

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Pace:
    """In seconds."""

    look: float = 5  # Between looks at the files, the clock and the chores.
    stagger: float = 3  # Between the starts of two sources, unless there are too many for that.
    again: float = 60  # Before going back to a source that another run held.
    # A due edition waits for the crawls that are due with it, as all are after a night asleep: this long after the
    # last of them has started, and no longer than the other in all.
    edition_grace: float = 20
    edition_limit: float = 300


class Daemon:
    """The workspace's database must be open. With a dispatcher, workers crawl."""

    def __init__(
        self,
        workspace: Workspace,
        clock: Clock = utc_now,
        chores: Chores | None = None,
        pace: Pace | None = None,
        dispatcher: "Dispatcher | None" = None,
    ) -> None:
        self._clock, self._pace = clock, pace or Pace()
        self._chores, self._crawls = chores or Chores(clock), Crawls(clock)
        self._workspace, self._edits, self._dispatcher = workspace, ConfigWatcher(workspace), dispatcher
        self._timetable = Timetable(workspace)
        self._going: set[str] = set()
        self._not_before: dict[str, float] = {}
        self._next_start, self._standing_by = 0.0, False
        self._crawl_ended = asyncio.Event()
        self._edition_wait: _EditionWait | None = None

    async def run(self) -> None:
        """Until it is cancelled. Returns at once if the workspace has a daemon already."""
        with try_local_lock(self._workspace.data, "daemon") as only:
            if not only:
                log.info("Skipped: another `bc run` is already running in %s.", self._workspace.home)
                return
            log.info("Workspace: %s; sources: %d. Ctrl-C stops.", self._workspace.home, len(self._timetable.timings))
            await repeat("run", self._lead, self._pace.look, self._pace.look)

    async def _lead(self) -> None:
        """A tick that is under way ends first. So must a daemon on another machine, for which this one stands by."""
        await run_in_db_thread(await_database)
        with try_lock(RUN_LOCK) as held:
            if held:
                self._standing_by = False
                await self._work()
            elif not self._standing_by:
                self._standing_by = True
                log.info("Another run is at work on this database. This one takes over when it ends.")

    async def _work(self) -> None:
        look = self._pace.look
        try:
            async with asyncio.TaskGroup() as group:
                start = (
                    partial(self._queue_due, self._dispatcher) if self._dispatcher else partial(self._start_due, group)
                )
                group.create_task(repeat("schedule", start, 0, look))
                group.create_task(repeat("chores", self._do_chores, look, look))
                group.create_task(self._watch_lock())
        except* LockLost:
            log.warning("The database was away for too long, so the schedule begins afresh.")
        finally:
            await self._chores.stop()

    async def _watch_lock(self) -> None:
        while True:
            await asyncio.sleep(self._pace.look)
            try:
                await run_in_db_thread(await_database)
            except LockLost:
                raise
            except DatabaseAway:
                continue

    async def _queue_due(self, dispatcher: "Dispatcher") -> None:
        self._reload()
        await run_in_db_thread(dispatcher.queue_due, self._timetable, self._clock())
        if await run_in_db_thread(dispatcher.crawled_since_asked, self._workspace):
            self._chores.site_stale = True
        await asyncio.sleep(self._pace.look)

    async def _start_due(self, group: asyncio.TaskGroup) -> None:
        self._crawl_ended.clear()
        self._reload()
        timetable, until = self._timetable, time.monotonic() + self._pace.look
        waiting = await self._waiting()
        # Sources may start twice as fast as they fall due, so that a backlog always clears.
        rate = sum(1 / timing.every.total_seconds() for timing in timetable.timings.values())
        for timing in waiting:
            if len(self._going) >= self._workspace.settings.parallel or self._next_start > until:
                break
            await asyncio.sleep(self._next_start - time.monotonic())
            self._next_start = time.monotonic() + min(self._pace.stagger, 1 / rate / 2)
            self._going.add(timing.name)
            group.create_task(self._crawl(timetable, timing))
        pause = until - time.monotonic()
        if soon := await run_in_db_thread(timetable.next_after, self._clock()):
            pause = min(pause, soon.total_seconds())
        with suppress(TimeoutError):
            async with asyncio.timeout(pause):  # Python 3.11's wait_for can swallow the signal to stop.
                await self._crawl_ended.wait()

    async def _waiting(self) -> list[Timing]:
        due, now = await run_in_db_thread(self._timetable.due, self._clock()), time.monotonic()
        return [each for each in due if each.name not in self._going and self._not_before.get(each.name, 0) <= now]

    async def _crawl(self, timetable: Timetable, timing: Timing) -> None:
        name, again = timing.name, min(self._pace.again, timing.every.total_seconds())
        self._not_before[name] = time.monotonic() + again
        try:
            await self._crawls.do_due(timetable, timing)
            with suppress(Exception):  # If the database is away, the pause stands.
                if not await run_in_db_thread(timetable.has_work, timing, self._clock):
                    del self._not_before[name]
        finally:
            self._chores.site_stale = True
            self._going.discard(name)
            self._crawl_ended.set()
            if self._edition_wait:
                self._edition_wait.names.discard(name)

    async def _do_chores(self) -> None:
        await self._chores.do_due(self._timetable, edition=await self._edition_may_go())

    async def _edition_may_go(self) -> bool:
        if not await run_in_db_thread(edition_due, self._workspace, self._clock()):
            self._edition_wait = None
            return False
        now, pace = time.monotonic(), self._pace
        waiting = {timing.name for timing in await self._waiting()}
        if self._edition_wait is None:
            self._edition_wait = _EditionWait(waiting | self._going, now, now + pace.edition_grace)
        wait = self._edition_wait
        wait.names &= waiting | self._going
        if wait.names & waiting:
            wait.until = min(now + pace.edition_grace, wait.since + pace.edition_limit)
        return not wait.names or now >= wait.until

    def _reload(self) -> None:
        self._workspace = self._edits.read_again() or self._workspace
        self._timetable = Timetable(self._workspace)


@dataclass
class _EditionWait:
    names: set[str]
    since: float
    until: float
