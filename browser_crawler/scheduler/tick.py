"""`bc run --once`: do whatever is due."""

import asyncio
import logging
from typing import TYPE_CHECKING

from browser_crawler.clock import Clock, format_duration, utc_now
from browser_crawler.config.workspace import Workspace
from browser_crawler.digest.editions import edition_due
from browser_crawler.scheduler.crawls import Crawls
from browser_crawler.scheduler.tasks import Chores
from browser_crawler.scheduler.timetable import Timetable
from browser_crawler.store.database import db, on_postgres, run_in_db_thread
from browser_crawler.store.locks import RUN_LOCK, try_lock
from browser_crawler.store.workers import open_tasks

if TYPE_CHECKING:
    from browser_crawler.scheduler.queue.dispatch import Dispatcher

# No other tick starts while this one lasts, so long crawls must not keep the chores waiting, nor a chore hang for ever.
CHORES_AFTER_SECONDS = 300
LONGEST_CHORE_SECONDS = 1800
EDITION_WAITS_SECONDS = 60  # For queued crawls.

log = logging.getLogger(__name__)


async def tick(
    workspace: Workspace, clock: Clock = utc_now, chores: Chores | None = None, dispatcher: "Dispatcher | None" = None
) -> bool:
    """Whether all went well. The workspace's database must be open. With a dispatcher, workers crawl."""
    with try_lock(RUN_LOCK) as held:
        if not held:
            log.info("Skipped: another run is already running in %s.", db.database if on_postgres() else workspace.home)
            return True
        timetable, chores = Timetable(workspace, lenient=True), chores or Chores(clock)
        try:
            if dispatcher:
                crawled = await _queue_due(timetable, clock, chores, dispatcher)
            else:
                crawled = await _crawl_due(timetable, clock, chores)
            await chores.do_due(timetable)
            if stuck := await chores.wait(LONGEST_CHORE_SECONDS):
                log.error("%s: no end after %d minutes", ", ".join(stuck), LONGEST_CHORE_SECONDS // 60)
        finally:
            await chores.stop()
        if not crawled:
            wait = await run_in_db_thread(timetable.next_after, clock())
            coming = f" The next crawl is in {format_duration(wait)}." if wait else ""
            log.info("%s is due.%s", "No source" if chores.worked else "Nothing", coming)
        return all(crawled) and not chores.failed and not stuck


async def _queue_due(timetable: Timetable, clock: Clock, chores: Chores, dispatcher: "Dispatcher") -> list[bool]:
    await run_in_db_thread(dispatcher.queue_due, timetable, clock())
    tasks = await run_in_db_thread(open_tasks)
    if await run_in_db_thread(edition_due, timetable.workspace, clock()):
        await dispatcher.await_tasks(EDITION_WAITS_SECONDS)
    chores.site_stale = await run_in_db_thread(dispatcher.crawled_since_asked, timetable.workspace)
    return [True] * len(tasks)


async def _crawl_due(timetable: Timetable, clock: Clock, chores: Chores) -> list[bool]:
    crawls, due = Crawls(clock), await run_in_db_thread(timetable.due, clock())
    if due:
        log.info("Workspace: %s; sources due: %d", timetable.workspace.home, len(due))
    async with asyncio.TaskGroup() as group:
        tasks = [group.create_task(crawls.do_due(timetable, timing)) for timing in due]
        while tasks and (await asyncio.wait(tasks, timeout=CHORES_AFTER_SECONDS))[1]:
            chores.site_stale = True
            await chores.do_due(timetable)
    chores.site_stale = bool(due)
    return [task.result() for task in tasks]
