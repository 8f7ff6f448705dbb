"""Decides which thread runs next in a script's process, which runs one at a time.

A thread keeps its turn until it suspends or ends. While one of its calls waits for the browser, the browser may in turn
be waiting for a callback: a request is paused, or an event is being dispatched. Urgent threads run inside the call.
"""

import asyncio
from collections.abc import Awaitable
from typing import TypeVar

T = TypeVar("T")

# Each level is on the C stack of the process.
_MAX_DEPTH = 20


class Turns:
    def __init__(self) -> None:
        self._depth, self._running = 0, False
        self._queue: list[tuple[bool, asyncio.Future[None]]] = []
        self._returning: dict[int, asyncio.Future[None]] = {}

    def ask(self, urgent: bool = False) -> asyncio.Future[None]:
        """Takes a place in the queue at once. Call `leave` after the turn."""
        turn = asyncio.Future[None]()
        self._queue.append((urgent, turn))
        self._pass_on()
        return turn

    def leave(self) -> None:
        self._depth, self._running = self._depth - 1, False
        self._pass_on()

    async def lend(self, call: Awaitable[T]) -> T:
        depth, self._running = self._depth, False
        self._pass_on()
        result = await call
        back = self._returning[depth] = asyncio.Future[None]()
        self._pass_on()
        await back
        return result

    def _pass_on(self) -> None:
        if self._running:
            return
        turn = self._returning.pop(self._depth, None)
        if not turn and self._depth < _MAX_DEPTH:
            place = next((place for place, (urgent, _) in enumerate(self._queue) if urgent or not self._depth), None)
            if place is not None:
                turn, self._depth = self._queue.pop(place)[1], self._depth + 1
        if turn and not turn.cancelled():
            self._running = True
            turn.set_result(None)
