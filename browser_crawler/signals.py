"""Running async work so that Ctrl-C and SIGTERM stop it in order."""

import asyncio
import signal
from collections.abc import Coroutine
from typing import Any, TypeVar

from browser_crawler import eventloop
from browser_crawler.errors import CrawlerError

T = TypeVar("T")


class Interrupted(CrawlerError):
    def __init__(self, number: int) -> None:
        super().__init__("Stopped. What had been read is kept.")
        self.exit_status = 128 + number


def run_until_stopped(work: Coroutine[Any, Any, T]) -> T:
    """Runs the work until it ends or a signal cancels it.

    After a signal, its clean-up runs and Interrupted is raised.
    """
    received: list[int] = []

    async def main() -> T:
        loop, task = asyncio.get_running_loop(), asyncio.ensure_future(work)

        def stop(number: int, _: object) -> None:
            if not received:
                received.append(number)
                loop.call_soon_threadsafe(task.cancel)

        # Not the loop's own handlers, which Windows lacks.
        before = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
        try:
            return await task
        except asyncio.CancelledError:
            if received:
                raise Interrupted(received[0]) from None
            raise
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)

    return eventloop.run(main())
