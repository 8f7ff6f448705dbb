"""Chooses a source's routes, keeps their cooldowns, and reports how they went and what to do next."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import timedelta
from typing import Any

from browser_crawler.crawling.advice import advice_for, is_unknown_company, may_be_firewalled, step_for
from browser_crawler.crawling.context import CrawlContext
from browser_crawler.crawling.throttle import cache_key, local_time
from browser_crawler.errors import Outcome, UsageError
from browser_crawler.i18n import Phrase, joined
from browser_crawler.model.replies import PageFailure
from browser_crawler.model.results import NextStep, Result
from browser_crawler.network.guard import endpoint, known_addresses
from browser_crawler.sources.catalog import BUILTIN, ON_BY_DEFAULT
from browser_crawler.sources.format import Route, Source
from browser_crawler.sources.placeholders import time_values
from browser_crawler.sources.requests import first_address, secrets_given
from browser_crawler.store import throttle as store
from browser_crawler.store.database import run_in_db_thread
from browser_crawler.store.runs import has_worked

COOLDOWN_AFTER_CHALLENGE = timedelta(minutes=30)


def route_cooldowns(source: str) -> str:
    """Return what the keys of a source's route cooldowns start with."""
    return f"route:{source}:"


def chosen_routes(source: Source, only: int | None, *, tabs_first: bool) -> list[tuple[int, Route]]:
    routes = list(enumerate(source.routes, 1))
    if only is None:
        return sorted(routes, key=lambda numbered: not numbered[1].in_tab) if tabs_first else routes
    if not 1 <= only <= len(routes):
        raise UsageError(f"{source.name} has no route {only}: it has {len(routes)}, counted from 1.")
    return [routes[only - 1]]


async def check_route_cooldown(context: CrawlContext, number: int) -> None:
    """Raise PageFailure if a route is cooling down after a challenge."""
    if cooldown := await run_in_db_thread(store.active_cooldown, _cooldown_key(context, number), context.clock()):
        until = local_time(cooldown.until, context.zone)
        raise PageFailure(Outcome.BLOCKED, Phrase("cause.route_cooldown", until=until, reason=cooldown.reason))


async def start_route_cooldown(context: CrawlContext, number: int, failure: PageFailure) -> None:
    """Leave a route alone after a challenge, unless it is one proxy of a pool that was banned."""
    if not context.can_change_proxy:
        until = context.clock() + COOLDOWN_AFTER_CHALLENGE
        await run_in_db_thread(
            store.start_cooldown, _cooldown_key(context, number), until, context.redact(failure.message)
        )


def timed_out_host(context: CrawlContext, route: Route, values: Mapping[str, Any]) -> str | None:
    """Name the host that a route would ask first, if it has just timed out."""
    url = first_address(context.source, route.token or route, {**time_values(context.clock()), **values})
    with suppress(ValueError):  # The address comes from a secret.
        if context.fetcher.silence.has_timed_out(url):
            return endpoint(url)[0]
    return None


def _cooldown_key(context: CrawlContext, number: int) -> str:
    source, route = context.source, context.source.routes[number - 1]
    # Another address or another proxy is another route, as far as the site can tell.
    return route_cooldowns(source.name) + cache_key(route.url, route.via, source.vars, context.profile.label)[:16]


