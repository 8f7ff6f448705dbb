"""Crawling sources. Manual, scheduled and queued crawls all go through `Engine.crawl`."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Callable, Coroutine, Iterable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar

from playwright.async_api import Page

from browser_crawler.browser.chromium import Chromium
from browser_crawler.browser.for_crawls import crawl_browser
from browser_crawler.browser.logins import State, UnreadableLogin
from browser_crawler.browser.pool import Pool
from browser_crawler.clock import Clock, utc_now
from browser_crawler.config.workspace import Workspace
from browser_crawler.crawl.context import CrawlContext, open_context
from browser_crawler.crawl.drift import DriftWatch
from browser_crawler.crawl.kind import Kind, Kinds
from browser_crawler.crawl.mirrors import Mirrors
from browser_crawler.crawl.observer import Observer
from browser_crawler.crawl.throttle import host_key
from browser_crawler.errors import CrawlerError, Outcome
from browser_crawler.model.results import Result, Step
from browser_crawler.network.gateway import DialFault
from browser_crawler.sources.format import Source
from browser_crawler.store.database import run_in_db_thread
from browser_crawler.store.locks import try_lock
from browser_crawler.store.outages import DatabaseAway
from browser_crawler.store.runs import record_run

log = logging.getLogger(__name__)
T = TypeVar("T")


@dataclass
class Network:
    """Whether this machine seems to be offline, in which case retries only keep the user waiting."""

    reached: bool = False
    _silent: set[str] = field(default_factory=set)

    def note(self, url: str, fault: DialFault) -> None:
        if fault in (
            DialFault.DNS,
            DialFault.NO_ROUTE,
            DialFault.TIMEOUT,
            DialFault.SITE_VIA_PROXY,
            DialFault.PROXY_DOWN,
        ):
            self._silent.add(host_key(url))

    @property
    def is_down(self) -> bool:
        return not self.reached and len(self._silent) > 2


@dataclass(frozen=True)
class Batch:
    results: list[Result]  # In the order of the sources.
    follow_ups: dict[str, object]  # By kind: what its `follow_up` returned.


class Engine:
    """An async context manager. The workspace's database must be open. No browser starts until a page is wanted."""

    def __init__(
        self,
        workspace: Workspace,
        kinds: Kinds | None = None,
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
        self.network = Network()
        if kinds is None:
            from browser_crawler.kinds import KINDS

            kinds = KINDS
        self._factories = kinds
        self._kinds: dict[str, Kind] = {}
        self.pool = Pool(
            workspace.settings, chromium or crawl_browser(workspace.settings, headed=headed), self.observer
        )
        self._slots = asyncio.Semaphore(1 if headed else workspace.settings.parallel)

    async def __aenter__(self) -> "Engine":
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self.pool.close()

    def kind(self, name: str) -> Kind:
        if name not in self._kinds:
            self._kinds[name] = self._factories[name](self.workspace)
        return self._kinds[name]

    async def prepare(self, kinds: Iterable[str] | None = None) -> None:
        """Start the browser and prepare the named kinds, or else the first in the table.

        A missing browser or bad rules are then one error, rather than one for each source.
        """
        names = set(list(self._factories)[:1] if kinds is None else kinds)
        await asyncio.gather(
            self.pool.chromium.start(), asyncio.to_thread(lambda: [self.kind(name).prepare() for name in names])
        )

    def open(self, source: Source, *, login: State | None = None) -> AbstractAsyncContextManager[CrawlContext]:
        """Open a source's session with its proxy and saved login, or with `login`. It takes no lock."""
        return open_context(self, source, login=login)

    @asynccontextmanager
    async def page(self, source: Source) -> AsyncIterator[Page]:
        """Lend a Playwright page that has the source's proxy and login. It is closed afterwards."""
        async with self.open(source) as context, AsyncExitStack() as stack:
            if context.proxies:
                lease = await stack.enter_async_context(context.proxies.use(keep=context.channel.logged_in))
                context.channel.set_proxy(lease.proxy)
            async with context.channel.session() as pooled, pooled.tab() as tab:
                yield tab.page

    async def crawl(
        self, source: Source, only_route: int | None = None, due: Callable[[], bool] | None = None
    ) -> Result:
        """Crawl one source, as a batch of one."""
        return (await self.crawl_batch([source], only_route, due)).results[0]

    async def crawl_all(self, sources: Sequence[Source], only_route: int | None = None) -> list[Result]:
        """Crawl sources as a batch, and return only their results."""
        return (await self.crawl_batch(sources, only_route)).results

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
                    result = await self._visit(source, kind, only_route)
                    await run_in_db_thread(record_run, result, source.title, started, time.monotonic() - stopwatch)
                else:
                    doing = "has just crawled" if held else "is crawling"
                    result = Result(source.name, Outcome.SKIPPED, message=f"another run {doing} it")
        self.observer.finished(result)
        return result

    async def _visit(self, source: Source, kind: Kind, only_route: int | None) -> Result:
        redact: Callable[[str], str] = str
        try:
            async with open_context(self, source) as visit:
                redact = visit.redact
                visit.drift = drift = DriftWatch(visit)
                result = await kind.crawl(visit, only_route)
                await drift.conclude(result)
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
            message = f"internal error: {cause}. Please report it"
            return Result(source.name, Outcome.BROKEN, message=message, step=Step.LOOK)


async def _run_all(coroutines: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    """Run coroutines side by side. The first error cancels the others, and is raised as it is."""
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(coroutine) for coroutine in coroutines]
    except ExceptionGroup as errors:  # Such as the database's, which all the sources meet alike.
        raise errors.exceptions[0] from None
    return [task.result() for task in tasks]
