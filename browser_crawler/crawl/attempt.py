"""One try at one page, in a tab or by request, under one deadline."""

import asyncio
import re
import time
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from playwright.async_api import Error as PlaywrightError

from browser_crawler.browser.driver import TOO_LARGE
from browser_crawler.browser.session import PooledContext
from browser_crawler.browser.tab import Tab, Wait
from browser_crawler.crawl.refresh import refresh_target
from browser_crawler.errors import Outcome
from browser_crawler.files import MEGABYTE
from browser_crawler.model.replies import MAX_BODY, PageFailure, Reply, Request, origin_of
from browser_crawler.network.gateway import DialFault
from browser_crawler.pipeline.links import web_link

if TYPE_CHECKING:
    from browser_crawler.crawl.context import CrawlContext

_MAX_REDIRECTS = 10
_TOO_LARGE = f"the reply is larger than the limit of {MAX_BODY // MEGABYTE} MB"


class NoReply(PageFailure):
    """The page never arrived, or never finished. `fault` is the gateway's reason, if it has one."""

    def __init__(self, outcome: Outcome, message: str, fault: DialFault | None = None, *, final: bool = False) -> None:
        super().__init__(outcome, message, final=final)
        self.fault = fault


class Attempt:
    def __init__(self, visit: "CrawlContext", session: PooledContext, tab: Tab | None) -> None:
        self._visit, self.session, self.tab = visit, session, tab
        self._address = ""
        self.replies: list[Reply] = []

    @property
    def address(self) -> str:
        """The last address that was really asked for: after mirrors and redirects."""
        return (self.tab and self.tab.address) or self._address

    async def load(self, request: Request, wait: Wait | None, is_readable: Callable[[Reply], bool]) -> None:
        """Fills `replies`, or raises NoReply. `is_readable` tells a page that has what the source is after."""
        engine, started = self._visit.engine, time.monotonic()
        seconds = self._visit.source.timeout + (wait.extra_seconds if wait else 0)
        sent = replace(request, url=engine.mirrors.outward(request.url))
        self._address = sent.url
        try:
            async with asyncio.timeout(seconds):
                if self.tab and wait:
                    replies = await self.tab.load(sent, wait, seconds)
                else:
                    replies = [await self._follow_redirects(sent, seconds + 1, is_readable)]
        except (TimeoutError, PlaywrightError) as error:
            self.session.instance.check_alive()
            if self.session.instance.lost:
                raise
            if self.tab and isinstance(error, TimeoutError) and not await self.tab.answers():
                self.session.frozen = True
            raise self._explain(error, started, seconds) from None
        if any(len(reply.body) > MAX_BODY for reply in replies):
            raise NoReply(Outcome.BROKEN, _TOO_LARGE)
        now = engine.clock()
        self.replies = [replace(r, url=engine.mirrors.inward(r.url, request.url), fetched=now) for r in replies]

    async def _follow_redirects(self, request: Request, seconds: float, is_readable: Callable[[Reply], bool]) -> Reply:
        refreshed = False
        for _ in range(_MAX_REDIRECTS + 1):
            reply = await self.session.fetch(request, seconds)
            if reply.status in (301, 302, 303, 307, 308) and "location" in reply.headers:
                target = web_link(reply.headers["location"], request.url)
                if target is None:
                    raise NoReply(Outcome.BROKEN, "not a page: it redirects to something that is not a web address")
            elif target := refresh_target(reply, is_readable):
                # The page that refreshes would answer "not modified" for the page that it leads to.
                refreshed = True
                request = replace(request, headers=_without(request.headers, ("if-none-match", "if-modified-since")))
            else:
                return (
                    replace(reply, headers=_without(reply.headers, ("etag", "last-modified"))) if refreshed else reply
                )
            request = _redirected(request, self._visit.engine.mirrors.outward(target), reply.status)
            self._address = request.url
            await self._visit.manners.check_cooldown(request.url)
        raise NoReply(Outcome.BROKEN, f"more than {_MAX_REDIRECTS} redirects")

    def _explain(self, error: Exception, started: float, seconds: float) -> NoReply:
        if TOO_LARGE in str(error).partition("\n")[0]:
            return NoReply(Outcome.BROKEN, _TOO_LARGE)
        if failure := self._visit.channel.dial_failure(self.address, started):
            if failure.kind is DialFault.TOO_LARGE:
                return NoReply(Outcome.BROKEN, _TOO_LARGE)
            forbidden = failure.kind is DialFault.FORBIDDEN
            hint = ". If it is yours, add it to `hosts` in the source's file" if forbidden else ""
            return NoReply(Outcome.UNREACHABLE, failure.message.rstrip(".") + hint, failure.kind, final=forbidden)
        if isinstance(error, TimeoutError):
            what = "the page did not finish" if self.tab and self.tab.document else "no answer came"
            return NoReply(Outcome.UNREACHABLE, f"timed out: {what} within {seconds:g} s")
        # The lines after the first are Playwright's call log, which lists the request's headers.
        text = re.sub(r"^\w+\.\w+: ", "", str(error).partition("\n")[0])
        if "Download is starting" in text:
            return NoReply(Outcome.BROKEN, "not a page: the address gives a file to download")
        if "ERR_UNSAFE_REDIRECT" in text or "ERR_TOO_MANY_REDIRECTS" in text:
            return NoReply(Outcome.BROKEN, f"not a page: its redirects lead nowhere ({text})")
        if "has been closed" in text or "crashed" in text:
            return NoReply(Outcome.UNREACHABLE, "the tab crashed or was closed")
        return NoReply(Outcome.UNREACHABLE, text)


def _redirected(request: Request, target: str, status: int) -> Request:
    """A route's headers and body may hold secrets, so they stay with the origin that they were written for."""
    here, there = origin_of(request.url), origin_of(target)
    if there not in (here, here.replace("http:", "https:", 1)):
        return Request(target, headers={k: v for k, v in request.headers.items() if k in ("accept", "user-agent")})
    if status in (307, 308):
        return replace(request, url=target)
    return Request(target, headers=_without(request.headers, ("content-type",)))


def _without(headers: Mapping[str, str], names: Collection[str]) -> dict[str, str]:
    return {name: value for name, value in headers.items() if name not in names}
