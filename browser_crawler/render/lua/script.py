"""Runs one script, and answers its calls on the API's objects."""

import inspect
import itertools
from collections.abc import Awaitable
from typing import Any

from browser_crawler.browser.cdp import ProtocolError
from browser_crawler.render.api_response import ApiResponse
from browser_crawler.render.errors import BadOption, ScriptError
from browser_crawler.render.log import logger
from browser_crawler.render.lua.api.input import InputMethods
from browser_crawler.render.lua.api.loading import LoadingMethods
from browser_crawler.render.lua.api.network import NetworkMethods
from browser_crawler.render.lua.api.result import ResultMethods
from browser_crawler.render.lua.api.switches import SwitchAttributes
from browser_crawler.render.lua.binding import ANY_NAME, MEMBERS, ScriptState
from browser_crawler.render.lua.processes import Process
from browser_crawler.render.lua.threads import Answer, Threads
from browser_crawler.render.lua.values import Fault, Reraised
from browser_crawler.render.options import Options
from browser_crawler.render.render_tab import RenderTab
from browser_crawler.render.tab_document import JavaScriptError

MAX_PRINTS, _PRINT_LENGTH = 100, 500
_FAILURES = (Fault, BadOption, ProtocolError, JavaScriptError)
_PLAIN = {"type": "LUA_ERROR"}
# Splash reports a wrong call of these as an ordinary Lua error.
_PLAIN_METHODS = ("on_response", "on_response_headers")
_uids = itertools.count(1)


class Script:
    def __init__(self, tab: RenderTab, process: Process, options: Options) -> None:
        self._tab = tab
        self._state = ScriptState(tab, options, Threads(process, self._serve))
        self._prints = 0

    async def run(self, source: str, arguments: dict[str, Any]) -> ApiResponse:
        await self._tab.har.start()
        self._tab.har.mark("_onStarted")
        await self._state.part(SwitchAttributes).apply()
        await self._tab.interceptor.refresh()
        self._state.part(NetworkMethods)  # It counts the bodies that are kept, whoever asks for them.
        try:
            result = self._state.part(ResultMethods)
            return result.reply(*await self._state.threads.run_main(source, arguments | {"uid": next(_uids)}))
        except ScriptError as error:
            error.info |= self._state.part(LoadingMethods).hint_for(error.info["message"])
            raise

    def _serve(self, request: list[Any], suspended: bool) -> Answer | Awaitable[Answer]:
        number, verb, name, *values = request
        if verb == "print":
            return self._print(name)
        target = self._state.objects.get(number)
        members = MEMBERS[target.kind if target else "splash"]
        member = members.get(name) or members[ANY_NAME]
        target = target or self._state.part(member.owner)
        try:
            if verb == "set" and not member.setter:
                raise Fault(f"{name} can't be set: it is read-only", **_PLAIN if target.kind == "response" else {})
            result = (member.setter if verb == "set" and member.setter else member).call(target, name, values)
            if inspect.iscoroutine(result):
                return self._complete(result, verb, name, suspended)
            return self._answer(result, verb)
        except _FAILURES as error:
            return _fault(error, name)

    async def _complete(self, work: Any, verb: str, name: str, suspended: bool) -> Answer:
        try:
            if suspended:
                self._state.part(LoadingMethods).let_go(staying=name not in ("go", "set_content"))
                await self._state.part(InputMethods).deliver()
            return self._answer(await work, verb)
        except _FAILURES as error:
            return _fault(error, name)
        finally:
            work.close()

    def _answer(self, result: Any, verb: str) -> Answer:
        if verb == "set":  # False leaves the name to the script.
            return [result is not False]
        return list(map(self._state.export, result if type(result) is tuple else [result]))

    def _print(self, text: str) -> Answer:
        self._prints += 1
        if self._prints <= MAX_PRINTS:
            logger.info("print: %r", text[:_PRINT_LENGTH])
        return []


def _fault(error: Exception, name: str) -> Fault:
    if isinstance(error, BadOption):
        error = Fault(error.info["description"], argument=error.info["argument"])
    elif not isinstance(error, Fault):
        error = Fault(f"the page could not do it: {error}", type="UNKNOWN_ERROR")
    if isinstance(error, Reraised):
        return error
    return Fault(error.message, **{"splash_method": name, **error.info, **(_PLAIN if name in _PLAIN_METHODS else {})})
