"""Captures and saves the evidence of a page that is no list: a login's, or one that was lent to a program."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from playwright.async_api import Error as PlaywrightError
from playwright.async_api import Page

from browser_crawler.browser.evidence import PageCapture, save_evidence, screenshot
from browser_crawler.browser.session import PooledContext
from browser_crawler.browser.tab import Tab
from browser_crawler.clock import iso
from browser_crawler.crawling.context import CrawlContext
from browser_crawler.errors import Outcome
from browser_crawler.redaction import Redactor, hide_named_secrets, secrets_of
from browser_crawler.sources.placeholders import secrets_in
from browser_crawler.sources.secrets import secrets_of_source

_SECONDS = 5
_SHOWN_TEXT = """[document.body?.innerText, ...[...document.querySelectorAll(
  "input:not([type=password], [type=hidden], [data-bc-secret]), textarea")].map((box) => box.value)].join(" ")"""


async def capture(
    context: CrawlContext, pooled: PooledContext, page: Page, passwords: Sequence[str] = ()
) -> PageCapture:
    """Capture what can be had of a page. One that shows a secret gets no screenshot, which could not be redacted."""
    context.redact.add(*await pooled.cookie_values())
    env = context.workspace.env
    typed = ((name, env[name]) for name in secrets_in(context.source.login.model_dump()) if name in env)
    secrets = Redactor([*passwords, *secrets_of_source(context.source, env), *secrets_of(typed, doubtful=True)])
    tab, html, shown = None, None, ""
    with suppress(PlaywrightError, TimeoutError):
        async with asyncio.timeout(_SECONDS):
            tab = Tab(page, await pooled.context.new_cdp_session(page), None)
            html = await tab.snapshot()
            for frame in page.frames:
                shown += await frame.evaluate(_SHOWN_TEXT) if frame.url else ""
    return PageCapture(html, await screenshot(tab) if tab and secrets(shown) == shown else None)


def save(context: CrawlContext, captured: PageCapture, outcome: Outcome, message: str) -> str | None:
    """Write a capture among the workspace's failures, and return its folder, unless the disk refuses."""
    name, now = context.source.name, context.clock()
    report = {
        "source": name,
        "time": iso(now),
        "outcome": outcome,
        "message": message,
        "url": captured.page.url if captured.page else None,
        "proxy": context.profile.label,
        "logged_in": context.session.logged_in,
    }

    def redact(text: str) -> str:
        return hide_named_secrets(context.redact(text))

    with suppress(OSError):
        return str(save_evidence(context.workspace.failures, name, now, report, captured, None, redact))
    return None
