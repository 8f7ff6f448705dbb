"""Loads a list's numbered pages, several at once, and holds them until they are taken."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any

from browser_crawler.model.replies import PageFailure
from browser_crawler.sources.extract import ExtractResult

_HELD_PER_LOAD = 3


class PageLoads:
    """Reads the pages from `first` up to `end`. Close it afterwards.

    If it `reads_ahead`, it goes on loading while earlier pages are being stored. Otherwise it loads only during `take`.
    """

    def __init__(
        self,
        read: Callable[[int], Coroutine[Any, Any, ExtractResult]],
        first: int,
        end: int,
        at_once: int,
        reads_ahead: bool,
    ) -> None:
        self._read, self._upcoming, self.end = read, first, end
        self._at_once, self._reads_ahead = at_once, reads_ahead
        self._tasks: dict[int, asyncio.Task[ExtractResult]] = {}

    async def take(self, *, in_order: bool) -> dict[int, ExtractResult | PageFailure]:
        """Wait for a page, and return it by its index. Reading ahead, return all that have ended. None are left: {}."""
        self._start(self._at_once)
        if not self._tasks:
            return {}
        awaited = [self._tasks[min(self._tasks)]] if in_order else list(self._tasks.values())
        if not any(task.done() for task in awaited):
            await asyncio.wait(awaited, return_when=asyncio.FIRST_COMPLETED)
        ended = [index for index, task in self._tasks.items() if task.done()]
        return {index: _outcome(self._tasks.pop(index)) for index in (ended if self._reads_ahead else ended[:1])}

    def read_ahead(self) -> None:
        """Start further pages, unless one that waits to be taken may end the list."""
        if self._reads_ahead and all(_is_full(task) for task in self._tasks.values() if task.done()):
            self._start(self._at_once * _HELD_PER_LOAD)

    def stop(self) -> None:
        """Start no further page."""
        self.end = self._upcoming

    async def aclose(self) -> None:
        self.stop()
        for task in self._tasks.values():
            task.cancel()
        await asyncio.gather(*self._tasks.values(), return_exceptions=True)

    def _start(self, most_held: int) -> None:
        loading = sum(not task.done() for task in self._tasks.values())
        for _ in range(min(self._at_once - loading, most_held - len(self._tasks), self.end - self._upcoming)):
            task = self._tasks[self._upcoming] = asyncio.create_task(self._read(self._upcoming))
            task.add_done_callback(lambda _: self.read_ahead())
            self._upcoming += 1


def _is_full(task: asyncio.Task[ExtractResult]) -> bool:
    return not (task.cancelled() or task.exception()) and bool(task.result().records)


def _outcome(task: asyncio.Task[ExtractResult]) -> ExtractResult | PageFailure:
    try:
        return task.result()
    except PageFailure as failure:
        return failure
