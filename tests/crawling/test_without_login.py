"""A route with `login = false`."""

import json

import pytest

from browser_crawler.browser.logins import save_login
from browser_crawler.sources.catalog import load_source
from tests.crawling import listing, route
from tests.sources.test_builtin import mirrored
from tests.website import Answer

COOKIE = {"name": "z_c0", "value": "a1b2c3d4e5f6a7b8", "domain": "127.0.0.1", "path": "/", "expires": -1}


@pytest.mark.parametrize("via", ["page", "request"])
async def test_it_neither_sends_nor_changes_the_login(crawler, workspace, site, via):
    save_login(workspace.login_file("news"), {"cookies": [COOKIE], "origins": []})
    site["/"] = Answer(listing([1]), headers={"Set-Cookie": "z_c0=guest"})
    site["/story/1"] = "<p>Text</p>"
    detail = f'login = false\ndetail = {{ via = "{via}", fields = {{ summary = "p" }} }}'
    result = await crawler('login.check = ".avatar"\n' + route(site.url(), detail, via))

    assert (result.outcome, result.found) == ("ok", 1) and site.hits_on("/story/1")
    assert not [hit.path for hit in site.hits if COOKIE["value"] in hit.headers.get("Cookie", "")]
    assert json.loads(workspace.login_file("news").read_text())["cookies"] == [COOKIE]


@pytest.mark.parametrize("status", [401, 403])
async def test_zhihu_keeps_the_login_for_its_page(crawler, workspace, site, status):
    save_login(workspace.login_file("zhihu"), {"cookies": [COOKIE], "origins": []})
    site["/topstory/hot-list"] = Answer({}, status)
    site["/hot"] = '<div class=HotItem><p class=HotItem-content><a class=HotItem-title href="/question/12345">Why?</a>'
    zhihu = load_source(mirrored(workspace, site), "zhihu")
    result = await crawler.engine.crawl(zhihu)

    assert (result.outcome, result.route) == ("ok", 2) and "bc login" not in result.message
    assert "Cookie" not in site.hits[0].headers and COOKIE["value"] in site.hits_on("/hot")[0].headers["Cookie"]
