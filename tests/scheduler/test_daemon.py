import asyncio
import logging
from contextlib import asynccontextmanager, suppress
from datetime import datetime, timedelta

import psutil
import pytest

from browser_crawler.config.workspace import Workspace
from browser_crawler.scheduler.daemon import Daemon, Intervals
from browser_crawler.scheduler.tasks import PeriodicTask, TaskRunner
from browser_crawler.store.models import Run
from browser_crawler.store.runs import source_states
from tests.crawling import api, entries, write_source
from tests.scheduler.conftest import configure, until

pytestmark = pytest.mark.usefixtures("database")


@asynccontextmanager
async def daemon(workspace, clock, runner=None, **intervals):
    intervals = Intervals(**{"poll": 0.05, "stagger": 0, "retry": 0.1, **intervals})
    task = asyncio.create_task(Daemon(Workspace(workspace.home), clock, runner, intervals).run())
    try:
        yield
    finally:
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task


def drivers():
    found = set()
    for child in psutil.Process().children():
        with suppress(psutil.Error):
            found |= {child} if "run-driver" in child.cmdline() else set()
    return found


async def test_it_catches_up_after_a_suspend_with_new_settings_and_holds_no_browser(workspace, site, clock, caplog):
    site["/"] = lambda hit: entries([hit.query["n"]])
    write_source(workspace, api(site.url("/?n=${NUMBER}")))
    configure(workspace, "news", more='timezone = "UTC"')
    (workspace.home / ".env").write_text("NUMBER=1")
    clock.set(datetime.fromisoformat("2090-03-05T07:00Z"))
    caplog.set_level(logging.INFO)
    others = drivers()
    async with daemon(workspace, clock, edition_grace=200):
        await until(lambda: (workspace.site / "index.html").exists() and drivers() == others)
        (workspace.home / ".env").write_text("NUMBER=22")
        await until(lambda: "read again" in caplog.text)
        workspace.settings_file.write_text("sources = [")
        await until(lambda: "not valid TOML" in caplog.text)
        clock.ahead += timedelta(days=3, hours=2)
        await until((workspace.site / "2090-03-08.html").exists)
    assert "Story 22" in (workspace.site / "2090-03-08.html").read_text("utf-8")
    assert (len(site.hits), caplog.text.count("not valid TOML")) == (2, 1)


async def test_a_slow_crawl_holds_back_neither_a_new_source_nor_the_edition(workspace, site, clock):
    site["/slow"], site["/"] = site.hang, entries()
    write_source(workspace, f"timeout = 600\n{api(site.url('/slow'))}", "slow")
    configure(workspace, "slow", more='timezone = "UTC"')
    clock.set(datetime.fromisoformat("2090-03-05T07:30Z"))
    others = drivers()
    async with daemon(workspace, clock, edition_grace=0.1):
        await until(lambda: site.hits)
        write_source(workspace, api(site.url()))
        configure(workspace, "slow", "news", more='timezone = "UTC"')
        await until(source_states)
        clock.ahead += timedelta(minutes=30)
        await until((workspace.site / "2090-03-05.html").exists)
    assert list(source_states()) == ["news"]
    assert drivers() == others


async def test_sources_start_apart_and_a_failed_task_is_not_hammered(workspace, clock):
    configure(workspace, "a", "b", "c")  # They have no files, so each fails as soon as it starts.
    tries = []
    runner = TaskRunner(clock, [PeriodicTask("publish", lambda *_: True, lambda *_: tries.append(1) or ["refused"])])
    async with daemon(workspace, clock, runner, stagger=0.2):
        await until(lambda: len(source_states()) == 3 and tries)
    starts = [run.started for run in Run.select().order_by(Run.id)]
    assert len(starts) == 3
    assert starts[2] - starts[0] >= timedelta(seconds=0.2)
    assert len(tries) == 1
