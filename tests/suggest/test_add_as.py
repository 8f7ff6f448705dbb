"""`bc add --as`, with a real browser."""

import json
import tomllib

import pytest

from browser_crawler.errors import CrawlerError
from browser_crawler.records.export import exported_records
from browser_crawler.suggest.adding import draft_source, save_draft
from browser_crawler.suggest.data_analysis import DataTarget
from tests.command import bc
from tests.records.shop import changes
from tests.suggest.conftest import crawls
from tests.suggest.test_record_lists import framed, table
from tests.website import Answer

WORDS = "The guide explains each step in full, so that a new reader can follow it without help. " * 3


async def added(home, url, target, **options):
    draft = await draft_source(home, url, "gazette", target=DataTarget(target), **options)
    save_draft(home, draft)
    assert not list(home.failures.glob("*")), "a wrong guess left evidence"
    return tomllib.loads(draft.text)


async def test_a_paged_table_is_keyed_by_what_differs_on_both_pages(home, site):
    site["/"] = framed(table("型号|颜色|价格", "甲|红|1.299,50 €", "乙|红|3.350 €") + '<a href="/2">下一页</a>')
    site["/2"] = framed(table("型号|颜色|价格", "甲|蓝|9,90 €"))
    source = await added(home, site.url(), "table")
    assert (source["key"], source["routes"][0]["via"]) == (["型号", "颜色"], "request")
    assert await crawls(home) == [(3, 3)]
    site["/2"] = framed(table("型号|颜色|价格", "甲|蓝|1.000"))
    await crawls(home)
    assert changes("gazette") == [("甲 | 蓝", "价格", 9.9, 1000)]


async def test_a_table_that_a_script_fills(home, site):
    site["/"] = """<table><thead><tr><th>Name<th>Price<tbody id=rows><tr><td colspan=2>Loading</table><script>
      setTimeout(() => rows.innerHTML = "<tr><td>A<td>$1.50<tr><td>B<td>$2", 500)</script>"""
    assert "via" not in (await added(home, site.url(), "table"))["routes"][0]
    assert await crawls(home) == [(2, 2)]


async def test_a_link_that_is_new_at_each_visit_is_cut(home, site):
    def cards(_):
        card = '<div class="card"><a href="/item?id={0}&amp;visit={1}">Disk {0}</a><b class="price">${0}</b></div>'
        return "".join(card.format(n, len(site.hits)) for n in range(1, 5))

    site["/"] = cards
    assert (await added(home, site.url(), "table"))["key"] == "url"
    assert await crawls(home, None, None) == [(4, 4), (4, 0)]


async def test_a_text_that_a_script_draws_is_waited_for(home, site):
    script = f'<script>setTimeout(() => app.innerHTML = "<p>{WORDS}", 900)</script>'
    site["/"] = f'<a href="/">Home</a><div id=app></div>{script}'
    assert (await added(home, site.url(), "page"))["routes"][0]["wait_for"].startswith("body ")
    await crawls(home)
    assert [WORDS.strip() in row["text"] for row in exported_records("gazette")] == [True]


async def test_a_page_is_watched_by_its_schema_before_its_looks(home, site):
    product = {"@type": "Product", "name": "Disk", "offers": {"price": "59.99", "priceCurrency": "USD"}}
    site["/"] = f'<script type="application/ld+json">{json.dumps(product)}</script><h1>Disk</h1><b class=price>$5</b>'
    await added(home, site.url(), "page")
    await crawls(home)
    assert [(row["name"], row["price"]) for row in exported_records("gazette")] == [("Disk", 59.99)]


async def test_a_site_is_read_by_its_sitemap_unless_that_is_stale(home, site, make_site):
    def sitemap(*paths):
        return Answer(f"<urlset>{''.join(f'<url><loc>{site.url(path)}</loc></url>' for path in paths)}</urlset>")

    for path in ("/docs/", "/docs/a", "/docs/unlinked", "/blog"):
        site[path] = f'<nav><a href="/docs/a">A</a><a href="/blog">Blog</a></nav><main><h1>{path}</h1><p>{WORDS}</main>'
    elsewhere = make_site()
    site["/robots.txt"] = f"Sitemap: {elsewhere.url('/sitemap.xml')}"
    site["/sitemap.xml"] = sitemap("/docs/")
    draft = await draft_source(home, site.url("/docs/"), "gazette", target=DataTarget.SITE)
    assert 'follow = "a"' in draft.text
    site["/sitemap.xml"] = sitemap("/docs/", "/docs/a", "/docs/unlinked", "/blog")
    assert (await added(home, site.url("/docs/"), "site"))["routes"][0]["format"] == "sitemap"
    assert await crawls(home) == [(3, 3)]
    assert not elsewhere.hits


async def test_a_page_without_stories_points_to_the_option(home, site):
    site["/"] = table("Name|Price", "A|$1", "B|$2")
    with pytest.raises(CrawlerError, match="--as table"):
        await draft_source(home, site.url(), "gazette")


def test_the_command_reads_json_and_names_a_wrong_choice(workspace, site):
    site["/"] = json.dumps({"data": {"rows": [{"id": 7, "unit price": "¥1.5万"}, {"id": 8, "unit price": "¥20"}]}})
    assert "table, page or site" in bc(workspace, "add", site.url(), "--as", "grid").stderr
    done = bc(workspace, "add", site.url(), "--as", "Table", "--name", "shop", "--yes")
    assert ("unit price 15000" in done.stdout, 'key = "id"' in done.stdout) == (True, True)
