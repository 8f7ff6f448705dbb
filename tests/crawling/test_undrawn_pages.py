"""With no delay, a list's later pages are read without being drawn."""

import io
import re
from pathlib import Path

import pytest
from PIL import Image

from browser_crawler.browser.tab import Tab
from tests.crawling import listing, route, rows, stored
from tests.crawling.test_pages_together import RECORDED, take_tables
from tests.website import Answer

IS_UNDRAWN = "getComputedStyle(document.documentElement).contentVisibility === 'hidden'"


@pytest.fixture
def undrawn(monkeypatch):
    """Notes, for each page that is read, whether it is left undrawn."""
    read, seen = Tab.read, []

    async def read_and_look(tab, *given):
        replies = await read(tab, *given)
        seen.append(await tab.page.evaluate(IS_UNDRAWN))
        return replies

    monkeypatch.setattr(Tab, "read", read_and_look)
    return seen


async def test_recorded_pages_give_the_same_items(crawler, site, shared, undrawn):
    fields, patterns = RECORDED["html"]
    pages = [path.read_text("utf-8") for pattern in patterns for path in sorted((shared / "captures").glob(pattern))]
    pages.sort(key=lambda page: -page.count('class="topic-link"') or page.count("athing"), reverse=True)
    # The pages must not ask their real hosts for anything. No policy covers a link's `preconnect`.
    pages = [re.sub("<link[^>]*>", "", page) for page in pages]
    headers = {"Content-Security-Policy": "default-src 'none'"}
    site["/"] = lambda hit: Answer(pages[int(hit.query["p"]) - 1], headers=headers)
    source = route(site.url("/?p={page}"), f"pages = {len(pages)}", fields=fields)
    assert (await crawler(f"delay = 0.001\n{source}")).outcome == "ok"
    drawn = take_tables()
    assert not any(undrawn)
    assert (await crawler(source)).outcome == "ok"
    assert any(undrawn) and take_tables() == drawn and len(drawn[0]) > 100


async def test_rows_that_wait_for_a_frame_or_for_coming_into_view(crawler, site, undrawn):
    def page(hit):
        start = int(hit.query["p"]) * 3
        add = f"document.querySelector('ul').innerHTML = `{rows(range(start, start + 3))}`"
        watch = f"new IntersectionObserver(([it]) => it.isIntersecting && requestAnimationFrame(() => {add}))"
        return listing([], f"<p id=end>End</p><script>{watch}.observe(end)</script>")

    site["/"] = page
    result = await crawler(route(site.url("/?p={page}"), "pages = 3"))
    assert (result.outcome, len(stored()), undrawn) == ("ok", 9, [False, True, True])


async def test_a_page_that_fails_is_drawn_for_its_screenshot(crawler, site, undrawn):
    broken = listing(extra="<style>ul { background: red; height: 500px }</style>").replace("href=", "data-to=")
    site["/"] = lambda hit: listing() if hit.query["p"] == "1" else broken
    result = await crawler(route(site.url("/?p={page}"), "pages = 2"))
    picture = Image.open(io.BytesIO((Path(result.evidence) / "screenshot.png").read_bytes())).convert("RGB")
    assert (result.outcome, undrawn) == ("broken", [False, True])
    assert (picture.size, picture.getpixel((600, 300))) == ((1366, 900), (255, 0, 0))


@pytest.mark.parametrize("name", ["Symbol", "CSSStyleSheet"])
async def test_a_page_that_has_its_own_use_for_a_global_name(crawler, site, name):
    site["/"] = lambda hit: listing([hit.query["p"]], f"<script>var {name} = 'ACME'</script>")
    result = await crawler("timeout = 5\n" + route(site.url("/?p={page}"), "pages = 2"))
    assert (result.outcome, result.found) == ("ok", 2)
