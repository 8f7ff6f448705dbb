"""Fetches one page: waits its turn, tries up to three times, reacts to the outcome, and records a failure."""

from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, replace
from datetime import tzinfo
from typing import TYPE_CHECKING

from playwright.async_api import Error as PlaywrightError
from tenacity import AsyncRetrying, retry_if_exception_type

from browser_crawler.backoff import exponential
from browser_crawler.browser import error_texts
from browser_crawler.browser.chromium import BrowserLost
from browser_crawler.browser.pool import SourceSession
from browser_crawler.browser.tab import Tab
from browser_crawler.browser.waiting import Wait
from browser_crawler.clock import Clock
from browser_crawler.crawling.attempt import Attempt, NoReply
from browser_crawler.crawling.connectivity import Connectivity
from browser_crawler.crawling.evidence import EvidenceRecorder
from browser_crawler.crawling.login_gate import LoginGate
from browser_crawler.crawling.mirrors import Mirrors
from browser_crawler.crawling.observer import Observer, PageEvent
from browser_crawler.crawling.parsers import Parser, RecordParser
from browser_crawler.crawling.secrets import CrawlSecrets
from browser_crawler.crawling.silence import Silence
from browser_crawler.crawling.steps.in_tab import TabSteps, has_steps
from browser_crawler.crawling.steps.runner import StepFailure
from browser_crawler.crawling.throttle import Conditional, Throttle, local_time
from browser_crawler.errors import Outcome
from browser_crawler.i18n import Phrase, joined
from browser_crawler.model.replies import PageFailure, Reply, Request, origin_of
from browser_crawler.network.profiles import Profile
from browser_crawler.network.proxy import NoProxy
from browser_crawler.pipeline.domains import site_of
from browser_crawler.sources.diagnosis import Unreadable, is_login_form, outcome_of_status, same_page
from browser_crawler.sources.extract import ExtractResult
from browser_crawler.sources.format import PageSpec, RequestSpec, Route, Source
from browser_crawler.sources.requests import first_address

if TYPE_CHECKING:
    from browser_crawler.network.pools import Lease, ProxyPool

TRIES = 3
_LOGINS_PER_PAGE = 3  # A page that logs us out, for one, would otherwise never end.
_BROWSER_FAULTS = (BrowserLost, PlaywrightError, TimeoutError)


@dataclass(frozen=True)
class FetchSpec:
    """Says what to fetch, and how to read it."""

    request: Request
    parser: Parser
    wait: Wait | None = None  # Given for a tab.
    page_spec: PageSpec | None = None  # Given for a page that the observer is shown and whose selectors are reported.
    conditional: bool = False
    may_be_past_end: bool = False  # If it turns out to lie past its list's end, it has no records and is no failure.
    save_evidence: bool = True  # If not, the caller may still pass the failure to `EvidenceRecorder.save`.
    keep_proxy: bool = False  # Stay on the present proxy, and tell its pool nothing.
    steps_of: PageSpec | None = None  # Whose steps to do, if not those of the page that the parser reads.
    may_log_in: bool = True  # If it asks for a login, and the source has steps for one.

    @property
    def renews_login(self) -> bool:
        return self.may_log_in and not self.request.as_guest


@dataclass(frozen=True)
class FetchedPage:
    request: Request
    attempt: Attempt  # Its tab is ours only inside `Fetcher.open`.
    extracted: ExtractResult

    @property
    def replies(self) -> Sequence[Reply]:
        return self.attempt.replies


@dataclass
class _Try:
    number: int
    alone: bool  # With no other page beside it, since the try before met a frozen tab.
    attempt: Attempt | None = None
    retried_failure: PageFailure | None = None  # Set if another try is to follow.


