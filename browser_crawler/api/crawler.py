"""`Crawler`, through which every crawl and sweep goes. Heavy imports are late, so that the browser starts early."""

import asyncio
import os
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Self, cast

from browser_crawler.api.results import CrawlResult, RowFile
from browser_crawler.api.workspace import open_workspace
from browser_crawler.browser.chromium import Chromium
from browser_crawler.browser.for_crawls import crawl_browser
from browser_crawler.clock import Clock, utc_now
from browser_crawler.config.jobs import SweepSettings
from browser_crawler.config.workspace import Workspace
from browser_crawler.errors import CrawlerError, Outcome, UsageError, explain_expected
from browser_crawler.eventloop import allow_open_files
from browser_crawler.model.results import Result
from browser_crawler.sources.catalog import SourceRef, source_of
from browser_crawler.sources.format import Source
from browser_crawler.store.database import run_in_db_thread

if TYPE_CHECKING:
    from playwright.async_api import Page

    from browser_crawler.api.shot import Shot
    from browser_crawler.crawling.engine import Engine
    from browser_crawler.crawling.observer import Observer
    from browser_crawler.jobs.searches import SearchOptions
    from browser_crawler.jobs.sweep import Swept
    from browser_crawler.jobs.sync import SyncResult

Home = str | os.PathLike[str] | None


@dataclass(frozen=True)
class BatchReport:
    """How the crawl of several sources went."""

    results: list[Result]  # In the order of the sources.
    delivery: "SyncResult | None"  # Of the boards' jobs, if there was a board.
    offline: bool  # Sources were unreachable, and no site answered.

    @property
    def failed(self) -> bool:
        return any(result.outcome.failed for result in self.results)


