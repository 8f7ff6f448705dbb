"""Makes large pictures take turns, so that the server's memory doesn't grow with their number."""

import asyncio
import math
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

_SMALL_PIXELS = 1920 * 1080  # Up to this, a picture costs less than its tab, and never waits.
_SHARES, _SHARE_PIXELS = 3, 16_000_000


class PictureMemory:
    def __init__(self) -> None:
        self._shares = asyncio.Semaphore(_SHARES)
        self._queue = asyncio.Lock()

    @asynccontextmanager
    async def reserve(self, pixels: int) -> AsyncIterator[None]:
        """Wait, in order of arrival, until a picture of this size fits. The largest are made alone."""
        async with AsyncExitStack() as shares:
            if pixels > _SMALL_PIXELS:
                async with self._queue:
                    for _ in range(min(_SHARES, math.ceil(pixels / _SHARE_PIXELS))):
                        await shares.enter_async_context(self._shares)
            yield
