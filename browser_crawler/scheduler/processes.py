"""The processes of `bc run` and `bc worker`. Whatever ends one is in the log, since nobody may be watching stderr."""

import logging
from collections.abc import Callable, Sequence

from browser_crawler import eventloop
from browser_crawler.api.workspace import open_workspace
from browser_crawler.config.workspace import Workspace
from browser_crawler.errors import CrawlerError, UsageError
from browser_crawler.scheduler.daemon import Daemon
from browser_crawler.scheduler.logs import explain, logging_to
from browser_crawler.scheduler.schedule import DEFAULT_QUEUE
from browser_crawler.scheduler.tick import tick
from browser_crawler.signals import Interrupted, run_until_stopped
from browser_crawler.sources.catalog import NAME
from browser_crawler.store.database import database_url, is_postgres

log = logging.getLogger(__name__)


def run_scheduler(workspace: Workspace, *, once: bool, queue: bool = False) -> int:
    """Run one tick or the daemon, and return the exit status."""

    def run() -> int:
        dispatcher = None
        if queue:
            from browser_crawler.scheduler.queue.dispatch import Dispatcher

            dispatcher = Dispatcher()
        try:
            if once:
                return 0 if run_until_stopped(tick(workspace, dispatcher=dispatcher)) else 1
            run_until_stopped(Daemon(workspace, dispatcher=dispatcher).run())
        except Interrupted as stop:
            log.info("%s", stop)
            return stop.exit_status if once else 0  # A signal is the daemon's proper end.
        return 0

    return _logged(workspace, run, queue=queue)


def run_worker(workspace: Workspace, queues: Sequence[str]) -> int:
    """Run a worker until a signal stops it, and return the exit status. Each of `queues` may be a list with commas."""
    names = [name.strip().lower() for each in queues for name in each.split(",")] or [DEFAULT_QUEUE]
    if not all(map(NAME.fullmatch, names)):
        raise UsageError("--queue: a queue's name has only letters, digits, - and _, and at most 64 of them.")

    def run() -> int:
        from browser_crawler.scheduler.queue.worker import QueueWorker

        eventloop.run(QueueWorker(workspace, list(dict.fromkeys(names))).run_until_signalled())
        return 0

    return _logged(workspace, run, queue=True)


def _logged(workspace: Workspace, run: Callable[[], int], *, queue: bool) -> int:
    """Call `run` with the log and the database open, and turn an error into a log line and an exit status."""
    with logging_to(workspace):
        try:
            _ = workspace.settings
            if queue and not is_postgres(database_url(workspace)):
                raise UsageError(
                    "The queue needs PostgreSQL. Set BC_DATABASE in .env to postgresql://USER:PASSWORD@HOST/NAME; "
                    "on one machine, a plain `bc run` needs no queue."
                )
            with open_workspace(workspace):
                if queue:
                    from browser_crawler.scheduler.queue.schema import prepare_queue

                    prepare_queue()
                return run()
        except Exception as error:
            log.error("%s", explain(error, "run"))
            return error.exit_status if isinstance(error, CrawlerError) else 1
