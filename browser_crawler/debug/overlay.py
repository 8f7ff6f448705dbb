"""The highlights and the panel in a tab. They are driven from a script world of our own, which the page can't reach."""

import asyncio
import json
from pathlib import Path
from typing import Any

from playwright.async_api import CDPSession, Page
from playwright.async_api import Error as PlaywrightError

WORLD = "browser-crawler"
_ANSWER_SECONDS = 10


def _asset(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


class Overlay:
    def __init__(self, page: Page, devtools: CDPSession) -> None:
        self.page, self._devtools = page, devtools

    async def mount(self) -> None:
        parts = [_asset("highlights.js"), _asset("panel.js"), json.dumps(_asset("overlay.css"))]
        joined = "\n,".join(parts)
        await self._evaluate(f"void (globalThis.overlay ??= ({_asset('overlay.js')})({joined}))")

    async def call(self, method: str, *arguments: object) -> Any:
        """Calls a function of the overlay.

        Returns None if the tab has left the document. Raises PlaywrightError or TimeoutError.
        """
        # Through JSON.parse, since an object literal would take a key named __proto__ for its prototype.
        return await self._evaluate(f"globalThis.overlay?.{method}(...JSON.parse({json.dumps(json.dumps(arguments))}))")

    async def poll(self) -> str | None:
        """Returns the overlay's state: `waiting`, `used` or `continue`. Returns None if the overlay is gone."""
        bounds = (await self._send("Browser.getWindowForTarget"))["bounds"]
        state: str | None = await self.call("poll", bounds["width"], bounds["height"])
        return state

    async def _evaluate(self, expression: str) -> Any:
        frame = (await self._send("Page.getFrameTree"))["frameTree"]["frame"]["id"]
        world = await self._send("Page.createIsolatedWorld", frameId=frame, worldName=WORLD)
        answer = await self._send(
            "Runtime.evaluate", expression=expression, contextId=world["executionContextId"], returnByValue=True
        )
        if "exceptionDetails" in answer:
            raise PlaywrightError(answer["result"].get("description", "the overlay failed"))
        return answer["result"].get("value")

    async def _send(self, method: str, **parameters: object) -> Any:
        async with asyncio.timeout(_ANSWER_SECONDS):
            return await self._devtools.send(method, parameters)
