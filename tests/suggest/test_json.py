import json
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from browser_crawler.model.replies import Request
from browser_crawler.sources.format import Route
from browser_crawler.suggest.inference.calls import request_variants
from browser_crawler.suggest.inference.json_table import json_table
from browser_crawler.suggest.inference.known import KnownItems
from browser_crawler.suggest.inference.paging import json_paging
from browser_crawler.suggest.inference.routes import has_changing_queries, same_items, table_keys
from browser_crawler.suggest.site_analysis import SiteAnalysis, VerifiedRoute
from browser_crawler.suggest.writing import source_text
from tests.suggest.pages import objects, stories
from tests.suggest.test_html import SITE, assert_reads, read


def shown(items, query=""):
    return [{"title": story.title, "url": SITE + story.path + query} for story in items]


def records_of(data, known=()):
    table = json_table(data, SITE, KnownItems(known))
    return read(Route.model_validate({"url": SITE, "format": "json", **table_keys(table)}), json.dumps(data)).records


@pytest.mark.parametrize(
    "shape",
    [
        lambda rows: rows,
        lambda rows: {"code": 0, "数据": {"the list": rows, "hot": objects(stories(20, 40))}},
        lambda rows: {"data": {"posts": {"edges": [{"cursor": "x", "node": row} for row in rows]}}},
        lambda rows: {"days": [{"items": rows[:5]}, {"items": rows[5:]}]},
        lambda rows: {"byId": {f"Post:{row['id']}": row for row in rows}},
        lambda rows: [row | {"title": {"rendered": f"<b>{row['title']}</b>"}} for row in rows],
    ],
)
def test_links_are_built_as_the_page_builds_them(shape):
    records = records_of(shape(objects(stories())), shown(stories(9)))
    assert_reads(records, stories(), ["summary", "author", "score", "published"])


@pytest.mark.parametrize(
    ("capture", "count", "first"),
    [
        ("hackernews/algolia_search_2026-07-13.json", 29, {"score": 1150, "comments": 360}),
        ("github/search_repositories_2026-05-07.json", 3, {"score": 184041}),
        ("v2ex/api_hot_2026-08-22.json", 10, {"score": 81, "url": "https://www.v2ex.com/t/1236394"}),
        ("reddit/oauth_popular_hot_2026-04-13.json", 100, {"score": 546, "comments": 495}),
        ("zhihu/hot_lists_total_2025-05-06.json", 30, {"score": 18540000}),
    ],
)
def test_real_replies(shared, capture, count, first):
    records = records_of(json.loads((shared / "captures" / capture).read_bytes()))
    assert len(records) == count
    assert first.items() <= records[0].items()


@pytest.mark.parametrize(
    ("url", "written"),
    [
        ("/api?kind=new&accessToken=abc&_=1767000000000&keyword=go", "/api?kind=new&keyword=go"),
        ("/api?u=the-cookie-value&x=9f8e7d6c5b4a39281706f5e4d3", "/api"),
        ("/api?q=${GITHUB_TOKEN}", "/api?q=$%7BGITHUB_TOKEN%7D"),
        ("/api/the-cookie-value/list", None),
    ],
)
def test_no_secret_is_written(url, written):
    forms = list(request_variants(Request(SITE + url, headers={"x-token": "abc"}), SITE, ["the-cookie-value"]))
    assert {form["url"] for form in forms} == ({SITE + written} if written else set())
    assert "abc" not in str(forms)


def test_a_page_cannot_ask_for_the_users_secrets():
    assert not list(request_variants(Request(SITE, "POST", body=b'{"q": "${GITHUB_TOKEN}"}'), SITE, []))


@pytest.mark.parametrize(
    ("query", "notes", "keys"),
    [
        ("?pageNo=0", {}, {"url": SITE + "?pageNo={page}", "first_page": 0}),
        ("?offset=0&n=20", {}, {"url": SITE + "?offset={page}&n=20", "first_page": 0, "page_step": 20}),
        (
            "?cursor=",
            {"paging": {"nextCursor": "b"}},
            {"url": SITE + "?cursor={cursor}", "cursor": "paging.nextCursor"},
        ),
        ("", {"links": {"next": "/api?page=2"}}, {"next": "links.next"}),
    ],
)
def test_paging(query, notes, keys):
    assert list(json_paging({"url": SITE + query}, notes, 20)) == [keys]


def test_which_routes_give_the_same_items():
    page = shown(stories(10))
    assert same_items(shown(stories(10, 1), "?utm_source=feed"), page)
    assert same_items(shown(stories(25)), page)
    assert not same_items(shown(stories(5)), page)
    assert not same_items(shown(stories(30))[::-1], page)
    assert not same_items(shown(stories(9)) + shown(stories(1, 9), "?view=other"), page)
    assert has_changing_queries(shown(stories(), "?visit=1"), shown(stories(), "?visit=2"))


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.text(), st.text())
def test_no_text_breaks_out_of_the_file(key, value):
    keys = {"url": value, "json": {key: [value, {"n": 1.5, "b": True}]}}
    table = tomllib.loads(source_text("gazette", SiteAnalysis(value, [VerifiedRoute("the JSON", keys, [])]), None))
    assert (table.keys(), table["routes"]) == ({"title", "every", "routes"}, [keys])
