"""Running async work so that Ctrl-C and SIGTERM stop it in order."""

import asyncio
import signal
from collections.abc import Coroutine
from typing import Any, TypeVar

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

        loop.set_exception_handler(unless_driver_died)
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

    return asyncio.run(main())


def unless_driver_died(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    """Reports an event loop error, unless it is Playwright's about a dead driver. The pool has dealt with that."""
    if "Connection closed while reading from the driver" not in str(context.get("exception")):
        loop.default_exception_handler(context)
