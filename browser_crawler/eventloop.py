"""Makes the event loop that our work runs on, fit for many connections on every system."""

import asyncio
import socket
import sys
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from typing import Any, TypeVar

T = TypeVar("T")

_OPEN_FILES = 10_240  # The most that every version of macOS grants.
# ERROR_NETNAME_DELETED and ERROR_SEM_TIMEOUT, for which Python has no class of error.
_PEER_GONE = (64, 121)


def run(work: Coroutine[Any, Any, T]) -> T:
    """Does what `asyncio.run` does, on a loop of ours."""
    with asyncio.Runner(loop_factory=new_loop) as runner:
        return runner.run(work)


def new_loop() -> asyncio.AbstractEventLoop:
    allow_open_files()
    if sys.platform == "win32":  # Not the policy's choice: notebooks choose a kind of loop that cannot start a browser.
        loop = asyncio.ProactorEventLoop(tolerate_resets(asyncio.IocpProactor()))
    else:
        loop = asyncio.new_event_loop()
    loop.set_exception_handler(report_error)
    return loop


def allow_open_files() -> None:
    """Raises the limit of open files. macOS starts at 256, and each connection of a page takes two."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _OPEN_FILES)
        if soft != resource.RLIM_INFINITY and soft < wanted:
            with suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def report_error(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    """Reports an event loop error, unless it has been dealt with: Playwright's dead driver, or a reset in `accept`."""
    error, future = context.get("exception"), context.get("future")
    in_accept = isinstance(future, asyncio.Task) and getattr(future.get_coro(), "__name__", "") == "accept_coro"
    if not (in_accept and _is_reset(error)) and "Connection closed while reading from the driver" not in str(error):
        loop.default_exception_handler(context)


def tolerate_resets(proactor: Any) -> Any:
    """Changes the proactor of a Windows loop, so that a peer that resets its connection harms nothing else.

    As it comes, the loop closes a listener for good if a client resets before it is accepted (CPython issue 93821).
    """
    accept: Callable[[socket.socket], Awaitable[tuple[socket.socket, Any]]] = proactor.accept
    connect = proactor.connect

    async def accept_next(listener: socket.socket) -> tuple[socket.socket, Any]:
        while True:
            try:
                connection, address = await accept(listener)
                return _Socket.adopt(connection), address
            except OSError as error:
                if not _is_reset(error) or listener.fileno() == -1:
                    raise

    proactor.accept = lambda listener: asyncio.ensure_future(accept_next(listener))
    proactor.connect = lambda connection, address: connect(_Socket.adopt(connection), address)
    return proactor


class _Socket(socket.socket):
    """A socket that can be shut down after a reset. Otherwise the loop prints a traceback and never closes it."""

    __slots__ = ()

    @classmethod
    def adopt(cls, connection: socket.socket) -> socket.socket:
        if type(connection) is socket.socket:
            connection.__class__ = cls
        return connection

    def shutdown(self, how: int, /) -> None:
        with suppress(OSError):
            super().shutdown(how)


def _is_reset(error: object) -> bool:
    return isinstance(error, ConnectionError) or getattr(error, "winerror", None) in _PEER_GONE
