"""The site in a real Chromium."""

import pytest
import pytest_asyncio
from playwright.async_api import async_playwright, expect

from browser_crawler.browser.find import find_chromium
from browser_crawler.digest.editions import make_due_edition
from browser_crawler.digest.site import write_site
from browser_crawler.pipeline.categories import CATEGORIES
from browser_crawler.store.models import StoredItem
from tests.digest.stock import NOW, configured, item, source_state, store

pytestmark = pytest.mark.asyncio(loop_scope="module")
HOSTILE = ['Why <script type="module">?', "Vec<T>", "=1+1", '"><img src=x onerror=alert(1)>', "</script>{{ 7 * 7 }}"]


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def browser():
    async with async_playwright() as playwright:
        chromium = await playwright.chromium.launch(executable_path=find_chromium(None, headed=False))
        yield chromium
        await chromium.close()


@pytest.fixture
def published(home):
    home = configured(home, "top = 2\nper_category = 2")
    store(*(item(f"Model {n}", score=50 + n) for n in range(6)), item("写一个爬虫", score=1, summary="Python 入门"))
    store(*(item(title, "forum", category="tools", summary=title) for title in HOSTILE), item("Model 0", "forum"))
    store(item("W" * 300, "wide" * 30, category="general", summary="长" * 900), item("trap", category="general"))
    StoredItem.update(url="javascript:alert(1)", discussion="data:text/html,x").where(
        StoredItem.title == "trap"
    ).execute()
    make_due_edition(home, NOW)
    return home.site


async def visible(tab):
    return sorted(await tab.locator(".story h3:visible").all_text_contents())


async def test_search_and_filters_from_a_file(browser, published):
    tab = await browser.new_page()
    await tab.goto((published / "index.html").as_uri())
    at_first = await visible(tab)
    assert "写一个爬虫" not in at_first
    for query in ("爬虫", "ＰＹＴＨＯＮ 入门"):
        await tab.get_by_role("searchbox").fill(query)
        assert await visible(tab) == ["写一个爬虫"]
    await expect(tab.locator("output")).to_have_text("1 of 14")
    await tab.get_by_role("searchbox").fill(".*")
    await expect(tab.locator("output")).to_have_text("No story matches.")
    await tab.get_by_role("button", name="Show all").click()
    assert await visible(tab) == at_first

    await tab.get_by_role("combobox").select_option("forum")
    assert await visible(tab) == sorted([*HOSTILE, "Model 0"])
    await tab.locator("[data-filter=ai]").click()
    assert await visible(tab) == ["Model 0"]
    await tab.keyboard.press("Escape")
    assert await visible(tab) == at_first


@pytest.mark.parametrize(("width", "scheme"), [(320, "dark"), (1280, "light")])
async def test_under_a_sub_path_nothing_else_is_fetched_run_or_overflowing(browser, published, site, width, scheme):
    for path in published.glob("*.html"):
        site[f"/me/daily/{path.name}"] = path.read_text(encoding="utf-8")
    tab = await browser.new_page(viewport={"width": width, "height": 800}, color_scheme=scheme)
    requests, faults = [], []
    tab.on("request", lambda request: requests.append(request.url))
    tab.on("pageerror", lambda error: faults.append(error))
    await tab.goto(site.url("/me/daily/index.html"))
    for link in ("header a[href='archive.html']", ".edition"):
        assert await tab.evaluate("document.documentElement.scrollWidth <= innerWidth")
        async with tab.expect_navigation():
            await tab.locator(link).click()
    await tab.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
    assert await tab.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert {*HOSTILE, "trap"} <= set(await visible(tab))
    assert await tab.evaluate("[...document.links].every(link => /^https?:$/.test(link.protocol))")
    assert (await tab.locator("script, img").count(), faults) == (1, [])
    assert requests == [site.url(f"/me/daily/{name}.html") for name in ("index", "archive", "2026-03-05")]
    red = await tab.evaluate("+getComputedStyle(document.documentElement).backgroundColor.match(/\\d+/)")
    assert (red < 128) == (scheme == "dark")


async def test_every_story_can_be_read_without_javascript(browser, published):
    tab = await browser.new_page(java_script_enabled=False)
    await tab.goto((published / "index.html").as_uri())
    await expect(tab.locator("form")).to_be_hidden()
    for fold in await tab.locator("summary").all():
        await fold.press("Enter")
    assert len(await visible(tab)) == 14


async def test_search_is_by_whole_words_and_phrases(browser, home):
    titles = [
        "Trust me",
        "Rust’s café",
        "What’s new in git",
        "New: what is C++26",
        "用Rust写爬虫",
        "Self-hosted C",
        "שלום עולם!",
    ]
    store(*(item(title, "github", url=f"https://github.com/a/{at}") for at, title in enumerate(titles)))
    source_state("github", "GitHub", "ok")
    tab = await browser.new_page()
    await tab.goto(write_site(home, NOW).as_uri())
    for query, expected in {
        "rust": [1, 4],
        "git": [2],
        "github": [],
        "github.com cafe": [1],
        "what's": [2],
        "what new": [2, 3],
        '"new in"': [2],
        "“in new”": [],
        '"what is': [3],
        '"self hosted"': [5],
        "c++": [3],
        "c": [5],
        "爬": [4],
        "rust写": [4],
        "עולם": [6],
        "[(\\": [],
    }.items():
        await tab.get_by_role("searchbox").fill(query)
        assert await visible(tab) == sorted(titles[at] for at in expected), query
    assert await tab.locator("h3:dir(rtl)").all_text_contents() == [titles[6]]


@pytest.mark.parametrize("width", [360, 720])
async def test_filters_folds_and_place_last_over_reload_and_back(browser, home, site, width):
    site["/story"] = "<p>A story"
    for name in CATEGORIES:
        store(*(item(f"{name} {n} x{n % 2}", category=name, url=site.url(f"/story?{name}={n}")) for n in range(40)))
    tab = await browser.new_page(viewport={"width": width, "height": 600})
    await tab.goto(write_site(home, NOW).as_uri())
    for link in await tab.locator("[data-filter]").all():
        await expect(link).to_be_in_viewport(ratio=1)

    async def survives():
        link = tab.locator("#in-tools details h3 a:visible").nth(8)
        await link.evaluate("link => link.scrollIntoView({block: 'center'})")
        shown, place = await visible(tab), await tab.evaluate("scrollY")
        assert place > 300
        await tab.reload()
        await tab.wait_for_function("place => Math.abs(scrollY - place) < 3", arg=place)
        async with tab.expect_navigation():
            await link.click()
        await tab.go_back()
        await tab.wait_for_function("place => Math.abs(scrollY - place) < 3", arg=place)
        assert await visible(tab) == shown

    await tab.locator("#in-tools > details > summary").click()
    await survives()
    await tab.get_by_role("searchbox").fill("x1")
    await tab.locator("[data-filter=tools]").click()
    await survives()
    assert await tab.locator("[data-filter] span").all_text_contents() == ["220", *["20"] * 11]
    await tab.keyboard.press("Escape")
    assert await tab.locator("section:has(> details[open]) h2").all_text_contents() == ["Tools"]
