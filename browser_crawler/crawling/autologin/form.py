"""Goes once through a site's login form, and reports what the browser then shows."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from playwright.async_api import Error as PlaywrightError
from playwright.async_api import Page, Request

from browser_crawler.browser.evidence import PageCapture
from browser_crawler.browser.logins import State
from browser_crawler.browser.tab import Tab
from browser_crawler.browser.waiting import Wait
from browser_crawler.crawling import page_evidence
from browser_crawler.crawling.autologin.account import unused_code
from browser_crawler.crawling.context import CrawlContext
from browser_crawler.crawling.fetch import FetchedPage, FetchSpec
from browser_crawler.crawling.login_proof import start_request
from browser_crawler.crawling.parsers import StatusCheck
from browser_crawler.crawling.steps.finding import find
from browser_crawler.crawling.steps.runner import StepFailure, StepRunner
from browser_crawler.errors import Outcome
from browser_crawler.i18n import Phrase
from browser_crawler.model.replies import PageFailure, Reply
from browser_crawler.sources.diagnosis import is_challenge, shows
from browser_crawler.sources.document import Document
from browser_crawler.sources.format import Sign

# Seconds: for a page that asks for nothing more to show the account.
_QUIET = 3.0
_BOX = Sign.model_construct(css="input:not([type=hidden])")
# The invisible kinds ask nothing of most visitors, so a form that has one is still worth sending.
_WIDGET = Sign.model_construct(css=":is(.g-recaptcha, .h-captcha):not(button, input, [data-size=invisible])")
_PASSWORD_BOX = "input[type=password]"


@dataclass
class FormResult:
    is_sent: bool = False  # Something that was typed may have reached the site.
    state: State | None = None  # None if the browser failed.
    failure: PageFailure | None = None  # What went visibly wrong.
    is_challenge: bool = False
    shows_account: bool = False
    left_nothing: bool = False  # The browser got no cookie or stored value that could be a login.
    captured: PageCapture = field(default_factory=PageCapture)


class LoginForm:
    """Fills in the form. `result` is kept up to date, so that it holds even if the work is cut short."""

    def __init__(self, context: CrawlContext, before_typing: Callable[[], Awaitable[None]]) -> None:
        self._context, self._source, self._before_typing = context, context.source, before_typing
        self._login = context.source.login
        self.result = FormResult()
        self._is_typing = False
        self._first_typed = 0  # The step's number.
        self._passwords: list[str] = []
        self._pending: set[Request] = set()
        self._tab: Tab | None = None
        self._cookies: set[tuple[str, str]] = set()  # Those from before the steps.

    async def send(self) -> None:
        """Load the login page and do the steps. Raises PageFailure if that page does not open."""
        context = self._context
        opens = StatusCheck((Outcome.UNREACHABLE, Outcome.LIMITED, Outcome.BROKEN), Phrase("login.page"))
        spec = FetchSpec(start_request(context), opens, Wait())
        try:
            # That session has no watcher, so no trace records what is typed.
            async with context.session.logged_out(), context.fetcher.open(spec) as loaded:
                await self._work_on(loaded)
        finally:
            if self.result.state is None:  # The work was cut short, so we may not have heard of the last request.
                self._note_sent()
        if self.result.state is None and not self.result.failure:
            self.result.failure = PageFailure(Outcome.UNREACHABLE, Phrase("cause.browser_crashed"))

    async def _work_on(self, loaded: FetchedPage) -> None:
        context, result, pooled, tab = self._context, self.result, loaded.attempt.pooled, loaded.attempt.tab
        assert tab
        page, first = tab.page, loaded.replies[-1]
        has_form = shows(_BOX, Document(first))
        if self._is_challenge(first) and (not has_form or shows(_WIDGET, Document(first))):
            result.is_challenge, result.failure = True, PageFailure(Outcome.BLOCKED, Phrase("cause.blocked"))
        elif first.status == 403 and not has_form:
            cause = Phrase("common.aside", text=Phrase("cause.blocked"), aside="HTTP 403")
            result.failure = PageFailure(Outcome.BLOCKED, cause)
        else:
            pooled.context.on("request", self._on_request)
            pooled.context.on("requestfinished", lambda request: self._pending.discard(request))
            pooled.context.on("requestfailed", lambda request: self._pending.discard(request))
            tab.devtools.on("Network.webSocketFrameSent", lambda _: self._note_sent())
            await tab.devtools.send("Network.enable", {"maxTotalBufferSize": 0, "maxResourceBufferSize": 0})
            tab.hand_to_steps()
            self._tab, self._cookies = tab, _values(await pooled.context.cookies())
            page = await self._do_steps(page)
        result.captured = await page_evidence.capture(context, pooled, page, self._passwords)
        if result.captured.page and not result.shows_account and not result.is_challenge:
            # A widget that was there before says nothing about why the form has come back.
            result.is_challenge = self._is_challenge(result.captured.page) and not self._is_challenge(first)
        await context.session.note_login(pooled, tab.page)
        state = result.state = await context.session.state()
        has_storage = any(part for origin in state["origins"] for name, part in origin.items() if name != "origin")
        result.left_nothing = not has_storage and _values(state["cookies"]) <= self._cookies

    async def _do_steps(self, page: Page) -> Page:
        context, result = self._context, self.result
        runner = StepRunner(
            page,
            self._source,
            context.workspace.env,
            redact=context.redact,
            totp=unused_code,
            on_step=self._on_step,
            on_password=self._passwords.append,
            outward=context.mirrors.outward,
        )
        try:
            await runner.run(self._login.steps)
        except StepFailure as failure:
            result.failure = failure
            if failure.outcome is Outcome.UNREACHABLE:
                self._note_sent()
            elif failure.number == self._first_typed and self._login.steps[failure.number - 1].fill:
                self._is_typing = result.is_sent = False  # Nothing was typed, so what the page sent was its own.
            return failure.page
        result.is_sent = True
        await self._await_account(runner)
        page = runner.windows.current
        status = document.status if (document := runner.windows.documents.get(page)) else 200
        if result.shows_account:
            return page
        if status >= 400:
            cause = Phrase("common.aside", text=Phrase("cause.error_status"), aside=f"HTTP {status}")
            result.failure = PageFailure(Outcome.LOGIN, cause)
        elif await find(page, (), [_PASSWORD_BOX], hidden_too=False):
            result.failure = PageFailure(Outcome.LOGIN, Phrase("login.form_again"))
        elif self._login.check:
            result.failure = PageFailure(Outcome.LOGIN, Phrase("login.no_check", selector=self._login.check))
        return page

    async def _await_account(self, runner: StepRunner) -> None:
        """Wait until the page shows the `check`, or without one loses its form, or else has gone quiet."""
        give_up, quiet_from = time.monotonic() + self._source.timeout, time.monotonic()
        while (now := time.monotonic()) < min(give_up, quiet_from + _QUIET):
            page = runner.windows.current
            with suppress(PlaywrightError, TimeoutError):  # The page is going on to another.
                async with asyncio.timeout(_QUIET):
                    if check := self._login.check:
                        shown = Document(Reply.of_text(page.url, await page.content(), 200, {}))
                        is_done = self.result.shows_account = shows(Sign(css=check), shown)
                    else:
                        is_done = not self._pending and not await find(page, (), [_PASSWORD_BOX], hidden_too=False)
                if is_done:
                    await runner.windows.settle(self._source.timeout, is_last=True)
                    return
            quiet_from = now if self._pending else quiet_from
            await asyncio.sleep(0.1)

    async def _on_step(self, number: int, state: str) -> None:
        step = self._login.steps[number - 1]
        if state == "running" and not self._is_typing and (step.value or step.totp or step.has_secret or step.script):
            await self._before_typing()  # Some forms send themselves as soon as they are full.
            self._is_typing, self._first_typed = True, number
        tab = self._tab
        if state == "running" and self._is_typing and tab and tab.is_idle and not tab.popups:
            # Chromium sends a form again if a connection that it has used before closes with no reply.
            self._context.session.drop_connections()

    def _on_request(self, request: Request) -> None:
        if self._is_typing and request.resource_type != "ping":
            if request.resource_type in ("xhr", "fetch", "document"):
                self._pending.add(request)
            may_hold_form = request.is_navigation_request() and "?" in request.url
            has_secret = self._context.redact(request.url) != request.url
            if request.method not in ("GET", "HEAD", "OPTIONS") or may_hold_form or has_secret:
                self._note_sent()

    def _note_sent(self) -> None:
        self.result.is_sent |= self._is_typing

    def _is_challenge(self, reply: Reply) -> bool:
        return is_challenge(reply, self._source.signs)


def _values(cookies: Iterable[Any]) -> set[tuple[str, str]]:
    return {(cookie["name"], cookie["value"]) for cookie in cookies}