@dataclass(frozen=True, kw_only=True)
class Fetcher:
    """Fetches the pages of one source. Every request of a crawl goes through it."""

    source: Source
    session: SourceSession
    profile: Profile
    proxies: "ProxyPool | None"
    keep_proxy: bool  # As in FetchSpec, for every page.
    gate: LoginGate
    throttle: Throttle
    mirrors: Mirrors
    network: Connectivity
    silence: Silence
    secrets: CrawlSecrets
    evidence: EvidenceRecorder
    observer: Observer
    clock: Clock
    zone: tzinfo
    backoff: float

    async def fetch(self, spec: FetchSpec) -> FetchedPage:
        """Fetch and parse a page. Raises PageFailure."""
        async with self.open(spec) as page:
            pass
        return page

    @asynccontextmanager
    async def open(self, spec: FetchSpec) -> AsyncIterator[FetchedPage]:
        """Fetch and parse a page, and keep its tab open for the block. Raises PageFailure.

        A browser that fails during the block ends the block, and no more: the page has been read by then.
        """
        held = AsyncExitStack()
        page = await (self._with_login if self.gate.renewer and spec.renews_login else self._retry)(spec, held)
        with suppress(*_BROWSER_FAULTS):
            async with held:
                yield page
                await self._show(spec, page.attempt, None)

    @asynccontextmanager
    async def lease_proxy(self, *, keep: bool) -> AsyncIterator["Lease | None"]:
        """Send the session through a proxy of the profile's pool, if it has one. Raises NoProxy."""
        if self.proxies is None:
            yield None
            return
        async with self.proxies.use(keep=keep) as lease:
            self.secrets.redact.add(*self.proxies.secrets)
            self.session.set_proxy(lease.proxy)
            yield lease

    async def _with_login(self, spec: FetchSpec, held: AsyncExitStack) -> FetchedPage:
        """Fetch a page, and fetch it again with a new login if it asks for one."""
        gate, renewed, rounds = self.gate, None, 0
        while True:
            generation = await gate.enter()
            try:
                page = await self._retry(spec, held)
            except PageFailure as failure:
                if failure.outcome is not Outcome.LOGIN:
                    raise
                # Any other page may be closed to members too.
                is_sure = isinstance(spec.page_spec, Route) and len(self.source.routes) == 1 and not gate.has_good_page
                is_sure, rounds = is_sure and not failure.has_submitted, rounds + 1
                renewed = (
                    await gate.renew(spec.page_spec, generation, renewed, is_sure=is_sure)
                    if rounds <= _LOGINS_PER_PAGE
                    else None
                )
                # A form is sent again only if it went to the site without a login.
                if renewed is None or (failure.has_submitted and not gate.made_by_form):
                    if spec.save_evidence:
                        self.evidence.save(failure)
                    raise
            else:
                if spec.page_spec:
                    gate.note_good_page(spec.page_spec, generation)
                return page

    async def _retry(self, spec: FetchSpec, held: AsyncExitStack) -> FetchedPage:
        this = _Try(1, alone=False)
        async for guard in AsyncRetrying(
            retry=retry_if_exception_type(PageFailure),
            stop=lambda _: this.retried_failure is None,  # noqa: B023
            wait=lambda state: exponential(state.attempt_number, float(self.backoff)),
            reraise=True,
        ):
            if failure := this.retried_failure:
                if self.network.is_down:  # As the other sources have found out during the pause.
                    await self._give_up(spec, failure, this.number, None)
                    raise failure
                this = _Try(this.number + 1, alone=this.attempt is not None and this.attempt.pooled.frozen)
            with guard:
                page = await self._try(spec, this, held)
        return page

    async def _try(self, spec: FetchSpec, this: _Try, held: AsyncExitStack) -> FetchedPage:
        """Make one try. If it succeeds, its proxy, browser context and tab pass to `held`."""
        address = self.mirrors.outward(spec.request.url)
        await self.throttle.check_cooldown(address)
        try:
            async with AsyncExitStack() as stack:
                lease = None
                if not (self.keep_proxy or spec.keep_proxy):
                    lease = await stack.enter_async_context(self.lease_proxy(keep=self.session.logged_in))
                session = self.session.guest() if spec.request.as_guest else self.session
                pooled = await stack.enter_async_context(session.lend_context(alone=this.alone))
                tab = await stack.enter_async_context(pooled.tab()) if spec.wait else None
                # Last, or pages that waited for the browser to start would all go at once.
                await self.throttle.await_turn(address)
                attempt = this.attempt = Attempt(
                    session=session,
                    pooled=pooled,
                    tab=tab,
                    throttle=self.throttle,
                    mirrors=self.mirrors,
                    clock=self.clock,
                    steps=self._steps(spec, tab),
                    login_url=self._login_url(spec),
                )
                try:
                    page = await self._load(spec, attempt)
                except PageFailure as failure:
                    await self._react(failure, address, attempt, lease)
                    if isinstance(failure, NoReply) and failure.outcome is Outcome.UNREACHABLE:
                        await self._note_silence(spec.request.url, failure)
                    await self._retry_or_give_up(spec, failure, this, attempt)
                    raise
                held.push_async_exit(stack.pop_all())
                return page
        except NoProxy as error:
            fault = PageFailure(Outcome.UNREACHABLE, str(error), final=True)
        except _BROWSER_FAULTS as error:
            fault = PageFailure(Outcome.UNREACHABLE, error_texts.summary(error) or Phrase("cause.browser_silent"))
        await self._retry_or_give_up(spec, fault, this, None)
        raise fault

    def _login_url(self, spec: FetchSpec) -> str | None:
        """Return the address of the form that the source fills in, unless that is the page which is asked for."""
        login = self.source.login
        if not (login.steps and login.url and spec.page_spec) or spec.request.as_guest:
            return None
        url = first_address(self.source, RequestSpec.model_construct(url=login.url), {})
        return None if same_page(url, spec.request.url) else url

    def _steps(self, spec: FetchSpec, tab: Tab | None) -> TabSteps | None:
        page_spec = spec.steps_of or (spec.parser.spec if isinstance(spec.parser, RecordParser) else None)
        if not (tab and page_spec and has_steps(self.source, page_spec, spec.request)):
            return None
        return TabSteps(
            source=self.source,
            spec=page_spec,
            request=spec.request,
            secrets=self.secrets,
            mirrors=self.mirrors,
            observer=self.observer,
            front=tab,
        )

    async def _load(self, spec: FetchSpec, attempt: Attempt) -> FetchedPage:
        conditional = Conditional(self.source.name, spec.request) if spec.conditional else None
        try:
            request = await conditional.request() if conditional else spec.request
            await attempt.load(request, _fitted(spec.wait, attempt, request), spec.parser, self.source.timeout)
        except StepFailure as failure:
            return FetchedPage(spec.request, attempt, _blame_page(failure, spec, attempt))
        finally:
            if attempt.has_answer:
                self.silence.note_answer(spec.request.url)
            if self.session.reached:
                self.network.note_reached()
        if conditional:
            attempt.replies[:] = map(conditional.complete, list(attempt.replies))
        extracted = self._parse(spec, attempt)
        await self.throttle.note_quota(attempt.address, attempt.replies[-1])
        await attempt.session.note_login(attempt.pooled, attempt.tab.page if attempt.tab else None)
        # A reply that was cut short would be read again after every "not modified".
        if conditional and not extracted.cut_short and not self.secrets.certain.finds(attempt.replies[0].body):
            await conditional.keep(attempt.replies[0])
        return FetchedPage(spec.request, attempt, extracted)

    def _parse(self, spec: FetchSpec, attempt: Attempt) -> ExtractResult:
        if attempt.login_url and is_login_form(attempt.replies[-1], attempt.login_url):
            raise Unreadable(Outcome.LOGIN, Phrase("cause.login"), attempt.replies[-1], ExtractResult())
        try:
            return spec.parser.parse(attempt.replies)
        except Unreadable as unreadable:
            failure = _blame_calls(unreadable, attempt, logged_in=attempt.session.logged_in)
        # An error page in place of JSON must not pass for the end of a list that closes the jobs which it lacks.
        is_error_page = failure.extracted.wrong_format and failure.reply.status < 300
        must_be_sure = isinstance(spec.page_spec, Route) and spec.page_spec.complete
        if failure.is_end_of_list and spec.may_be_past_end and not (is_error_page and must_be_sure):
            return ExtractResult()
        raise failure

    async def _react(self, failure: PageFailure, address: str, attempt: Attempt, lease: "Lease | None") -> None:
        """Start the cooldown that the site asked for, and report a dead network or a bad proxy."""
        if failure.until:
            for each in {address, attempt.address}:
                await self.throttle.start_cooldown(each, failure.until)
            until = local_time(failure.until, self.zone)
            failure.message = joined([failure.message, Phrase("cause.left_alone", until=until)])
        fault = failure.fault if isinstance(failure, NoReply) else None
        if fault and not (lease and fault.blames_proxy):  # A pool has other proxies to try.
            self.network.note(attempt.address, fault)
        if lease and self.profile.uses_proxy(attempt.address):
            if failure.outcome is Outcome.BLOCKED:
                await lease.banned()
            elif fault and fault.blames_proxy:
                await lease.dead()

    async def _note_silence(self, url: str, failure: NoReply) -> None:
        failure.is_unanswered = not self.silence.has_answered(url)
        if failure.waited and not self.proxies:  # A pool's next proxy may well reach the host.
            self.silence.note_timeout(url, failure.waited)
            if await self.silence.is_hopeless(url):
                failure.worth_retrying = False

    async def _retry_or_give_up(
        self, spec: FetchSpec, failure: PageFailure, this: _Try, attempt: Attempt | None
    ) -> None:
        """Decide whether another try follows. That can't wait, since the last try's evidence needs its tab."""
        failure.has_submitted = this.attempt is not None and this.attempt.submitted
        if failure.worth_retrying and failure.has_submitted:
            failure.worth_retrying = False
            failure.message = joined([failure.message, Phrase("steps.not_repeated")])
        if failure.worth_retrying and this.number < TRIES and not self.network.is_down:
            progress = f"{failure.message}; try {this.number + 1} of {TRIES}"
            self.observer.progress(self.source.name, self.secrets.redact(progress))
            this.retried_failure = failure
        else:
            await self._give_up(spec, failure, this.number, attempt)

    async def _give_up(self, spec: FetchSpec, failure: PageFailure, tries: int, attempt: Attempt | None) -> None:
        if tries > 1:
            failure.message = Phrase("cause.tries", cause=failure.message, n=tries)
        await self.evidence.capture(failure, spec.request, spec.page_spec, attempt)
        if failure.outcome is Outcome.LOGIN and spec.renews_login and self.gate.may_renew:
            return  # It is no failure if a new login fixes it.
        if spec.save_evidence:
            self.evidence.save(failure)
        if attempt:
            await self._show(spec, attempt, failure)

    async def _show(self, spec: FetchSpec, attempt: Attempt, failure: PageFailure | None) -> None:
        if spec.page_spec:
            await self.observer.page(
                PageEvent(self.source, spec.page_spec, attempt.pooled, attempt.tab, attempt.replies, failure)
            )


