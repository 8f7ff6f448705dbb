"""Makes one try at one page, in a tab or by request, under one deadline."""

import asyncio
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace

from playwright.async_api import Error as PlaywrightError

from browser_crawler.browser import error_texts
from browser_crawler.browser.pool import SourceSession
from browser_crawler.browser.session import PooledContext
from browser_crawler.browser.tab import Tab
from browser_crawler.browser.waiting import Wait
from browser_crawler.clock import Clock
from browser_crawler.crawling.mirrors import Mirrors
from browser_crawler.crawling.parsers import Parser, asks_for_login
from browser_crawler.crawling.refresh import refresh_target
from browser_crawler.crawling.steps.in_tab import TabSteps
from browser_crawler.crawling.throttle import Throttle
from browser_crawler.errors import Outcome
from browser_crawler.files import MEGABYTE
from browser_crawler.i18n import Phrase, joined
from browser_crawler.model.replies import MAX_BODY, NOT_FOLLOWED, PageFailure, Reply, Request, origin_of
from browser_crawler.network.gateway import DialFault
from browser_crawler.pipeline.links import web_link
from browser_crawler.sources.diagnosis import is_login_form, same_page

_MAX_REDIRECTS = 10
_SNAPSHOT_SECONDS = 5
_LONG_WAIT_SECONDS = 4
_TOO_LARGE = Phrase("cause.too_large", n=MAX_BODY // MEGABYTE)


class NoReply(PageFailure):
    """The page never arrived, or never finished. `fault` is the gateway's reason, if it has one."""

    def __init__(self, outcome: Outcome, message: str, fault: DialFault | None = None, *, final: bool = False) -> None:
        super().__init__(outcome, message, final=final)
        self.fault = fault
        self.waited = 0.0  # The seconds after which it timed out, if it did.
        self.is_unanswered = False  # The host has answered nothing in this crawl.


@dataclass(kw_only=True)
class Attempt:
    """Loads one page once, in a tab if it is given one."""

    session: SourceSession
    pooled: PooledContext
    tab: Tab | None
    throttle: Throttle
    mirrors: Mirrors
    clock: Clock
    steps: TabSteps | None = None
    login_url: str | None = None  # A redirect to the form there ends the try at once.
    replies: list[Reply] = field(default_factory=list, init=False)
    has_answer: bool = field(default=False, init=False)  # Even if only the start of one, or a redirect.
    _address: str = field(default="", init=False)

    @property
    def address(self) -> str:
        """The last address that was really asked for: after mirrors and redirects."""
        return (self.tab and self.tab.address) or self._address

    @property
    def submitted(self) -> bool:
        """Whether steps have sent something that must not be sent again, such as a form."""
        return self.steps is not None and self.steps.submitted

    async def load(self, request: Request, wait: Wait | None, parser: Parser, timeout: float) -> None:
        """Fill `replies`, or raise NoReply. `parser` tells a notice that refreshes from a page worth reading."""
        started, seconds = time.monotonic(), timeout + (wait.extra_seconds if wait else 0)
        sent = replace(request, url=self.mirrors.outward(request.url))
        if allows := request.may_lead_to:
            sent = replace(sent, may_lead_to=lambda url: allows(self.mirrors.inward(url, request.url)))
        self._address = sent.url
        try:
            async with asyncio.timeout(seconds) as deadline:
                if self.tab and wait:
                    async with asyncio.timeout(timeout):  # The extra seconds are for scrolls and clicks.
                        has_document = await self.tab.navigate(sent)
                    self.has_answer = True
                    if has_document and await self._is_at_login(self.tab, request):
                        return  # No rows will come, and a route's steps must not type into that form.
                    if has_document and self.steps:
                        deadline.reschedule(None)  # Each step has its own, and reading starts afresh.
                        if not await self._do_steps(self.steps, request, parser):
                            return
                        started = time.monotonic()
                        deadline.reschedule(asyncio.get_running_loop().time() + seconds)
                    # A page with no list is read just before the deadline, since it may show why.
                    replies = await self.tab.read(wait, started + seconds - min(1.0, seconds / 4))
                else:
                    replies = [await self._follow_redirects(sent, seconds + 1, parser)]
        except (TimeoutError, PlaywrightError) as error:
            self.pooled.instance.check_alive()
            if self.pooled.instance.lost:
                raise
            waited = time.monotonic() - started
            if self.tab and isinstance(error, TimeoutError) and not await self.tab.answers():
                self.pooled.frozen = True
            failure = self._explain(error, started, seconds if self.has_answer else timeout)
            # A name server or a proxy that gives up after a long wait has timed out too, whatever it says.
            is_late = failure.fault in (DialFault.DNS, DialFault.SITE_VIA_PROXY) and waited >= _LONG_WAIT_SECONDS
            if is_late or failure.fault is DialFault.TIMEOUT or (isinstance(error, TimeoutError) and not failure.fault):
                failure.waited = waited
            raise failure from None
        if any(len(reply.body) > MAX_BODY for reply in replies):
            raise NoReply(Outcome.BROKEN, _TOO_LARGE)
        self._keep(replies, request)
        if self.steps:
            await self.steps.conceal()

    async def _is_at_login(self, tab: Tab, request: Request) -> bool:
        """Tell whether the tab was sent to the login form. If so, `replies` has it."""
        if not (self.login_url and same_page(self.mirrors.inward(tab.address, request.url), self.login_url)):
            return False
        with suppress(PlaywrightError, KeyError):  # The page is going on to another.
            await tab.page.wait_for_load_state("domcontentloaded", timeout=0)
            self._keep([await tab.snapshot()], request)
        return bool(self.replies) and is_login_form(self.replies[-1], self.login_url)

    async def _do_steps(self, steps: TabSteps, request: Request, parser: Parser) -> bool:
        """Do the steps, and turn to the tab that they end in.

        If one fails, `replies` has the page of that moment. So it has for a login page, and False is returned.
        """
        if self.session.logged_in and await steps.faces_password_box():
            self._keep([await asyncio.wait_for(steps.front.snapshot(), _SNAPSHOT_SECONDS)], request)
            if asks_for_login(parser, self.replies[0]):  # Steps that are meant for a search would fill in that form.
                return False
        try:
            await steps.run()
        except PageFailure:
            self.pooled.instance.check_alive()
            if await steps.front.answers():
                with suppress(TimeoutError, PlaywrightError, KeyError):
                    self._keep([await asyncio.wait_for(steps.front.snapshot(), _SNAPSHOT_SECONDS)], request)
            elif not steps.front.page.is_closed():
                self.pooled.frozen = True
            raise
        finally:
            self.tab = steps.front
        return True

    def _keep(self, replies: list[Reply], request: Request) -> None:
        now = self.clock()
        self.replies = [replace(r, url=self.mirrors.inward(r.url, request.url), fetched=now) for r in replies]

    async def _follow_redirects(self, request: Request, seconds: float, parser: Parser) -> Reply:
        refreshed, may_lead_to = False, request.may_lead_to
        for _ in range(_MAX_REDIRECTS + 1):
            reply = await self.pooled.fetch(request, seconds)
            self.has_answer = True
            if reply.status in (301, 302, 303, 307, 308) and "location" in reply.headers:
                target = web_link(reply.headers["location"], request.url)
                if target is None:
                    raise NoReply(Outcome.BROKEN, Phrase("cause.redirect_not_web"))
            elif target := refresh_target(reply, parser):
                # The page that refreshes would answer "not modified" for the page that it leads to.
                refreshed = True
                request = replace(request, headers=_without(request.headers, ("if-none-match", "if-modified-since")))
            else:
                return (
                    replace(reply, headers=_without(reply.headers, ("etag", "last-modified"))) if refreshed else reply
                )
            if may_lead_to and not may_lead_to(target):
                return Reply(target, b"", headers={NOT_FOLLOWED: "1"})
            request = _redirected(request, self.mirrors.outward(target), reply.status)
            self._address = request.url
            await self.throttle.check_cooldown(request.url)
        raise NoReply(Outcome.BROKEN, Phrase("cause.many_redirects", n=_MAX_REDIRECTS))

    def _explain(self, error: Exception, started: float, seconds: float) -> NoReply:
        if error_texts.is_too_large(error):
            return NoReply(Outcome.BROKEN, _TOO_LARGE)
        if failure := self.session.dial_failure(self.address, started):
            if failure.kind is DialFault.TOO_LARGE:
                return NoReply(Outcome.BROKEN, _TOO_LARGE)
            forbidden = failure.kind is DialFault.FORBIDDEN
            hint = Phrase("advice.allow_host") if forbidden else None
            message = joined([failure.message, hint], by="common.full_stop")
            return NoReply(Outcome.UNREACHABLE, message, failure.kind, final=forbidden)
        if isinstance(error, TimeoutError):
            has_begun = self.tab and self.tab.document
            return NoReply(
                Outcome.UNREACHABLE, Phrase("cause.unfinished" if has_begun else "cause.no_answer", seconds=seconds)
            )
        if error_texts.is_download(error):
            return NoReply(Outcome.BROKEN, Phrase("cause.download"))
        if error_texts.is_bad_redirect(error):
            return NoReply(Outcome.BROKEN, Phrase("cause.bad_redirects", error=error_texts.summary(error)))
        if error_texts.is_tab_gone(error):
            return NoReply(Outcome.UNREACHABLE, Phrase("cause.tab_gone"))
        return NoReply(Outcome.UNREACHABLE, Phrase("cause.browser_error", error=error_texts.summary(error)))


def _redirected(request: Request, target: str, status: int) -> Request:
    """Return the request that follows a redirect. Headers and body may hold secrets, so they stay with their origin."""
    here, there = origin_of(request.url), origin_of(target)
    if there not in (here, here.replace("http:", "https:", 1)):
        return Request(target, headers={k: v for k, v in request.headers.items() if k in ("accept", "user-agent")})
    if status in (307, 308):
        return replace(request, url=target)
    return Request(target, headers=_without(request.headers, ("content-type",)))


def _without(headers: Mapping[str, str], names: Collection[str]) -> dict[str, str]:
    return {name: value for name, value in headers.items() if name not in names}
