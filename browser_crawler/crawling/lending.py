"""Lends a user's program a Playwright page of a source, and looks after the login and the evidence."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from playwright.async_api import Page

from browser_crawler.browser.logins import replace_login
from browser_crawler.crawling import page_evidence
from browser_crawler.crawling.autologin.renewal import AutoLogin
from browser_crawler.crawling.context import CrawlContext
from browser_crawler.crawling.login_proof import LoginCheck, Sessions
from browser_crawler.errors import Outcome
from browser_crawler.model.replies import PageFailure


@asynccontextmanager
async def lend_page(sessions: Sessions, context: CrawlContext) -> AsyncIterator[Page]:
    """Lend a page for a block. An error of the block passes on as it is, with a note that names its screenshot."""
    session = context.session
    await context.fetcher.gate.ensure_login()
    session.accepts_downloads = True
    try:
        async with context.fetcher.lease_proxy(keep=session.logged_in), session.lend_context() as pooled:
            page = await pooled.open_page()
            try:
                yield page
            except Exception as error:
                # The newest pop-up, if one is open. Playwright's further lines would quote what the program typed.
                captured = await page_evidence.capture(context, pooled, [page, *pooled.context.pages][-1])
                message = f"{type(error).__name__}: {error}".partition("\n")[0]
                if folder := page_evidence.save(context, captured, Outcome.BROKEN, message):
                    error.add_note(f"What the page showed is saved in {folder}")
                raise
            finally:
                await session.note_login(pooled, page)
    except Exception:
        await save_refreshed_login(context)  # A cookie that changes on each visit has changed all the same.
        raise
    await save_refreshed_login(context)
    await _save_first_login(sessions, context)


async def _save_first_login(sessions: Sessions, context: CrawlContext) -> None:
    """Save a login that the program has made for a source that had none, if a route proves it."""
    source, state = context.source, await context.session.state()
    logins = AutoLogin(sessions, source)
    if (source.login.url or source.login.check) and (state["cookies"] or state["origins"]) and not logins.path.exists():
        proof = await logins.try_out(state)
        if proof.verdict is LoginCheck.PROVEN:
            replace_login(logins.path, proof.state)


async def save_refreshed_login(context: CrawlContext) -> None:
    """Save refreshed cookies. The program may have logged out, so a new session is first tried on a route."""
    for route in context.source.routes:
        if route.steps or context.source.step_functions:
            continue  # They may send a form.
        with suppress(PageFailure):
            values = {"page": route.first_page, "cursor": route.first_cursor}
            context.login.note_good_page(route, context.request(route, values))
            break
    await context.session.state()
    await context.session.close()  # The program's routes and listeners go with its browser context.
    context.session.accepts_downloads = False
    await context.login.save(seen_working=False)