class Crawler:
    """Crawls the sources of one workspace with one browser. Use it as `async with Crawler(home) as crawler`.

    `home` is the workspace's folder. Without it, the workspace is found as the `bc` command finds it. The browser
    starts at the first crawl.
    """

    def __init__(self, home: Home = None) -> None:
        allow_open_files()
        with disk_errors():
            self.workspace = Workspace.find(None if home is None else Path(home))
        self._opens_database, self._is_open = True, False
        self._headed, self._clock = False, utc_now
        self._observer: Observer | None = None
        self._database = ExitStack()
        self._chromium: Chromium | None = None
        self._starting: asyncio.Task[Engine] | None = None
        self._with_images: Engine | None = None  # For pictures and lent pages.

    @classmethod
    def within(
        cls, workspace: Workspace, *, headed: bool = False, observer: "Observer | None" = None, clock: Clock = utc_now
    ) -> Self:
        """Make a crawler, ready for use, for a workspace whose database a command or the scheduler keeps open."""
        crawler = cls(workspace.home)
        crawler.workspace, crawler._opens_database, crawler._is_open = workspace, False, True
        crawler._headed, crawler._observer, crawler._clock = headed, observer, clock
        return crawler

    async def __aenter__(self) -> Self:
        if self._opens_database:
            if self._is_open:
                raise UsageError("This Crawler is open already. Enter it once, and share it.")
            with disk_errors():
                self._database.enter_context(open_workspace(self.workspace))
        self._is_open = True
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def crawl(self, source: SourceRef, *, route: int | None = None) -> CrawlResult:
        """Crawl a source, given by its name or as a dict, store what it gives, and return the outcome and the items.

        A site that fails is an outcome, not an error. `route` limits the crawl to one route, counted from 1.
        Raises UsageError for an unknown source or a faulty file, and CrawlerError if no crawl can be made.
        """
        self._check_open()
        with disk_errors():
            loaded = source_of(self.workspace, source)
            engine = await self._engine()
            started = self._clock()
            [result] = (await self.crawl_sources([loaded], route=route)).results
            # A skipped source has no items of its own, whatever the run that holds it is storing.
            rows = engine.kind(loaded.kind).stored_rows
            skipped = result.outcome is Outcome.SKIPPED
            copy = await run_in_db_thread(lambda: RowFile(() if skipped else rows(loaded.name, started)))
        return CrawlResult.of(result, copy)

    @asynccontextmanager
    async def page(self, source: SourceRef) -> AsyncIterator["Page"]:
        """Lend a Playwright page that has a source's proxy, login, stealth and address rule.

        Afterwards, refreshed cookies are saved and the page is closed. If the block raises, a screenshot is saved, and
        a note on the error names its folder. Raises CrawlerError if the source has to log in and can't.
        """
        self._check_open()
        async with AsyncExitStack() as stack:
            with disk_errors():  # Not around the block, whose errors are the program's own.
                loaded = source_of(self.workspace, source, needs_routes=False)
                page = await stack.enter_async_context(self._engine_with_images().page(loaded))
            yield page

    async def login(self, source: SourceRef) -> None:
        """Log in once by a source's steps, as `bc login` does, even if automatic logins have been stopped.

        Raises CrawlerError if that fails.
        """
        self._check_open()
        with disk_errors():
            loaded = source_of(self.workspace, source, needs_routes=False)
            if not loaded.login.steps:
                raise UsageError(f"{loaded.name} has no steps under [login]. Add them, or use `bc login`.")
            engine = await self._engine()
            from browser_crawler.login.saving import log_in_by_steps

            await log_in_by_steps(engine, loaded, lambda _: None)

    async def shot(
        self,
        url: str | None,
        file: str | os.PathLike[str],
        *,
        element: str | None = None,
        width: int | None = None,
        wait: float = 0,
        wait_for: str | None = None,
        print_styles: bool = False,
        source: SourceRef | None = None,
        steps: bool = False,
        route: int | None = None,
        timeout: float | None = None,
    ) -> "Shot":
        """Save a whole page, or one `element` of it, as a .png, .jpg or .pdf file.

        `source` lends its proxy and login, and with no `url`, its route's address. `steps` does that route's steps.
        A refusal or an error page raises a CrawlerError that has an `outcome`, and leaves the file as it was.
        """
        self._check_open()
        from browser_crawler.api.shot import ShotOptions, save_shot

        options = ShotOptions(element, width, wait, wait_for, print_styles, source, steps, route, timeout)
        with disk_errors():
            return await save_shot(self._engine_with_images(), url, Path(file).expanduser(), options)

    async def crawl_sources(
        self, sources: Sequence[Source], *, route: int | None = None, searches: "SearchOptions | None" = None
    ) -> BatchReport:
        """Crawl sources side by side, deliver the boards' jobs, and delete old evidence.

        With `searches`, boards search for those instead of what the settings name.
        """
        engine = await self._engine()
        from browser_crawler.crawling.routes import chosen_routes
        from browser_crawler.status.evidence import prune_evidence

        for source in sources:
            chosen_routes(source, route, tabs_first=False)  # Raises before any source is crawled.
        if self._headed:  # The user can follow one page at a time.
            sources = [source.model_copy(update={"concurrency": 1}) for source in sources]
        kinds = {}
        if searches:
            from browser_crawler.jobs.kind import JobsKind

            kinds["jobs"] = JobsKind(self.workspace, searches)
        batch = await engine.crawl_batch(sources, route, kinds=kinds)
        await asyncio.to_thread(prune_evidence, self.workspace, self._clock())
        unreachable = any(result.outcome is Outcome.UNREACHABLE for result in batch.results)
        delivery = cast("SyncResult | None", batch.follow_ups.get("jobs"))
        return BatchReport(batch.results, delivery, offline=unreachable and not engine.network.reached)

    async def crawl_if_due(self, source: Source, due: Callable[[], bool]) -> Result:
        """Crawl a source for the scheduler. `due` is asked again, in the database thread, once its lock is held."""
        return await (await self._engine()).crawl(source, due=due)

    async def sweep(
        self, boards: Sequence[Source], settings: SweepSettings, *, limited: bool = True, force: bool = False
    ) -> list["Swept"]:
        """Check the boards' open jobs and mark the closed ones. `api.jobs.deliver` then reports them.

        If `limited`, each board stops after `settings.limit` jobs. `force` accepts any share of closed jobs.
        """
        engine = await self._engine()
        from browser_crawler.jobs.sweep import sweep_board

        return [await sweep_board(engine, board, settings, limited=limited, force=force) for board in boards]

    async def sweep_on_schedule(self, board: Source) -> list[str]:
        """Sweep a board as the settings say, deliver what is due, and return what failed."""
        from browser_crawler.jobs import tasks

        return await tasks.sweep(await self._engine(), board)

    async def start(self, *, assume_online: bool = False) -> None:
        """Start the browser now, so that a missing browser or faulty rules show before any crawl.

        With `assume_online`, pages keep their retries even while no site has answered.
        """
        engine = await self._engine()
        engine.network.reached |= assume_online

    async def close(self) -> None:
        """Close the browser and the workspace, even if the caller is cancelled meanwhile."""
        self._is_open = False
        closing = asyncio.create_task(self._close_browser())
        with self._database:
            try:
                await asyncio.shield(closing)
            finally:
                await closing

    async def _close_browser(self) -> None:
        starting, chromium, self._starting, self._chromium = self._starting, self._chromium, None, None
        engines, self._with_images = [self._with_images], None
        if starting:
            starting.cancel()
            [started] = await asyncio.gather(starting, return_exceptions=True)
            engines.append(None if isinstance(started, BaseException) else started)
        await asyncio.gather(*(engine.close() for engine in engines if engine))
        if chromium:
            await chromium.close()

    def _check_open(self) -> None:
        if not self._is_open:
            raise UsageError("This Crawler is not open. Use it inside `async with Crawler() as crawler:`.")

    async def _engine(self) -> "Engine":
        """Return the engine, which the first caller starts. A start that failed is tried again."""
        self._check_open()
        if self._starting is None or (self._starting.done() and self._starting.exception()):
            self._chromium = self._chromium or crawl_browser(self.workspace.settings, headed=self._headed)
            self._starting = asyncio.create_task(self._start_engine(self._chromium))
        return await asyncio.shield(self._starting)

    def _engine_with_images(self) -> "Engine":
        """Return an engine whose browser loads images. That browser starts with its first page."""
        from browser_crawler.crawling.engine import Engine
        from browser_crawler.kinds import KINDS

        if self._with_images is None:
            chromium = crawl_browser(self.workspace.settings, headed=False, images=True)
            self._with_images = Engine(self.workspace, KINDS, chromium=chromium, clock=self._clock)
        return self._with_images

    async def _start_engine(self, chromium: Chromium) -> "Engine":
        # The browser takes as long to start as the engine does to import, so the two go side by side.
        await asyncio.gather(chromium.start(), asyncio.to_thread(import_module, "browser_crawler.news.kind"))
        from browser_crawler.crawling.engine import Engine
        from browser_crawler.kinds import KINDS

        engine = Engine(
            self.workspace, KINDS, headed=self._headed, observer=self._observer, chromium=chromium, clock=self._clock
        )
        await engine.prepare()
        return engine


@contextmanager
def disk_errors() -> Iterator[None]:
    """Turn a full or unwritable disk into a CrawlerError, so that a program has one kind of error to catch."""
    try:
        yield
    except OSError as error:
        raise CrawlerError(explain_expected(error) or str(error)) from error
