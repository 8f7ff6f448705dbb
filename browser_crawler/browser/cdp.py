"""Sends DevTools (CDP) commands to pages that Playwright does not drive, and receives their events.

A Playwright page reports every request and runs scripts of its own, which a plain render has no use for.
These sessions travel inside Playwright's browser session, so no debugging port is open to other users of the machine.
"""

import asyncio
import itertools
import json
import logging
from collections import defaultdict
from collections.abc import Callable, Coroutine
from typing import Any

from playwright.async_api import CDPSession
from playwright.async_api import Error as PlaywrightError

Event = dict[str, Any]

_BETWEEN_DOCUMENTS = "Not attached to an active page"
_log = logging.getLogger(__name__)


class ProtocolError(Exception):
    """Raised when the browser refuses a command, most often because its document or request is gone."""


class BrowserConnection:
    """Sends commands to the browser itself, and passes each page's messages to its session."""

    def __init__(self, browser: CDPSession) -> None:
        self._browser = browser
        self.sessions: dict[str, TargetSession] = {}
        browser.on("Target.receivedMessageFromTarget", self._deliver)

    async def send(self, method: str, /, **parameters: Any) -> Event:
        try:
            return await self._browser.send(method, parameters)
        except PlaywrightError as error:
            raise ProtocolError(error.message) from None

    def _deliver(self, event: Event) -> None:
        if session := self.sessions.get(event["sessionId"]):
            session.receive(json.loads(event["message"]))


class TargetSession:
    """Sends commands to one page, and calls the listeners for its events."""

    def __init__(self, connection: BrowserConnection, name: str, frame: str) -> None:
        self.frame = frame  # The top frame, which has the id of its target.
        self._connection, self._name = connection, name
        self._numbers = itertools.count(1)
        self._answers: dict[int, asyncio.Future[Event]] = {}
        self._listeners: defaultdict[str, list[Callable[[Event], object]]] = defaultdict(list)
        self._tasks: set[asyncio.Task[Any]] = set()
        connection.sessions[name] = self

    async def send(self, method: str, /, **parameters: Any) -> Event:
        reply = await self._ask(method, parameters)
        while reply.get("error", {}).get("message") == _BETWEEN_DOCUMENTS:
            await asyncio.sleep(0.01)
            reply = await self._ask(method, parameters)
        if "error" in reply:
            raise ProtocolError(f"{method}: {reply['error']['message']}")
        result: Event = reply["result"]
        return result

    async def _ask(self, method: str, parameters: Event) -> Event:
        number = next(self._numbers)
        answer = self._answers[number] = asyncio.Future[Event]()
        message = json.dumps({"id": number, "method": method, "params": parameters}, ensure_ascii=False)
        try:
            # Chromium's parser gives no answer at all to a lone surrogate.
            message = message.encode(errors="replace").decode()
            await self._connection.send("Target.sendMessageToTarget", sessionId=self._name, message=message)
            return await answer
        finally:
            del self._answers[number]

    def on(self, method: str, listener: Callable[[Event], object]) -> None:
        self._listeners[method].append(listener)

    def spawn(self, work: Coroutine[Any, Any, object]) -> asyncio.Task[Any]:
        """Runs work for an event as a task. It ends with the session, and may find that the page has changed."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._finished)
        return task

    def receive(self, message: Event) -> None:
        if (answer := self._answers.get(message.get("id", 0))) and not answer.done():
            answer.set_result(message)
        for listener in self._listeners.get(message.get("method", ""), ()):
            try:
                listener(message["params"])
            except Exception:  # Playwright would raise it from its next call, which may be another render's.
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
