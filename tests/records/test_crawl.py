"""Crawls of data sources, with a real browser."""

from browser_crawler.records.export import exported_records
from tests.crawling import stored
from tests.records.shop import changes, prices, shelf, shop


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
