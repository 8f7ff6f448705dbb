"""Proves a login before it is saved: a fresh context reads a page with it that one without it can't."""

import time
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass
from enum import Enum, auto
from typing import Protocol

from browser_crawler.browser.logins import State, refreshed
from browser_crawler.clock import Clock
from browser_crawler.config.workspace import Workspace
from browser_crawler.crawling.context import CrawlContext
from browser_crawler.crawling.mirrors import Mirrors
from browser_crawler.crawling.paging import Paginator
from browser_crawler.errors import Outcome
from browser_crawler.i18n import Phrase
from browser_crawler.model.replies import PageFailure, Request
from browser_crawler.network.guard import authority
from browser_crawler.network.proxy import NoProxy
from browser_crawler.sources.diagnosis import Unreadable
from browser_crawler.sources.format import RequestSpec, Route, Source
from browser_crawler.sources.requests import missing_secrets, written_endpoints

EMPTY_STATE: State = {"cookies": [], "origins": []}
_NO_ANSWER = (Outcome.UNREACHABLE, Outcome.LIMITED)


class Sessions(Protocol):
    """Opens the sessions of sources, as an `Engine` does."""

    workspace: Workspace
    mirrors: Mirrors
    clock: Clock

    def open(
        self, source: Source, *, login: State, probe: bool, keep_proxy: bool
    ) -> AbstractAsyncContextManager[CrawlContext]: ...


class LoginCheck(Enum):
    """Says what trying a login showed. Where routes disagree, the one that comes first here counts."""

    PROVEN = auto()
    REFUSED = auto()
    NO_ANSWER = auto()
    NO_DIFFERENCE = auto()
    UNREADABLE = auto()


@dataclass(frozen=True)
class Proof:
    verdict: LoginCheck
    reason: str
    state: State  # As it is afterwards: a cookie that changes on each visit has been spent.
    is_blocked: bool = False  # The refusal was a challenge or a ban, which no new login would fix.


@asynccontextmanager
async def open_trial(
    sessions: Sessions, source: Source, state: State, *, probe: bool = False
) -> AsyncIterator[CrawlContext]:
    """Open a session with a login that is not saved yet, on the proxy that the logged-in source will keep."""
    # The pool hears of no ban: a site that turns away a guest has nothing against the proxy.
    async with sessions.open(source, login=state, keep_proxy=True, probe=probe) as context:
        session, proxies, started, lease = context.session, context.fetcher.proxies, time.monotonic(), None
        try:
            async with context.fetcher.lease_proxy(keep=True) as lease:
                yield context
        finally:
            failures = (session.dial_failure(origin, started) for origin in origins_of(sessions, source))
            if proxies and lease and not session.reached and any(each and each.kind.blames_proxy for each in failures):
                # Until a login is saved, nothing ties the source to a dead proxy.
                async with proxies.use(keep=sessions.workspace.login_file(source.name).exists()) as again:
                    if again.proxy == lease.proxy:
                        await again.dead()


def origins_of(sessions: Sessions, source: Source) -> set[str]:
    """Return the origins written in the source's file, and their mirrors."""
    places = [authority(*place) for place in written_endpoints(source, sessions.workspace.env)]
    written = {f"{scheme}://{place}" for place in places for scheme in ("http", "https")}
    return written | set(map(sessions.mirrors.outward, written))


def start_request(context: CrawlContext) -> Request:
    """Return the request for the page on which a login starts. Raises PageFailure."""
    source = context.source
    if source.login.url:
        return context.request(RequestSpec.model_construct(url=source.login.url), {})
    route = min(source.routes, key=lambda route: (not route.in_tab, route.format != "html"))
    values = {"page": route.first_page, "cursor": route.first_cursor, "token": ""}
    return context.request(RequestSpec.model_construct(url=route.url), values)


async def prove(sessions: Sessions, source: Source, state: State, *, quietly: bool = False) -> Proof:
    """Try a login. Done `quietly`, it leaves no evidence, and a page that shows the `check` is proof enough."""
    findings: list[tuple[LoginCheck, str]] = []
    routes = [route for route in source.routes if route.login and not missing_secrets(route, sessions.workspace.env)]
    # Only an HTML page can show the source's `check`.
    for route in sorted(routes, key=lambda route: bool(source.login.check) and route.format != "html"):
        failure, after = await _first_page(sessions, source, route, state, probe=quietly)
        outcome = failure.outcome if failure else Outcome.OK
        reason = failure.message if failure else ""
        if failure and failure.evidence:
            reason = Phrase("login.with_evidence", cause=reason, folder=str(failure.evidence))
        if outcome in _NO_ANSWER:
            findings.append((LoginCheck.NO_ANSWER, reason))
        elif outcome in (Outcome.LOGIN, Outcome.BLOCKED):
            findings.append((LoginCheck.REFUSED, reason))
            if outcome is Outcome.BLOCKED:
                return Proof(LoginCheck.REFUSED, reason, state, is_blocked=True)  # Going on would risk the account.
        else:
            state = after
            is_page = not failure or (isinstance(failure, Unreadable) and failure.reply.status < 400)
            if quietly and source.login.check and route.format == "html" and is_page:
                return Proof(LoginCheck.PROVEN, "", state)
            verdict = await _compare_logged_out(sessions, source, route, outcome)
            if verdict is LoginCheck.PROVEN:
                return Proof(verdict, "", state)
            findings.append((verdict, reason))
    nothing_to_try = LoginCheck.NO_ANSWER, Phrase("login.nothing_to_try")
    return Proof(*min(findings, key=lambda finding: finding[0].value, default=nothing_to_try), state)


def _for_new_login(cause: str) -> str:
    """Reword a missing `check`: a login that is being tried for the first time cannot have expired."""
    if isinstance(cause, Phrase) and cause.key == "cause.login_expired":
        return Phrase("cause.not_logged_in", **cause.values)
    return cause


async def _compare_logged_out(sessions: Sessions, source: Source, route: Route, ours: Outcome) -> LoginCheck:
    failure, _ = await _first_page(sessions, source, route, EMPTY_STATE, probe=True)  # It is meant to fail.
    # Rotten selectors don't count against a login that gets past the login page: `bc repair` needs it.
    if failure and failure.outcome not in (ours, *_NO_ANSWER):
        return LoginCheck.PROVEN
    return LoginCheck.NO_DIFFERENCE if ours is Outcome.OK else LoginCheck.UNREADABLE


async def _first_page(
    sessions: Sessions, source: Source, route: Route, state: State, *, probe: bool = False
) -> tuple[PageFailure | None, State]:
    first_page = route.model_copy(update={"pages": 1, "scroll": 0})
    if route.sitemap:  # It looks the same to everyone, so the site's front page is tried instead.
        front = route.within[0] if route.within else "/".join(route.url.split("/")[:3]) + "/"
        first_page = first_page.model_copy(update={"url": front})
    try:
        async with open_trial(sessions, source, state, probe=probe) as context:
            context.start_route(source.routes.index(route) + 1)
            failure = None
            try:
                async for _ in Paginator(context, first_page).pages():
                    pass
            except PageFailure as caught:
                failure, caught.message = caught, context.redact(_for_new_login(caught.message))
            return failure, refreshed(state, await context.session.state())
    except NoProxy as error:
        return PageFailure(Outcome.UNREACHABLE, str(error)), state
