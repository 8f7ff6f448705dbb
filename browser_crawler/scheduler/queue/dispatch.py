"""The scheduler's side: a task for each source that is due, and never two."""

import asyncio
import logging
import time
from contextlib import suppress
from datetime import datetime

from procrastinate.jobs import Job
from procrastinate.manager import JobManager

from browser_crawler.clock import utc_now
from browser_crawler.config.workspace import Workspace
from browser_crawler.files import write_atomic
from browser_crawler.scheduler.queue.connector import Connector
from browser_crawler.scheduler.schedule import Schedule
from browser_crawler.store.database import run_in_db_thread, writing
from browser_crawler.store.models import SourceState
from browser_crawler.store.runs import newest_run, source_states
from browser_crawler.store.workers import open_tasks, recent_workers

TASK = "crawl"
# Before queueing again what a worker took and left undone, as it does when a manual crawl has the source.
AGAIN_SECONDS = 60

log = logging.getLogger(__name__)


def last_attempt_of(state: SourceState | None) -> str | None:
    """Return the time of a source's last crawl, as text.

    A task carries it, so that a worker can tell that its crawl has been done already.
    """
    return state.last_attempt.isoformat() if state else None


class Dispatcher:
    """Puts the sources that are due on the queue."""

    def __init__(self) -> None:
        self._manager = JobManager(Connector())
        self._last: dict[str, tuple[Job, float]] = {}
        self._unserved: set[str] = set()

    def queue_due(self, schedule: Schedule, now: datetime) -> None:
        """Queue each due source that has no task, and cancel outdated tasks. Call it in the database thread."""
        # In this order: what a task did before it went is then seen, and is not queued again.
        tasks, states, had = open_tasks(), source_states(), set()
        for task in tasks:
            entry = schedule.sources.get(task.source)
            stale = not task.running and (entry is None or entry.queue != task.queue)
            if not (stale and self._manager.cancel_job_by_id(task.id, delete_job=True)):
                had.add(task.source)
        jobs = {
            entry.name: Job(
                task_name=TASK,
                queue=entry.queue,
                lock=None,
                queueing_lock=entry.name,
                task_kwargs={
                    "source": entry.name,
                    "crawl": schedule.crawl_due(entry, states.get(entry.name), now),
                    "after": last_attempt_of(states.get(entry.name)),
                },
            )
            for entry in schedule.due(now)
            if entry.name not in had
        }
        jobs = {name: job for name, job in jobs.items() if not self._was_just_queued(name, job)}
        if jobs:
            self._defer(jobs)
            log.info("Queued: %s", ", ".join(jobs) if len(jobs) <= 10 else f"{len(jobs)} sources")
        self._warn_of_unserved({task.queue for task in tasks if task.source in had} | {j.queue for j in jobs.values()})

    async def await_tasks(self, seconds: float) -> None:
        """Wait for the tasks that are open now and have a worker to go to."""
        served, waiting = await run_in_db_thread(_served_queues), await run_in_db_thread(open_tasks)
        awaited = {task.id for task in waiting if task.queue in served}
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while awaited & {task.id for task in await run_in_db_thread(open_tasks)}:
                    await asyncio.sleep(0.5)

    def crawled_since_asked(self, workspace: Workspace) -> bool:
        """Tell whether any machine has crawled since the last call. Call it in the database thread."""
        stamp, newest = workspace.data / "newest-run.txt", str(newest_run() or "")
        if newest == (stamp.read_text("ascii", "replace") if stamp.is_file() else ""):
            return False
        write_atomic(stamp, newest)
        return True

    def _was_just_queued(self, name: str, job: Job) -> bool:
        last, at = self._last.get(name, (None, 0.0))
        return last == job and time.monotonic() - at < AGAIN_SECONDS

    def _defer(self, jobs: dict[str, Job]) -> None:
        with writing():  # So that a lost connection has `call` begin again, from a fresh list of tasks.
            self._manager.batch_defer_jobs(list(jobs.values()))
        self._last |= {name: (job, time.monotonic()) for name, job in jobs.items()}

    def _warn_of_unserved(self, queues: set[str]) -> None:
        unserved = queues and queues - _served_queues()
        for queue in sorted(unserved - self._unserved):
            log.warning("No worker takes the queue %s. Start `bc worker --queue %s`.", queue, queue)
        self._unserved = unserved


def _served_queues() -> set[str]:
    now = utc_now()
    return {queue for worker in recent_workers(now) if worker.is_alive(now) for queue in worker.queues}
