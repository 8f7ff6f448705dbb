"""Crawls of data sources, with a real browser."""

import pytest

from browser_crawler.errors import UsageError
from browser_crawler.records.export import exported_records
from browser_crawler.store.records import all_changes
from tests.crawling import stored, write_source
from tests.records.shop import changes, prices, shelf, shop
from tests.website import Answer


async def test_records_are_typed_compared_and_kept_out_of_the_digest(site, crawler):
    source = shop(site.url("/"), via="page")
    site["/"] = shelf({"A": "$59.99", "B": "1.299,50 €", "C": "¥1.2万", "D": "Call us"})
    first = await crawler(source)
    assert (first.outcome, first.found, first.new) == ("ok", 4, 4)
    assert "1 value of price could not be read (such as “Call us”)" in first.message
    assert prices() == {"A": 59.99, "B": 1299.5, "C": 12000, "D": None}
    assert changes() == stored() == []

    site["/"] = shelf({"E": "5", "B": "1,299.5 €", "A": "$9.99", "D": "Call us"})
    second = await crawler(source)
    assert changes() == [("E", "added"), ("A", "price", 59.99, 9.99), ("C", "removed")]
    assert (second.new, second.warning) == (1, None)
    assert list(prices()) == ["A", "B", "D", "E"]


async def test_a_page_is_one_record_under_its_address(site, crawler):
    fields = 'fields = { title = "h1", text = { type = "markdown" } }'
    site["/guide"] = "<nav>Menu</nav><main><h1>指南</h1><p>First words.</p><pre>a\n  b</pre></main>"
    result = await crawler(f'kind = "data"\n[[routes]]\nurl = "{site.url("/guide")}"\n{fields}')
    [row] = exported_records("news")
    assert (result.outcome, row["url"], row["title"]) == ("ok", site.url("/guide"), "指南")
    assert "a\n  b" in row["text"]
    assert "Menu" not in row["text"]


async def test_nothing_is_removed_after_a_limit_a_cap_or_a_failed_page(site, crawler):
    def serve(*pages):
        for number, page in enumerate((*pages, Answer("", 404)), 1):
            more = f'<a class="next" href="/{number + 1}">Next</a>' * (number < len(pages))
            site[f"/{number}"] = page if isinstance(page, Answer) else shelf(dict.fromkeys(page, 1), more)

    sources = {
        "limit": shop(site.url("/1"), "limit = 3", 'next = ".next"'),
        "cap": shop(site.url("/{page}"), more="pages = 2"),
        "linked-cap": shop(site.url("/1"), more='next = ".next"\npages = 2'),
        "numbered": shop(site.url("/{page}"), more="pages = 9"),
        "linked": shop(site.url("/1"), more='next = ".next"'),
    }

    async def removed(*pages, names=sources):
        serve(*pages)
        for name in names:
            await crawler(sources[name], name)
        return {name: keys for name in sources if (keys := [key for key, what in changes(name) if what == "removed"])}

    whole = ["numbered", "linked"]
    assert await removed("AB", "CD", "EF") == await removed("XY", "AB", "CD", "EF") == {}
    assert await removed("XY", Answer("", 500), "CD", "EF", names=whole) == {}
    assert await removed("XY", "", "CD", "EF", names=whole) == {}
    assert await removed("XY", "AB", "CD", "F", names=whole) == {name: ["E"] for name in whole}


async def test_a_list_that_just_fills_its_pages_can_lose_a_record(site, crawler):
    site["/2"] = shelf({"C": 1, "D": 1})
    for first, asked_past_end in (("AB", 0), ("AB", 0), ("A", 1)):
        site["/1"] = shelf(dict.fromkeys(first, 1))
        await crawler(shop(site.url("/{page}"), more="pages = 2"))
        assert len(site.hits_on("/3")) == asked_past_end
    assert changes() == [("B", "removed")]


async def test_a_collapsed_list_warns_and_removes_nothing(site, crawler):
    for count in (12, 2, 2):
        site["/"] = shelf(dict.fromkeys(range(count), 5))
        result = await crawler(shop(site.url("/")))
    assert "collapsed" in result.warning
    assert changes() == []


async def test_details_and_several_lists_make_one_set_of_records(site, crawler):
    fields = 'fields = { sku = "@data-sku" }'
    detail = f'[routes.detail]\nurl = "{site.url("/p/{sku}")}"\nvia = "request"\n'
    detail += 'fields = { price = { select = "b", type = "number" } }'
    source = shop(site.url("/{shelf}"), '[vars]\nshelf = ["x", "y"]', detail, fields=fields)
    site["/x"], site["/y"] = shelf({"A": 0, "B": 0}), shelf({"C": 0, "D": 0})
    site["/p/A"] = site["/p/B"] = site["/p/C"] = site["/p/D"] = "<b>5</b>"
    await crawler(source)
    site["/x"], site["/y"] = shelf({"A": 0}), shelf({"B": 0, "C": 0})
    site["/p/A"], site["/p/C"] = "<b>4</b>", Answer("", 404)
    result = await crawler(source)
    assert changes() == [("A", "price", 5, 4), ("D", "removed")]
    assert prices() == {"A": 4, "B": 5, "C": 5}
    assert "1 detail pages failed" in result.warning


async def test_a_later_page_settles_the_order_of_dates(site, crawler):
    site["/1"], site["/2"] = shelf({"A": "03/04/2026"}), shelf({"B": "25/04/2026"})
    await crawler(shop(site.url("/{page}"), more="pages = 2").replace('"number"', '"date"'))
    assert prices() == {"A": "2026-04-03", "B": "2026-04-25"}


async def test_a_secret_in_the_address_is_in_no_record_or_change(site, crawler, workspace):
    (workspace.home / ".env").write_text("SHOP_TOKEN=s3cretS3cret9x")
    for price in (1, 2):
        site["/"] = shelf({"A": price})
        await crawler(shop(site.url("/?token=${SHOP_TOKEN}")))
    assert [change.link for change in all_changes("news")] == [site.url("/")]
    assert "s3cret" not in (workspace.data / "records" / "news.html").read_text("utf-8")


def test_an_unknown_destination_is_refused(workspace):
    with pytest.raises(UsageError, match="there is no destination 'phone'"):
        write_source(workspace, shop(top='[changes]\nto = "phone"'))


async def test_rows_with_one_key_are_reported_and_may_swap_places(site, crawler):
    for rows in ([("A", 1), ("A", 2)], [("A", 2), ("A", 1)]):
        site["/"] = shelf(rows)
        result = await crawler(shop(site.url("/")))
        assert "duplicate key (A)" in result.message
    assert (result.found, prices(), changes()) == (1, {"A": 1}, [])
