"""The status page in a real Chromium."""

from bs4 import BeautifulSoup
from playwright.async_api import async_playwright

from browser_crawler.browser.evidence import PageCapture
from browser_crawler.browser.find import find_chromium
from browser_crawler.config.workspace import Workspace
from browser_crawler.files import write_atomic
from browser_crawler.model.replies import Reply
from browser_crawler.status.health import health_of
from browser_crawler.status.page import write_status_page
from tests.crawling import listing, route
from tests.status.history import NOW, crawled, evidence

HOSTILE = '"><img src=x onerror=alert(1)>' + "W" * 200


def written(workspace):
    return write_status_page(workspace, health_of(workspace, (), NOW), NOW)


async def test_failures_are_shown_and_saved_pages_run_nothing(workspace, database, site):
    run = f"document.title='ran';fetch('{site.url('/hit')}')"
    saved = f"""<!-- first --><title>saved</title><script>{run}</script><svg onload="{run}"></svg>
        <iframe srcdoc="<img src={site.url("/hit")}>"></iframe><img src={site.url("/hit")} onerror="{run}">
        <meta http-equiv=refresh content="0;{site.url("/hit")}"><a href="javascript:{run}">link</a>"""
    reply = Reply(site.url(), saved.encode())
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=find_chromium(None, headed=False))
        tab = await browser.new_page(viewport={"width": 360, "height": 700})
        picture = await tab.screenshot()
        write_atomic(workspace.last_good_screenshot("hackernews"), picture)
        crawled("hackernews", 9, "broken", message=f"{HOSTILE} 1")
        first = evidence(workspace, "hackernews", 3, body=reply, route=1)
        counts = {"items": {"selector": HOSTILE, "matches": 0}}
        evidence(workspace, "hackernews", 3, PageCapture(reply, picture), route=2, selectors=counts, console=[HOSTILE])
        crawled("hackernews", 3, "broken", message=f"{HOSTILE} 2", evidence=str(first))
        address = written(workspace).as_uri()

        await tab.goto(address)
        [failure] = await tab.locator(".failure").all_inner_texts()
        assert failure.count(HOSTILE) == 3 and "2 times" in failure and "bc repair hackernews" in failure
        assert await tab.evaluate("document.documentElement.scrollWidth <= innerWidth")
        await tab.locator(".pictures").scroll_into_view_if_needed()
        assert await tab.evaluate("Promise.all([...document.images].map(i => i.decode())).then(all => all.length)") == 2

        await tab.get_by_text("Saved page").click()
        await tab.get_by_text("link").click()
        assert await tab.title() == "saved"
        await tab.goto(address)
        await tab.get_by_text("Saved reply").click()
        assert "<script>" in await tab.locator("pre").inner_text()
        await browser.close()
    assert not site.hits


def test_in_chinese_with_damaged_or_missing_evidence(workspace, database):
    workspace.settings_file.write_text('language = "zh"\n')
    folder = evidence(workspace, "v2ex", 3)
    (folder / "report.json").write_text("{")
    crawled("v2ex", 3, "blocked", message="a wall", evidence=str(folder))
    crawled("github", 9, "unreachable", message="timed out", evidence="/pruned")
    crawled("github", 3, found=25)
    page = written(Workspace(workspace.home)).read_text(encoding="utf-8")
    for text in ("来源状态", "被拦截", "7 个来源中有 1 个需要处理", "本机没有保存现场记录", "最近一次抓取未再出现"):
        assert text in page


async def test_a_route_without_a_tab_has_a_before_and_an_after(crawler, site, workspace):
    site["/"] = listing(range(41, 48))
    await crawler(route(site.url(), via="request"))
    site["/"] = "<h1>We have moved &lt;away&gt;</h1><script>unseen</script>"
    await crawler(route(site.url(), via="request"))
    page = BeautifulSoup(written(workspace).read_text("utf-8"), "html.parser")
    before, after = (figure.get_text() for figure in page.select(".pair figure"))
    assert "Story 41" in before and "We have moved <away>" in after and "unseen" not in after
    assert [cell.get_text() for cell in page.select(".counts tr")[1].select("td")] == ["items", ".item", "7", "0"]
