"""Every row of a list is stored, or counted in the crawl's message."""

from tests.crawling import api, entries, report_of, route, stored
from tests.sources.test_feeds import LINK, rss
from tests.sources.test_values import DATED, dated
from tests.website import Answer, redirect


async def test_rows_that_are_left_out_are_counted_with_their_reasons(crawler, site, workspace):
    workspace.settings_file.write_text('filter.blocked_words = ["casino"]')
    good = {"id": 1, "title": "Tides", "url": "/1"}
    site["/1"] = {"items": [good, {"title": "A"}, {"title": "B", "url": "mailto:a@example.com"}, {"url": "/c"}]}
    site["/2"] = {"items": [good, {"id": 2, "title": "A casino", "url": "/2"}, {"id": 9}]}
    result = await crawler(api(site.url("/{page}"), "pages = 2"))
    assert (result.outcome, result.found, result.new) == ("ok", 2, 1)
    assert set(result.message.split("; ")) == {
        "2 left out with no link",
        "1 left out with no title",
        "1 left out with no title or link",
        "1 left out as repeated",
        "1 filtered out",
    }


async def test_every_entry_of_a_feed_is_stored_once(crawler, site):
    source = route(site.url(), via="request", fields='format = "feed"')
    site["/"] = rss()
    result = await crawler(source)
    assert (result.outcome, result.message) == ("ok", "")

    items = [f"<title>Part {n}</title>{LINK}" for n in "AB"] + [
        "<title>Notice</title>",
        "<description>Hi</description>",
    ]
    items += [f"<title>Post {n}</title><guid>one</guid><link>/{n}</link>" for n in "CD"]
    site["/"] = rss(*items)
    assert [(await crawler(source)).new for _ in range(2)] == [6, 0]
    assert [item.title for item in stored()] == ["Part A", "Part B", "Notice", "Hi", "Post C", "Post D"]


async def test_text_that_could_not_be_decoded_is_a_warning(crawler, site):
    page = '<li class="item"><a class="title" href="/a">港口新闻</a>'.encode("gbk")
    site["/"] = Answer(page, headers={"Content-Type": "text/html; charset=utf-8"})
    result = await crawler(route(site.url(), via="request"))
    assert "1 item has garbled text" in result.warning and "`encoding`" in result.message

    site["/old"] = redirect("/")
    for via in ("request", "page"):
        result = await crawler('encoding = "gbk"\n' + route(site.url("/old"), via=via), via)
        assert (result.outcome, result.warning, stored()[-1].source, stored()[-1].title) == (
            "ok",
            None,
            via,
            "港口新闻",
        )


async def test_dates_that_could_be_read_two_ways_are_counted(crawler, site):
    site["/"] = dated("01/02/2024", "03/02/2024")
    result = await crawler(route(site.url(), via="request", fields=DATED))
    assert "2 dates were left empty" in result.message and "`date_format`" in result.message


async def test_a_later_page_shows_the_order_of_day_and_month(crawler, site):
    site["/1"], site["/2"], site["/3"] = dated("01/02/2024"), dated("25/01/2024"), dated("03/01/2024")
    result = await crawler('timezone = "UTC"\n' + route(site.url("/{page}"), "pages = 3", "request", DATED))
    assert [f"{item.published:%d %b}" for item in stored()] == ["01 Feb", "25 Jan", "03 Jan"]
    assert (result.found, result.new) == (3, 3) and "date_format" not in result.message


async def test_a_board_tells_of_rows_left_out_and_of_lost_characters(crawler, site):
    site["/"] = {"items": [{"id": 1, "title": "Engin\ufffder", "url": "/1"}, {"title": "No link"}]}
    result = await crawler('kind = "jobs"\n' + api(site.url()))
    assert "1 left out with no link" in result.message and "`encoding`" in result.warning


async def test_an_entry_is_not_new_again_when_another_comes_to_share_its_guid_or_link(crawler, site):
    shapes = ["<guid>one</guid><link>/guid/{n}</link>", "<link>/page</link>", "<guid>one</guid><link>/both</link>"]
    for number, shape in enumerate(shapes):
        new = []
        for shown in ([1], [2, 1], [3, 2], [3], [4, 3]):
            site["/"] = rss(*(f"<title>Part {n}</title>{shape.format(n=n)}" for n in shown))
            new.append((await crawler(route(site.url(), via="request", fields='format = "feed"'), f"s{number}")).new)
        assert new == [1, 1, 1, 0, 1], shape
    assert [item.title for item in stored()] == ["Part 1", "Part 2", "Part 3", "Part 4"] * 3


async def test_a_feed_that_is_cut_short_keeps_its_entries_and_is_not_ok(crawler, site):
    source = route(site.url(), via="request", fields='format = "feed"')
    whole = rss(*(f"<title>Story {n}</title><link>https://example.com/{n}</link>" for n in range(4)))
    for end in (whole.index("Story 2"), whole.rindex("<item")):  # Inside an entry, and between two.
        site["/"] = Answer(whole[:end], headers={"etag": '"1"'})
        result = await crawler(source)
        assert result.outcome == "broken"
        assert "the feed breaks off" in result.message
        assert result.found == len(stored()) == whole[:end].count("</item>")
        assert report_of(result)["outcome"] == "broken"
    site["/"] = whole.replace("</rss>", "")
    result = await crawler(source)
    assert (result.outcome, result.found, result.new, result.warning) == ("ok", 4, 1, None)


async def test_rows_past_the_limit_are_counted_apart_from_repeats(crawler, site):
    site["/1"], site["/2"] = entries([1, 2]), entries([2, 3, 4, 5])
    for number in range(1, 6):
        site[f"/story/{number}"] = f"<h1>Full title {number}</h1>"
    plain = "limit = 3\n" + api(site.url("/{page}"), "pages = 2")
    named_by_page = plain + 'detail = { via = "request", fields = { title = "h1" } }'
    for name, source in (("plain", plain), ("named", named_by_page)):
        result = await crawler(source, name)
        assert (result.found, result.message) == (3, "1 left out as repeated; 2 left out past the limit")
