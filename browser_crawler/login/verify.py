"""Proving a login before it is saved: a fresh context reads a page with it that one without it can't."""

import shutil
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from enum import Enum, auto

from browser_crawler.browser.logins import State, refreshed
from browser_crawler.crawl.context import CrawlContext, open_context
from browser_crawler.crawl.engine import Engine
from browser_crawler.crawl.paging import walk
from browser_crawler.errors import Outcome
from browser_crawler.model.replies import PageFailure
from browser_crawler.network.guard import authority
from browser_crawler.network.proxy import NoProxy
from browser_crawler.sources.format import Route, Source
from browser_crawler.sources.requests import missing_secrets, written_endpoints

EMPTY_STATE: State = {"cookies": [], "origins": []}
_NO_ANSWER = (Outcome.UNREACHABLE, Outcome.LIMITED)


class LoginCheck(Enum):
    """Where routes disagree, the one that comes first here counts."""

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


@asynccontextmanager
async def trial_visit(engine: Engine, source: Source, state: State) -> AsyncIterator[CrawlContext]:
    """A visit with a login that is not saved, on the proxy that the logged-in channel will keep."""
    async with open_context(engine, source, login=state) as visit:
        # The pool hears of no ban: a site that turns away a stranger has nothing against the proxy.
        proxies, visit.proxies = visit.proxies, None
        if not proxies:
            yield visit
            return
        started = time.monotonic()
        try:
            async with proxies.use(keep=True) as lease:
                visit.redact.add(*proxies.secrets)
                visit.channel.set_proxy(lease.proxy)
                yield visit
        finally:
            failures = (visit.channel.dial_failure(origin, started) for origin in origins_of(engine, source))
            if not visit.channel.reached and any(failure and failure.kind.blames_proxy for failure in failures):
                # Until a login is saved, nothing ties the channel to a dead proxy.
                async with proxies.use(keep=engine.workspace.login_file(source.name).exists()) as again:
                    if again.proxy == lease.proxy:
                        await again.dead()


def origins_of(engine: Engine, source: Source) -> set[str]:
    """Those written in the source's file, and their mirrors."""
    places = [authority(*place) for place in written_endpoints(source, engine.workspace.env)]
    written = {f"{scheme}://{place}" for place in places for scheme in ("http", "https")}
    return written | set(map(engine.mirrors.outward, written))


async def prove(engine: Engine, source: Source, state: State) -> Proof:
    findings: list[tuple[LoginCheck, str]] = []
    routes = [route for route in source.routes if not missing_secrets(route, engine.workspace.env)]
    # Only an HTML page can show the source's `check`.
    for route in sorted(routes, key=lambda route: bool(source.login.check) and route.format != "html"):
        failure, after = await _first_page(engine, source, route, state)
        outcome = failure.outcome if failure else Outcome.OK
        reason = f"{failure.message}{f' (see {failure.evidence})' if failure.evidence else ''}" if failure else ""
        if outcome in _NO_ANSWER:
            findings.append((LoginCheck.NO_ANSWER, reason))
        elif outcome in (Outcome.LOGIN, Outcome.BLOCKED):
            findings.append((LoginCheck.REFUSED, reason.replace("the saved login has expired", "not logged in")))
            if outcome is Outcome.BLOCKED:
                break  # Going on would put the account at risk.
        else:
            state = after
            verdict = await _compare_logged_out(engine, source, route, outcome)
            if verdict is LoginCheck.PROVEN:
                return Proof(verdict, "", state)
            findings.append((verdict, reason))
    nothing_to_try = LoginCheck.NO_ANSWER, "every route needs a secret that is not in .env"
    return Proof(*min(findings, key=lambda finding: finding[0].value, default=nothing_to_try), state)


async def _compare_logged_out(engine: Engine, source: Source, route: Route, ours: Outcome) -> LoginCheck:
    failure, _ = await _first_page(engine, source, route, EMPTY_STATE)
    if failure and failure.evidence:
        shutil.rmtree(failure.evidence, ignore_errors=True)  # It was meant to fail.
    # Rotten selectors don't count against a login that gets past the wall: `bc repair` needs it.
    if failure and failure.outcome not in (ours, *_NO_ANSWER):
        return LoginCheck.PROVEN
    return LoginCheck.NO_DIFFERENCE if ours is Outcome.OK else LoginCheck.UNREADABLE


async def _first_page(engine: Engine, source: Source, route: Route, state: State) -> tuple[PageFailure | None, State]:
    first_page = route.model_copy(update={"pages": 1, "scroll": 0})
    try:
        async with trial_visit(engine, source, state) as visit:
            visit.route_number, failure = source.routes.index(route) + 1, None
            try:
                async for _ in walk(visit, first_page):
                    pass
            except PageFailure as caught:
                failure, caught.message = caught, visit.redact(caught.message)
            return failure, refreshed(state, await visit.channel.state())
    except NoProxy as error:
        return PageFailure(Outcome.UNREACHABLE, str(error).rstrip(".")), state
