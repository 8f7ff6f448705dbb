"""What a failed page leaves behind: screenshot.png, page.html or body.txt, and report.json."""

import asyncio
import json
import re
from base64 import b64decode
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

from browser_crawler.browser.identity import HEIGHT, WIDTH
from browser_crawler.browser.tab import Tab
from browser_crawler.files import write_atomic
from browser_crawler.model.replies import Reply

SCREENSHOT_HEIGHT = 4000
_STEP_SECONDS = 5
# A saved page is somebody else's code on the user's disk. Opened, it runs nothing and fetches nothing.
_MUZZLE = (
    '<meta http-equiv="Content-Security-Policy" '
    "content=\"default-src 'none'; style-src 'unsafe-inline'; img-src data:; form-action 'none'\">"
)
_DOCTYPE = re.compile(r"\s*(<!doctype[^>]*>)?", re.IGNORECASE)
_REFRESH = re.compile(r"""http-equiv(?=\s*=\s*["']?refresh)""", re.IGNORECASE)


@dataclass(frozen=True)
class PageCapture:
    """A tab's screenshot and HTML. Either may be missing, and neither waits for the other."""

    page: Reply | None = None
    screenshot: bytes | None = None


async def capture_page(tab: Tab, *, stuck: bool) -> PageCapture:
    page = None
    with suppress(Exception):
        async with asyncio.timeout(_STEP_SECONDS):
            if stuck:
                await _halt(tab)
            if tab.document is None:
                await tab.page.goto("about:blank")  # Nothing arrived, and the tab still shows the page before.
            else:
                page = await tab.snapshot()
    return PageCapture(page, await screenshot(tab))


async def screenshot(tab: Tab, tallest: int = SCREENSHOT_HEIGHT) -> bytes | None:
    """Takes a screenshot through DevTools. Playwright's own waits for fonts, which a failing page may never get."""
    with suppress(Exception):
        async with asyncio.timeout(_STEP_SECONDS):
            await tab.draw()
            size = (await tab.devtools.send("Page.getLayoutMetrics"))["cssContentSize"]
            height = max(HEIGHT, min(size["height"], tallest))
            clip = {"x": 0, "y": 0, "width": WIDTH, "height": height, "scale": 1}
            options = {"clip": clip, "captureBeyondViewport": True} if height > HEIGHT else {}
            shot = await tab.devtools.send("Page.captureScreenshot", options)
            return b64decode(shot["data"])
    return None


async def _halt(tab: Tab) -> None:
    """Break into a script that spins, and stop a page that loads for ever, so that it can be read."""
    await asyncio.gather(
        tab.devtools.send("Page.stopLoading"),
        tab.devtools.send("Emulation.setScriptExecutionDisabled", {"value": True}),
        tab.devtools.send("Runtime.terminateExecution"),
        return_exceptions=True,
    )


def save_evidence(
    failures: Path,
    source_name: str,
    moment: datetime,
    report: Mapping[str, Any],
    capture: PageCapture,
    body: Reply | None,
    redact: Callable[[str], str],
    censor: Callable[[str], str] = str,
) -> Path:
    """Writes a failed page's evidence into a new folder.

    `body` is a reply that is not the tab's document: an API's, or that of a call that the page made.

    `redact` is for all that is written, and `censor` for what the site sent.
    """
    folder = _new_folder(failures, f"{moment:%Y-%m-%d-%H%M%S}-{source_name}")
    if capture.screenshot:
        write_atomic(folder / "screenshot.png", capture.screenshot)
    page = capture.page
    if body and not page and "html" in body.headers.get("content-type", "") and body.text.lstrip().startswith("<"):
        page, body = body, None
    if page:
        # The mark outranks a <meta charset> that names the encoding in which the page was sent.
        write_atomic(folder / "page.html", "\ufeff" + _disable_scripts(censor(redact(page.text))))
    if body:
        write_atomic(folder / "body.txt", censor(redact(body.text)))
    write_atomic(folder / "report.json", redact(json.dumps(report, ensure_ascii=False, indent=2)) + "\n")
    return folder


def _disable_scripts(html: str) -> str:
    doctype = _DOCTYPE.match(html)
    start = doctype.end() if doctype else 0
    return html[:start] + _MUZZLE + _REFRESH.sub("data-http-equiv", html[start:])


def _new_folder(parent: Path, name: str) -> Path:
    parent.mkdir(mode=0o700, parents=True, exist_ok=True)  # It may show a logged-in page.
    for number in count(1):
        folder = parent / (name if number == 1 else f"{name}.{number}")
        with suppress(FileExistsError):
            folder.mkdir()
            break
    return folder
