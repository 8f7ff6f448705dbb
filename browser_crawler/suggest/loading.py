"""Loads a site through the engine: by a plain request, in a tab, or page by page along a route."""

import asyncio
import shutil
import time
from collections.abc import Callable, Sequence
from contextlib import aclosing, suppress
from dataclasses import dataclass, field, replace

from playwright.async_api import Error as PlaywrightError

from browser_crawler.browser.tab import Tab, Wait, read_call
from browser_crawler.crawl.attempt import Attempt
from browser_crawler.crawl.context import CrawlContext
from browser_crawler.crawl.fetch import FetchSpec, fetch
from browser_crawler.crawl.observer import Observer
from browser_crawler.crawl.paging import walk
from browser_crawler.errors import Outcome
from browser_crawler.model.replies import MAX_BODY, PageFailure, Reply, Request
from browser_crawler.sources.diagnosis import Unreadable, outcome_of_status
from browser_crawler.sources.extract import ExtractResult
from browser_crawler.sources.format import Route
from browser_crawler.sources.records import Record

# Seconds: that a page with scripts must stay the same; for its list to appear; for reading it and its calls.
_STILL, _LIST_WAIT, _DEADLINE = 0.8, 6.0, 30.0
_MOST_CALLS = 60


@dataclass
class RenderedPage:
    page: Reply
    calls: list[tuple[Request, Reply]] = field(default_factory=list)  # Those of its own that were answered.
    cookies: list[str] = field(default_factory=list, repr=False)


async def load_by_request(visit: CrawlContext, request: Request) -> Reply:
    """Fetches a reply without a tab, whatever its status. It raises if the site says to slow down."""
    return await fetch(visit, FetchSpec(request, _unless_rate_limited))


async def load_in_tab(visit: CrawlContext, request: Request, has_list: Callable[[Reply], bool]) -> RenderedPage:
    """Loads a page in a tab and records its calls.

    There is no selector to wait for yet, so a page with scripts is watched until it is still and has a list.
    """
    rendered: list[RenderedPage] = []

    async def watch(attempt: Attempt, page: Reply) -> None:
        rendered.append(seen := RenderedPage(page))
        if attempt.tab is None or page.status >= 400 or "<script" not in page.text:
            return
        with suppress(TimeoutError, PlaywrightError, KeyError):  # What it showed so far is all there is.
            async with asyncio.timeout(_DEADLINE):
                give_up = time.monotonic() + _LIST_WAIT
                while time.monotonic() < give_up:
                    await asyncio.sleep(_STILL)
                    before, seen.page = seen.page, _with_original_url(visit, await attempt.tab.snapshot(), request)
                    if abs(len(seen.page.body) - len(before.body)) < 100 and has_list(seen.page):
                        break
                seen.cookies = await attempt.session.cookie_values()
                await _read_calls(visit, attempt.tab, seen)

    await fetch(visit, FetchSpec(request, _unless_rate_limited, wait=Wait(), on_success=watch))
    return rendered[-1]


async def crawl_pages(visit: CrawlContext, route: Route) -> list[list[Record]]:
    """Crawls a route and returns the records of each page, up to one that fails."""
    pages = []
    # A crawl reports its pages under the route's number, and this route has none yet.
    observer, visit.engine.observer = visit.engine.observer, Observer()
    try:
        async with aclosing(walk(visit, route)) as found:
            async for page in found:
                pages.append(page.reading.records)
    except PageFailure as failure:
        discard_guess(failure)
    finally:
        visit.engine.observer = observer
    return pages


def discard_guess(failure: PageFailure) -> None:
    """Deletes the evidence of a wrong guess, which must not show in `bc status` as a failure."""
    if failure.outcome is Outcome.LIMITED:
        raise failure
    if failure.evidence:
        shutil.rmtree(failure.evidence, ignore_errors=True)


def _unless_rate_limited(replies: Sequence[Reply]) -> Reply:
    reply = replies[-1]
    outcome = outcome_of_status(reply.status, reply.headers, reply.fetched)
    if outcome is Outcome.LIMITED:
        raise Unreadable(outcome, f"the site says to slow down (HTTP {reply.status})", reply, ExtractResult())
    return reply


def _with_original_url(visit: CrawlContext, reply: Reply, request: Request) -> Reply:
    return replace(reply, url=visit.engine.mirrors.inward(reply.url, request.url))


async def _read_calls(visit: CrawlContext, tab: Tab, seen: RenderedPage) -> None:
    answered = [
        call for call in tab.calls if call.status == 200 and "stream" not in call.headers.get("content-type", "")
    ]
    for call in answered[:_MOST_CALLS]:
        with suppress(PlaywrightError, TimeoutError):
            reply = await asyncio.wait_for(read_call(call), 3)
            if len(reply.body) <= MAX_BODY:
                sent, reply = call.request, _with_original_url(visit, reply, Request(seen.page.url))
                seen.calls.append((Request(reply.url, sent.method, sent.headers, sent.post_data_buffer), reply))
