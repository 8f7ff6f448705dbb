"""The steps in the panel."""

import asyncio

from browser_crawler.debug import window as window_module
from tests.debug.pages import list_page, watching, write_source


async def test_the_panel_lists_the_steps_and_stops_at_a_failure(crawler, workspace, site, monkeypatch):
    monkeypatch.setattr(window_module, "STEP_LOOK", 0)
    # The button lies under the panel, and the rows that are there all along are not the list.
    site["/"] = list_page() + "<button style='position:fixed;top:90px;right:90px' onclick='fetch(`/hit`)'>Go</button>"
    steps = 'steps = [{ click = "button" }, { click = "#none", timeout = 0.2 }, { press = "Enter" }]'
    write_source(workspace, site.url(), route=steps)
    async with watching(crawler.engine, workspace, pause=False) as window:
        panel = await window.panel_text()
        assert "step 2 (click `#none`) failed" in window.report and site.hits_on("/hit")
        assert "click `button`\n" in panel and "press `Enter`" in panel and "broken" in panel
        assert not (await asyncio.wait([window.crawl], timeout=0.3))[0]
        assert (await window.click_continue()).outcome == "broken"
