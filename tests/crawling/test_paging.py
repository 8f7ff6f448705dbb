import threading
import time

from tests.crawling import JSON_FIELDS, api, entries, listing, route, rows, stored
from tests.website import Answer


def page_of(hit, size=3):
    start = int(hit.query["p"]) * size
    return range(start, start + size)


async def test_pages_load_at_once_in_reused_tabs(crawler, site):
    together = threading.Barrier(3, timeout=60)

    def page(hit):
        if int(hit.query["p"]) <= 3:
            together.wait()
        return listing(
            page_of(hit), "<script>window.name ||= Math.random(); fetch('/tab?name=' + window.name)</script>"
        )

    site["/"] = page
    result = await crawler("concurrency = 3\n" + route(site.url("/?p={page}"), "pages = 12"))
    assert (result.outcome, result.found) == ("ok", 36)
    assert len({hit.query["name"] for hit in site.hits_on("/tab")}) <= 3


async def test_a_limit_keeps_the_first_items_even_when_their_page_is_slow(crawler, site):
    site["/"] = lambda hit: time.sleep(0.3 * (hit.query["p"] == "1")) or entries(page_of(hit))
    await crawler("concurrency = 3\nlimit = 4\n" + api(site.url("/?p={page}"), "pages = 50"))
    assert [item.id for item in stored()] == ["3", "4", "5", "6"]
    assert len(site.hits) < 8


async def test_a_short_list_ends_quietly_and_a_failed_page_does_not(crawler, site):
    site["/"] = lambda hit: entries(page_of(hit) if hit.query["p"] in "12" else [])
    short = await crawler(api(site.url("/?p={page}"), "pages = 9"))
    assert (short.outcome, short.found, short.evidence, len(site.hits)) == ("ok", 6, None, 3)

    site["/"] = lambda hit: Answer("", 500) if hit.query["p"] == "2" else entries(page_of(hit))
    partial = await crawler(api(site.url("/?p={page}"), "pages = 4") + api(site.url("/unused")))
    assert (partial.outcome, partial.route, partial.found) == ("unreachable", 1, 9)
    assert "page 2" in partial.message
    assert not site.hits_on("/unused")


async def test_next_links_stop_at_a_loop(crawler, site):
    site["/"] = lambda hit: listing(page_of(hit), f'<a rel="next" href="?p={int(hit.query["p"]) % 3 + 1}">next</a>')
    assert (await crawler(route(site.url("/?p=1"), 'next = "a[rel=next]"', "request"))).found == 9
    assert len(site.hits_on("/")) == 3


async def test_a_cursor_travels_as_text_and_a_page_as_a_number(crawler, site):
    cursor = 'a"b&${HOME}{page}'
    site["/"] = lambda hit: entries([2]) if b"HOME" in hit.body else entries([1], after=cursor)
    await crawler(api(site.url("/?c={cursor}"), 'cursor = "after"\njson = { after = "{cursor}", page = "{page}" }'))
    assert [hit.body for hit in site.hits] == [
        b'{"after": null, "page": 1}',
        b'{"after": "a\\"b&${HOME}{page}", "page": 2}',
    ]
    assert site.hits[1].query == {"c": cursor}


async def test_pages_that_differ_only_by_fragment(crawler, site):
    site["/"] = """<ul></ul><script>const n = location.hash.slice(2); setTimeout(() => document.querySelector('ul')
        .innerHTML = `<li class=item data-id=${n}><a class=title href=/s/${n}>Story</a>`, 100)</script>"""
    assert (await crawler(route(site.url("/#/{page}"), "pages = 3"))).found == 3


async def test_a_list_is_read_whole_though_it_comes_in_parts_after_placeholders(crawler, site):
    site["/part"] = lambda hit: time.sleep(0.8) or rows(page_of(hit))
    site["/"] = """<ul><li class=item><a class=title></a></ul><script>(async () => {
        let html = ''; for (const p of [1, 2]) document.querySelector('ul').innerHTML =
          html += await (await fetch('/part?p=' + p)).text() })()</script>"""
    assert (await crawler(route(site.url()))).found == 6


SCROLLER = """<style>li {height: 600px}</style><ul></ul><button>More</button><script>
let p = 0, busy; const list = document.querySelector('ul');
async function more() {
  if (busy || p == 3) return; busy = true;
  const {items} = await (await fetch('/api?p=' + ++p)).json();
  list.innerHTML = %s +
    items.map(i => `<li class=item data-id=${i.id}><a class=title href=${i.url}>${i.title}</a>`).join('');
  busy = false;
}
more(); %s = more;</script>"""


async def test_scrolling_a_list_that_drops_its_old_rows(crawler, site):
    site["/api"] = lambda hit: entries(page_of(hit))
    site["/"] = SCROLLER % ("(scrollTo(0, 0), '')", "onscroll = () => scrollY > 0 && more(); _")
    assert (await crawler(route(site.url(), "scroll = 2"))).found == 9


async def test_clicking_and_reading_the_pages_own_calls_with_exact_ids(crawler, site):
    big = 7312345678901234567
    site["/api"] = lambda hit: entries(big + n for n in page_of(hit))
    site["/"] = SCROLLER % ("list.innerHTML", "document.querySelector('button').onclick")
    result = await crawler(route(site.url(), "xhr = '/api\\?'\nclick = 'button'\npages = 3", fields=JSON_FIELDS))
    assert (result.found, stored()[0].id) == (9, str(big + 3))


async def test_an_empty_page_whose_api_is_down_is_not_called_broken(crawler, site):
    site["/api"] = Answer("", 429, {"Retry-After": 60})
    site["/"] = SCROLLER % ("''", "_")
    assert (await crawler("timeout = 4\n" + route(site.url()))).outcome == "limited"


async def test_details_are_fetched_once_and_a_failed_one_loses_no_item(crawler, site):
    site["/"] = listing()
    site["/story/1"] = site["/story/3"] = "<article><p>First</p><p>Second</p></article>"
    source = route(site.url(), 'detail.fields.summary = "article"')
    first = await crawler(source)
    site["/story/2"] = "<article>Late</article>"
    second = await crawler(source)

    assert (first.outcome, first.found) == ("ok", 3)
    assert "1 detail pages failed" in first.warning
    assert second.warning is None
    assert [item.summary for item in stored()] == ["First Second", "Late", "First Second"]
    assert [len(site.hits_on(f"/story/{n}")) for n in (1, 2, 3)] == [1, 2, 1]
