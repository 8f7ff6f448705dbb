"""Sources as dicts, saved pages and stored items, with no browser."""

import json
from datetime import timedelta

import pytest

import browser_crawler
from browser_crawler import CrawlerError, UsageError
from browser_crawler.clock import utc_now
from browser_crawler.sources.catalog import source_of
from tests.command import bc
from tests.crawling import listing

ROUTE = {"url": "https://news.example/", "items": ".item", "fields": {"title": "a", "url": "a@href"}}


def test_a_dict_keeps_its_name_while_its_addresses_stay(workspace):
    name = source_of(workspace, {"routes": [ROUTE]}).name
    assert source_of(workspace, {"routes": [ROUTE | {"items": "li"}], "limit": 3}).name == name
    assert source_of(workspace, {"routes": [ROUTE | {"url": "https://other.example/"}]}).name != name
    assert source_of(workspace, {"name": "Mine", "routes": ROUTE}).name == "mine"


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ({"routes": [ROUTE], "limt": 3}, "limt: unknown key. Did you mean 'limit'"),
        ({"routes": [ROUTE], "name": "../up"}, "name: may have only"),
        ({"routes": [ROUTE], "script": "x.py"}, "script: unknown key"),
        ({}, "routes: missing"),
        (["v2ex"], "not a list"),
    ],
)
def test_a_faulty_dict_is_refused(workspace, source, said):
    with pytest.raises(UsageError, match=said):
        browser_crawler.crawl(source, home=workspace.home)


async def test_a_saved_page_is_read_in_a_running_loop(workspace, tmp_path):
    (page := tmp_path / "page.html").write_text(listing([1, 2]))
    items = browser_crawler.extract({"routes": [ROUTE]}, str(page), home=workspace.home, url="https://b.example/")
    assert [item["url"] for item in items] == ["https://b.example/story/1", "https://b.example/story/2"]
    page.write_text("<p>Nothing today")
    assert browser_crawler.extract({"routes": [ROUTE | {"allow_empty": True}]}, page, home=workspace.home) == []
    with pytest.raises(CrawlerError, match="broken"):
        browser_crawler.extract({"routes": [ROUTE]}, page, home=workspace.home)
    with pytest.raises(UsageError, match="cannot be read"):
        browser_crawler.extract("v2ex", tmp_path / "none.html", home=workspace.home)


async def test_stored_items_are_queried_in_a_running_loop(workspace, tmp_path):
    rows = [("v2ex", "Rust 编译器"), ("v2ex", "Python news"), ("gone", "More RUST")]
    lines = (json.dumps({"source": s, "title": t, "url": f"https://a.example/{n}"}) for n, (s, t) in enumerate(rows))
    (tmp_path / "items.jsonl").write_text("\n".join(lines))
    assert bc(workspace, "import", tmp_path / "items.jsonl").returncode == 0

    def titles(*source, **filters):
        return [item["title"] for item in browser_crawler.items(*source, home=workspace.home, **filters)]

    assert titles(search="rust") == ["Rust 编译器", "More RUST"]
    assert titles("V2EX", search="编译 rust") == titles("v2ex", limit=1, since="1h") == ["Rust 编译器"]
    assert titles("gone") == ["More RUST"]
    assert titles("github") == titles(since=utc_now() + timedelta(hours=1)) == []
    for source, filters, said in (("v2x", {}, "Did you mean 'v2ex'"), ("v2ex", {"since": "soon"}, "since")):
        with pytest.raises(UsageError, match=said):
            titles(source, **filters)
