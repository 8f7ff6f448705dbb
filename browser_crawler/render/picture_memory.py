"""Makes large pictures take turns, so that the server's memory doesn't grow with their number."""

import asyncio
from contextlib import AbstractAsyncContextManager, nullcontext

_SMALL_PIXELS = 1920 * 1080  # Up to this, a picture costs less than its tab, and never waits.
_ORDINARY_PIXELS, _ORDINARY_AT_ONCE = 16_000_000, 3


class PictureMemory:
    def __init__(self) -> None:
        self._ordinary = asyncio.Semaphore(_ORDINARY_AT_ONCE)
        self._huge = asyncio.Lock()

    def reserve(self, pixels: int) -> AbstractAsyncContextManager[None]:
        """Wait for a picture's turn. Huge ones are made one at a time, in a queue that holds up no others."""
        if pixels <= _SMALL_PIXELS:
            return nullcontext()
        return self._ordinary if pixels <= _ORDINARY_PIXELS else self._huge
