"""Taking over from a worker that has died. Procrastinate leaves its tasks marked as running."""

import logging

from procrastinate.jobs import Status
from procrastinate.manager import JobManager

from browser_crawler.clock import utc_now
from browser_crawler.errors import Outcome
from browser_crawler.i18n import Phrase
from browser_crawler.model.results import Result
from browser_crawler.scheduler.crawls import record_failure
from browser_crawler.scheduler.queue.connector import Connector
from browser_crawler.store.database import run_in_db_thread
from browser_crawler.store.locks import await_database, try_lock
from browser_crawler.store.workers import Task, open_tasks, unattended_tasks

DEATHS_ALLOWED = 3

log = logging.getLogger(__name__)


class TaskRecovery:
    """Queues again the tasks of workers that have died."""

    def __init__(self) -> None:
        self._manager = JobManager(Connector())
        self._suspected: set[Task] = set()

    async def check(self) -> None:
        """Retry or give up each task that had no worker at this check and the one before.

        One check is not enough: every task looks like that for a moment, before and after its worker has its lock.
        """
        await run_in_db_thread(await_database)
        before, self._suspected = self._suspected, await run_in_db_thread(unattended_tasks)
        for task in sorted(before & self._suspected):
            with try_lock(task.lock) as free:
                if free and task in await run_in_db_thread(open_tasks, only_running=True):
                    await (self._retry(task) if task.deaths + 1 < DEATHS_ALLOWED else self._give_up(task))

    async def _retry(self, task: Task) -> None:
        log.warning("%s: its worker has gone, so it is queued again", task.source)
        # Last tries run one at a time, so that a source which kills its workers takes no other down with it.
        lock = f"last try:{task.queue}" if task.deaths + 2 == DEATHS_ALLOWED else None
        await self._manager.retry_job_by_id_async(task.id, retry_at=utc_now(), priority=1, lock=lock)

    async def _give_up(self, task: Task) -> None:
        """End the task and record a failure of its source, which then backs off and raises an alert."""
        message = Phrase("cause.workers_died", n=DEATHS_ALLOWED)
        await record_failure(Result(task.source, Outcome.UNREACHABLE, message=message), None, utc_now)
        await self._manager.finish_job_by_id_async(task.id, Status.FAILED, delete_job=True)
