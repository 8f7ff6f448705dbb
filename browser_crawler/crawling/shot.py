"""Loads one page through a source's session, judges it, and takes its picture."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, replace

from playwright.async_api import Error as PlaywrightError

from browser_crawler.browser import error_texts
from browser_crawler.browser.picture import PictureSpec, TakenPicture, take_picture
from browser_crawler.browser.tab import Tab
from browser_crawler.browser.waiting import Wait
from browser_crawler.crawling.context import CrawlContext
from browser_crawler.crawling.fetch import FetchSpec
from browser_crawler.crawling.parsers import PageCheck
from browser_crawler.errors import Outcome
from browser_crawler.i18n import Phrase
from browser_crawler.model.replies import PageFailure, Request
from browser_crawler.pipeline.domains import site_of
from browser_crawler.sources.format import Route, Signs
from browser_crawler.sources.requests import written_endpoints


@dataclass(frozen=True, kw_only=True)
class ShotSpec:
    url: str | None  # In place of the route's.
    route: Route | None
    with_steps: bool
    wait: float
    wait_for: str | None
    picture: PictureSpec


async def shoot(context: CrawlContext, spec: ShotSpec) -> TakenPicture:
    """Raises PageFailure for a refusal or an error page, as for a page that does not come."""
    request, source = await _request(context, spec), context.source
    signs = source.signs + (spec.route.signs if spec.route else Signs())
    own_sites = {site_of(f"http://{host}/") for host, _ in written_endpoints(source, context.workspace.env)}
    is_own = site_of(request.url) in own_sites
    has_login = is_own and context.session.logged_in and not request.as_guest
    check = PageCheck(
        request.url,
        signs if is_own else Signs(),
        source.login.check if has_login else None,
    )
    awaited = spec.wait_for or spec.picture.element
    own_wait = (
        spec.route.wait_for or spec.route.items if spec.route and not spec.url and spec.route.format == "html" else None
    )
    wait = Wait(awaited or own_wait or check.login_check, insist=bool(spec.wait_for))
    with_steps = spec.route if spec.with_steps else None
    taken = None
    async with context.fetcher.open(FetchSpec(request, check, wait, steps_of=with_steps, may_log_in=is_own)) as page:
        assert page.attempt.tab
        await _wait(page.attempt.tab, spec, check)
        taken = await take_picture(page.attempt.tab, spec.picture)
    if taken is None:
        raise PageFailure(Outcome.UNREACHABLE, Phrase("cause.browser_silent"))
    return taken


async def _request(context: CrawlContext, spec: ShotSpec) -> Request:
    if not (route := spec.route):
        assert spec.url
        return Request(spec.url)
    values: dict[str, object] = {"page": route.first_page, "cursor": route.first_cursor}
    if spec.url:  # The route's headers may hold a token, which is not for any address.
        return replace(context.request(Route(url="http://stand-in.invalid/"), values), url=spec.url)
    return context.request(route, values | await context.token_values(route))


async def _wait(tab: Tab, spec: ShotSpec, check: PageCheck) -> None:
    """Wait as the user asked, and judge the page again, since it may have gone on to a refusal meanwhile."""
    try:
        if spec.wait:
            with suppress(PlaywrightError):
                await tab.page.wait_for_load_state("load", timeout=10_000)
            await asyncio.sleep(spec.wait)
        async with asyncio.timeout(30):
            if spec.wait:
                check.parse([await tab.snapshot()])
            if spec.wait_for and not await tab.page.locator(spec.wait_for).count():
                raise PageFailure(Outcome.BROKEN, Phrase("picture.never_appeared", selector=spec.wait_for))
    except PlaywrightError as error:
        raise PageFailure(Outcome.BROKEN, Phrase("picture.failed", error=error_texts.summary(error))) from None
