"""`bc worker`: take tasks off the queue, and crawl them in a browser that stays open."""

import asyncio
import logging
import os
import signal
import socket
from collections.abc import Sequence
from contextlib import AsyncExitStack, suppress
from datetime import datetime
from functools import partial
from typing import Any

import procrastinate
from procrastinate.worker import Worker as ProcrastinateWorker

from browser_crawler.clock import utc_now
from browser_crawler.config.workspace import Workspace
from browser_crawler.scheduler import housekeeping
from browser_crawler.scheduler.config_watcher import ConfigWatcher
from browser_crawler.scheduler.crawls import CrawlRunner
from browser_crawler.scheduler.logs import explain, repeat
from browser_crawler.scheduler.queue.connector import Connector
from browser_crawler.scheduler.queue.dispatch import TASK, last_attempt_of
from browser_crawler.scheduler.queue.recovery import TaskRecovery
from browser_crawler.sources.catalog import source_files
from browser_crawler.store.database import db, run_in_db_thread
from browser_crawler.store.locks import await_database, try_lock
from browser_crawler.store.outages import DatabaseAway
from browser_crawler.store.runs import source_state
from browser_crawler.store.workers import FORGOTTEN_AFTER, report_in, sign_off, task_lock

CHECK_SECONDS = 5.0
_POLL_SECONDS = 1.0

log = logging.getLogger(__name__)
# It would print tracebacks that nobody has cleared of secrets.
logging.getLogger("procrastinate").addHandler(logging.NullHandler())


class QueueWorker:
    """CrawlRunner the sources that it takes off the queue. The database must be open, and its queue prepared."""

    def __init__(self, workspace: Workspace, queues: Sequence[str], poll: float = CHECK_SECONDS) -> None:
        self._name, self._queues, self._poll = f"{socket.gethostname()}:{os.getpid()}", queues, poll
        self._workspace, self._config, self._files = workspace, ConfigWatcher(workspace), source_files(workspace)
        self._slots = workspace.settings.parallel
        self._crawls, self._browser = CrawlRunner(utc_now), AsyncExitStack()
        self._running: dict[asyncio.Task[Any] | None, str] = {}
        self._stopping = asyncio.Event()
        app = procrastinate.App(connector=Connector())
        app.task(name=TASK, pass_context=True)(self._do)
        self._worker = ProcrastinateWorker(
            app,
            queues=queues,
            concurrency=self._slots,
            listen_notify=False,
            fetch_job_polling_interval=_POLL_SECONDS,
            delete_jobs="always",  # How each crawl ended is in the record of runs.
            install_signal_handlers=False,  # Its own don't work on Windows, and know no second signal.
            stalled_worker_timeout=FORGOTTEN_AFTER.total_seconds(),
        )

    async def run_until_signalled(self) -> None:
        loop = asyncio.get_running_loop()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: loop.call_soon_threadsafe(self.stop))
        await self.run()

    def stop(self) -> None:
        """Stop after the running crawls. A second call cancels them, and they will be queued again."""
        if self._stopping.is_set():
            for task in filter(None, self._running):
                task.cancel()
        elif self._running:
            log.info("Finishing %s. A second signal stops at once.", ", ".join(self._running.values()))
        self._stopping.set()
        self._worker.stop()  # type: ignore[no-untyped-call]

    async def run(self) -> None:
        """Take tasks until stopped. Raises at once if no browser starts, since every crawl would then fail."""
        try:
            await self._open_browser(self._workspace)
            await self._report_in()
            log.info("Worker %s takes %s, %d at a time.", self._name, ", ".join(self._queues), self._slots)
            steps = {"worker": self._report_in, "settings": self._reload, "takeover": TaskRecovery().check}
            steps["housekeeping"] = self._housekeep_if_due
            async with asyncio.TaskGroup() as group:
                background = [group.create_task(repeat(*step, self._poll, self._poll)) for step in steps.items()]
                await self._take_tasks()
                for task in background:
                    task.cancel()
        finally:
            await self._browser.aclose()
        with suppress(DatabaseAway):
            await run_in_db_thread(sign_off, self._name)
        log.info("Stopped.")

    async def _take_tasks(self) -> None:
        while not self._stopping.is_set():
            try:
                await self._worker.run()  # type: ignore[no-untyped-call]
            except Exception as error:  # An outage that outlasts a statement's patience.
                log.error("queue: %s", explain(error, "queue"))
                await asyncio.sleep(_POLL_SECONDS)

    async def _do(self, context: procrastinate.JobContext, source: str, crawl: bool, after: str | None) -> None:
        self._running[asyncio.current_task()] = source
        try:
            await run_in_db_thread(await_database)
            with try_lock(task_lock(context.job.id or 0)) as held:
                if held:  # A file that has only just come is looked for anew.
                    files = self._files if source in self._files else None
                    await self._crawls.do(self._workspace, source, files, partial(_still_due, source, crawl, after))
        except DatabaseAway as error:
            log.error("%s: %s", source, error)
        finally:
            del self._running[asyncio.current_task()]

    async def _report_in(self) -> None:
        await run_in_db_thread(
            report_in, self._name, self._queues, self._slots, list(self._running.values()), utc_now()
        )

    async def _housekeep_if_due(self) -> None:
        """Run housekeeping, since this machine has snapshots and evidence and may have no scheduler."""
        if housekeeping.due(self._workspace, now := utc_now()):
            for failure in await asyncio.to_thread(self._housekeep, now):
                log.error("housekeeping: %s", failure)

    def _housekeep(self, now: datetime) -> list[str]:
        with db.connection_context():
            return housekeeping.run(self._workspace, now)

    async def _reload(self) -> None:
        self._files = source_files(self._workspace)
        if fresh := self._config.read_again():
            await self._open_browser(fresh)

    async def _open_browser(self, workspace: Workspace) -> None:
        """Start a browser for these settings and keep it open. If that fails, the earlier one stays in use."""
        browser = AsyncExitStack()
        crawler = await browser.enter_async_context(self._crawls.crawler_for(workspace))
        # A few dead sites must not be taken for a dead network: nobody is waiting here, so every page gets its tries.
        await crawler.start(assume_online=True)
        before, self._browser, self._workspace = self._browser, browser, workspace
        await before.aclose()


def _still_due(source: str, crawl: bool, after: str | None) -> bool:
    """Tell whether the scheduler asked for a crawl, and nobody has crawled the source since."""
    return crawl and last_attempt_of(source_state(source)) == after
