"""Trying a source's routes in order, and telling the user how that went and what to do next."""

from collections.abc import Awaitable, Callable
from datetime import timedelta

from browser_crawler.crawl.advice import advice_for, step_for
from browser_crawler.crawl.context import CrawlContext
from browser_crawler.crawl.throttle import cache_key, local_time
from browser_crawler.errors import Outcome, UsageError
from browser_crawler.model.replies import PageFailure
from browser_crawler.model.results import Result, Step
from browser_crawler.sources.format import Route, Source
from browser_crawler.sources.requests import missing_secrets, secrets_given
from browser_crawler.store import throttle as store
from browser_crawler.store.database import run_in_db_thread
from browser_crawler.store.runs import has_worked

COOLDOWN_AFTER_CHALLENGE = timedelta(minutes=30)
# Reads one route, adding to the result's counts as it stores. Raises PageFailure.
RouteWork = Callable[[Route, Result], Awaitable[None]]


def route_cooldowns(source: str) -> str:
    """What the keys of a source's resting routes start with."""
    return f"route:{source}:"


def chosen_routes(source: Source, only: int | None, *, tabs_first: bool) -> list[tuple[int, Route]]:
    routes = list(enumerate(source.routes, 1))
    if only is None:
        return sorted(routes, key=lambda numbered: not numbered[1].in_tab) if tabs_first else routes
    if not 1 <= only <= len(routes):
        raise UsageError(f"{source.name} has no route {only}: it has {len(routes)}, counted from 1.")
    return [routes[only - 1]]


async def try_routes(visit: CrawlContext, work: RouteWork, only: int | None = None) -> Result:
    """Stops at the first route that gives items, even if a later page of it then fails."""
    engine, source = visit.engine, visit.source
    result = Result(source.name)
    failures: dict[int, PageFailure] = {}
    unset: dict[int, PageFailure] = {}
    for number, route in chosen_routes(source, only, tabs_first=engine.headed):
        if names := missing_secrets(route, engine.workspace.env):
            unset[number] = PageFailure(Outcome.LOGIN, f"it needs {' and '.join(names)} in .env")
            continue
        visit.route_number = number
        visit.say(f"route {number}")
        try:
            await _run(visit, route, work, result, heed_rest=only is None and not engine.headed)
        except PageFailure as failure:
            failure.message += advice_for(failure, route, source)
            failures[number] = failure
            # Going on after a ban would put the user's account at risk.
            if result.found or (failure.outcome is Outcome.BLOCKED and visit.channel.logged_in):
                break
        else:
            result.route = number
            break
    await _conclude(visit, result, failures, unset)
    # Also when a later page failed: a cookie that changes on each visit has changed all the same.
    walled = any(failure.outcome is Outcome.LOGIN for failure in failures.values())
    went_well = result.outcome is Outcome.OK or (result.found and result.outcome is not Outcome.BLOCKED)
    if went_well and not walled and (note := await visit.save_login()):
        result.message = "; ".join(filter(None, [result.message, note]))
    return result


async def _run(visit: CrawlContext, route: Route, work: RouteWork, result: Result, *, heed_rest: bool) -> None:
    engine = visit.engine
    # Another address or another proxy is another route, as far as the site can tell.
    key = (
        route_cooldowns(visit.source.name)
        + cache_key(route.url, route.via, visit.source.vars, visit.profile.label)[:16]
    )
    if heed_rest and (rest := await run_in_db_thread(store.active_cooldown, key, engine.clock())):
        raise PageFailure(Outcome.BLOCKED, f"it rests until {local_time(rest.until, engine.zone)}, since {rest.reason}")
    try:
        await work(route, result)
    except PageFailure as failure:
        # With a pool it is the banned proxy that rests.
        if failure.outcome is Outcome.BLOCKED and (not visit.proxies or visit.channel.logged_in):
            await run_in_db_thread(
                store.start_cooldown, key, engine.clock() + COOLDOWN_AFTER_CHALLENGE, visit.redact(failure.message)
            )
        raise


async def _conclude(
    visit: CrawlContext, result: Result, failures: dict[int, PageFailure], unset: dict[int, PageFailure]
) -> None:
    source = visit.source
    if result.route is None:
        tried = list((failures or unset).items())
        result.route, decisive = tried[-1] if result.found else tried[0]
        result.outcome, result.evidence = decisive.outcome, decisive.evidence
        result.step = step_for(decisive, source.routes[result.route - 1]) if failures else Step.SECRET
    result.failed_route = next(iter(failures), None)
    result.evidence = result.evidence or next(filter(None, (failure.evidence for failure in failures.values())), None)
    told = sorted((unset | failures).items())
    parts = [f"route {n}: {failure.message}" if len(source.routes) > 1 else failure.message for n, failure in told]
    has_nothing = not visit.channel.logged_in and not secrets_given(source, visit.engine.workspace.env)
    if source.setup and has_nothing and not result.found and result.outcome in (Outcome.LOGIN, Outcome.BLOCKED):
        if (visit.drift and visit.drift.saw_items) or await run_in_db_thread(has_worked, source.name):
            parts.append(source.setup)
        else:
            result.outcome, result.step, parts = Outcome.SKIPPED, None, [source.setup]
    notes = [*visit.notes, *result.left_out_notes()]
    result.message = visit.redact("; ".join([*parts, *filter(None, [result.warning]), *notes]))
