"""`bc run --once`: do whatever is due."""

import asyncio
import logging
from typing import TYPE_CHECKING

from browser_crawler.clock import Clock, format_duration, utc_now
from browser_crawler.config.workspace import Workspace
from browser_crawler.digest.editions import edition_due
from browser_crawler.scheduler.crawls import CrawlRunner
from browser_crawler.scheduler.schedule import Schedule
from browser_crawler.scheduler.tasks import TaskRunner
from browser_crawler.store.database import db, on_postgres, run_in_db_thread
from browser_crawler.store.locks import RUN_LOCK, try_lock
from browser_crawler.store.workers import open_tasks

if TYPE_CHECKING:
    from browser_crawler.scheduler.queue.dispatch import Dispatcher

# No other tick starts while this one lasts, so long crawls must not keep the tasks waiting, nor a task hang for ever.
TASKS_AFTER_SECONDS = 300
LONGEST_TASK_SECONDS = 1800
EDITION_WAITS_SECONDS = 60  # For queued crawls.

log = logging.getLogger(__name__)


async def tick(
    workspace: Workspace,
    clock: Clock = utc_now,
    runner: TaskRunner | None = None,
    dispatcher: "Dispatcher | None" = None,
) -> bool:
    """Do all that is due once, and return whether all went well.

    The workspace's database must be open. With a dispatcher, crawls are queued for workers instead.
    """
    with try_lock(RUN_LOCK) as held:
        if not held:
            log.info("Skipped: another run is already running in %s.", db.database if on_postgres() else workspace.home)
            return True
        schedule, runner = Schedule(workspace, lenient=True), runner or TaskRunner(clock)
        try:
            if dispatcher:
                crawled = await _queue_due(schedule, clock, runner, dispatcher)
            else:
                crawled = await _crawl_due(schedule, clock, runner)
            await runner.do_due(schedule)
            if stuck := await runner.wait(LONGEST_TASK_SECONDS):
                log.error("%s: no end after %d minutes", ", ".join(stuck), LONGEST_TASK_SECONDS // 60)
        finally:
            await runner.stop()
        if not crawled:
            wait = await run_in_db_thread(schedule.next_after, clock())
            coming = f" The next crawl is in {format_duration(wait)}." if wait else ""
            log.info("%s is due.%s", "No source" if runner.worked else "Nothing", coming)
        return all(crawled) and not runner.failed and not stuck


async def _queue_due(schedule: Schedule, clock: Clock, runner: TaskRunner, dispatcher: "Dispatcher") -> list[bool]:
    await run_in_db_thread(dispatcher.queue_due, schedule, clock())
    tasks = await run_in_db_thread(open_tasks)
    if await run_in_db_thread(edition_due, schedule.workspace, clock()):
        await dispatcher.await_tasks(EDITION_WAITS_SECONDS)
    runner.site_stale = await run_in_db_thread(dispatcher.crawled_since_asked, schedule.workspace)
    return [True] * len(tasks)


async def _crawl_due(schedule: Schedule, clock: Clock, runner: TaskRunner) -> list[bool]:
    crawls, due = CrawlRunner(clock), await run_in_db_thread(schedule.due, clock())
    if due:
        log.info("Workspace: %s; sources due: %d", schedule.workspace.home, len(due))
    async with asyncio.TaskGroup() as group:
        tasks = [group.create_task(crawls.do_due(schedule, entry)) for entry in due]
        while tasks and (await asyncio.wait(tasks, timeout=TASKS_AFTER_SECONDS))[1]:
            runner.site_stale = True
            await runner.do_due(schedule)
    runner.site_stale = bool(due)
    return [task.result() for task in tasks]
