"""Failures that are easily taken for another kind, or for a success."""

import asyncio
import sys
import time
from contextlib import suppress

import psutil
import pytest

from browser_crawler.browser import chromium
from browser_crawler.network.faults import DialFault
from tests.crawling import api, entries, listing, route, rows, stored
from tests.crawling.club import FORM, give_login
from tests.proxies import closed_port
from tests.website import Answer

DRAWN_FROM_API = """<ul></ul><script>fetch('/api').then((reply) => reply.text()).catch(() => '')
  .then((rows) => document.body.innerHTML = `<ul id=done>${rows}</ul>`)</script>"""
NO_WAIT = 'wait_for = "#done"'


async def test_half_a_page_is_fetched_again(crawler, site):
    whole = listing(range(40))
    half = Answer(whole[: len(whole) // 2], headers={"Content-Length": len(whole), "Connection": "close"})
    site["/"] = half
    result = await crawler(route(site.url()))
    assert (result.outcome, result.found, len(site.hits_on("/"))) == ("unreachable", 0, 3)
    assert "only part of the page" in result.message


async def test_a_401_from_the_pages_api_is_an_expired_login(crawler, site, workspace):
    site["/"], site["/api"] = DRAWN_FROM_API, Answer("", 401)
    # A stranger gets one on many a public page.
    assert (await crawler(route(site.url(), NO_WAIT))).outcome == "broken"
    give_login(workspace, name="news")
    result = await crawler(route(site.url(), NO_WAIT))
    assert result.outcome == "login"
    assert "bc login news" in result.message


@pytest.mark.parametrize(
    "mishap", [Answer("", 503), Answer("<li", headers={"Content-Length": 99, "Connection": "close"})]
)
async def test_a_later_page_whose_api_fails_is_not_the_end_of_the_list(crawler, site, mishap):
    site["/api"] = lambda hit: rows([9]) if len(site.hits_on("/api")) > 1 else mishap
    site["/"] = lambda hit: listing() if hit.query["p"] == "1" else DRAWN_FROM_API
    result = await crawler(route(site.url("/?p={page}"), f"pages = 2\n{NO_WAIT}"))
    assert (result.outcome, result.found) == ("ok", 4)


async def test_a_page_that_stops_its_own_load_is_read(crawler, site):
    site["/slow.js"] = lambda hit: time.sleep(0.3) or "window.stop()"
    site["/"] = listing(extra="<script src=/slow.js></script>")
    assert ((await crawler(route(site.url()))).found, len(site.hits_on("/"))) == (3, 1)


async def test_no_try_follows_once_the_machine_is_known_to_be_offline(crawler):
    def go_offline(source, text):
        for host in "abc" if "try 2" in text else "":
            crawler.engine.network.note(f"http://{host}.test", DialFault.TIMEOUT)

    crawler.engine.observer.progress = go_offline
    result = await crawler(api(f"http://127.0.0.1:{closed_port()}/"))
    assert result.message.endswith("refused the connection")
    assert result.evidence


async def test_a_wall_on_a_later_page_outranks_an_earlier_hiccup(crawler, site, workspace):
    answers = {"1": entries(), "2": Answer("", 500), "3": Answer(FORM, headers={"Set-Cookie": "sid=a-stranger"})}
    site["/"] = lambda hit: answers[hit.query["p"]]
    good = give_login(workspace, name="news")
    result = await crawler(api(site.url("/?p={page}"), "pages = 3"))
    assert (result.outcome, result.found) == ("login", 3)
    assert workspace.login_file("news").read_bytes() == good


async def test_only_neighbouring_failures_end_a_list(crawler, site):
    bad = {2, 4, 6, 20, 21, 22}
    site["/"] = lambda hit: Answer("", 500) if int(hit.query["p"]) in bad else entries([hit.query["p"]])
    result = await crawler("concurrency = 3\n" + api(site.url("/?p={page}"), "pages = 99"))
    assert result.outcome == "unreachable"
    assert {int(item.id) for item in stored()} >= set(range(1, 20)) - bad
    assert "were not tried" in result.message


async def test_an_empty_pool_leaves_evidence(crawler, site, workspace):
    workspace.profiles.mkdir()
    (workspace.profiles / "default.ini").write_text(f"[pool]\nproxies = 127.0.0.1:{closed_port()}")
    result = await crawler(api(site.url()))
    assert (result.outcome, site.hits, bool(result.evidence)) == ("unreachable", [], True)


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals")
async def test_a_browser_that_hangs_is_replaced(crawler, site, monkeypatch):
    site["/"] = entries()
    before = set(psutil.Process().children(recursive=True))
    await crawler.engine.prepare()
    for process in set(psutil.Process().children(recursive=True)) - before:
        with suppress(psutil.Error):
            if "--remote-debugging-pipe" in process.cmdline():
                process.suspend()
    with monkeypatch.context() as patch:
        patch.setattr(chromium, "_ANSWER_SECONDS", 0.3)
        crawl = asyncio.create_task(crawler(api(site.url())))
        while not (crawl.done() or crawler.engine.pool.chromium._current.lost):
            await asyncio.sleep(0.01)
    assert ((await crawl).found, crawler.engine.pool.chromium.launches) == (3, 2)