def _fitted(wait: Wait | None, attempt: Attempt, request: Request) -> Wait | None:
    """Fit a wait to its page. Steps may leave old rows on show, and a frame's `next` link is opened by itself."""
    if wait and (attempt.steps or request.is_next_link):
        return replace(
            wait, enough=0 if attempt.steps else wait.enough, frame=() if request.is_next_link else wait.frame
        )
    return wait


def _blame_page(failure: StepFailure, spec: FetchSpec, attempt: Attempt) -> ExtractResult:
    """Raise a step's failure, unless the page explains it: as a refusal, an error, or a list that is rightly empty."""
    if failure.outcome is not Outcome.BROKEN or not attempt.replies:
        raise failure
    try:
        extracted = spec.parser.parse(attempt.replies)
    except Unreadable as unreadable:
        if unreadable.is_end_of_list and spec.may_be_past_end:
            if failure.found_no_list or unreadable.reply.status >= 400:
                return ExtractResult()
        elif unreadable.outcome is not Outcome.BROKEN or unreadable.reply.status >= 400:
            unreadable.message = joined([unreadable.message, failure.message])
            raise
        raise failure from None
    if failure.found_no_list and not extracted.rows and isinstance(spec.parser, RecordParser):
        return extracted
    raise failure


def _blame_calls(failure: Unreadable, attempt: Attempt, *, logged_in: bool) -> Unreadable:
    """Blame an empty page on its own API if that failed, since its selectors may then be sound."""
    if failure.outcome is not Outcome.BROKEN or not attempt.tab or failure.reply.status >= 400:
        return failure
    site = site_of(attempt.address)
    # Many a public page asks who its visitor is, and is answered 401.
    decisive = (Outcome.UNREACHABLE, Outcome.LIMITED, *([Outcome.LOGIN] if logged_in else []))
    for answer in reversed(attempt.tab.calls):
        reply = Reply(answer.url, b"", answer.status, answer.headers, failure.reply.fetched)
        outcome = outcome_of_status(reply.status, reply.headers, reply.fetched)
        if outcome and outcome in decisive and site_of(reply.url) == site:
            message = Phrase("cause.call_status", url=reply.url.partition("?")[0], status=reply.status)
            return Unreadable(outcome, message, reply, failure.extracted)
    for call in attempt.tab.lost_calls:
        if origin_of(call.url) == origin_of(attempt.address):  # Other hosts are often trackers that users block.
            message = Phrase("cause.call_failed", url=call.url.partition("?")[0], error=call.failure)
            return Unreadable(Outcome.UNREACHABLE, message, failure.reply, failure.extracted)
    return failure
