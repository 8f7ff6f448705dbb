"""Getting one page: wait our turn, try up to three times, react to the outcome, and leave evidence of a failure."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic, TypeVar

from playwright.async_api import Error as PlaywrightError
from tenacity import AsyncRetrying, retry_if_exception, wait_exponential

from browser_crawler.browser.chromium import BrowserLost
from browser_crawler.browser.session import PooledContext
from browser_crawler.browser.tab import Wait
from browser_crawler.crawl.attempt import Attempt, NoReply
from browser_crawler.crawl.observer import PageEvent
from browser_crawler.crawl.reports import leave_evidence
from browser_crawler.crawl.throttle import Conditional, local_time
from browser_crawler.errors import Outcome
from browser_crawler.model.replies import PageFailure, Reply, Request, origin_of
from browser_crawler.network.proxy import NoProxy
from browser_crawler.pipeline.domains import site_of
from browser_crawler.sources.diagnosis import Unreadable, outcome_of_status
from browser_crawler.sources.format import PageSpec

if TYPE_CHECKING:
    from browser_crawler.crawl.context import CrawlContext
    from browser_crawler.network.pools import Lease

TRIES = 3
T = TypeVar("T")


@dataclass(frozen=True)
class FetchSpec(Generic[T]):
    request: Request
    interpret: Callable[[Sequence[Reply]], T]  # Raises PageFailure.
    reader: PageSpec | None = None  # For the report's selector counts, and for an observer.
    wait: Wait | None = None  # Given for a tab.
    conditional: bool = False
    on_success: Callable[[Attempt, T], Awaitable[None]] | None = None  # Called while the tab still shows the page.
    past_the_end: T | None = None  # The result of a page that may lie past its list's end, and turns out to.


async def fetch(visit: "CrawlContext", errand: FetchSpec[T]) -> T:
    """Raises PageFailure, with its evidence."""
    retrying = AsyncRetrying(
        retry=retry_if_exception(lambda error: isinstance(error, PageFailure) and error.worth_retrying),
        wait=wait_exponential(multiplier=visit.engine.backoff),
    )
    this = None
    async for trial in retrying:
        if this and visit.engine.network.is_down:  # As the other sources have found out meanwhile.
            await this.give_up()
        with trial:
            alone = this is not None and this.was_frozen
            this = _Try(visit, errand, trial.retry_state.attempt_number)
            result = await this.run(alone=alone)
    return result


class _Try(Generic[T]):
    def __init__(self, visit: "CrawlContext", errand: FetchSpec[T], number: int) -> None:
        self._visit, self._errand, self._number = visit, errand, number
        self._address = visit.engine.mirrors.outward(errand.request.url)
        self._lease: Lease | None = None
        self._session: PooledContext | None = None
        self._failure: PageFailure | None = None

    @property
    def was_frozen(self) -> bool:
        return self._session is not None and self._session.frozen

    async def run(self, *, alone: bool) -> T:
        visit = self._visit
        await visit.manners.check_cooldown(self._address)
        try:
            async with AsyncExitStack() as stack:
                if visit.proxies:
                    self._lease = await stack.enter_async_context(visit.proxies.use(keep=visit.channel.logged_in))
                    visit.redact.add(*visit.proxies.secrets)
                    visit.channel.set_proxy(self._lease.proxy)
                session = self._session = await stack.enter_async_context(visit.channel.session(alone=alone))
                tab = await stack.enter_async_context(session.tab()) if self._errand.wait else None
                # Last, or pages that waited for the browser to start would all go at once.
                await visit.manners.await_turn(self._address)
                return await self._attempt(Attempt(visit, session, tab))
        except NoProxy as error:
            failure = PageFailure(Outcome.UNREACHABLE, str(error).rstrip("."), final=True)
        except (BrowserLost, PlaywrightError, TimeoutError) as error:
            cause = str(error).partition("\n")[0] or "the browser did not respond"
            failure = PageFailure(Outcome.UNREACHABLE, cause)
        await self._conclude(failure, None)
        raise failure

    async def give_up(self) -> None:
        """Raises the failure of a try that was to be followed by another."""
        if self._failure:
            await self._conclude(self._failure, None)
            raise self._failure

    async def _attempt(self, attempt: Attempt) -> T:
        visit, errand = self._visit, self._errand
        conditional = Conditional(visit.source.name, errand.request) if errand.conditional else None
        try:
            request = await conditional.request() if conditional else errand.request
            await attempt.load(request, errand.wait, self._is_readable)
            if conditional:
                attempt.replies = [conditional.complete(reply) for reply in attempt.replies]
            result = self._interpret(attempt)
        except PageFailure as failure:
            await self._react(failure, attempt)
            await self._conclude(failure, attempt)
            raise
        finally:
            visit.engine.network.reached |= visit.channel.reached
        await visit.manners.heed(attempt.address, attempt.replies[-1])
        await visit.channel.note_login(attempt.session, attempt.tab)
        if conditional and not visit.secrets.finds(attempt.replies[0].body):
            await conditional.keep(attempt.replies[0])
        if errand.on_success:
            await errand.on_success(attempt, result)
        await self._show(attempt, None)
        return result

    def _is_readable(self, reply: Reply) -> bool:
        try:
            self._errand.interpret([reply])
        except PageFailure:
            return False
        return True

    def _interpret(self, attempt: Attempt) -> T:
        try:
            return self._errand.interpret(attempt.replies)
        except Unreadable as first_sight:
            failure = self._blame_calls(first_sight, attempt)
        if failure.is_end_of_list and self._errand.past_the_end is not None:
            return self._errand.past_the_end
        raise failure

    def _blame_calls(self, failure: Unreadable, attempt: Attempt) -> Unreadable:
        """An empty page whose own API failed has sound selectors, and is not the end of its list."""
        if failure.outcome is not Outcome.BROKEN or not attempt.tab or failure.reply.status >= 400:
            return failure
        site = site_of(attempt.address)
        # Many a public page asks who its visitor is, and is answered 401.
        telling = (Outcome.UNREACHABLE, Outcome.LIMITED, *([Outcome.LOGIN] if self._visit.channel.logged_in else []))
        for answer in reversed(attempt.tab.calls):
            reply = Reply(answer.url, b"", answer.status, answer.headers, failure.reply.fetched)
            outcome = outcome_of_status(reply.status, reply.headers, reply.fetched)
            if outcome and outcome in telling and site_of(reply.url) == site:
                message = f"the page's call to {reply.url.partition('?')[0]} got HTTP {reply.status}"
                return Unreadable(outcome, message, reply, failure.reading)
        for call in attempt.tab.lost_calls:
            if origin_of(call.url) == origin_of(attempt.address):  # Other hosts are often trackers that users block.
                message = f"the page's call to {call.url.partition('?')[0]} failed ({call.failure})"
                return Unreadable(Outcome.UNREACHABLE, message, failure.reply, failure.reading)
        return failure

    async def _react(self, failure: PageFailure, attempt: Attempt) -> None:
        visit = self._visit
        if failure.until:
            for address in {self._address, attempt.address}:
                await visit.manners.rest(address, failure.until)
            failure.message += f"; it is left alone until {local_time(failure.until, visit.engine.zone)}"
        fault = failure.fault if isinstance(failure, NoReply) else None
        if fault and not (self._lease and fault.blames_proxy):  # A pool has other proxies to try.
            visit.engine.network.note(attempt.address, fault)
        if self._lease and visit.profile.uses_proxy(attempt.address):
            if failure.outcome is Outcome.BLOCKED:
                await self._lease.banned()
            elif fault and fault.blames_proxy:
                await self._lease.dead()

    async def _conclude(self, failure: PageFailure, attempt: Attempt | None) -> None:
        """Settles whether there is another try. If not, the page's failure is final and leaves evidence."""
        visit = self._visit
        if failure.worth_retrying and self._number < TRIES and not visit.engine.network.is_down:
            visit.say(f"{failure.message}; try {self._number + 1} of {TRIES}")
            self._failure = failure
            return
        failure.worth_retrying = False
        if self._number > 1:
            failure.message += f" ({self._number} tries)"
        errand = self._errand
        failure.evidence = await leave_evidence(visit, errand.request, errand.reader, attempt, failure)
        if attempt:
            await self._show(attempt, failure)

    async def _show(self, attempt: Attempt, failure: PageFailure | None) -> None:
        if reader := self._errand.reader:
            seen = PageEvent(self._visit.source, reader, attempt.session, attempt.tab, attempt.replies, failure)
            await self._visit.engine.observer.page(seen)
