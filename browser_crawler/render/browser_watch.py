"""Notices a browser that hangs, and ends a page that takes too much memory."""

import asyncio
from contextlib import suppress

import psutil

from browser_crawler.browser.cdp import BrowserConnection, Event, ProtocolError
from browser_crawler.browser.chromium import Instance
from browser_crawler.files import MEGABYTE
from browser_crawler.render.log import logger

# A browser that is silent but works, for example on a very large picture, gets more time than one that does nothing.
IDLE_SECONDS, BUSY_SECONDS = 10, 60
_WORKING_CPU_SECONDS = 0.02
# A low limit for the whole browser is a wish to replace it often, and must not end ordinary pages.
_LEAST_PAGE_MEGABYTES = 1024


async def probe(connection: BrowserConnection) -> list[Event]:
    """Returns the browser's processes, once both the main one and the one for the network have answered."""
    with suppress(ProtocolError):  # A refusal is an answer too.
        await connection.send("Storage.getCookies")
    with suppress(ProtocolError):
        return list((await connection.send("SystemInfo.getProcessInfo"))["processInfo"])
    return []


async def watch(instance: Instance, connection: BrowserConnection, max_memory_mb: int) -> bool:
    """Watches a browser for as long as it lives. Returns whether it hung, in which case it is marked as lost."""
    main: list[int] = []
    while not instance.lost:
        asking = asyncio.create_task(probe(connection))
        try:
            if not await _is_answered(asking, instance, main):
                break
        finally:
            asking.cancel()
        main = [process["id"] for process in asking.result() if process["type"] == "browser"]
        for process in asking.result():
            if process["type"] == "renderer":
                _end_if_larger(process["id"], max(max_memory_mb, _LEAST_PAGE_MEGABYTES))
        await asyncio.sleep(1)
    if instance.lost:
        return False
    logger.warning("The browser has stopped answering, and is being replaced")
    instance.mark_lost()
    return True


async def _is_answered(asking: asyncio.Task[list[Event]], instance: Instance, main: list[int]) -> bool:
    """Waits for the answer. It counts its own waits, so the time in which the machine slept is left out."""
    idle = 0
    for _ in range(BUSY_SECONDS):
        before = _cpu_seconds(main)
        await asyncio.wait([asking], timeout=1)
        idle = idle + 1 if _cpu_seconds(main) - before < _WORKING_CPU_SECONDS else 0
        if asking.done() or instance.lost or idle >= IDLE_SECONDS:
            break
    return asking.done()


def _cpu_seconds(pids: list[int]) -> float:
    with suppress(psutil.Error):
        return float(sum(sum(psutil.Process(pid).cpu_times()[:2]) for pid in pids))
    return 0


def _end_if_larger(pid: int, megabytes: int) -> None:
    """Kills a page's process if it is over the limit. No other render shares that process."""
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        use = process.memory_info()
        # A browser that runs in a container of its own gives numbers that mean other processes here.
        if use.rss - getattr(use, "shared", 0) > megabytes * MEGABYTE and psutil.Process() in process.parents():
            logger.warning("A page took over %s MB of memory, and was ended", f"{megabytes:,}")
            process.kill()
