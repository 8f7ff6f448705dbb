"""Implements the methods of `splash` that run JavaScript and find elements."""

import asyncio
import json
import re
from typing import Any

from browser_crawler.render.exchange import Exchange
from browser_crawler.render.lua.api.element import LuaElement, from_page, to_page
from browser_crawler.render.lua.api.network import NetworkMethods
from browser_crawler.render.lua.binding import LuaObject, ScriptState, at_least_zero, method
from browser_crawler.render.lua.bridge import DocumentGone, PageException
from browser_crawler.render.lua.values import Fault


class JavaScriptMethods(LuaObject, kind="splash"):
    def __init__(self, script: ScriptState) -> None:
        super().__init__(script)
        self._autoloaded: list[str] = []

    @method()
    async def evaljs(self, snippet: bytes) -> Any:
        """The value of its last expression. An exception raises"""
        result = await self.script.page.run(_block(snippet))
        if result["type"] in ("string", "boolean", "undefined", "number") and "unserializableValue" not in result:
            return result.get("value")
        return from_page(self.script, await self.script.page.call("value", handle=result))

    @method()
    async def runjs(self, snippet: bytes) -> bool | tuple[None, str]:
        """Runs it for its effect; ok, reason"""
        try:
            await self.script.page.run(_block(snippet))
        except PageException as error:
            return None, error.message
        return True

    @method()
    def jsfunc(self, func: bytes) -> "LuaFunction":
        """A Lua function that calls this JavaScript one"""
        return LuaFunction(self.script, _source(func))

    @method(suspends=True)
    async def wait_for_resume(self, snippet: bytes, timeout: float = 0) -> Any:
        """Runs the snippet's `main(splash)` until it calls `splash.resume(value)` or `splash.error(message)`; a
        table of `value` and what `splash.set(key, value)` stored, or nil and a reason"""
        page = self.script.page
        try:
            async with asyncio.timeout(at_least_zero(timeout, "timeout") or None):
                # The outer `main` hides any that the page has.
                source = f"((main) => (function () {{ {_source(snippet)}\n; return main }})())()"
                if "objectId" not in (main := await page.run(source)):
                    raise Fault("wait_for_resume(): no main() function defined", type="LUA_ERROR")
                outcome = await page.wait_for_resume(main)
        except TimeoutError:
            outcome = {"error": "timed out while waiting for resume() or error()"}
        except DocumentGone:
            outcome = {"error": "canceled, because the page navigated away"}
        except PageException as error:
            raise Fault(f"JavaScript error: {error.info['js_error']}", **error.info | {"type": "LUA_ERROR"}) from None
        return (None, f"JavaScript error: {outcome['error']}") if "error" in outcome else outcome["result"]

    @method(suspends=True)
    async def autoload(
        self, source_or_url: bytes | None = None, source: bytes | None = None, url: str | None = None
    ) -> bool | tuple[None, str]:
        """Runs a script in each later page, before the page's own; ok, reason. Give exactly one argument"""
        if [source_or_url, source, url].count(None) != 2:
            raise Fault("autoload() requires exactly one argument: a source or a URL")
        if source_or_url and source_or_url.startswith((b"http://", b"https://")):
            url = _source(source_or_url)
        code = source_or_url or source or b""
        if url is not None:
            response = await self.script.part(NetworkMethods).fetch(Exchange(url))
            if not response.summary("ok"):
                words = re.sub(r"\W+", "_", response.summary("statusText").lower())
                return None, f"{words}_{status}" if (status := response.summary("status")) else words
            code = body.data if (body := response.body()) else b""
        # Not in a block, where its declarations would not be global.
        self._autoloaded.append(await self.tab.document.add_script(f"if (window !== top) throw 0; {_source(code)}"))
        return True

    @method()
    async def autoload_reset(self) -> None:
        """Forgets those scripts"""
        await self.script.page.reach()
        while self._autoloaded:
            await self.tab.document.remove_script(self._autoloaded.pop())

    @method()
    async def select(self, selector: str) -> LuaElement | None:
        """The first [element](#element) that matches a CSS selector, or nil"""
        found: LuaElement | None = await self._find("select", selector)
        return found

    @method()
    async def select_all(self, selector: str) -> list[LuaElement]:
        """An array of all that match"""
        return list(await self._find("selectAll", selector))

    async def _find(self, how: str, selector: str) -> Any:
        try:
            return from_page(self.script, await self.script.page.call(how, selector))
        except PageException as error:
            raise Fault(f"cannot select the specified element: {error.info['js_error']}", argument="selector") from None


class LuaFunction(LuaObject, kind="function"):
    def __init__(self, script: ScriptState, source: str) -> None:
        super().__init__(script)
        self._source = source.rstrip().removesuffix(";")

    @method(named=False)
    async def call(self, *values: Any) -> Any:
        page, given = self.script.page, to_page(self.script, list(values))
        try:
            return from_page(self.script, await page.call("apply", given, handle=await page.run(f"({self._source}\n)")))
        except PageException as error:
            raise Fault(f"error during JS function call: {error.info['js_error']!r}", **error.info) from None


def _source(code: bytes) -> str:
    return code.decode(errors="replace")


def _block(snippet: bytes) -> str:
    """Wraps a snippet in a block, so that it can run twice even if it uses `let` or `const`.

    A block would keep async functions and generators to itself. `eval` does not, but a page can replace it.
    """
    if re.search(rb"\basync\s+function\b|\bfunction\s*\*", snippet):
        # After the semicolon, "use strict" is no directive: it would make every declaration local.
        return f"(0, eval)({json.dumps(';' + _source(snippet))})"
    return f"{{{_source(snippet)}\n}}"
