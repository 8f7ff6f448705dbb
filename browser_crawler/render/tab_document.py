"""Reads a tab's frames and runs JavaScript in them."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from browser_crawler.browser.cdp import Event, ProtocolError, TargetSession

# Our own scripts run apart from the page's, which can neither see them nor replace what they call.
_WORLD = "browser-crawler"
_SCRIPTS = {path.stem: path.read_text(encoding="utf-8") for path in (Path(__file__).parent / "js").glob("*.js")}
_TRIES = 3


class JavaScriptError(Exception):
    def __init__(self, details: Event) -> None:
        thrown = details.get("exception", {})
        super().__init__(thrown.get("description") or str(thrown.get("value", details["text"])))
        self.details = details


@dataclass(frozen=True)
class Frame:
    id: str
    name: str
    children: tuple["Frame", ...]


class TabDocument:
    def __init__(self, session: TargetSession) -> None:
        self._session = session

    async def html(self, frame: str | None = None) -> str:
        return str(await self._ask(_SCRIPTS["serialize"], frame=frame))

    async def about(self, frame: str | None = None) -> dict[str, str]:
        """Returns the frame's `url` and `title`."""
        return dict(await self._ask("() => ({url: location.href, title: document.title})", frame=frame))

    async def frames(self) -> Frame:
        def frame(tree: Event) -> Frame:
            children = tuple(map(frame, tree.get("childFrames", ())))
            return Frame(tree["frame"]["id"], tree["frame"].get("name", ""), children)

        return frame((await self._session.send("Page.getFrameTree"))["frameTree"])

    async def geometry(self, frame: str) -> list[int]:
        """Returns a child frame's x, y, width and height in its parent's document."""
        owner = await self._session.send("DOM.getFrameOwner", frameId=frame)
        element = (await self._session.send("DOM.resolveNode", backendNodeId=owner["backendNodeId"]))["object"]
        return list(await self._call(_SCRIPTS["geometry"], objectId=element["objectId"]))

    async def evaluate(self, source: str) -> Any:
        """Runs a script in the page, and returns its last expression as plain data. Raises JavaScriptError."""
        result = await self.run(source)
        if "objectId" in result:
            return await self._call(_SCRIPTS["plain"], objectId=result["objectId"])
        return 0 if result.get("unserializableValue") == "-0" else result.get("value")

    async def run(self, source: str) -> Event:
        """Runs a script in the page, and returns the result as a DevTools handle."""
        return _result(await self._session.send("Runtime.evaluate", expression=source))

    async def listen_to_console(self) -> Event:
        """Starts to record the console, and returns a handle for `console_lines`."""
        return await self.run(f"({_SCRIPTS['console']})()")

    async def console_lines(self, handle: Event) -> list[str]:
        with suppress(ProtocolError):  # The page has gone, and its lines with it.
            return list(await self._call("function () { return this }", objectId=handle["objectId"]))
        return []

    async def is_selector(self, selector: str) -> bool:
        with suppress(JavaScriptError):
            await self._ask("(selector) => { document.querySelector(selector) }", selector)
            return True
        return False

    async def appears(self, selector: str) -> bool:
        """Waits a short while for the selector to match, and returns whether it did."""
        with suppress(ProtocolError):
            return bool(await self._ask(_SCRIPTS["appears"], selector, awaitPromise=True))
        return False

    async def stay(self) -> None:
        """Stops the current document from navigating away, and also one that is already loading."""
        await self.stay_once_loaded()
        with suppress(ProtocolError):
            await self._ask(_SCRIPTS["stay"], True)

    async def time_refreshes(self) -> None:
        """Makes each later document wait for the whole delay of its meta refresh."""
        await self.add_script(f"({_SCRIPTS['refresh']})()")

    async def stay_once_loaded(self, for_now: bool = False) -> str:
        """Stops each later document from navigating away once it has loaded, until `let_go` is called."""
        return await self.add_script(f"({_SCRIPTS['stay']})(false, {str(for_now).lower()})", worldName=_WORLD)

    async def let_go(self) -> None:
        """Lets the document navigate to the address that it last tried."""
        await self._ask("() => globalThis.letGo?.()")

    async def forget_departure(self) -> None:
        await self._ask("() => globalThis.forgetDeparture?.()")

    async def add_script(self, source: str, **where: str) -> str:
        """Adds a script that runs first in each later document, and returns its name for `remove_script`."""
        added = await self._session.send("Page.addScriptToEvaluateOnNewDocument", source=source, **where)
        return str(added["identifier"])

    async def remove_script(self, name: str) -> None:
        await self._session.send("Page.removeScriptToEvaluateOnNewDocument", identifier=name)

    async def _ask(self, function: str, *arguments: Any, frame: str | None = None, **how: bool) -> Any:
        async def once() -> Any:
            where = {"frameId": frame or self._session.frame, "worldName": _WORLD}
            world = await self._session.send("Page.createIsolatedWorld", **where)
            return await self._call(function, *arguments, **world, **how)

        for _ in range(_TRIES - 1):
            with suppress(ProtocolError):  # The document was replaced between the two calls.
                return await once()
        return await once()

    async def _call(self, function: str, *arguments: Any, **target: Any) -> Any:
        reply = await self._session.send(
            "Runtime.callFunctionOn",
            functionDeclaration=function,
            arguments=[{"value": value} for value in arguments],
            returnByValue=True,
            **target,
        )
        return _result(reply).get("value")


def _result(reply: Event) -> Event:
    if "exceptionDetails" in reply:
        raise JavaScriptError(reply["exceptionDetails"])
    result: Event = reply["result"]
    return result
