"""Gives the scheduler its tasks for job boards besides crawling. Slow imports are late, since every tick asks."""

from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from browser_crawler import eventloop
from browser_crawler.config.workspace import Workspace

if TYPE_CHECKING:
    from browser_crawler.crawling.engine import Engine
    from browser_crawler.sources.format import Source

_SYNC_EVERY = timedelta(minutes=15)


def due(workspace: Workspace, now: datetime) -> bool:
    """Returns whether a record is due for its next try, or the jobs page is some minutes old."""
    from browser_crawler.config.job_paths import page_path
    from browser_crawler.store import job_progress, outbox

    if workspace.settings.jobs.backend.takes_records and outbox.any_due(now):
        return True
    page = page_path(workspace)
    is_fresh = page.exists() and abs(now.timestamp() - page.stat().st_mtime) < _SYNC_EVERY.total_seconds()
    return not is_fresh and job_progress.any_jobs()


def run(workspace: Workspace, now: datetime) -> list[str]:
    """Sends the outbox, updates the archive and the page, and pushes new jobs. Returns what failed."""
    from browser_crawler.jobs.sync import deliver_and_export
    from browser_crawler.store.locks import try_local_lock

    with try_local_lock(workspace.data, "jobs:chore") as held:  # The outbox and pushes have their own.
        return eventloop.run(deliver_and_export(workspace, lambda: now)).failures if held else []


def sweep_due(workspace: Workspace, board: str, now: datetime) -> bool:
    settings = workspace.settings.jobs.sweep
    if not settings.scheduled:
        return False
    from browser_crawler.store import job_progress

    if cursor := job_progress.cursor_of(board, settings.suffix, settings.backend):
        return not timedelta() <= now - cursor.updated < settings.every
    return settings.backend or job_progress.any_to_sweep(board, seen_before=now - settings.every)


async def sweep(engine: "Engine", source: "Source") -> list[str]:
    """Checks the next of a board's open jobs, and reports the closed ones. Returns what failed.

    It raises if it can't begin: only a recorded failure keeps it from being due again at the next tick.
    """
    from browser_crawler.jobs.sweep import sweep_board
    from browser_crawler.jobs.sync import deliver_and_export

    swept = await sweep_board(engine, source, engine.workspace.settings.jobs.sweep)
    stopped = [f"{source.name}: the sweep stopped: {swept.stopped}"] if swept.stopped else []
    return stopped + (await deliver_and_export(engine.workspace, engine.clock)).failures
