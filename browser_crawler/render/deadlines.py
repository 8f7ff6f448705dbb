"""Enforces the time-outs of single requests.

DevTools can't abort a request that is under way, so the gateway hangs up on it. That ends all of the tab's
connections, and therefore waits until every request still running is overdue.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from browser_crawler.browser.cdp import TargetSession
from browser_crawler.render.egress import Egress, endpoint_of
from browser_crawler.render.exchange import Exchange
from browser_crawler.render.recorder import Recorder

_HANG_UP_SECONDS = 2


class Deadlines:
    def __init__(
        self, session: TargetSession, recorder: Recorder, egress: Egress, on_late: Callable[[Exchange], None]
    ) -> None:
        self._session, self._recorder, self._egress, self._on_late = session, recorder, egress, on_late
        self._admitted: set[Exchange] = set()
        self._overdue: set[Exchange] = set()
        self._gate = asyncio.Lock()
        self._changed = asyncio.Event()
        recorder.on_end.append(self._on_end)

    async def admit(self, exchange: Exchange) -> None:
        """Starts the request's time-out. Call it just before the browser continues the request."""
        async with self._gate:
            self._admitted.add(exchange)
        if exchange.timeout:
            self._session.spawn(self._watch(exchange))

    def _on_end(self, exchange: Exchange) -> None:
        self._admitted.discard(exchange)
        self._overdue.discard(exchange)
        self._changed.set()

    async def _watch(self, exchange: Exchange) -> None:
        await asyncio.sleep(exchange.timeout)
        if exchange not in self._recorder.running:
            return
        exchange.time_out()
        self._on_late(exchange)
        self._overdue.add(exchange)
        while exchange in self._overdue:
            async with self._gate:
                if self._overdue and self._admitted & self._recorder.running <= self._overdue:
                    await self._hang_up()
                    return
            await self._next_end()

    async def _hang_up(self) -> None:
        # Chromium tries again when a connection that it reused breaks.
        self._egress.closed = set(filter(None, (endpoint_of(exchange.url) for exchange in self._overdue)))
        self._egress.gateway.drop_connections()
        with suppress(TimeoutError):
            async with asyncio.timeout(_HANG_UP_SECONDS):
                while self._overdue:
                    await self._next_end()
        self._egress.closed = frozenset()

    async def _next_end(self) -> None:
        self._changed.clear()
        await self._changed.wait()
