"""Drives a script's coroutines from the server: `main`, and one for each callback that is running."""

import asyncio
import inspect
import itertools
from collections.abc import Awaitable, Callable, Coroutine
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from browser_crawler.files import MEGABYTE
from browser_crawler.render.lua import wire
from browser_crawler.render.lua.processes import Process, script_failure
from browser_crawler.render.lua.turns import Turns
from browser_crawler.render.lua.values import Callback, Fault

MAX_THREADS = 10_000
MAX_TOTAL_BYTES = 256 * MEGABYTE

Answer = list[Any] | Fault
# Takes a request, and whether the thread has suspended for it.
Serve = Callable[[list[Any], bool], Answer | Awaitable[Answer]]


class PausedRequest(NamedTuple):
    """A request that waits for a callback, which therefore may not suspend."""

    event: str
    of_top_frame: bool


# Set in the task that serves a thread.
paused_request: ContextVar[PausedRequest | None] = ContextVar("current_hold", default=None)


@dataclass
class Thread:
    number: int
    paused_for: PausedRequest | None = None
    begun: bool = False
    abandoned: bool = False
    error: str | None = None
    paused: asyncio.Event = field(default_factory=asyncio.Event)  # It has suspended once, or ended.
    ended: asyncio.Event = field(default_factory=asyncio.Event)
    waiting: asyncio.Future[Answer] | None = None

    def abandon(self) -> None:
        """Makes sure that the thread is never resumed."""
        self.abandoned = True
        if self.waiting:
            self.waiting.cancel()


class Threads:
    def __init__(self, process: Process, serve: Serve) -> None:
        self._process, self._serve = process, serve
        self._turns, self._numbers = Turns(), itertools.count(1)
        self._tasks: set[asyncio.Task[None]] = set()
        self._outcome = asyncio.Future[wire.Message]()

    async def run_main(self, source: str, arguments: dict[str, Any]) -> wire.Message:
        """Runs `main`, and returns the body and its content type. Every other thread ends with it."""
        thread = Thread(next(self._numbers))
        self.spawn(self._drive(thread, self._turns.ask(), ("main", thread.number, source, arguments)))
        try:
            return await self._outcome
        finally:
            for task in self._tasks:
                task.cancel()

    def start(
        self, callback: Callback, *arguments: Any, urgent: bool = False, paused_for: PausedRequest | None = None
    ) -> Thread:
        thread = Thread(next(self._numbers), paused_for)
        if len(self._tasks) >= MAX_THREADS:
            self.fail(script_failure(f"{wire.TOO_MUCH_MEMORY}: over {MAX_THREADS:,} callbacks are waiting"))
        self.spawn(self._drive(thread, self._turns.ask(urgent), ("start", thread.number, callback, list(arguments))))
        return thread

    def spawn(self, work: Coroutine[Any, Any, None]) -> None:
        """Runs work in the background until the script ends. If the work fails, so does the script."""
        if self._outcome.done():
            work.close()
            return
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._finished)

    def fail(self, error: BaseException) -> None:
        if not self._outcome.done():
            self._outcome.set_exception(error)

    def _finished(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            self.fail(script_failure(error.message) if isinstance(error, Fault) else error)

    async def _drive(self, thread: Thread, turn: Awaitable[None], message: wire.Message) -> None:
        paused_request.set(thread.paused_for)
        await turn
        while not thread.abandoned:
            thread.begun = True
            kind, *rest = await self._step(thread, message)
            if kind == "result":
                if not self._outcome.done():
                    self._outcome.set_result(tuple(rest))
                return  # With the turn, since the process has moved on.
            thread.paused.set()
            if kind == "done":
                thread.error = rest[0]
                thread.ended.set()
            if kind == "done" or thread.abandoned:
                break
            self._turns.leave()
            thread.waiting = asyncio.ensure_future(self._wait(rest[0]))
            message = "resume", thread.number, await thread.waiting
            await self._turns.ask()
        self._turns.leave()

    async def _wait(self, request: list[Any]) -> Answer:
        answer = self._serve(request, True)
        return await answer if inspect.isawaitable(answer) else answer

    async def _step(self, thread: Thread, message: wire.Message) -> wire.Message:
        """Serves the thread's calls until it suspends or ends."""
        while True:
            self._send(message)
            said = await self._process.receive()
            if self._process.bytes_read > MAX_TOTAL_BYTES:
                raise script_failure(f"{wire.TOO_MUCH_MEMORY}: it has passed over {MAX_TOTAL_BYTES:,} bytes to methods")
            if said[0] == "suspend" and thread.paused_for:
                message = (
                    "resume",
                    thread.number,
                    Fault(f"{said[1][2]} can't be used in an {thread.paused_for.event} callback"),
                )
            elif said[0] == "call":
                answer = self._serve(said[1], False)
                message = "reply", await self._turns.lend(answer) if inspect.isawaitable(answer) else answer
            else:
                return said

    def _send(self, message: wire.Message) -> None:
        try:
            self._process.send(*message)
        except Fault as fault:
            if message[0] not in ("reply", "resume"):
                raise
            self._process.send(*message[:-1], fault)
