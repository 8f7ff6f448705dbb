"""Takes secrets off a page before it is photographed, since a site may repeat what was typed."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from playwright.async_api import Error as PlaywrightError
from playwright.async_api import Frame, Page

from browser_crawler.browser.frames import frames_at

_TEXTS = Path(__file__).with_name("conceal.js").read_text(encoding="utf-8")
_SECONDS = 5


async def conceal_secrets(page: Page, redact: Callable[[str], str]) -> bool:
    """Replace secrets in the text and boxes of every frame. Returns False if one may still show."""
    return all(await asyncio.gather(*(_conceal(frame, redact) for frame in await frames_at(page, ()))))


async def _conceal(frame: Frame, redact: Callable[[str], str]) -> bool:
    # The texts come to us, because a secret that was sent to a frame would be that site's to read.
    with suppress(PlaywrightError, TimeoutError):
        async with asyncio.timeout(_SECONDS):
            found = await frame.evaluate_handle(_TEXTS)
            texts: list[str] = await found.evaluate("found => found.texts")
            changes = [[at, clean] for at, text in enumerate(texts) if (clean := redact(text)) != text]
            await found.evaluate("(found, changes) => found.replace(changes)", changes)
            return True
    return frame.is_detached()
