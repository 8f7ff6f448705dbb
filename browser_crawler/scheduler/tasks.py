"""The periodic tasks that follow the crawls. Each runs in its own thread, so none can stop or hold up another."""

import asyncio
import logging
import threading
import time
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from datetime import datetime

from browser_crawler.clock import Clock
from browser_crawler.config.workspace import Workspace
from browser_crawler.digest.editions import edition_due, edition_path, make_due_edition
from browser_crawler.digest.staleness import site_is_stale
from browser_crawler.jobs import tasks as jobs
from browser_crawler.notify import tasks as notify
from browser_crawler.publish import tasks as publish
from browser_crawler.scheduler import housekeeping
from browser_crawler.scheduler.logs import explain
from browser_crawler.scheduler.schedule import Schedule
from browser_crawler.store.database import db
from browser_crawler.store.outages import retry_transaction

# How long the next task waits for one that is still going: a push should link to a page that has been published.
WAIT_SECONDS = 30.0
RETRY_SECONDS = 60.0
STOPPING_SECONDS = 5.0

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class PeriodicTask:
    name: str
    due: Callable[[Workspace, datetime], bool]
    run: Callable[[Workspace, datetime], list[str]]  # Returns what failed.


AFTER_EDITION = (
    PeriodicTask("publish", publish.due, publish.run),
    PeriodicTask("push", notify.due, notify.run),
    PeriodicTask("jobs", jobs.due, jobs.run),
    PeriodicTask("housekeeping", housekeeping.due, housekeeping.run),
)


class TaskRunner:
    """Runs the periodic tasks in order: the site, the edition, and then `later`."""

    def __init__(
        self, clock: Clock, later: Sequence[PeriodicTask] = AFTER_EDITION, wait_seconds: float = WAIT_SECONDS
    ) -> None:
        self.site_stale = False
        self.worked = self.failed = False
        self._clock, self._wait_seconds = clock, wait_seconds
        self._sources: Collection[str] = ()
        self._site = PeriodicTask(
            "site", lambda workspace, _: self.site_stale or site_is_stale(workspace), self._refresh_site
        )
        self._edition = PeriodicTask("edition", edition_due, self._make_edition)
        self._later = later
        self._running: dict[str, asyncio.Future[None]] = {}
        self._retry_at: dict[str, float] = {}

    async def do_due(self, schedule: Schedule, *, edition: bool = True) -> None:
        """Start each task that is due, except one that is still running or has only just failed."""
        self._sources = {name for name, entry in schedule.sources.items() if entry.kind == "news"}
        for task in (self._site, *([self._edition] if edition else []), *self._later):
            earlier = self._running.get(task.name)
            if (earlier is None or earlier.done()) and time.monotonic() >= self._retry_at.get(task.name, 0):
                ended: Future[None] = Future()
                self._running[task.name] = asyncio.wrap_future(ended)
                # A daemon thread, so that a task that hangs can't keep the process from ending.
                threading.Thread(target=self._do, args=(task, schedule.workspace, ended), daemon=True).start()
                await asyncio.wait([self._running[task.name]], timeout=self._wait_seconds)

    async def wait(self, seconds: float) -> list[str]:
        """Wait for the running tasks, and return the names of those that have not ended."""
        if running := [future for future in self._running.values() if not future.done()]:
            await asyncio.wait(running, timeout=seconds)
        return [name for name, future in self._running.items() if not future.done()]

    async def stop(self) -> None:
        for name in await self.wait(STOPPING_SECONDS):
            log.warning("%s: left unfinished; the next run takes it up", name)

    def _do(self, task: PeriodicTask, workspace: Workspace, ended: Future[None]) -> None:
        failures = []
        try:
            failures = retry_transaction(self._do_if_due, task, workspace)
        except Exception as error:
            failures = [explain(error, task.name)]
        finally:
            for failure in failures:
                log.error("%s: %s", task.name, failure)
                self.failed, self._retry_at[task.name] = True, time.monotonic() + RETRY_SECONDS
            db.close()  # This thread's own connection.
            ended.set_result(None)

    def _do_if_due(self, task: PeriodicTask, workspace: Workspace) -> list[str]:
        if not task.due(workspace, self._clock()):
            return []
        self.worked = True
        return task.run(workspace, self._clock())

    def _refresh_site(self, workspace: Workspace, now: datetime) -> list[str]:
        from browser_crawler.digest.site import write_site

        self.site_stale = False
        write_site(workspace, now, sources=self._sources)
        return []

    def _make_edition(self, workspace: Workspace, now: datetime) -> list[str]:
        if day := make_due_edition(workspace, now, sources=self._sources):
            log.info("edition: %s", edition_path(workspace, day))
        return []
