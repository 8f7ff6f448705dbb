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
from procrastinate.worker import Worker as Taker

from browser_crawler.clock import utc_now
from browser_crawler.config.workspace import Workspace
from browser_crawler.scheduler import housekeeping
from browser_crawler.scheduler.crawls import Crawls
from browser_crawler.scheduler.edits import ConfigWatcher
from browser_crawler.scheduler.logs import explain, repeat
from browser_crawler.scheduler.queue.connector import Connector
from browser_crawler.scheduler.queue.dispatch import TASK, mark_of
from browser_crawler.scheduler.queue.rescue import Rescue
from browser_crawler.scheduler.timetable import source_state
from browser_crawler.sources.catalog import source_files
from browser_crawler.store.database import db, run_in_db_thread
from browser_crawler.store.locks import await_database, try_lock
from browser_crawler.store.outages import DatabaseAway
from browser_crawler.store.workers import FORGOTTEN_AFTER, report_in, sign_off, task_lock

LOOK_SECONDS = 5.0
_POLL_SECONDS = 1.0

log = logging.getLogger(__name__)
# It would print tracebacks that nobody has cleared of secrets.
logging.getLogger("procrastinate").addHandler(logging.NullHandler())


class QueueWorker:
    """The workspace's database must be open, and its queue prepared."""

    def __init__(self, workspace: Workspace, queues: Sequence[str], look: float = LOOK_SECONDS) -> None:
        self._name, self._queues, self._look = f"{socket.gethostname()}:{os.getpid()}", queues, look
        self._workspace, self._edits, self._files = workspace, ConfigWatcher(workspace), source_files(workspace)
        self._slots = workspace.settings.parallel
        self._crawls, self._warm = Crawls(utc_now), AsyncExitStack()
        self._in_hand: dict[asyncio.Task[Any] | None, str] = {}
        self._stopping = asyncio.Event()
        app = procrastinate.App(connector=Connector())
        app.task(name=TASK, pass_context=True)(self._do)
        self._taker = Taker(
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
        """The first time, the work in hand is finished. The second, it is broken off, and will be queued again."""
        if self._stopping.is_set():
            for task in filter(None, self._in_hand):
                task.cancel()
        elif self._in_hand:
            log.info("Finishing %s. A second signal stops at once.", ", ".join(self._in_hand.values()))
        self._stopping.set()
        self._taker.stop()  # type: ignore[no-untyped-call]

    async def run(self) -> None:
        """Raises at once if no browser starts: such a worker would only fail every source that it took."""
        try:
            await self._warm_up(self._workspace)
            await self._report_in()
            log.info("Worker %s takes %s, %d at a time.", self._name, ", ".join(self._queues), self._slots)
            steps = {"worker": self._report_in, "settings": self._reload, "takeover": Rescue().look}
            steps["housekeeping"] = self._tidy
            async with asyncio.TaskGroup() as group:
                beside = [group.create_task(repeat(*step, self._look, self._look)) for step in steps.items()]
                await self._take_tasks()
                for task in beside:
                    task.cancel()
        finally:
            await self._warm.aclose()
        with suppress(DatabaseAway):
            await run_in_db_thread(sign_off, self._name)
        log.info("Stopped.")

    async def _take_tasks(self) -> None:
        while not self._stopping.is_set():
            try:
                await self._taker.run()  # type: ignore[no-untyped-call]
            except Exception as error:  # An outage that outlasts a statement's patience.
                log.error("queue: %s", explain(error, "queue"))
                await asyncio.sleep(_POLL_SECONDS)

    async def _do(self, context: procrastinate.JobContext, source: str, crawl: bool, after: str | None) -> None:
        self._in_hand[asyncio.current_task()] = source
        try:
            await run_in_db_thread(await_database)
            with try_lock(task_lock(context.job.id or 0)) as held:
                if held:  # A file that has only just come is looked for anew.
                    files = self._files if source in self._files else None
                    await self._crawls.do(self._workspace, source, files, partial(_still_due, source, crawl, after))
        except DatabaseAway as error:
            log.error("%s: %s", source, error)
        finally:
            del self._in_hand[asyncio.current_task()]

    async def _report_in(self) -> None:
        await run_in_db_thread(
            report_in, self._name, self._queues, self._slots, list(self._in_hand.values()), utc_now()
        )

    async def _tidy(self) -> None:
        """Its snapshots and evidence are on this machine, where no scheduler may be."""
        if housekeeping.due(self._workspace, now := utc_now()):
            for failure in await asyncio.to_thread(self._keep_house, now):
                log.error("housekeeping: %s", failure)

    def _keep_house(self, now: datetime) -> list[str]:
        with db.connection_context():
            return housekeeping.run(self._workspace, now)

    async def _reload(self) -> None:
        self._files = source_files(self._workspace)
        if fresh := self._edits.read_again():
            await self._warm_up(fresh)

    async def _warm_up(self, workspace: Workspace) -> None:
        """If this fails, the settings and the browser from before stay in use."""
        warm = AsyncExitStack()
        engine = await warm.enter_async_context(self._crawls.engine_for(workspace))
        # A few dead sites must not be taken for a dead network: nobody is waiting here, so every page gets its tries.
        engine.network.reached = True
        before, self._warm, self._workspace = self._warm, warm, workspace
        await before.aclose()


def _still_due(source: str, crawl: bool, after: str | None) -> bool:
    """Whether it is due was the scheduler's to say, by its own files and clock."""
    return crawl and mark_of(source_state(source)) == after
