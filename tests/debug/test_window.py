"""The overlay in a real Chromium. It needs no screen; test_command.py has the window itself."""

import io
from pathlib import Path

import pytest
import pytest_asyncio
from PIL import Image

from browser_crawler.browser.chromium import Chromium, Launch
from browser_crawler.config.settings import BrowserSettings
from browser_crawler.config.workspace import Workspace
from browser_crawler.crawling.engine import Engine
from browser_crawler.debug import window as window_module
from browser_crawler.kinds import KINDS
from browser_crawler.sources.catalog import BUILTIN, load_source
from tests.debug.pages import Watched, eventually, list_page, watching, write_source
from tests.website import Answer

pytestmark = pytest.mark.asyncio(loop_scope="module")
STRICT = {"Content-Security-Policy": "default-src 'none'; require-trusted-types-for 'script'; trusted-types 'none'"}
HOSTILE = "<img src=/hit onerror=alert(1)> 中文"


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def chromium():
    async with Chromium(Launch(BrowserSettings(), images=True)) as shared:
        yield shared


@pytest.fixture
def engine(chromium, workspace, database, monkeypatch):
    monkeypatch.setattr(window_module, "FIRST_LOOK", 0)
    monkeypatch.setattr(window_module, "LATER_LOOK", 0)
    engine = Engine(Workspace(workspace.home), KINDS, backoff=0)
    engine.pool.chromium = chromium
    return engine


async def has_green(tab):
    """Whether a row's outline is painted."""
    picture = Image.open(io.BytesIO(await tab.screenshot())).convert("RGB")
    return (0x16, 0xA3, 0x4A) in {colour for _, colour in picture.getcolors(1 << 24)}


async def test_highlights_are_the_extractors_own_matches(engine, workspace, site):
    page = """<!doctype html><body><table>
        <tr class=row><td><noscript><a href=/n>Lazy</a></noscript>
            <a class=t href=/1>&lt;img src=/hit onerror=alert(1)> 中文</a>
        <tr><td><i>by ann</i> <i>7 points</i>
        <tr class=row><td><u data-to=/2>Second</u> <a class=t></a>
        <tr><td><i>no points</i>
        <tr class=row><td>An advert
    </table><a class=more href=/>More</a>"""
    site["/"] = Answer(page, headers=STRICT)
    fields = """title = ["a.t", "u"]\nurl = ["a.t@href", "u@data-to"]
        score = { select = 'i:-soup-contains("points")', next_row = true, regex = '\\d+' }"""
    write_source(workspace, site.url(), "tr.row", fields, 'next = "a.more"')
    async with watching(engine, workspace) as window:
        assert await window.marked() == [
            ("title · url", HOSTILE),
            ("score", "7 points"),
            ("title · url", "Second"),
            ("score: empty", "no points"),
            ("next", "More"),
        ]
        rows = [(shape["label"], shape["note"]) for shape in await window.shapes() if "field" not in shape]
        assert rows == [("1", ""), ("2", ""), ("3 · unusable", "no title, url")]
        panel = await window.panel_text()
        assert "2 items, 1 unusable row" in panel and "1/3" in panel and f"{site.origin}/2" in panel
        assert await has_green(window.tab)
        assert (await window.click_continue()).found == 2
    assert not site.hits_on("/hit")


async def test_the_page_is_untouched_and_highlights_follow_it(engine, workspace, site):
    # A script can nest what no parser would, so the saved HTML has another tree than the page.
    site["/"] = """<!doctype html><body><p id=odd></p><div style="height:200px;overflow:auto" id=list></div><script>
        odd.append(document.createElement("div"), document.createElement("p"));
        for (let n = 0; n < 40; n++) list.innerHTML += `<div class=item><a href=/${n}>Story ${n}</a></div>`;
        var html = document.documentElement.outerHTML, changes = 0;
        new MutationObserver(() => changes++).observe(document, {childList: true, attributes: true, subtree: true});
    </script></body>"""
    write_source(workspace, site.url(), "body:last-child .item")
    async with watching(engine, workspace) as window:
        tab = window.tab
        assert (await window.marked())[:2] == [("title · url", "Story 0"), ("title · url", "Story 1")]
        untouched = "[changes, document.documentElement.outerHTML.startsWith(html.slice(0, -20)), !!window.overlay]"
        assert await tab.evaluate(untouched) == [0, True, False]
        top = (await window.shapes())[0]["box"]["y"]
        await tab.evaluate("list.scrollTop = 10")
        await tab.set_viewport_size({"width": 900, "height": 600})
        box = (await window.shapes())[0]["box"]
        assert box["y"] == top - 10 and box["width"] < 900
        await tab.reload()
        await eventually(window.shapes)
        await tab.close()
        assert (await window.crawl).found == 40


async def test_saving_the_file_refreshes_without_reloading(engine, workspace, site):
    site["/"] = list_page(3, row="post")
    path = write_source(workspace, site.url())
    async with watching(engine, workspace, pause=False) as window:
        assert "`.item` matched nothing" in window.report and not await window.shapes()
        path.write_text("[[routes]\n")
        await window.hears("not valid TOML")
        assert "not valid TOML" in await window.panel_text()
        write_source(workspace, site.url("/other"), ".post")
        assert "to try the new url" in await window.hears("news, route 1: 3 items")
        write_source(workspace, site.url(), ".post")
        assert "Story 2" in await window.hears("Fixed: 3 items")
        assert ("score", "2") in await window.marked()
        assert "bc crawl news" in await window.panel_text()
        result = await window.click_continue()
    assert result.outcome == "broken" and window.fixed == {"news": "news, route 1 now reads 3 items"}
    assert len(site.hits_on("/")) == 1 and not site.hits_on("/other")
    assert "data-bc" not in Path(result.evidence, "page.html").read_text(encoding="utf-8")


