import asyncio
import signal
import sys
import threading
from contextlib import asynccontextmanager
from datetime import timedelta

import psutil
import pytest

from browser_crawler.clock import utc_now
from browser_crawler.config.workspace import Workspace
from browser_crawler.scheduler.daemon import Daemon, Intervals
from browser_crawler.scheduler.logs import log_file
from browser_crawler.scheduler.queue.dispatch import Dispatcher
from browser_crawler.scheduler.queue.worker import QueueWorker
from browser_crawler.store.models import Run
from browser_crawler.store.stories import written_editions
from browser_crawler.store.workers import open_tasks, recent_workers
from tests.command import bc
from tests.crawling import api, entries, stored, write_source
from tests.jobs.board import Board, stored_jobs
from tests.postgres import PASSWORD
from tests.scheduler.conftest import configure, until
from tests.scheduler.queue.test_queue import dispatch
from tests.scheduler.test_command import started
from tests.website import Answer


@asynccontextmanager
async def working(workspace):
    worker = QueueWorker(Workspace(workspace.home), ["default"], poll=0.1)
    running = asyncio.create_task(worker.run())
    try:
        yield
    finally:
        worker.stop()
        await running


def held_back(site):
    """The site answers once the event is set."""
    go = threading.Event()
    site["/"] = lambda hit: go.wait(200) and entries()
    return go


def runs():
    return [(run.source, run.outcome, run.new) for run in Run.select().order_by(Run.id)]


async def test_a_killed_workers_task_is_taken_over(workspace, site, queue):
    go = held_back(site)
    write_source(workspace, f"timeout = 200\n{api(site.url())}")
    configure(workspace, "news")
    assert "Queued: news" in bc(workspace, "run", "--queue", "--once").stderr
    with started(workspace, "worker") as first:
        await until(lambda: site.hits)
        first.kill()
    go.set()
    async with working(workspace):
        await until(lambda: not open_tasks())
    assert (runs(), len(site.hits), len(stored())) == ([("news", "ok", 3)], 2, 3)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGTERM to send")
async def test_the_work_in_hand_outlasts_sigterm_and_a_restart_of_the_database(workspace, site, queue, cluster):
    go = held_back(site)
    for name in ("first", "second"):
        write_source(workspace, f"timeout = 200\n{api(site.url())}", name)
    configure(workspace, "first", "second", more="parallel = 1")
    dispatch(workspace)
    with started(workspace, "worker") as worker:
        await until(lambda: site.hits)
        worker.send_signal(signal.SIGTERM)
        cluster.stop()
        try:
            go.set()
            await until(lambda: "Waiting for it" in log_file(workspace).read_text("utf-8"))
        finally:
            cluster.start()
        logged = worker.communicate(timeout=120)[1]
    assert (worker.returncode, "ERROR" in logged, PASSWORD[5:] in logged) == (0, False, False), logged
    assert (runs(), len(site.hits)) == ([("first", "ok", 3)], 1)
    assert ([task.source for task in open_tasks()], recent_workers(utc_now())) == (["second"], [])


async def test_a_daemon_and_a_worker_keep_one_browser_and_follow_edits(workspace, site, queue, caplog):
    caplog.set_level("INFO")
    site["/"] = entries()
    write_source(workspace, f'every = "1s"\n{api(site.url())}')
    configure(workspace, "news", more='[digest]\nedition_at = "00:00"')
    daemon = Daemon(Workspace(workspace.home), intervals=Intervals(poll=0.1), dispatcher=Dispatcher())
    async with working(workspace):
        scheduling = asyncio.create_task(daemon.run())
        try:
            await until(runs)
            browser = set(psutil.Process().children())
            await until(lambda: len(runs()) > 1 and written_editions())
            assert browser == set(psutil.Process().children())
            assert "Story 1" in (workspace.site / "index.html").read_text("utf-8")
            workspace.rules_file.write_text("broken = ")
            await until(lambda: "rules.toml" in caplog.text)
            count = len(runs())
            await until(lambda: len(runs()) > count)
        finally:
            scheduling.cancel()
            await asyncio.wait([scheduling])
    assert {outcome for _, outcome, _ in runs()} == {"ok"}
    assert [edition.stories for edition in written_editions()] == [3]


async def test_a_board_is_searched_and_swept_and_a_sweep_that_cannot_begin_backs_off(workspace, site, queue):
    board = Board(site)
    board.stock(workspace, [1, 2], utc_now() - timedelta(days=3))
    board.show([2, 3])
    site["/job/1"] = Answer("", 410)
    configure(workspace, "board")
    dispatch(workspace)
    async with working(workspace):
        await until(lambda: not open_tasks())
    assert {key: job["status"] for key, job in stored_jobs().items()} == {"1": "closed", "2": "open", "3": "open"}
    assert dispatch(workspace) == []

    configure(workspace, "board", more="[jobs.sweep]\nbackend = true")
    assert dispatch(workspace) == [("board", "default")]
    async with working(workspace):
        await until(lambda: not open_tasks())
    assert ([outcome for _, outcome, _ in runs()], dispatch(workspace)) == (["ok", "unreachable"], [])


async def test_a_long_outage_is_no_failure_of_the_source(workspace, site, queue, cluster, monkeypatch, caplog):
    monkeypatch.setattr("browser_crawler.store.postgres.PATIENCE_SECONDS", 0)
    monkeypatch.setattr("browser_crawler.scheduler.queue.dispatch.AGAIN_SECONDS", 0)
    go = held_back(site)
    write_source(workspace, f"timeout = 200\n{api(site.url())}")
    configure(workspace, "news")
    daemon = Daemon(Workspace(workspace.home), intervals=Intervals(poll=0.1), dispatcher=Dispatcher())
    async with working(workspace):
        scheduling = asyncio.create_task(daemon.run())
        try:
            await until(lambda: site.hits)
            cluster.stop()
            try:
                go.set()
                await until(lambda: "news: The " in caplog.text)
            finally:
                cluster.start()
            await until(runs)
        finally:
            scheduling.cancel()
            await asyncio.wait([scheduling])
    assert (runs(), "begins afresh" in caplog.text) == ([("news", "ok", 3)], True)
