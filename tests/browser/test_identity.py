import asyncio
import json

from browser_crawler.browser.for_crawls import crawl_browser
from browser_crawler.browser.identity import Identity
from browser_crawler.browser.pool import Pool
from browser_crawler.config.settings import Settings
from browser_crawler.crawling.observer import Observer
from browser_crawler.network.guard import AddressRule
from browser_crawler.network.profiles import DIRECT
from tests.display import display  # noqa: F401
from tests.website import Answer

REPORT = """(async () => fetch(location.origin + "/report?who=%s", {method: "POST", body: JSON.stringify({
  agent: navigator.userAgent,
  hints: await navigator.userAgentData.getHighEntropyValues(["fullVersionList", "architecture", "platformVersion"]),
  languages: [navigator.language, ...navigator.languages, Intl.DateTimeFormat().resolvedOptions().locale],
  zone: Intl.DateTimeFormat().resolvedOptions().timeZone,
  viewport: self.top === self && [innerWidth, innerHeight, screen.width, screen.height, devicePixelRatio],
})}))();"""
HEADERS = ("user-agent", "accept-language", "sec-ch-ua", "sec-ch-ua-platform", "sec-ch-ua-mobile")


async def as_the_site_sees(site, headed):
    frame = f'<iframe src="http://localhost:{site.port}/frame"></iframe>'
    site["/"] = f"<script>{REPORT % 'top'} new Worker('/worker.js')</script>{frame}"
    site["/frame"] = f"<script>{REPORT % 'frame'}</script>"
    site["/worker.js"] = Answer(REPORT % "worker", headers={"Content-Type": "text/javascript"})
    settings = Settings(language="zh", timezone="Asia/Tokyo")
    pool = Pool(settings, crawl_browser(settings, headed=headed), Observer())
    rule = AddressRule(frozenset({("127.0.0.1", site.port)}))
    try:
        async with (
            pool.open_session("a", rule, DIRECT, None) as source_session,
            source_session.lend_context() as session,
            session.tab() as tab,
        ):
            await tab.page.goto(site.url())
            while len(site.hits_on("/report")) < 3:
                await asyncio.sleep(0.02)
    finally:
        await pool.close()
    reports = site.hits_on("/report")
    return {hit.query["who"]: json.loads(hit.body) | {name: hit.headers[name] for name in HEADERS} for hit in reports}


async def test_a_window_and_a_headless_run_look_alike(make_site, display):  # noqa: F811
    seen = await as_the_site_sees(make_site(), headed=False)
    assert await as_the_site_sees(make_site(), headed=True) == seen
    assert "Headless" not in json.dumps(seen)
    top = seen["top"]
    assert seen["frame"] == top | {"viewport": False}
    assert top["viewport"][:2] == [1366, 900]
    brands = {brand["brand"]: brand["version"] for brand in top["hints"]["brands"]}
    assert top["sec-ch-ua"] == ", ".join(f'"{brand}";v="{version}"' for brand, version in brands.items())
    assert top["sec-ch-ua-platform"] == f'"{top["hints"]["platform"]}"'
    assert f"Chrome/{brands['Chromium']}." in top["agent"]
    for part in seen.values():
        assert part["agent"] == part["user-agent"] == top["agent"]
        assert {*part["languages"], part["accept-language"]} == {"zh-CN"}
        assert part["zone"] == "Asia/Tokyo"


def test_the_decoy_brand_follows_the_release():
    assert Identity("120.0.1.2", "en-US", None).brands[0] == {"brand": "Not_A Brand", "version": "8.0.0.0"}
    assert Identity("123.0.1.2", "en-US", None).brands[1] == {"brand": "Not:A-Brand", "version": "8.0.0.0"}
