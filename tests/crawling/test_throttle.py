import time
from datetime import UTC, datetime, timedelta
from email.utils import formatdate
from itertools import pairwise

import pytest

from browser_crawler.backoff import retry_time
from tests.crawling import api, entries, listing, route, stored, write_source
from tests.website import Answer

NOW = datetime(2026, 3, 5, tzinfo=UTC)


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after": "120"}, 120),
        ({"retry-after": formatdate(NOW.timestamp() + 90, usegmt=True)}, 90),
        ({"retry-after": "9" * 400}, 7 * 86400),
        ({"retry-after": "soon"}, None),
        ({"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(int(NOW.timestamp()) + 600)}, 600),
        ({"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(int(NOW.timestamp() + 600) * 1000)}, 600),
        ({"x-ratelimit-remaining": "0.0", "x-ratelimit-reset": "45"}, 45),
        ({"x-rate-limit-remaining": "0"}, 60),
        ({"x-ratelimit-remaining": "997.0", "x-ratelimit-reset": "45"}, None),
        ({"retry-after": "5", "x-ratelimit-remaining": "0", "x-ratelimit-reset": "45"}, 5),
    ],
)
def test_the_time_that_a_site_names(headers, seconds):
    assert retry_time(headers, NOW) == (seconds and NOW + timedelta(seconds=seconds))


@pytest.mark.parametrize(("via", "status"), [("page", 429), ("request", 429), ("request", 503), ("request", 403)])
async def test_a_limited_host_is_left_alone_by_every_route_source_and_run(crawler, site, via, status):
    site["/"], site["/api"] = Answer("slow down", status, {"Retry-After": 600}), entries()
    assert (await crawler(route(site.url(), via=via) + api(site.url("/api")))).outcome == "limited"
    await crawler.close()
    crawler.ahead = timedelta(seconds=500)
    assert (await crawler(api(site.url("/api")), "other")).outcome == "limited"
    assert (len(site.hits_on("/")), site.hits_on("/api")) == (1, [])
    crawler.ahead = timedelta(seconds=601)
    assert (await crawler(api(site.url("/api")), "other")).outcome == "ok"


async def test_a_good_reply_that_spends_the_quota_is_the_last_until_it_returns(crawler, site):
    site["/"] = Answer(entries(), headers={"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": int(time.time()) + 900})
    assert [(await crawler(api(site.url()))).outcome for _ in range(2)] == ["ok", "limited"]
    assert len(site.hits) == 1


async def test_a_quota_that_returns_soon_is_waited_for_in_mid_crawl(crawler, site):
    site["/"] = lambda hit: Answer(entries([hit.query["p"]]), headers={"RateLimit-Remaining": 0, "RateLimit-Reset": 1})
    assert (await crawler(api(site.url("/?p={page}"), "pages = 2"))).found == 2
    assert site.hits[1].at - site.hits[0].at >= 1


async def test_the_pause_holds_across_sources_and_concurrent_pages(crawler, site, workspace):
    site["/"] = lambda hit: entries([hit.query["p"]])
    text = "delay = [0.3, 0.4]\nconcurrency = 3\n" + api(site.url("/?p={page}"), "pages = 3")
    await crawler.engine.prepare()
    started = time.time()
    await crawler.engine.crawl_batch([write_source(workspace, text, name) for name in "ab"])
    assert len(site.hits) == 6
    assert all(hit.at >= started + 0.3 * turn for turn, hit in enumerate(site.hits))


async def test_a_late_start_does_not_bunch_requests(crawler, site):
    site["/"] = lambda hit: listing([hit.query["p"]])
    await crawler("delay = 1\nconcurrency = 3\n" + route(site.url("/?p={page}"), "pages = 3"))
    assert [b.at - a.at > 0.5 for a, b in pairwise(site.hits_on("/"))] == [True, True]


@pytest.mark.parametrize(("given", "asked"), [("ETag", "If-None-Match"), ("Last-Modified", "If-Modified-Since")])
async def test_a_304_reads_the_kept_list_again(crawler, site, given, asked):
    site["/"] = lambda hit: (
        Answer(status=304) if hit.headers[asked] == "v1" else Answer(entries(), headers={given: "v1"})
    )
    await crawler(api(site.url()))
    await crawler.close()
    second = await crawler(api(site.url()))
    assert site.hits[1].headers[asked] == "v1"
    assert (second.outcome, second.found, second.new) == ("ok", 3, 0)


async def test_found_links_obey_robots_and_written_ones_do_not(crawler, site):
    site["/robots.txt"] = Answer(
        "User-agent: *\nDisallow: /list\nDisallow: /story/*2$", headers={"Content-Type": "text/plain"}
    )
    site["/list"] = listing(extra='<a class="next" href="/list?page=2">more</a>')
    site["/story/1"] = site["/story/2"] = site["/story/3"] = "<p>Body</p>"
    more = 'next = "a.next@href"\ndetail = { via = "request", fields.summary = "p" }'
    result = await crawler(route(site.url("/list"), more, "request"))

    assert [hit.path for hit in site.hits] == ["/list", "/robots.txt", "/story/1", "/story/3"]
    assert [item.summary for item in stored()] == ["Body", None, "Body"]
    assert (result.outcome, result.message.count("robots.txt forbids")) == ("ok", 2)


async def test_no_link_is_followed_while_robots_txt_is_down(crawler, site):
    site["/robots.txt"] = Answer("", 500)
    site["/"] = listing(extra='<a class="next" href="/two">more</a>')
    result = await crawler(route(site.url(), 'next = "a.next@href"', "request"))
    assert (result.outcome, result.found, site.hits_on("/two")) == ("unreachable", 3, [])
