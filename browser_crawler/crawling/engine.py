"""Crawls sources. Manual, scheduled and queued crawls all go through `Engine.crawl_batch`."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Callable, Coroutine, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from playwright.async_api import Page

from browser_crawler.browser.chromium import Chromium
from browser_crawler.browser.for_crawls import crawl_browser
from browser_crawler.browser.logins import State, UnreadableLogin, load_login
from browser_crawler.browser.pool import Pool
from browser_crawler.clock import Clock, utc_now
from browser_crawler.config.workspace import Workspace
from browser_crawler.crawling.autologin.renewal import SessionRenewer
from browser_crawler.crawling.connectivity import Connectivity
from browser_crawler.crawling.context import CrawlContext
from browser_crawler.crawling.drift import DriftWatch
from browser_crawler.crawling.evidence import EvidenceRecorder
from browser_crawler.crawling.fetch import Fetcher
from browser_crawler.crawling.kind import Kind, Kinds
from browser_crawler.crawling.last_good import LastGood
from browser_crawler.crawling.lending import lend_page
from browser_crawler.crawling.login_gate import LoginGate
from browser_crawler.crawling.login_proof import EMPTY_STATE
from browser_crawler.crawling.login_refresh import SavedLogin
from browser_crawler.crawling.mirrors import Mirrors
from browser_crawler.crawling.observer import Observer
from browser_crawler.crawling.pictures import PictureKeeper
from browser_crawler.crawling.robots import Robots
from browser_crawler.crawling.secrets import CrawlSecrets
from browser_crawler.crawling.silence import Silence
from browser_crawler.crawling.throttle import Throttle
from browser_crawler.errors import CrawlerError, Outcome
from browser_crawler.i18n import Phrase
from browser_crawler.model.results import NextStep, Result
from browser_crawler.network.guard import AddressRule
from browser_crawler.network.profiles import Profile, load_profile
from browser_crawler.sources.format import Source
from browser_crawler.sources.requests import written_endpoints
from browser_crawler.store.database import run_in_db_thread
from browser_crawler.store.locks import try_lock
from browser_crawler.store.outages import DatabaseAway
from browser_crawler.store.runs import record_run

if TYPE_CHECKING:
    from browser_crawler.network.pools import ProxyPool

log = logging.getLogger(__name__)
T = TypeVar("T")


@dataclass(frozen=True)
class Batch:
    results: list[Result]  # In the order of the sources.
    follow_ups: dict[str, object]  # By kind: what its `follow_up` returned.


class Engine:
    """Crawls sources of the kinds that it is given, in one browser.

    It is an async context manager, and the workspace's database must be open. The browser starts in `prepare`, or else
    with the first page.
    """

    def __init__(
        self,
        workspace: Workspace,
        kinds: Kinds,
        *,
        headed: bool = False,
        observer: Observer | None = None,
        chromium: Chromium | None = None,  # One that is already starting. It is closed with the engine.
        clock: Clock = utc_now,
        backoff: float = 1.0,  # Seconds before the second try; twice that before the third.
    ) -> None:
        self.workspace, self.headed, self.clock, self.backoff = workspace, headed, clock, backoff
        self.observer = observer or Observer()
        self.zone = workspace.settings.zone
        self.mirrors = Mirrors(workspace.settings.mirrors)
        self.network = Connectivity()
        self._factories = kinds
        self._kinds: dict[str, Kind] = {}
        self.pool = Pool(
            workspace.settings, chromium or crawl_browser(workspace.settings, headed=headed), self.observer
        )
        # Images can be turned on only for a whole browser. This one starts with the first route that keeps pictures.
        self._pool_with_images = self.pool
        if not self.pool.chromium.launch.images:
            with_images = crawl_browser(workspace.settings, headed=headed, images=True)
            self._pool_with_images = Pool(workspace.settings, with_images, self.observer)
        self._slots = asyncio.Semaphore(1 if headed else workspace.settings.parallel)

    async def __aenter__(self) -> "Engine":
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await asyncio.gather(*(pool.close() for pool in {self.pool, self._pool_with_images}))

    def kind(self, name: str) -> Kind:
        if name not in self._kinds:
            self._kinds[name] = self._factories[name](self.workspace)
        return self._kinds[name]

    async def prepare(self, kinds: Iterable[str] | None = None) -> None:
        """Start the browser and prepare the named kinds, or else the first in the table.

        A missing browser or bad rules are then one error, rather than one for each source.
        """
        names = set(list(self._factories)[:1] if kinds is None else kinds)

        def prepare_kinds() -> None:
            for name in names:
                self.kind(name).prepare()

        await asyncio.gather(self.pool.chromium.start(), asyncio.to_thread(prepare_kinds))

    @asynccontextmanager
    async def open(
        self,
        source: Source,
        *,
        login: State | None = None,  # Instead of the saved one.
        probe: bool = False,  # For pages that may well fail: they leave no evidence, and the observer isn't shown them.
        keep_proxy: bool = False,  # The caller leases one proxy for all pages.
        watch_drift: bool = False,
        also_reach: frozenset[tuple[str, int]] = frozenset(),  # Hosts and ports that the user has just typed.
    ) -> AsyncIterator[CrawlContext]:
        """Open a source's session, without its lock. Raises UsageError if its proxy profile or login can't be read."""
        workspace, clock, zone, mirrors = self.workspace, self.clock, self.zone, self.mirrors
        kind, observer = self.kind(source.kind), Observer() if probe else self.observer
        profile = load_profile(workspace.profiles, source.proxy, workspace.env)
        login_file = workspace.login_file(source.name)
        gate, renews = LoginGate(), login is None and bool(source.login.steps)
        login = load_login(login_file) if login is None else login
        secrets = CrawlSecrets(source, workspace.env, kind)
        secrets.redact.add(*profile.secrets)
        if login:
            secrets.add_login(login)
        throttle = Throttle(source.delay, clock, zone)
        rule = AddressRule(written_endpoints(source, workspace.env) | mirrors.endpoints | also_reach)
        keeps_pictures = watch_drift and any(route.picture for route in source.routes)
        pool = self._pool_with_images if keeps_pictures else self.pool
        # A source that logs in by itself counts as logged in from the start: it keeps its proxy, and has its `check`.
        first_state = login or (EMPTY_STATE if renews else None)
        async with pool.open_session(source.name, rule, profile, first_state) as session:
            evidence = EvidenceRecorder(
                source=source,
                folder=None if probe else workspace.failures,
                proxy_label=profile.label,
                logged_in=session.logged_in,
                redact=secrets.redact,
                policy=kind,
                clock=clock,
                zone=zone,
            )
            fetcher = Fetcher(
                source=source,
                session=session,
                profile=profile,
                proxies=self._proxy_pool(source, profile),
                keep_proxy=keep_proxy,
                gate=gate,
                throttle=throttle,
                mirrors=mirrors,
                network=self.network,
                silence=Silence(source.name),
                secrets=secrets,
                evidence=evidence,
                observer=observer,
                clock=clock,
                zone=zone,
                backoff=self.backoff,
            )
            last_good = LastGood(source.name, workspace, secrets.redact, clock)
            pictures = PictureKeeper(source.name, workspace.pictures, secrets.redact, clock)
            context = CrawlContext(
                source=source,
                workspace=workspace,
                clock=clock,
                zone=zone,
                headed=self.headed,
                profile=profile,
                mirrors=mirrors,
                session=session,
                fetcher=fetcher,
                robots=Robots(fetcher, throttle, mirrors, clock),
                evidence=evidence,
                login=SavedLogin(source, login_file, login, session, fetcher, zone),
                drift=DriftWatch(source, secrets.redact, evidence, last_good) if watch_drift else None,
                pictures=pictures if keeps_pictures else None,
                _secrets=secrets,
                _policy=kind,
                _observer=observer,
            )
            if renews:
                gate.renewer, gate.needs_login = SessionRenewer(self, context), login is None
            async with gate:
                yield context

    def _proxy_pool(self, source: Source, profile: Profile) -> "ProxyPool | None":
        if not profile.pool:
            return None
        from browser_crawler.network.pools import ProxyPool  # Slow to import, and most sources have no pool.
        from browser_crawler.store.proxies import DatabaseProxyStore

        return ProxyPool(profile, source.name, DatabaseProxyStore(), self.clock)

    @asynccontextmanager
    async def page(self, source: Source) -> AsyncIterator[Page]:
        """Lend a Playwright page that has the source's proxy and login. It is closed afterwards."""
        async with self.open(source) as context, lend_page(self, context) as page:
            yield page

    async def crawl(
        self, source: Source, only_route: int | None = None, due: Callable[[], bool] | None = None
    ) -> Result:
        """Crawl one source, as a batch of one."""
        return (await self.crawl_batch([source], only_route, due)).results[0]

    async def crawl_batch(
        self,
        sources: Sequence[Source],
        only_route: int | None = None,
        due: Callable[[], bool] | None = None,
        *,
        kinds: Mapping[str, Kind] | None = None,
    ) -> Batch:
        """Crawl sources side by side, and run each kind's follow-up once its sources are done.

        Whatever goes wrong with a source is in its result, so that one never stops another. `due` is a store function
        that is asked once a source's lock is held: another run may just have crawled it. `kinds` replace the engine's
        own for this batch.
        """
        results: dict[int, Result] = {}
        follow_ups: dict[str, object] = {}

        async def crawl_kind(name: str) -> None:
            kind, started = (kinds or {}).get(name) or self.kind(name), self.clock()
            own = {index: source for index, source in enumerate(sources) if source.kind == name}
            done = await _run_all(self._crawl_locked(source, kind, only_route, due) for source in own.values())
            results.update(zip(own, done, strict=True))
            follow_ups[name] = await kind.follow_up(done, started, self.clock, scheduled=due is not None)

        await _run_all(map(crawl_kind, dict.fromkeys(source.kind for source in sources)))
        return Batch([results[index] for index in range(len(sources))], follow_ups)

    async def _crawl_locked(
        self, source: Source, kind: Kind, only_route: int | None, due: Callable[[], bool] | None
    ) -> Result:
        """Crawl a source under its lock, and record the run."""
        async with self._slots:
            with try_lock(f"source:{source.name}") as held:
                if held and (due is None or await run_in_db_thread(due)):
                    started, stopwatch = self.clock(), time.monotonic()
                    result = await self._crawl_safely(source, kind, only_route)
                    await run_in_db_thread(record_run, result, source.title, started, time.monotonic() - stopwatch)
                else:
                    message = Phrase("cause.just_crawled" if held else "cause.being_crawled")
                    result = Result(source.name, Outcome.SKIPPED, message=message)
        self.observer.finished(result)
        return result

    async def _crawl_safely(self, source: Source, kind: Kind, only_route: int | None) -> Result:
        """Crawl a source, and turn any error of its own into its result."""
        redact: Callable[[str], str] = str
        try:
            async with self.open(source, watch_drift=True) as context:
                redact = context.redact
                result = await kind.crawl(context, only_route)
                context.fetcher.gate.amend(result)
                if context.drift:
                    await context.drift.conclude(result)
                if context.pictures:
                    context.pictures.conclude(result)
                return result
        except DatabaseAway:
            raise  # No fault of the source's.
        except UnreadableLogin as error:
            return Result(source.name, Outcome.LOGIN, message=str(error))
        except (CrawlerError, OSError) as error:
            return Result(source.name, Outcome.UNREACHABLE, message=redact(str(error)))
        except Exception as error:
            log.debug("%s crashed", source.name, exc_info=True)
            cause = redact(f"{type(error).__name__}: {error}".partition("\n")[0])
            message = Phrase("cause.internal", error=cause)
            return Result(source.name, Outcome.BROKEN, message=message, step=NextStep.LOOK)


async def _run_all(coroutines: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    """Run coroutines side by side. The first error cancels the others, and is raised as it is."""
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(coroutine) for coroutine in coroutines]
    except ExceptionGroup as errors:  # Such as the database's, which all the sources meet alike.
        raise errors.exceptions[0] from None
    return [task.result() for task in tasks]
