"""Crawling sources. Manual, scheduled and queued crawls all go through `Engine.crawl`."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from browser_crawler.browser.chromium import Chromium
from browser_crawler.browser.for_crawls import crawl_browser
from browser_crawler.browser.logins import UnreadableLogin
from browser_crawler.browser.pool import Pool
from browser_crawler.clock import Clock, utc_now
from browser_crawler.config.workspace import Workspace
from browser_crawler.crawl.context import CrawlContext, open_context
from browser_crawler.crawl.drift import DriftWatch
from browser_crawler.crawl.mirrors import Mirrors
from browser_crawler.crawl.observer import Observer
from browser_crawler.crawl.throttle import host_key
from browser_crawler.errors import CrawlerError, Outcome
from browser_crawler.model.results import Result, Step
from browser_crawler.network.gateway import DialFault
from browser_crawler.news.crawler import crawl_news
from browser_crawler.news.pipeline import ItemPipeline
from browser_crawler.sources.format import Source
from browser_crawler.store.database import run_in_db_thread
from browser_crawler.store.locks import try_lock
from browser_crawler.store.outages import DatabaseAway
from browser_crawler.store.runs import record_run

log = logging.getLogger(__name__)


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


class Engine:
    """An async context manager. The workspace's database must be open. No browser starts until a page is wanted."""

    def __init__(
        self,
        workspace: Workspace,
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
        self.pool = Pool(
            workspace.settings, chromium or crawl_browser(workspace.settings, headed=headed), self.observer
        )
        self._slots = asyncio.Semaphore(1 if headed else workspace.settings.parallel)

    async def __aenter__(self) -> "Engine":
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.pool.close()

    @cached_property
    def intake(self) -> ItemPipeline:
        return ItemPipeline(self.workspace)

    async def prepare(self) -> None:
        """Meet a missing browser or bad rules now, as one error rather than one for each source."""
        await asyncio.gather(self.pool.chromium.start(), asyncio.to_thread(lambda: self.intake))

    async def crawl_all(self, sources: Sequence[Source], only_route: int | None = None) -> list[Result]:
        try:
            async with asyncio.TaskGroup() as group:
                tasks = [group.create_task(self.crawl(source, only_route)) for source in sources]
        except* CrawlerError as errors:  # The database's, which all the sources meet alike.
            raise errors.exceptions[0] from None
        return [task.result() for task in tasks]

    async def crawl(
        self, source: Source, only_route: int | None = None, due: Callable[[], bool] | None = None
    ) -> Result:
        """Whatever goes wrong is in the result, so that one source never stops another."""
        if source.kind == "jobs":
            from browser_crawler.jobs.crawler import crawl_boards
            from browser_crawler.jobs.searches import SearchOptions

            [result], _ = await crawl_boards(self, [source], SearchOptions(route=only_route), due)
            return result
        return await self.run(source, lambda visit: crawl_news(visit, only_route), due)

    async def run(
        self, source: Source, work: Callable[[CrawlContext], Awaitable[Result]], due: Callable[[], bool] | None = None
    ) -> Result:
        """Do a source's work under its lock, and record it.

        `due` is a store function that is asked once the lock is held: another run may just have done the work.
        """
        async with self._slots:
            with try_lock(f"source:{source.name}") as held:
                if held and (due is None or await run_in_db_thread(due)):
                    started, stopwatch = self.clock(), time.monotonic()
                    result = await self._visit(source, work)
                    await run_in_db_thread(record_run, result, source.title, started, time.monotonic() - stopwatch)
                else:
                    doing = "has just crawled" if held else "is crawling"
                    result = Result(source.name, Outcome.SKIPPED, message=f"another run {doing} it")
        self.observer.finished(result)
        return result

    async def _visit(self, source: Source, work: Callable[[CrawlContext], Awaitable[Result]]) -> Result:
        redact: Callable[[str], str] = str
        try:
            async with open_context(self, source) as visit:
                redact = visit.redact
                visit.drift = drift = DriftWatch(visit)
                result = await work(visit)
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
