"""`Crawler.page`."""

import json
from io import BytesIO

import pytest
from PIL import Image
from playwright.async_api import Error as PlaywrightError

from browser_crawler import Crawler
from tests.crawling.club import MEMBERS_LIST, TOKEN, give_login, sid, write_source
from tests.website import Answer

NEW, GUEST = "member-token-0002", "guest-token-00003"


async def test_a_lent_page_is_the_sources_own(workspace, site, make_site):
    Image.new("RGB", (7, 7)).save(picture := BytesIO(), "PNG")
    elsewhere = make_site()
    site["/"] = lambda hit: MEMBERS_LIST if sid(hit) in (TOKEN, NEW) else Answer("Who are you?", 401)
    site["/refresh"] = Answer(
        '<a href="/" target="_blank">Open</a><img src="/a.png">', 200, {"Set-Cookie": f"sid={NEW}"}
    )
    site["/a.png"] = Answer(picture.getvalue(), 200, {"Content-Type": "image/png"})
    site["/leave"] = Answer(f"Goodbye {NEW}", 200, {"Set-Cookie": f"sid={GUEST}"})
    write_source(workspace, site.url())
    give_login(workspace)

    def saved():
        return json.loads(workspace.login_file("club").read_text())["cookies"][0]["value"]

    async with Crawler(workspace.home) as crawler:
        async with crawler.page("club") as page:
            await page.goto(site.url("/refresh"))
            assert sid(site.hits_on("/refresh")[0]) == TOKEN and not await page.evaluate("navigator.webdriver")
            assert await page.evaluate("document.images[0].naturalWidth") == 7
            async with page.expect_popup() as popup:
                await page.click("a")
            assert await (await popup.value).inner_text(".avatar") == "Me"
            with pytest.raises(PlaywrightError):
                await page.goto(elsewhere.url())
        assert page.is_closed() and saved() == NEW and not elsewhere.hits

        with pytest.raises(FileNotFoundError) as raised:
            async with crawler.page("club") as page:
                await page.goto(site.url("/leave"))
                raise FileNotFoundError("the program's own")
        [folder] = workspace.failures.iterdir()
        assert str(folder) in raised.value.__notes__[0] and Image.open(folder / "screenshot.png").width
        assert "Goodbye ***" in (folder / "page.html").read_text("utf-8")
        assert saved() == NEW  # A guest's cookie does not replace the login.

        async with crawler.page({"hosts": [elsewhere.origin]}) as page:
            await page.goto(elsewhere.url())
        assert sid(elsewhere.hits[0]) is None


async def test_a_login_that_the_program_makes_is_saved_and_a_guests_cookie_is_not(workspace, site):
    site["/"] = lambda hit: MEMBERS_LIST if sid(hit) == TOKEN else Answer("Who are you?", 401)
    site["/enter"] = lambda hit: Answer("Hello", 200, {"Set-Cookie": f"sid={hit.query['as']}"})
    route = {"url": site.url(), "via": "request", "items": ".item", "fields": {"title": "a", "url": "a@href"}}
    source = {"name": "club", "login": {"check": ".avatar"}, "routes": [route]}
    async with Crawler(workspace.home) as crawler:
        for cookie in (GUEST, TOKEN):
            async with crawler.page(source) as page:
                await page.goto(site.url(f"/enter?as={cookie}"))
            assert workspace.login_file("club").exists() == (cookie == TOKEN)
        assert (await crawler.crawl(source)).found == 1
