"""`crawl`, for programs that are not async."""

import asyncio
import sys
import threading
from collections.abc import Coroutine
from concurrent.futures import Future, wait
from contextlib import suppress
from typing import Any, TypeVar

from browser_crawler.api.crawler import Crawler, Home
from browser_crawler.api.results import CrawlResult
from browser_crawler.signals import unless_driver_died

T = TypeVar("T")


def crawl(source: str, home: Home = None, *, route: int | None = None) -> CrawlResult:
    """Crawl the source with this name, store what it gives, and return the outcome and the items.

    `home` is the workspace's folder. Without it, the workspace is found as the `bc` command finds it. The call waits
    for the crawl, also inside a running event loop such as a notebook's. See `Crawler.crawl` for the rest.
    """

    async def work() -> CrawlResult:
        async with Crawler(home) as crawler:
            return await crawler.crawl(source, route=route)

    return _run_in_thread(work())


def _run_in_thread(work: Coroutine[Any, Any, T]) -> T:
    """Run async work on a loop and in a thread of its own, which leaves the caller's loop and signal handlers alone.

    If the caller is interrupted, as by Ctrl-C, the work is cancelled and its clean-up is waited for.
    """
    if sys.platform == "win32":  # Notebooks there choose a kind of loop that cannot start a browser.
        loop = asyncio.ProactorEventLoop()
    else:
        loop = asyncio.new_event_loop()
    loop.set_exception_handler(unless_driver_died)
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
