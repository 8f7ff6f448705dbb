"""Lends a user's program a Playwright page of a source, and looks after the login and the evidence."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from playwright.async_api import Error as PlaywrightError
from playwright.async_api import Page

from browser_crawler.browser.evidence import PageCapture, save_evidence, screenshot
from browser_crawler.browser.session import PooledContext
from browser_crawler.browser.tab import Tab
from browser_crawler.clock import iso
from browser_crawler.crawling.context import CrawlContext
from browser_crawler.errors import Outcome
from browser_crawler.model.replies import PageFailure
from browser_crawler.redaction import hide_named_secrets

_CAPTURE_SECONDS = 5


@asynccontextmanager
async def lend_page(context: CrawlContext) -> AsyncIterator[Page]:
    """Lend a page for a block. An error of the block passes on as it is, with a note that names its screenshot."""
    session = context.session
    try:
        async with context.fetcher.lease_proxy(keep=session.logged_in), session.lend_context() as pooled:
            page = await pooled.open_page()
            try:
                yield page
            except Exception as error:
                with suppress(PlaywrightError, OSError):  # Neither may hide the program's own error.
                    error.add_note(f"A screenshot and the page are in {await _save_evidence(context, pooled, error)}")
                raise
            finally:
                await session.note_login(pooled, page)
    except Exception:
        await _save_login(context)  # A cookie that changes on each visit has changed all the same.
        raise
    await _save_login(context)


async def _save_login(context: CrawlContext) -> None:
    """Save refreshed cookies. The program may have logged out, so a new session is first tried on a route."""
    for route in context.source.routes:
        with suppress(PageFailure):
            values = {"page": route.first_page, "cursor": route.first_cursor}
            context.login.note_good_page(route, context.request(route, values))
            break
    await context.session.state()
    await context.session.close()  # The program's routes and listeners go with its browser context.
    await context.login.save(seen_working=False)


async def _save_evidence(context: CrawlContext, pooled: PooledContext, error: Exception) -> Path:
    capture, address = PageCapture(), None
    if pooled.context.pages:
        page = pooled.context.pages[-1]  # The newest pop-up, if one is open.
        tab, address, html = Tab(page, await pooled.context.new_cdp_session(page), None), page.url, None
        with suppress(PlaywrightError, TimeoutError):
            async with asyncio.timeout(_CAPTURE_SECONDS):
                html = await tab.snapshot()
        capture = PageCapture(html, await screenshot(tab))
    context.redact.add(*await pooled.cookie_values())
    report = {
        "source": context.source.name,
        "time": iso(context.clock()),
        "outcome": Outcome.BROKEN,
        # Playwright's further lines quote what the program typed.
        "message": f"{type(error).__name__}: {error}".partition("\n")[0],
        "url": address,
        "proxy": context.profile.label,
        "logged_in": context.session.logged_in,
    }

    def redact(text: str) -> str:
        return hide_named_secrets(context.redact(text))

    folder = context.workspace.failures
    return save_evidence(folder, context.source.name, context.clock(), report, capture, None, redact)
