"""The plain calls. Each returns when it is done, whether or not the caller has an event loop running."""

import asyncio
import logging
import os
import threading
from collections.abc import Coroutine
from concurrent.futures import Future, wait
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from browser_crawler.api.crawler import Crawler, Home, disk_errors
from browser_crawler.api.results import CrawlResult, Row
from browser_crawler.config.workspace import Workspace
from browser_crawler.eventloop import new_loop
from browser_crawler.sources.catalog import SourceRef, source_of
from browser_crawler.store.database import run_in_db_thread

if TYPE_CHECKING:
    from browser_crawler.api.shot import Shot
    from browser_crawler.api.stored import Since

T = TypeVar("T")


def crawl(source: SourceRef, home: Home = None, *, route: int | None = None) -> CrawlResult:
    """Crawl a source, given by its name or as a dict, store what it gives, and return the outcome and the items.

    `home` is the workspace's folder. Without it, the workspace is found as the `bc` command finds it. The call waits
    for the crawl, also inside a running event loop such as a notebook's. See `Crawler.crawl` for the rest.
    """

    async def work() -> CrawlResult:
        async with Crawler(home) as crawler:
            return await crawler.crawl(source, route=route)

    return _run_in_thread(work())


def shot(url: str | None, file: str | os.PathLike[str], home: Home = None, **options: Any) -> "Shot":
    """Save a whole page as a .png, .jpg or .pdf file. See `Crawler.shot` for the options and the errors."""

    async def work() -> "Shot":
        async with Crawler(home) as crawler:
            return await crawler.shot(url, file, **options)

    return _run_in_thread(work())


def extract(source: SourceRef, file: str | os.PathLike[str], home: Home = None, *, url: str | None = None) -> list[Row]:
    """Read a saved page with a source's selectors, and return its items. Nothing is fetched or stored.

    `url` is where the page came from, for its relative links. Raises CrawlerError if the page can't be read as a list.
    """
    from browser_crawler.api.extract import extract_file

    with disk_errors():
        workspace = Workspace.find(None if home is None else Path(home))
        return extract_file(
            workspace, source_of(workspace, source), Path(file).expanduser(), url, logging.getLogger(__name__).warning
        )


def items(
    source: SourceRef | None = None,
    home: Home = None,
    *,
    search: str = "",
    since: "Since" = None,
    limit: int | None = None,
) -> list[Row]:
    """Return a source's stored items as they are exported, or with no source, all the news.

    An item must hold every word of `search`, and must have been seen by a crawl `since` a moment or a time ago, such
    as "7d". No browser is started.
    """
    from browser_crawler.api.stored import stored_items

    async def work() -> list[Row]:
        async with Crawler(home) as crawler:
            with disk_errors():
                return await run_in_db_thread(stored_items, crawler.workspace, source, search, since, limit)

    return _run_in_thread(work())


def _run_in_thread(work: Coroutine[Any, Any, T]) -> T:
    """Run async work on a loop and in a thread of its own, which leaves the caller's loop and signal handlers alone.

    If the caller is interrupted, as by Ctrl-C, the work is cancelled and its clean-up is waited for.
    """
    loop = new_loop()
    task = loop.create_task(work)
    ended: Future[None] = Future()

    def run() -> None:
        try:
            with asyncio.Runner(loop_factory=lambda: loop) as runner:
                runner.run(asyncio.wait([task]))
        finally:
            ended.set_result(None)

    threading.Thread(target=run, name="browser-crawler", daemon=True).start()
    try:
        while not ended.done():
            wait([ended], timeout=0.2)  # On Windows, Ctrl-C does not end a wait.
    except BaseException:
        with suppress(RuntimeError):  # The loop has just closed.
            loop.call_soon_threadsafe(task.cancel)
        wait([ended])
        raise
    return task.result()
