"""`browser_crawler.crawl` and `Crawler`, used as a program uses them."""

import asyncio
import pickle
import tracemalloc

import pytest

import browser_crawler
from browser_crawler import Crawler, CrawlerError, Outcome, UsageError
from browser_crawler.api.results import RowFile
from browser_crawler.config.workspace import Workspace
from tests.command import bc, json_lines
from tests.crawling import api, entries, write_source

BOARD = """kind = "jobs"
keywords = ["python"]
[[routes]]
url = "{url}?q={{keyword}}"
via = "request"
format = "json"
items = "items"
fields = {{ id = "id", title = "title", url = "url" }}
"""


def titles(result):
    return [item["title"] for item in result.items]


async def test_a_crawler_returns_each_crawls_own_items(workspace, site):
    write_source(workspace, api(site.url("/list")))
    write_source(workspace, api(site.url("/missing")), "gone")
    write_source(workspace, BOARD.format(url=site.url("/jobs")), "board")
    site["/list"] = entries([1, 2, 3])
    site["/jobs"] = entries([7, 8])
    async with Crawler(home=workspace.home) as crawler:
        first, gone, board = await asyncio.gather(*map(crawler.crawl, ["News", "gone", "board"]))
        exported = json_lines(bc(workspace, "export"))
        site["/list"] = entries([3, 4])
        second = await crawler.crawl("news")
        with pytest.raises(UsageError, match="Did you mean 'news'"):
            await crawler.crawl("nwes")
        with pytest.raises(UsageError, match="has no route 2"):
            await crawler.crawl("news", route=2)

    assert (first.outcome, first.found, first.new) == ("ok", 3, 3)
    assert first.items == exported == list(first.iter_items())
    assert (second.found, second.new, titles(second)) == (2, 1, ["Story 3", "Story 4"])
    assert gone.outcome.failed and "404" in gone.message and gone.items == []
    assert (board.outcome, board.new) == (Outcome.OK, 2)
    assert board.items == json_lines(bc(workspace, "jobs", "export"))
    assert pickle.loads(pickle.dumps(second)).items == second.items


async def test_the_plain_call_works_in_a_running_loop_on_one_workspace_after_another(tmp_path, site, monkeypatch):
    site["/list"] = entries([1, 2])
    one, two = Workspace(tmp_path / "one"), Workspace(tmp_path / "two")
    for each in (one, two):
        each.home.mkdir()
        write_source(each, api(site.url("/list")))
    first = browser_crawler.crawl("news", home=str(one.home))
    monkeypatch.setenv("BC_HOME", str(two.home))
    second = browser_crawler.crawl("news")
    assert (first.new, second.new) == (2, 2)
    assert titles(first) == titles(second) == ["Story 1", "Story 2"]
    assert (two.data / "bc.db").is_file()


async def test_only_one_workspace_is_open_at_a_time(tmp_path):
    async with Crawler(tmp_path / "one"):
        async with Crawler(tmp_path / "one"):
            pass
        with pytest.raises(UsageError, match=r"two cannot be opened while .*one is open"):
            browser_crawler.crawl("any", tmp_path / "two")
    assert not (tmp_path / "two").exists()
    async with Crawler(tmp_path / "two"):
        assert (tmp_path / "two" / "data" / "bc.db").is_file()


async def test_mistakes_raise_our_errors_and_leave_nothing_open(workspace, site, tmp_path, monkeypatch):
    write_source(workspace, api(site.url("/list")))
    with pytest.raises(UsageError, match="async with"):
        await Crawler(workspace.home).crawl("news")
    with pytest.raises(UsageError, match="not a list"):
        browser_crawler.crawl(["news"], workspace.home)
    with pytest.raises(CrawlerError, match="Check the path"):
        browser_crawler.crawl("news", workspace.sources / "news.toml" / "below-a-file")
    monkeypatch.delenv("BC_CHROMIUM", raising=False)
    workspace.settings_file.write_text('[browser]\npath = "/no/such/browser"')
    with pytest.raises(CrawlerError, match="/no/such/browser"):
        browser_crawler.crawl("news", workspace.home)
    workspace.settings_file.write_text("paralel = 2")
    with pytest.raises(UsageError, match="paralel"):
        browser_crawler.crawl("news", workspace.home)
    async with Crawler(tmp_path / "other") as crawler:
        assert crawler.workspace.home == tmp_path / "other"


def test_many_rows_are_not_held_in_memory():
    tracemalloc.start()
    try:
        rows = RowFile({"id": number, "text": "x" * 10_000} for number in range(2_000))
        assert sum(a["id"] == b["id"] for a, b in zip(rows, rows, strict=True)) == 2_000
        assert tracemalloc.get_traced_memory()[1] < 5_000_000
    finally:
        tracemalloc.stop()