async def test_a_reply_is_shown_as_text_and_an_override_is_noticed(engine, workspace, site):
    site["/api/v1/search"] = {"stories": [{"objectID": 7456789012345678901, "title": HOSTILE, "url": site.url("/1")}]}
    workspace.settings_file.write_text(f'[mirrors]\n"https://hn.algolia.com" = "{site.origin}"\n')
    mirrored = Engine(Workspace(workspace.home), KINDS)
    mirrored.pool = engine.pool
    async with watching(mirrored, workspace, "hackernews") as window:
        assert f"to {workspace.sources / 'hackernews.toml'}" in window.report
        workspace.sources.mkdir()
        builtin = (BUILTIN / "hackernews.toml").read_text(encoding="utf-8")
        (workspace.sources / "hackernews.toml").write_text(builtin.replace('"hits"', '"stories"'), encoding="utf-8")
        await window.hears("Fixed: 1 item")
        marked = dict(await window.marked())
        assert marked["id"] == '"objectID": 7456789012345678901' and marked["title"] == f'"title": "{HOSTILE}"'
    assert [hit.path for hit in site.hits] == ["/api/v1/search"]


async def test_html_from_a_request_runs_and_loads_nothing(engine, workspace, site):
    site["/"] = list_page(2) + "<script src=/hit></script><img src=/hit><meta http-equiv=refresh content='0;/hit'>"
    write_source(workspace, site.url(), route='via = "request"')
    async with watching(engine, workspace) as window:
        assert (await window.marked())[0] == ("title · url", '<a href="/p/0">Story 0</a>')
        assert (await window.click_continue()).found == 2
    assert not site.hits_on("/hit")


async def test_another_of_the_pages_calls_can_be_chosen(engine, workspace, site):
    site["/"] = "<script>fetch('/api/list').then(reply => reply.text()).then(() => fetch('/api/user'))</script>"
    site["/api/user"], site["/api/list"] = {"name": "x"}, {"rows": [{"t": "One", "u": "/1"}]}
    fields = 'title = "t"\nurl = "u"'
    write_source(workspace, site.url(), "rows", fields, 'format = "json"\nxhr = "/api/user"')
    async with watching(engine, workspace) as window:
        write_source(workspace, site.url(), "rows", fields, 'format = "json"\nxhr = "/api/none"')
        assert site.url("/api/list") in await window.hears("made no call")
        write_source(workspace, site.url(), "rows", fields, 'format = "json"\nxhr = "/api/list"')
        await window.hears("Fixed: 1 item")
        assert ("title", '"t": "One"') in await window.marked()
    assert len(site.hits_on("/api/list")) == 1


async def test_nothing_is_left_in_a_tab_that_is_used_again(engine, workspace, site):
    site["/"] = list_page()
    write_source(workspace, site.url())
    source = load_source(workspace, "news")

    class Afterwards(Watched):
        async def page(self, seen):
            await super().page(seen)
            self.painted, self.snapshot = await has_green(seen.tab.page), await seen.tab.snapshot()
            self.read = seen.replies[0]

    window = engine.observer = Afterwards(workspace, source, pause=False)
    assert (await engine.crawl(source)).found == 10
    assert not window.painted and window.snapshot.text == window.read.text


async def test_a_warning_stops_the_crawl_and_success_does_not(engine, workspace, site):
    site["/"] = lambda hit: list_page() if hit.query["page"] == "1" else "<p>The end"
    write_source(workspace, site.url("/?page={page}"), route="pages = 2")
    source = load_source(workspace, "news")
    window = engine.observer = Watched(workspace, source, pause=False)
    assert (await engine.crawl(source)).found == 10
    assert "news, route 1: 10 items" in window.said and "To go on" not in "".join(window.said)
    site["/"] = list_page(score="points")
    async with watching(engine, workspace, pause=False) as window:
        assert "10 items, but field score went empty" in window.report


async def test_a_page_that_never_came_stops_the_crawl_too(engine, workspace, site):
    site["/"] = Answer(b"x", headers={"Content-Disposition": "attachment"})
    write_source(workspace, site.url())
    async with watching(engine, workspace, pause=False) as window:
        assert "a file to download" in await window.panel_text()
        assert (await window.click_continue()).outcome == "broken"


async def test_with_nobody_there_the_crawl_goes_on(engine, workspace, site, monkeypatch):
    monkeypatch.setattr(window_module, "UNATTENDED", 0.1)
    monkeypatch.setattr(window_module, "at_terminal", lambda: False)
    path = write_source(workspace, site.url("/gone"))
    path.write_text(path.read_text() + path.read_text().removeprefix("delay = 0"))
    async with watching(engine, workspace, pause=False) as window:
        assert (await window.crawl).outcome == "broken"
    assert "route 2: broken" in "".join(window.said) and "To go on" not in "".join(window.said)
