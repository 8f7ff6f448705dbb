import asyncio
import os
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from browser_crawler.browser import chromium, session, tab
from tests.command import bc, bc_command, json_lines
from tests.crawling import listing, route, write_source


def alive(processes):
    left = []
    for process in psutil.wait_procs(processes, timeout=10)[1]:
        with suppress(psutil.Error):
            left += [process] if process.status() != psutil.STATUS_ZOMBIE else []
    return left


@pytest.fixture
def temporary(monkeypatch):
    """Where Chromium's profiles go. Short, since it holds sockets."""
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.setenv("TMPDIR", folder)
        monkeypatch.setattr(tempfile, "tempdir", folder)
        yield Path(folder)


@pytest.mark.parametrize("victim", ["--remote-debugging-pipe", "run-driver"])
async def test_a_kill_with_four_pages_in_flight_costs_one_relaunch(crawler, site, temporary, victim):
    killed = threading.Event()
    site["/"] = lambda hit: killed.wait() and listing([hit.query["p"]])
    before = set(psutil.Process().children(recursive=True))
    crawl = asyncio.create_task(
        crawler("concurrency = 4\ntimeout = 200\n" + route(site.url("/?p={page}"), "pages = 6"))
    )
    while len(site.hits) < 4:
        await asyncio.sleep(0.02)
    first = list(set(psutil.Process().children(recursive=True)) - before)
    for process in first:
        with suppress(psutil.Error):
            if victim in process.cmdline():
                process.kill()
    killed.set()
    result = await crawl

    assert (result.outcome, result.found, crawler.engine.pool.chromium.launches) == ("ok", 6, 2)
    await crawler.close()
    assert alive(first) == []
    assert list(temporary.glob("playwright*")) == []


async def test_tabs_contexts_and_browsers_are_recycled_by_use_and_cookies_survive(crawler, site, monkeypatch):
    monkeypatch.setattr(tab, "LOADS_PER_TAB", 2)
    monkeypatch.setattr(session, "LOADS_PER_CONTEXT", 4)
    monkeypatch.setattr(chromium, "LOADS_PER_BROWSER", 8)
    contexts, tabs = [], set()

    async def opened(source_name, context):
        contexts.append(context)

    async def seen(page):
        tabs.add(page.tab)

    crawler.engine.observer.context_opened, crawler.engine.observer.page = opened, seen
    site["/"] = lambda hit: listing(
        [hit.query["p"]], f"<p onload>{hit.headers['Cookie']}<script>document.cookie = 'p={hit.query['p']}'</script>"
    )
    assert (await crawler(route(site.url("/?p={page}"), "pages = 12"))).found == 12
    assert (len(tabs), len(contexts), crawler.engine.pool.chromium.launches) == (6, 3, 2)
    assert [hit.headers["Cookie"] for hit in site.hits_on("/")] == [None, *(f"p={n}" for n in range(1, 12))]
    assert not contexts[0].browser.is_connected()


async def test_a_browser_that_outgrows_its_memory_is_replaced(crawler, site, workspace):
    workspace.settings_file.write_text("browser.max_memory_mb = 200")
    hog = "<script>window.hog = new Uint8Array(250e6).fill(1)</script>"
    site["/"] = lambda hit: listing([hit.query["p"]], hog)
    assert (await crawler("delay = 0.3\n" + route(site.url("/?p={page}"), "pages = 20"))).found == 20
    assert crawler.engine.pool.chromium.launches > 1


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_no_process_or_profile_and_keeps_what_was_read(workspace, site, temporary, number):
    waiting = threading.Event()
    site["/"] = lambda hit: listing() if hit.query["p"] == "1" else waiting.set() or site.hang(hit)
    write_source(workspace, "timeout = 200\n" + route(site.url("/?p={page}"), "pages = 2"))
    command = bc_command(workspace, "crawl", "news")
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True) as crawl:
        assert waiting.wait(100)
        family = psutil.Process(crawl.pid).children(recursive=True)
        os.killpg(crawl.pid, number)  # As a terminal or a service manager does: the driver gets it too.
        said = crawl.communicate(timeout=60)[1]

    assert crawl.returncode == 128 + number
    assert said.endswith("Stopped. What had been read is kept.\n"), said
    assert "Traceback" not in said
    assert alive(family) == []
    assert list(temporary.iterdir()) == []
    assert len(json_lines(bc(workspace, "export"))) == 3
    assert len(list(workspace.raw.glob("*-news.json"))) == 1
