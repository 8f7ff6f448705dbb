"""Wraps one TCP connection, which is read like a stream during a handshake and then spliced to another."""

import asyncio
import re
import socket
import struct
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import cast

_BUFFER_BYTES = 256 * 1024
# Less than this is HTTP/2 acknowledging the reply that is under way.
_SHORTEST_REQUEST = 100
_RESET_ON_CLOSE = struct.pack("HH" if sys.platform == "win32" else "ii", 1, 0)


class Connection(asyncio.Protocol):
    """Reads and writes one socket.

    Reads raise EOFError at the end of the stream. Browsers never half-close, so either side's end is the end.
    """

    transport: asyncio.Transport

    def __init__(self, on_open: Callable[["Connection"], None] | None = None) -> None:
        self.closed: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self.broken = False
        self._on_open = on_open
        self._buffer = bytearray()
        self._arrived = asyncio.Event()
        self._writable = asyncio.Event()
        self._writable.set()
        self._other: Connection | None = None
        self._limit = self._allowance = float("inf")
        self._on_excess: Callable[[], None] = self.cut

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        if self._on_open:
            self._on_open(self)

    def data_received(self, data: bytes) -> None:
        self._allowance -= len(data)
        if self._allowance < 0:
            self._on_excess()
            self.cut()
        elif self._other:
            self._other.write(data)
        else:
            self._buffer += data
            self._arrived.set()
            if len(self._buffer) > _BUFFER_BYTES:
                self.transport.pause_reading()

    def connection_lost(self, exc: Exception | None) -> None:
        self.broken = self.broken or exc is not None
        self.closed.set_result(None)
        self._arrived.set()
        self._writable.set()
        self._pass_on_the_end()

    def pause_writing(self) -> None:
        self._writable.clear()
        if self._other:
            self._other.transport.pause_reading()

    def resume_writing(self) -> None:
        self._writable.set()
        if self._other:
            self._other.transport.resume_reading()

    def limit(self, size: int, on_excess: Callable[[], None]) -> None:
        """Cut the connection when it has brought more than `size` bytes since the last request was written to it."""
        self._limit, self._allowance, self._on_excess = size, size - len(self._buffer), on_excess

    @property
    def idle(self) -> bool:
        """Whether it is open, with nothing unread."""
        return not self._buffer and not self.transport.is_closing()

    async def peek(self) -> int:
        while not self._buffer:
            await self._more()
        return self._buffer[0]

    async def read_some(self, most: int = _BUFFER_BYTES) -> bytes:
        await self.peek()
        return self._take(most)

    async def read(self, size: int) -> bytes:
        while len(self._buffer) < size:
            await self._more()
        return self._take(size)

    async def read_through(self, end: re.Pattern[bytes]) -> bytes:
        """Reads up to and including `end`, which is at most three bytes long."""
        searched = 0
        while not (found := end.search(self._buffer, max(searched - 2, 0))):
            searched = len(self._buffer)
            if searched > _BUFFER_BYTES:
                raise ValueError("the line or header is too long")
            await self._more()
        return self._take(found.end())

    def write(self, data: bytes) -> None:
        if len(data) >= _SHORTEST_REQUEST:
            self._allowance = self._limit
        if not self.transport.is_closing():
            self.transport.write(data)

    async def send(self, data: bytes) -> None:
        """Write, and wait if the other end has fallen behind."""
        self.write(data)
        await self._writable.wait()

    async def splice(self, site: "Connection") -> None:
        """Pass bytes both ways, starting with any that are unread, until this connection has closed."""
        self._other, site._other = site, self
        for source, sink in ((self, site), (site, self)):
            sink.write(source._take(len(source._buffer)))
            if sink._writable.is_set():
                source.transport.resume_reading()
            else:
                source.transport.pause_reading()
        if site.closed.done():
            site._pass_on_the_end()
        await asyncio.shield(self.closed)

    async def finish(self) -> None:
        """Close once all that was written has gone out."""
        self.transport.close()
        await asyncio.shield(self.closed)

    def drop(self) -> None:
        if not self.closed.done():
            self.transport.abort()

    def cut(self) -> None:
        """Close with a reset. After an orderly close, half of a reply that has no stated length would look whole."""
        if not self.closed.done():
            self.broken = True
            with suppress(OSError):
                self.transport.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, _RESET_ON_CLOSE)
            self.transport.abort()

    def _pass_on_the_end(self) -> None:
        if self._other and self.broken:
            self._other.cut()
        elif self._other:
            self._other.transport.close()

    async def _more(self) -> None:
        if self.closed.done():
            raise EOFError
        self._arrived.clear()
        self.transport.resume_reading()
        await self._arrived.wait()

    def _take(self, size: int) -> bytes:
        data = bytes(self._buffer[:size])
        del self._buffer[:size]
        return data
