"""Runs a Lua handler while the page dispatches its event.

The page's listener stops at a `debugger` statement. A page that is stopped so still answers DevTools, so the handler
can read it and call `preventDefault` before the dispatch goes on.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar

from browser_crawler.browser.cdp import Event
from browser_crawler.render.lua.binding import LuaObject, ScriptState
from browser_crawler.render.lua.bridge import BRIDGE_NAME, PageRef
from browser_crawler.render.lua.values import Callback, Fault

# Makes the object that a handler gets, from the page's event.
MakeEvent = Callable[[ScriptState, PageRef], LuaObject]

# Set for a handler: the event that says when its dispatch is over.
_dispatch: ContextVar[asyncio.Event | None] = ContextVar("dispatch", default=None)


class EventHandlers(LuaObject, kind="splash"):
    _node: PageRef | None = None  # The latest with a handler, which knows the document.
    _make_event: MakeEvent
    _over: asyncio.Event | None = None

    @property
    def watching(self) -> bool:
        return self._node is not None

    @property
    def inside_handler(self) -> bool:
        return bool((over := _dispatch.get()) and not over.is_set())

    async def until_running(self) -> None:
        """Waits until no handler has the page stopped.

        A stopped page drops input, and acknowledges the input that stopped it at once.
        """
        if self.watching and not self.tab.navigator.pending:
            await self.tab.session.send("Runtime.evaluate", expression="0")  # Word of a stop comes before this answer.
            while self._over and not self._over.is_set():
                await self._over.wait()

    async def watch(self, node: PageRef, make_event: MakeEvent) -> None:
        first, self._node, self._make_event = self._node is None, node, make_event
        if first:
            self.tab.session.on("Debugger.paused", self._on_paused)
            await self.script.page.reach()
            await self.tab.session.send("Debugger.enable", maxScriptsCacheSize=0)
            # The page's own `debugger` statements must not stop it.
            others = f"^(?!{BRIDGE_NAME}$)"
            await self.tab.session.send("Debugger.setBlackboxPatterns", patterns=[others], skipAnonymous=True)

    def _on_paused(self, event: Event) -> None:
        self._over = asyncio.Event()
        self.tab.session.spawn(self._handle(event["callFrames"][0]["functionName"] == "luaHandler", self._over))

    async def _handle(self, is_ours: bool, over: asyncio.Event) -> None:
        _dispatch.set(over)
        try:
            if self._node and is_ours:
                with suppress(Fault):
                    await self._run_handlers(self._node)
            await self.tab.session.send("Debugger.resume")
            await self.tab.session.send("Runtime.evaluate", expression="0")  # The dispatch may stop again.
        finally:
            over.set()

    async def _run_handlers(self, node: PageRef) -> None:
        """Runs the handler of each waiting event.

        A stopped page can't stop again, so events that a handler causes are handled after it.
        """
        while events := await self.script.page.call("takeEvents", on=node):
            for number, place in events:
                event = self._make_event(self.script, PageRef(node.bridge, place))
                await self.script.threads.start(Callback(number), self.script.export(event), urgent=True).paused.wait()
