"""Loads a site through the engine: by a plain request, in a tab, or page by page along a route."""

import asyncio
import re
import time
from collections.abc import Callable
from contextlib import aclosing, suppress
from dataclasses import dataclass, field, replace

from playwright.async_api import Error as PlaywrightError
from playwright.async_api import Frame

from browser_crawler.browser.frames import inner_frames
from browser_crawler.browser.tab import Tab, read_call
from browser_crawler.browser.waiting import Wait
from browser_crawler.crawling.context import CrawlContext
from browser_crawler.crawling.fetch import FetchSpec
from browser_crawler.crawling.paging import Paginator
from browser_crawler.crawling.parsers import StatusCheck
from browser_crawler.errors import Outcome
from browser_crawler.model.replies import MAX_BODY, PageFailure, Reply, Request
from browser_crawler.sources.format import Route
from browser_crawler.sources.records import Record

# Seconds: that a page with scripts must stay the same; for its list to appear; for reading it and its calls.
_STILL, _LIST_WAIT, _DEADLINE = 0.8, 6.0, 30.0
_MOST_CALLS = 60
_NAME_OF_FRAME = """(frame) => {
  const key = ["id", "name"].find((key) => /^[a-z_-]+$/i.test(frame[key]));
  const all = [...frame.ownerDocument.querySelectorAll("iframe, frame")];
  return key ? `${frame.localName}[${key}=${frame[key]}]` : Math.max(0, all.indexOf(frame));
}"""
_UNLESS_RATE_LIMITED = StatusCheck((Outcome.LIMITED,), "the site says to slow down")


@dataclass
class RenderedPage:
    page: Reply
    calls: list[tuple[Request, Reply]] = field(default_factory=list)  # Those of its own that were answered.
    cookies: list[str] = field(default_factory=list, repr=False)
    frame: list[str | int] = field(default_factory=list)  # The path to the frame that `page` is, if it is one.


async def load_by_request(context: CrawlContext, request: Request, *, save_evidence: bool = True) -> Reply:
    """Fetches a reply without a tab, whatever its status. It raises if the site says to slow down."""
    page = await context.fetcher.fetch(FetchSpec(request, _UNLESS_RATE_LIMITED, save_evidence=save_evidence))
    return page.replies[-1]


async def load_first_call(context: CrawlContext, request: Request, route: Route) -> Reply:
    """Loads a page in a tab and returns the answer to its first call that matches, or else the page."""
    return (
        await context.fetcher.fetch(FetchSpec(request, StatusCheck(), Wait(xhr=route.xhr), steps_of=route))
    ).replies[0]


async def load_in_tab(
    context: CrawlContext, request: Request, has_list: Callable[[Reply], bool], route: Route | None = None
) -> RenderedPage:
    """Loads a page in a tab, does the route's steps and records its calls.

    There is no selector to wait for yet, so a page with scripts is watched until it is still and has a list.
    """
    spec = FetchSpec(request, _UNLESS_RATE_LIMITED, Wait(frame=route.frame if route else ()), steps_of=route)
    async with context.fetcher.open(spec) as fetched:
        seen, tab = RenderedPage(fetched.replies[-1]), fetched.attempt.tab
        if tab and seen.page.status < 400 and re.search("<script|<i?frame", seen.page.text):
            with suppress(TimeoutError, PlaywrightError, KeyError):  # What it showed so far is all there is.
                async with asyncio.timeout(_DEADLINE):
                    give_up = time.monotonic() + _LIST_WAIT
                    while time.monotonic() < give_up:
                        await asyncio.sleep(_STILL)
                        before = seen.page
                        seen.page = _with_original_url(context, await tab.snapshot(tab.frame), request)
                        is_still = abs(len(seen.page.body) - len(before.body)) < 100
                        if is_still and has_list(seen.page):
                            break
                        frames = await inner_frames(tab.page, any_site=bool(route.steps)) if route else []
                        for frame in frames if is_still and not tab.frame else ():
                            if has_list(inner := _with_original_url(context, await tab.snapshot(frame), request)):
                                seen.page, seen.frame, give_up = inner, await _path_to(frame), 0
                                break
                    seen.cookies = await fetched.attempt.pooled.cookie_values()
                    await _read_calls(context, tab, seen)
    return seen


async def _path_to(frame: Frame) -> list[str | int]:
    if frame.parent_frame is None:
        return []
    return [*await _path_to(frame.parent_frame), await (await frame.frame_element()).evaluate(_NAME_OF_FRAME)]


async def crawl_pages(context: CrawlContext, route: Route) -> list[list[Record]]:
    """Crawls a route and returns the records of each page, up to one that fails. The context should be a probe."""
    pages = []
    try:
        async with aclosing(Paginator(context, route).pages()) as found:
            async for page in found:
                pages.append(page.extracted.records)
    except PageFailure as failure:
        raise_if_limited(failure)
    return pages


def raise_if_limited(failure: PageFailure) -> None:
    """Raises the failure of a guess if the site says to slow down, since no other guess may follow."""
    if failure.outcome is Outcome.LIMITED:
        raise failure


def _with_original_url(context: CrawlContext, reply: Reply, request: Request) -> Reply:
    return replace(reply, url=context.mirrors.inward(reply.url, request.url))


async def _read_calls(context: CrawlContext, tab: Tab, seen: RenderedPage) -> None:
    answered = [
        call for call in tab.calls if call.status == 200 and "stream" not in call.headers.get("content-type", "")
    ]
    for call in answered[:_MOST_CALLS]:
        with suppress(PlaywrightError, TimeoutError):
            reply = await asyncio.wait_for(read_call(call), 3)
            if len(reply.body) <= MAX_BODY:
                sent, reply = call.request, _with_original_url(context, reply, Request(seen.page.url))
                seen.calls.append((Request(reply.url, sent.method, sent.headers, sent.post_data_buffer), reply))
