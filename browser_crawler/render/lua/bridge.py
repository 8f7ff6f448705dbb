"""Runs JavaScript in the top frame for scripts. bridge.js is the half that runs in the page."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from browser_crawler.browser.cdp import Event, ProtocolError
from browser_crawler.render.lua.threads import paused_request
from browser_crawler.render.lua.values import Fault
from browser_crawler.render.render_tab import RenderTab

BRIDGE_NAME = "lua-bridge"
GONE = "Element no longer exists in DOM"
SCRIPTS = {path.stem: path.read_text(encoding="utf-8") for path in (Path(__file__).parent / "js").glob("*.js")}

_BRIDGE = (
    f"({SCRIPTS['bridge']})({SCRIPTS['copy']}, {SCRIPTS['elements']}, {SCRIPTS['forms']})\n//# sourceURL={BRIDGE_NAME}"
)
_CALL = "function (...given) { return this.call(...given) }"


class PageRef(NamedTuple):
    """Refers to a node or an event that the bridge of its document keeps."""

    bridge: str
    place: int


class PageException(Fault):
    def __init__(self, kind: str, message: str, text: str) -> None:
        super().__init__(
            f"JS error: {text!r}", type="JS_ERROR", js_error_type=kind, js_error_message=message, js_error=text
        )


class DocumentGone(Fault):
    """Raised when the document has been replaced."""


class PageBridge:
    def __init__(self, tab: RenderTab) -> None:
        self.abandoned_load = -1  # The navigator's `departures` when `go` was last cut short.
        self._tab, self._bridge, self._arrivals = tab, "", -1

    async def reach(self) -> None:
        """Makes sure that the page can answer. Chromium answers nothing about a page while the next one is loading."""
        navigator, paused = self._tab.navigator, paused_request.get()
        if navigator.pending and paused and paused.of_top_frame:
            raise Fault("the page can't be used in a callback for the request that replaces it")
        if navigator.pending and self.abandoned_load == navigator.departures:
            await navigator.stop()

    async def call(self, name: str, *arguments: Any, on: PageRef | None = None, handle: Event | None = None) -> Any:
        """Calls one of the bridge's functions. Raises PageException or DocumentGone."""
        await self.reach()
        if on:
            return await self._call(on.bridge, name, [on, *arguments], handle)
        with suppress(DocumentGone):
            return await self._call(await self._current(), name, list(arguments), handle)
        self._arrivals = -1
        return await self._call(await self._current(), name, list(arguments), handle)

    async def run(self, source: str) -> Event:
        """Runs a script, and returns its last expression as a DevTools handle. Raises PageException."""
        await self.reach()
        reply = await self._tab.session.send("Runtime.evaluate", expression=source)
        if "exceptionDetails" in reply:
            await self.call("raise", handle=reply["exceptionDetails"].get("exception", {}))
        return dict(reply["result"])

    async def wait_for_resume(self, main: Event) -> Any:
        """Runs `main` until it resumes. Unlike `call`, it is not tried again in the next document."""
        return await self._call(await self._current(), "waitForResume", [], main, wait=True)

    async def _current(self) -> str:
        while self._arrivals != (arrivals := self._tab.navigator.arrivals):
            made = (await self._tab.session.send("Runtime.evaluate", expression=_BRIDGE))["result"]["objectId"]
            if self._arrivals != arrivals:  # Else another thread has made one meanwhile.
                self._bridge, self._arrivals = made, arrivals
        return self._bridge

    async def _call(
        self, bridge: str, name: str, arguments: list[Any], handle: Event | None, wait: bool = False
    ) -> Any:
        kept: list[tuple[list[Any], int]] = []
        given: list[Event] = [{"value": name}, {"value": json.dumps(_without_kept(arguments, [], kept, bridge))}]
        given.append({"value": kept})
        if handle is not None:
            given.append({key: handle[key] for key in ("objectId", "value", "unserializableValue") if key in handle})
        try:
            reply = await self._tab.session.send(
                "Runtime.callFunctionOn",
                functionDeclaration=_CALL,
                objectId=bridge,
                arguments=given,
                returnByValue=True,
                awaitPromise=wait,
            )
        except ProtocolError:
            raise DocumentGone(GONE) from None
        match reply["result"].get("value"):
            case {"thrown": [kind, message, text]}:
                raise PageException(kind, message, text)
            case {"kept": list(places)}:
                return [PageRef(bridge, place) for place in places]
            case {"kept": int(place)}:
                return PageRef(bridge, place)
            case {"json": str(text)}:
                return json.loads(text)
        raise Fault("the page gave an outcome that can't be read", type="UNKNOWN_ERROR")


def _without_kept(value: Any, path: list[Any], kept: list[tuple[list[Any], int]], bridge: str) -> Any:
    """Takes the nodes out of a value, and notes in `kept` where each belongs.

    In this way, no table of a script can be mistaken for a node.
    """
    if isinstance(value, PageRef):
        if value.bridge != bridge:
            raise DocumentGone(GONE)
        kept.append((path, value.place))
        return None
    if isinstance(value, list):
        return [_without_kept(member, [*path, place], kept, bridge) for place, member in enumerate(value)]
    if isinstance(value, dict):
        return {key: _without_kept(member, [*path, key], kept, bridge) for key, member in value.items()}
    return None if isinstance(value, float) and value - value != 0 else value  # JSON has no NaN or infinity.
