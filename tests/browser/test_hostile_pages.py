import struct
import time
from pathlib import Path

import pytest

from browser_crawler.browser.evidence import SCREENSHOT_HEIGHT
from browser_crawler.model.replies import MAX_BODY
from tests.command import bc, json_lines
from tests.crawling import api, listing, report_of, route, stored, write_source
from tests.website import Answer, redirect


async def test_pages_that_spin_reload_or_hang_free_their_slots(crawler, site, workspace):
    site["/spin"] = "<h1>Before the loop</h1><script>for(;;);</script>"
    site["/reload"] = "<script>location.reload()</script>"
    site["/hang"] = site.hang
    site["/good"] = listing()
    sources = [
        write_source(workspace, f"timeout = {60 if name == 'good' else 2}\n" + route(site.url(f"/{name}")), name)
        for name in ("spin", "reload", "hang", "good")
    ]
    spin, reload, hang, good = (await crawler.engine.crawl_batch(sources)).results

    assert (spin.outcome, hang.outcome, good.found) == ("unreachable", "unreachable", 3)
    assert reload.outcome.failed
    assert (Path(reload.evidence) / "report.json").exists()
    assert len(site.hits_on("/hang")) == 3
    assert "Before the loop" in (Path(spin.evidence) / "page.html").read_text()
    assert (Path(spin.evidence) / "screenshot.png").exists()


async def test_a_spinning_page_does_not_take_the_pages_beside_it_down(crawler, site):
    def page(hit):
        if hit.query["p"] == "2":
            return "<script>for(;;);</script>"
        time.sleep(0.3)
        return listing([hit.query["p"]])

    site["/"] = page
    result = await crawler("timeout = 3\nconcurrency = 4\n" + route(site.url("/?p={page}"), "pages = 6"))
    assert (result.outcome, result.found) == ("unreachable", 5)
    assert result.message.startswith("page 2: timed out")


async def test_dialogs_and_pop_ups_are_dismissed(crawler, site):
    script = "<script>alert(1); confirm(2); open('/ad'); onbeforeunload = (e) => e.preventDefault()</script>"
    site["/"] = lambda hit: script + listing([hit.query["p"]])
    site["/ad"] = "<script>alert(3)</script>"
    open_pages = []

    async def count(source_name, context):
        open_pages.append(len(context.pages))

    crawler.engine.observer.context_closing = count
    assert (await crawler(route(site.url("/?p={page}"), "pages = 3"))).found == 3
    assert open_pages[0] <= 2  # The tab, and perhaps the last page's pop-up on its way out.


@pytest.mark.parametrize("via", ["page", "request"])
async def test_a_download_is_not_a_page(crawler, site, workspace, via):
    site["/"] = redirect("/file.zip")
    site["/file.zip"] = Answer(
        b"PK\3\4\0\0", headers={"Content-Type": "application/zip", "Content-Disposition": "attachment"}
    )
    result = await crawler(route(site.url(), via=via))
    assert (result.outcome, len(site.hits_on("/file.zip"))) == ("broken", 1)
    assert result.message.startswith("not a page")
    assert not list(workspace.home.rglob("*.zip"))


async def test_evidence_of_a_very_tall_page_whose_font_never_comes(crawler, site):
    site["/font"] = site.hang
    site["/"] = "<style>@font-face {font-family: f; src: url(/font)} p {font-family: f; height: 200000px}</style><p>Hi"
    result = await crawler(route(site.url()))
    assert "items selector `.item`" in result.message
    assert "<p>Hi" in (Path(result.evidence) / "page.html").read_text()
    assert struct.unpack(">I", (Path(result.evidence) / "screenshot.png").read_bytes()[20:24]) == (SCREENSHOT_HEIGHT,)


@pytest.mark.parametrize("via", ["page", "request"])
async def test_gbk_is_decoded_once_and_its_saved_page_reads_right(crawler, site, workspace, via):
    row = '<li class="item"><a class="title" href="/{}">朱镕基与爬虫</a>'
    for n, (header, meta) in enumerate(
        [("; charset=gbk", ""), ("", "<meta charset=gbk>"), ("", "<meta charset=gb2312>")]
    ):
        site["/"] = Answer((meta + row.format(n)).encode("gbk"), headers={"Content-Type": "text/html" + header})
        await crawler(route(site.url(), via=via))
    assert [item.title for item in stored()] == ["朱镕基与爬虫"] * 3

    broken = await crawler(route(site.url(), via=via).replace(".item", ".row"), "rotted")
    assert (
        json_lines(bc(workspace, "extract", "news", Path(broken.evidence) / "page.html"))[0]["title"] == "朱镕基与爬虫"
    )
    instance = await crawler.engine.pool.chromium.hold()
    page = await instance.browser.new_page()
    await page.goto((Path(broken.evidence) / "page.html").as_uri())
    assert await page.inner_text("a") == "朱镕基与爬虫"


async def test_json_is_exact_whatever_type_it_is_served_as(crawler, site):
    body = '{"items":[{"title":"a<b> &amp; 中文","id":7312345678901234567,"url":"/x"}]}'
    for kind in ("application/json", "text/plain", "text/html"):
        site["/"] = Answer(body, headers={"Content-Type": kind})
        await crawler(api(site.url()).replace('"request"', '"page"'), kind.partition("/")[2])
    assert [(item.id, item.title) for item in stored()] == [("7312345678901234567", "a<b> &amp; 中文")] * 3


async def test_a_page_that_forbids_scripts_is_read(crawler, site):
    site["/"] = Answer(listing(extra="<script></script>"), headers={"Content-Security-Policy": "sandbox"})
    assert (await crawler(route(site.url()))).found == 3


async def test_script_and_meta_redirects_are_followed(crawler, site):
    site["/"] = "<script>setTimeout(() => location = '/two', 50)</script>"
    site["/two"] = '<meta http-equiv="refresh" content="0; url=/in/list">'
    site["/in/list"] = listing().replace("/story", "story")
    await crawler(route(site.url()))
    assert stored()[0].url == site.url("/in/story/1")


@pytest.mark.parametrize("via", ["page", "request"])
async def test_errors_with_no_body_and_redirects_that_lead_nowhere(crawler, make_site, via):
    for answer, outcome in [
        (Answer("", 404), "broken"),
        (Answer("", 401, {"WWW-Authenticate": "Basic"}), "login"),
        (Answer("", 429), "limited"),
        (Answer("", 204), "broken"),
        (redirect("/"), "broken"),
        (redirect("file:///etc/passwd"), "broken"),
    ]:
        site = make_site()
        site["/"] = answer
        result = await crawler(route(site.url(), via=via))
        assert (result.outcome, report_of(result)["outcome"]) == (outcome, outcome), result.message


async def test_a_reply_past_the_limit_is_refused_once(crawler, site):
    site["/"] = b" " * (MAX_BODY + 1)
    result = await crawler(api(site.url()))
    assert (result.outcome, len(site.hits)) == ("broken", 1)
    assert "32 MB" in result.message
