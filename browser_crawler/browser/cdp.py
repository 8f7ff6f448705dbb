"""Sends DevTools (CDP) commands to pages that Playwright does not drive, and receives their events.

A Playwright page reports every request and runs scripts of its own, which a plain render has no use for.
The messages travel on the browser's own pipe, as flat sessions: each one names the session that it belongs to.
"""

import asyncio
import itertools
import json
import logging
import re
from collections import defaultdict
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

from browser_crawler.browser.devtools_pipe import MAX_MESSAGE_BYTES, Streams
from browser_crawler.files import MEGABYTE

Event = dict[str, Any]

MAX_COMMAND_BYTES = 96 * MEGABYTE  # At 100 MB Chromium closes the pipe, and exits.
_FIRST_NUMBER = 1_000_000  # Above those of Playwright's commands, whose answers may still come.
_BETWEEN_DOCUMENTS = "Not attached to an active page"
_log = logging.getLogger(__name__)


class ProtocolError(Exception):
    """Raised when the browser refuses a command, most often because its document or request is gone."""


class MessageTooLarge(Exception):
    """Raised when a command or its answer is too large for the pipe. The connection stays usable."""

    def __init__(self, limit: int) -> None:
        super().__init__(f"The data is larger than the limit of {limit // MEGABYTE} MB")


class BrowserConnection:
    """Sends commands on the browser's pipe, and passes each page's events to its session.

    A browser that has gone answers nothing, so callers need `Instance.watched` or a time limit.
    """

    def __init__(self, streams: Streams, on_closed: Callable[[], None]) -> None:
        self.sessions: dict[str, TargetSession] = {}
        self._reader, self._writer = streams
        self._numbers = itertools.count(_FIRST_NUMBER)
        self._answers: dict[int, asyncio.Future[Event]] = {}
        self._reading = asyncio.create_task(self._read())
        self._reading.add_done_callback(lambda _: on_closed())

    async def send(self, method: str, /, **parameters: Any) -> Event:
        return _result(method, await self.ask({"method": method, "params": parameters}))

    async def ask(self, command: Event) -> Event:
        """Sends a command, and returns the whole answer, which may be an error."""
        number = next(self._numbers)
        # Chromium's parser gives no answer at all to a lone surrogate.
        data = json.dumps({"id": number, **command}, ensure_ascii=False).encode(errors="replace")
        if len(data) > MAX_COMMAND_BYTES:
            raise MessageTooLarge(MAX_COMMAND_BYTES)
        answer = self._answers[number] = asyncio.Future[Event]()
        try:
            if not self._writer.is_closing():
                self._writer.write(data + b"\0")
            return await answer
        finally:
            del self._answers[number]

    def close(self) -> None:
        self._reading.cancel()
        self._writer.transport.abort()

    async def _read(self) -> None:
        with suppress(EOFError, OSError):
            while True:
                message = await self._next_message()
                if (answer := self._answers.get(message.get("id", 0))) and not answer.done():
                    answer.set_result(message)
                elif "method" in message and (session := self.sessions.get(message.get("sessionId", ""))):
                    session.receive(message)
                await asyncio.sleep(0)  # Whoever waited for this message acts before the next one.

    async def _next_message(self) -> Event:
        try:
            return dict(json.loads((await self._reader.readuntil(b"\0"))[:-1].decode(errors="replace")))
        except (ValueError, RecursionError):  # Such as the end of a message whose start went to Playwright.
            return {}
        except asyncio.LimitOverrunError:
            number = re.match(rb'\{"id":(\d+)', await self._reader.read(32))
            await self._skip_message()
            if number and (answer := self._answers.get(int(number[1]))) and not answer.done():
                answer.set_exception(MessageTooLarge(MAX_MESSAGE_BYTES))
            return {}

    async def _skip_message(self) -> None:
        while True:
            try:
                await self._reader.readuntil(b"\0")
                return
            except asyncio.LimitOverrunError as error:
                await self._reader.readexactly(min(error.consumed, 16 * MEGABYTE))


class TargetSession:
    """Sends commands to one page, and calls the listeners for its events."""

    def __init__(self, connection: BrowserConnection, name: str, frame: str) -> None:
        self.frame = frame  # The top frame, which has the id of its target.
        self._connection, self._name = connection, name
        self._listeners: defaultdict[str, list[Callable[[Event], object]]] = defaultdict(list)
        self._tasks: set[asyncio.Task[Any]] = set()
        connection.sessions[name] = self

    async def send(self, method: str, /, **parameters: Any) -> Event:
        command = {"method": method, "params": parameters, "sessionId": self._name}
        reply = await self._connection.ask(command)
        while reply.get("error", {}).get("message") == _BETWEEN_DOCUMENTS:
            await asyncio.sleep(0.01)
            reply = await self._connection.ask(command)
        return _result(method, reply)

    def on(self, method: str, listener: Callable[[Event], object]) -> None:
        self._listeners[method].append(listener)

    def spawn(self, work: Coroutine[Any, Any, object]) -> asyncio.Task[Any]:
        """Runs work for an event as a task. It ends with the session, and may find that the page has changed."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._finished)
        return task

    def receive(self, message: Event) -> None:
        for listener in self._listeners.get(message["method"], ()):
            try:
                listener(message["params"])
            except Exception:  # It must not end the connection, which all renders share.
                _log.exception("Could not handle %s", message["method"])

    def close(self) -> None:
        self._connection.sessions.pop(self._name, None)
        self._listeners.clear()
        for task in self._tasks:
            task.cancel()

    def _finished(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()) and not isinstance(error, ProtocolError):
            _log.error("Could not handle a browser event", exc_info=error)


def _result(method: str, reply: Event) -> Event:
    if "error" in reply:
        raise ProtocolError(f"{method}: {reply['error']['message']}")
    result: Event = reply["result"]
    return result
