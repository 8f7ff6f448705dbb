"""Sample pages, and a crawl whose window a test can look into."""

import asyncio
import time
from contextlib import asynccontextmanager

from browser_crawler.crawling.engine import Engine
from browser_crawler.debug.overlay import WORLD
from browser_crawler.debug.window import DebugWindow
from browser_crawler.sources.catalog import load_source

FIELDS = 'title = "a"\nurl = "a@href"\nscore = ".score"'


def list_page(count=10, row="item", score="score"):
    rows = "".join(
        f'<li class="{row}"><a href="/p/{n}">Story {n}</a> <b class="{score}">{n}</b></li>' for n in range(count)
    )
    return f"<!doctype html><title>News</title><ul>{rows}</ul>"


def write_source(workspace, url, items=".item", fields=FIELDS, route="", name="news"):
    """Saved as editors do it, by renaming."""
    workspace.sources.mkdir(exist_ok=True)
    draft = workspace.sources / ".draft"
    text = f"delay = 0\n[[routes]]\nurl = '{url}'\nitems = '{items}'\n{route}\n[routes.fields]\n{fields}\n"
    draft.write_text(text, encoding="utf-8")
    return draft.replace(workspace.sources / f"{name}.toml")


async def eventually(look):
    give_up = time.monotonic() + 60
    while not (found := await look()):
        assert time.monotonic() < give_up, "it never happened"
        await asyncio.sleep(0.05)
    return found


class Watched(DebugWindow):
    def __init__(self, workspace, source, pause):
        self.said = []
        super().__init__(workspace, [source], self.said.append, pause=pause)

    async def context_opened(self, source_name, context):
        self.context = context
        await super().context_opened(source_name, context)

    @property
    def tab(self):
        return self.context.pages[-1]

    async def hears(self, text):
        async def look():
            return next((line for line in self.said if text in line), None)

        line = await eventually(look)
        del self.said[: self.said.index(line) + 1]
        return line

    async def shapes(self):
        devtools = await self.context.new_cdp_session(self.tab)
        frame = (await devtools.send("Page.getFrameTree"))["frameTree"]["frame"]["id"]
        world = await devtools.send("Page.createIsolatedWorld", {"frameId": frame, "worldName": WORLD})
        call = {"expression": "globalThis.overlay?.shapes()", "contextId": world["executionContextId"]}
        return (await devtools.send("Runtime.evaluate", {**call, "returnByValue": True}))["result"].get("value")

    async def marked(self):
        """Each field's label, with the text that the page has in the middle of its box."""
        script = "({x, y, width, height}) => document.elementFromPoint(x + width / 2, y + height / 2).textContent"
        fields = [shape for shape in await self.shapes() if "field" in shape]
        return [(shape["label"], await self.tab.evaluate(script, shape["box"])) for shape in fields]

    async def panel_text(self):
        devtools = await self.context.new_cdp_session(self.tab)
        tree = await devtools.send("Accessibility.getFullAXTree")
        return "\n".join(node["name"]["value"] for node in tree["nodes"] if node["role"]["value"] == "StaticText")

    async def click_continue(self):
        await self.tab.mouse.click(1300, 68)
        return await self.crawl


@asynccontextmanager
async def watching(engine: Engine, workspace, name="news", pause=True):
    """Yields once the crawl has stopped at a page."""
    source = load_source(workspace, name)
    window = engine.observer = engine.pool.watcher = Watched(workspace, source, pause)
    window.crawl = asyncio.create_task(engine.crawl(source))
    try:
        window.report = await window.hears(f"\n{name}, route")
        await window.hears("To go on")
        yield window
    finally:
        window.crawl.cancel()
        await asyncio.wait([window.crawl])