class RouteLog:
    """Collects how the routes of one list went, and writes the outcome, next step and message into its result."""

    def __init__(self, context: CrawlContext) -> None:
        self._context, self._source = context, context.source
        self._failures: dict[int, PageFailure] = {}
        self._unusable: dict[int, PageFailure] = {}
        self._passed_over: dict[int, PageFailure] = {}
        self._decisive: int | None = None
        self.notes: list[str] = []  # Things worth knowing that are not failures.

    @property
    def login_failures(self) -> set[int]:
        """The routes on which the site refused the login."""
        refused = (number for number, failure in self._failures.items() if failure.outcome is Outcome.LOGIN)
        return {number for number in refused if self._source.routes[number - 1].login}

    @property
    def has_failures(self) -> bool:
        return bool(self._failures)

    @property
    def lacks_company(self) -> bool:
        """Whether each route that failed said that the board has no such company."""
        return bool(self._source.company_names and self._failures) and all(
            map(is_unknown_company, self._failures.values())
        )

    def add_passed_over(self, number: int, host: str) -> None:
        self._passed_over[number] = PageFailure(Outcome.UNREACHABLE, Phrase("network.just_timed_out", host=host))

    def add_unusable(self, number: int, missing: Sequence[str]) -> None:
        self._unusable[number] = PageFailure(
            Outcome.LOGIN, Phrase("cause.needs_secrets", names=joined(missing, by="common.and"))
        )

    def add_failure(self, number: int, failure: PageFailure) -> None:
        route = self._source.routes[number - 1]
        is_unused = self._context.session.logged_in and not route.login and step_for(failure, route) is NextStep.LOGIN
        advice = Phrase("advice.route_without_login") if is_unused else advice_for(failure, route, self._source)
        failure.message = joined([failure.message, advice], by="common.full_stop")
        self._failures[number] = failure

    def decide_by(self, number: int) -> None:
        """Let this route's failure give the outcome, rather than the first one."""
        self._decisive = number

    async def conclude(self, result: Result) -> None:
        source, failures = self._source, self._failures
        if result.route is not None and self.lacks_company:
            failures = {}  # It is on another of the system's hosts.
        if result.route is None:
            tried = failures or self._unusable
            result.route = self._decisive or next(iter(tried))
            decisive = tried[result.route]
            result.outcome, result.evidence = decisive.outcome, decisive.evidence
            result.step = step_for(decisive, source.routes[result.route - 1]) if failures else NextStep.SECRET
        result.failed_route = next(iter(failures), None)
        result.evidence = result.evidence or next(filter(None, (each.evidence for each in failures.values())), None)
        parts = [
            Phrase("cause.on_route", n=number, cause=failure.message) if len(source.routes) > 1 else failure.message
            for number, failure in sorted((self._unusable | self._passed_over | failures).items())
        ]
        is_refused = result.outcome in (Outcome.LOGIN, Outcome.BLOCKED)
        is_cut_off = result.outcome is Outcome.UNREACHABLE and any(map(may_be_firewalled, failures.values()))
        if is_cut_off and self._could_use_proxy(result.route):
            parts.append(Phrase("advice.proxy"))
        # Nobody asked for a source that is on by default, so one that would be refused anyway is no loss.
        is_turned_away = is_refused or (is_cut_off and source.name in ON_BY_DEFAULT)
        if (setup := source.setup_hint) and is_turned_away and self._lacks_setup(result):
            drift = self._context.drift
            if not (drift and drift.saw_items) and not await run_in_db_thread(has_worked, source.name):
                result.outcome, result.step = Outcome.SKIPPED, None
                parts = [setup] if is_refused else [setup, Phrase("advice.unreachable_too")]
            elif is_refused:
                parts.append(setup)
        if result.outcome is Outcome.BROKEN and source.path.parent == BUILTIN and not self.lacks_company:
            parts.append(Phrase("advice.report", source=source.name))
        parts += filter(None, [result.warning, *self.notes, *result.left_out_notes()])
        result.message = self._context.redact(joined(parts))

    def _lacks_setup(self, result: Result) -> bool:
        """Tell whether a source that found nothing has neither a login nor a secret yet."""
        has_access = self._context.session.logged_in or secrets_given(self._source, self._context.workspace.env)
        return not has_access and not result.found

    def _could_use_proxy(self, number: int) -> bool:
        """Tell whether a route went directly to a host name, and only because no proxy is set up."""
        context, route = self._context, self._source.routes[number - 1]
        with suppress(ValueError):
            if known_addresses(endpoint(first_address(context.source, route, {}))[0]):
                return False
        return self._source.proxy is None and not (context.profile.proxies or context.profile.pool)
