"""Passes on a change to the jobs: sends the outbox, writes the archive and the jobs page, and pushes new jobs."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime

from browser_crawler.clock import Clock
from browser_crawler.config.workspace import Workspace
from browser_crawler.errors import CrawlerError
from browser_crawler.i18n import Phrase
from browser_crawler.jobs.archive import sync_archive
from browser_crawler.jobs.delivery import DeliveryResult, deliver
from browser_crawler.jobs.pushes import push_new_jobs
from browser_crawler.jobs.report import write_page
from browser_crawler.store.database import db
from browser_crawler.store.outages import retry_transaction


@dataclass
class SyncResult:
    sent: DeliveryResult | None = None  # None without a back end.
    failures: list[str] = field(default_factory=list)


async def deliver_and_export(workspace: Workspace, clock: Clock, tried_before: datetime | None = None) -> SyncResult:
    """Runs every step, even after one fails. `tried_before` is as for `deliver`."""
    result = SyncResult()
    try:
        if workspace.settings.jobs.backend.takes_records:
            result.sent = await deliver(workspace, clock, tried_before)
            if result.sent.reasons:
                result.failures.append(Phrase("backend.undelivered", sent=str(result.sent)))
    finally:  # Also after Ctrl-C, so that the tree shows what was sent.
        result.failures += await asyncio.to_thread(_export, workspace, clock())
    return result


def _export(workspace: Workspace, now: datetime) -> list[str]:
    """Writes the archive and the page, pushes new jobs, and returns the failures.

    It has its own connection, since a large archive would keep the crawls' database thread waiting.
    """
    failures: list[str] = []
    steps: dict[str, Callable[[], object]] = {
        Phrase("board.archive"): lambda: sync_archive(workspace),
        Phrase("board.page"): lambda: write_page(workspace, now),
        Phrase("board.pushing"): lambda: failures.extend(push_new_jobs(workspace, now)),
    }
    with db.connection_context():
        for name, step in steps.items():
            try:
                retry_transaction(step)
            except (CrawlerError, OSError) as error:
                failures.append(Phrase("common.labelled", label=name, text=str(error)))
    return failures
