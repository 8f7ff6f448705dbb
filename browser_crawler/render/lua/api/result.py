"""Implements the methods of `splash` that shape the response and describe the server."""

import platform
import re
import time
from typing import Any

from browser_crawler.network.http1 import FRAMING_HEADERS
from browser_crawler.render import SPLASH_VERSION
from browser_crawler.render.api_response import ApiResponse
from browser_crawler.render.exchange import HEADER_NAME
from browser_crawler.render.lua.binding import LuaObject, Number, ScriptState, method
from browser_crawler.render.lua.values import Fault
from browser_crawler.render.usage import peak_memory

MAX_HEADER_BYTES = 256 * 1024
_STRINGS = "splash:set_result_header() arguments must be strings"
_PRINTABLE = re.compile(r"[\t\x20-\x7e]*")
# The server writes these, and wrong ones would break the connection for the client's next request.
_SET_BY_SERVER = FRAMING_HEADERS | {"connection"}


class ResultMethods(LuaObject, kind="splash"):
    def __init__(self, script: ScriptState) -> None:
        super().__init__(script)
        self._status = 200
        self._content_type = "text/plain; charset=utf-8"
        self._headers: dict[str, tuple[str, str]] = {}

    @method()
    def set_result_status_code(self, code: Number) -> None:
        """The reply's HTTP status, from 200 to 999"""
        if not 200 <= code <= 999 or code % 1:
            raise Fault("splash:set_result_status_code() argument must be a number 200 <= code <= 999", argument="code")
        self._status = int(code)

    @method()
    def set_result_content_type(self, content_type: str) -> None:
        """For a result that is a string or a number"""
        self.set_result_header("Content-Type", content_type)

    @method(name=_STRINGS, value=_STRINGS)
    def set_result_header(self, name: str, value: str) -> None:
        """A header of the reply"""
        if not (HEADER_NAME.fullmatch(name) and _PRINTABLE.fullmatch(value)):
            raise Fault("a header's name and value must be ascii, and on one line")
        if len(name + value) + sum(len(old + text) for old, text in self._headers.values()) > MAX_HEADER_BYTES:
            raise Fault(f"the reply's headers can have at most {MAX_HEADER_BYTES:,} bytes")
        if name.lower() == "content-type":
            self._content_type = value
        elif name.lower() not in _SET_BY_SERVER:
            self._headers[name.lower()] = name, value

    @method()
    def get_version(self) -> dict[str, Any]:
        """`splash`, `major`, `minor`, `python`, `chromium`, `webkit`; `qt`, `pyqt`, `sip`, `twisted` are `0.0.0`"""
        major, minor = map(int, SPLASH_VERSION.split("."))
        engine = {"chromium": self.tab.browser_version, "webkit": "537.36"}
        absent = dict.fromkeys(("qt", "pyqt", "sip", "twisted"), "0.0.0")
        python = platform.python_version()
        return {"splash": SPLASH_VERSION, "major": major, "minor": minor, "python": python, **engine, **absent}

    @method()
    def get_perf_stats(self) -> dict[str, float]:
        """`walltime` since the epoch; `cputime` and `maxrss` (bytes) of the server's own process"""
        return {"walltime": time.time(), "cputime": time.process_time(), "maxrss": peak_memory()}

    def reply(self, body: bytes, content_type: str | None) -> ApiResponse:
        if content_type is not None and (
            len(content_type) > MAX_HEADER_BYTES or not _PRINTABLE.fullmatch(content_type)
        ):
            content_type = "application/octet-stream"
        return ApiResponse(body, content_type or self._content_type, self._status, dict(self._headers.values()))
