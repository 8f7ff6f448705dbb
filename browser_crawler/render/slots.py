"""Limits how many renders run at once, and queues the others."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from browser_crawler.render.errors import QueueFull


class Slots:
    def __init__(self, count: int, max_queue: int) -> None:
        self.active: list[str] = []
        self.waiting = 0
        self._free, self._max_queue = asyncio.Semaphore(count), max_queue

    @asynccontextmanager
    async def take(self, label: str) -> AsyncIterator[None]:
        """Waits for a free slot. Callers get them in the order in which they asked."""
        if self._free.locked() and self.waiting >= self._max_queue:
            raise QueueFull({"max_queue": self._max_queue})
        self.waiting += 1
        try:
            await self._free.acquire()
        finally:
            self.waiting -= 1
        self.active.append(label)
        try:
            yield
        finally:
            self.active.remove(label)
            self._free.release()
