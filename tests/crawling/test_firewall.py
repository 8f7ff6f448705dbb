"""Sites that a firewall keeps from answering, and what the built-in sources send."""

import re
from urllib.parse import urlsplit

import pytest

from browser_crawler.clock import utc_now
from browser_crawler.config.workspace import Workspace
from browser_crawler.crawling import silence
from browser_crawler.demo.news import SAMPLE_SECRETS, news_pages
from browser_crawler.i18n import holds_phrase
from browser_crawler.sources.catalog import load_source
from tests.crawling import api, entries
from tests.sources.test_builtin import mirrored
from tests.website import Answer


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(silence, "DIAL_SECONDS", 0.2)


async def test_a_first_crawl_waits_once_for_a_silent_host(crawler, workspace, site, impatient):
    site["/"] = site["/r/programming/"] = site.hang
    home = mirrored(workspace, site)
    sources = [load_source(home, name).model_copy(update={"timeout": 1}) for name in ("v2ex", "reddit")]
    v2ex, reddit = (await crawler.engine.crawl_batch(sources)).results

    assert (v2ex.outcome, reddit.outcome) == ("unreachable", "skipped")
    assert "route 3: not tried, since www.v2ex.com" in v2ex.message and "HTTPS_PROXY" in v2ex.message
    assert holds_phrase(v2ex.message, "advice.proxy") and not holds_phrase(v2ex.message, "advice.report")
    assert "bc login reddit" in reddit.message and "proxy" in reddit.message
    assert sorted(hit.path for hit in site.hits) == ["/", "/r/programming/"]


async def test_a_source_that_has_worked_gets_every_try_and_its_other_hosts(crawler, site, make_site, impatient):
    other = make_site()
    site["/"] = site["/second"] = other["/"] = entries()
    text = "timeout = 0.5\n" + api(site.url()) + api(site.url("/second")) + api(other.url())
    assert (await crawler(text)).route == 1
    site["/"] = site.hang
    assert (await crawler(text)).route == 3
    assert [hit.path for hit in site.hits] == ["/"] * 4


async def test_a_host_that_has_answered_is_asked_again(crawler, site, impatient):
    site["/slow"], site["/"] = site.hang, entries()
    result = await crawler("timeout = 0.5\n" + "".join(api(site.url(path)) for path in ("/gone", "/slow", "/")))
    assert (result.route, len(site.hits_on("/slow"))) == (3, 3)


async def test_the_sites_are_asked_as_they_require(crawler, workspace, site):
    for url, page in news_pages(utc_now()).items():
        site[urlsplit(url).path] = Answer(page.text)
    secrets = SAMPLE_SECRETS | {"REDDIT_USERNAME": "me"}
    (workspace.home / ".env").write_text("".join(f"{name}={value}\n" for name, value in secrets.items()))
    home = Workspace(mirrored(workspace, site).home)
    results = (
        await crawler.engine.crawl_batch([load_source(home, name) for name in ("reddit", "hackernews", "v2ex")])
    ).results

    assert [(each.outcome, each.route) for each in results] == [("ok", 1)] * 3
    for path in ("/api/v1/access_token", "/r/programming/hot"):
        (agent,) = site.hits_on(path)[0].headers.get_all("User-Agent")
        assert re.fullmatch(r"python:browser-crawler:v[\d.]+ \(by /u/me\)", agent)
    oldest = int(site.hits_on("/api/v1/search")[0].query["numericFilters"].removeprefix("created_at_i>"))
    assert 7 <= (utc_now().timestamp() - oldest) / 86400 < 8.1
    assert site.hits_on("/")[0].headers["User-Agent"].startswith("browser-crawler/")
