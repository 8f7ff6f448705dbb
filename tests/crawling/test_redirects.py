"""What a request route follows: a redirect whatever its body, and a refresh that is meant as one."""

import gzip
from datetime import UTC

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from browser_crawler.crawling.parsers import RecordParser
from browser_crawler.crawling.refresh import refresh_target
from browser_crawler.model.replies import Reply
from browser_crawler.sources.format import Route, Source
from tests.crawling import api, entries, listing, route
from tests.website import Answer

HERE, THERE = "http://a.test/old/", "http://a.test/new"
ROUTE = Route.model_validate({"url": HERE, "items": ".item", "fields": {"title": "a", "url": "a@href"}})
PARSER = RecordParser(ROUTE, Source.model_construct(name="s", routes=(ROUTE,)), UTC, logged_in=False)


def meta(content):
    return f'<meta http-equiv="refresh" content="{content}">'


@pytest.mark.parametrize(
    ("page", "target"),
    [
        (meta("0;url=/new"), THERE),
        (meta(" 3 , URL = '../new' ") + listing(), THERE),
        (meta("0.5; /new"), THERE),
        (meta("0;url=?a=1&amp;b=2"), f"{HERE}?a=1&b=2"),
        ("<META CONTENT='0;url=new' HTTP-EQUIV=Refresh><base href=/>", THERE),
        (meta("15;url=/new") + "We have moved.", THERE),
        (f"<script>location = '/new'</script><noscript>{meta('0;url=/new')}</noscript>", THERE),
        (f"<p>Moved</p>{meta('0;url=/new')}", THERE),
        (meta("0"), None),
        (meta("0; url="), None),
        (meta("2;url=/old/#top"), None),
        (meta("5;url=?t=123") + listing(), None),
        (meta("30;url=/new") + listing(), None),
        (meta("1800;url=/logout"), None),
        (f"<noscript>{meta('0;url=/new')}</noscript>{listing()}", None),
        (f"<noscript>{meta('0;url=/new')}</noscript><p>{'A redesigned page. ' * 50}", None),
        (f"<!-- {meta('0;url=/new')} --><script>'{meta('0;url=/new')}'</script>", None),
        (meta("0;url=javascript:go()"), None),
        (meta("soon;url=/new"), None),
    ],
)
def test_a_refresh_is_a_redirect_only_where_it_is_meant_as_one(page, target):
    assert refresh_target(Reply(HERE, page.encode()), PARSER) == target


PIECES = [*"0.;,'\" \0[", "url=", "http://", "/new", "<!--", "<noscript>", '<meta http-equiv=refresh content="', '">']


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES)).map("".join), st.lists(st.sampled_from(PIECES)).map("".join))
def test_any_refresh_gives_a_web_address_or_none(page, header):
    target = refresh_target(Reply(HERE, page.encode(), 200, {"refresh": header}), PARSER)
    assert target is None or target.startswith("http://")


def test_an_error_page_or_a_feed_is_not_left_for_a_tag_in_it():
    page = meta("0;url=/new").encode()
    assert refresh_target(Reply(HERE, page, 404), PARSER) is None
    assert refresh_target(Reply(HERE, page, 200, {"content-type": "application/rss+xml"}), PARSER) is None


async def test_a_refresh_is_followed_with_a_redirects_care(crawler, site, make_site):
    other = make_site()
    site["/"] = Answer(meta("0;url=/next"), headers={"Set-Cookie": "seen=1"})
    site["/next"] = Answer("", headers={"Refresh": f"0; url={other.url()}"})
    other["/"] = entries()
    source = api(site.url(), 'headers = { x-key = "secret" }')
    refused = await crawler(source)
    assert (refused.outcome, other.hits, "`hosts`" in refused.message) == ("unreachable", [], True)
    assert (await crawler(f'hosts = ["127.0.0.1:{other.port}"]\n{source}')).found == 3
    assert (site.hits[-1].headers["x-key"], site.hits[-1].headers["Cookie"]) == ("secret", "seen=1")
    assert other.hits[0].headers["x-key"] is None

    site["/next"] = meta("0;url=/")
    assert (await crawler(source)).message.startswith("more than 10 redirects")
    site["/"] = f"<noscript>{meta('0;url=/next')}</noscript>{listing()}"
    assert (await crawler(route(site.url(), via="request"))).found == 3


async def test_an_unchanged_notice_does_not_hide_a_changed_list(crawler, site):
    site["/"] = lambda hit: Answer("", 304) if hit.headers["If-Modified-Since"] else meta("0;url=/list")
    for size in (2, 3):
        site["/list"] = Answer(entries(range(size)), headers={"Last-Modified": "Mon, 01 Jan 2024 00:00:00 GMT"})
        assert (await crawler(api(site.url()))).found == size


async def test_a_redirects_body_does_not_matter(crawler, site):
    site["/list"] = entries()
    for body, headers in [
        (b"not gzip", {"Content-Encoding": "gzip"}),
        (gzip.compress(bytes(1 << 20)) * 300, {"Content-Encoding": "gzip"}),
        (b"cut", {"Content-Length": 999, "Connection": "close"}),
        (b"never ends", {"Content-Length": 10**10}),
    ]:
        site["/"] = Answer(body, 302, {"Location": "/list", "Set-Cookie": f"size={len(body)}", **headers})
        assert (await crawler("timeout = 10\n" + api(site.url()))).found == 3
        assert site.hits[-1].headers["Cookie"] == f"size={len(body)}"
