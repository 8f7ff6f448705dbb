"""Turns the end of a script into a response body, or into the `info` of a ScriptError."""

import json
import re
from typing import Any

from browser_crawler.render.lua import wire
from browser_crawler.render.lua.values import Binary, Fault, as_json, bytes_of

OUT_OF_MEMORY = b"not enough memory"  # Lua's own words.

_POSITION = re.compile(r'(\[string ".*?"\]|[\w./-]+):(\d+): (.*)', re.DOTALL)
_EARLIER_POSITIONS = re.compile(r'(?:\[string ".*?"\]:\d+: )*')
_LONGEST = 100_000
_REMEMBERED = 100


def body_of(results: list[Any]) -> tuple[bytes, str | None]:
    """Returns the body for a result, and its content type unless the script may choose one. Raises Fault."""
    value = results[0] if len(results) == 1 else results or ""
    if isinstance(value, Binary):
        return value.data, value.content_type
    if isinstance(value, list | dict):
        return json.dumps(as_json(value)).encode(), "application/json"
    return str(as_json(value)).encode(), None


class Errors:
    """Remembers the details of the errors that the API raised, since a Lua error is only text."""

    def __init__(self) -> None:
        self._raised: dict[str, dict[str, Any]] = {}

    def remember(self, fault: Fault) -> None:
        self._raised[_readable(bytes_of(fault.message))] = fault.info
        if len(self._raised) > _REMEMBERED:
            del self._raised[next(iter(self._raised))]

    def info(self, error: bytes, kind: str) -> dict[str, Any]:
        message = bare = wire.TOO_MUCH_MEMORY if error == OUT_OF_MEMORY else _readable(error)
        info: dict[str, Any] = {"type": kind}
        if found := _POSITION.match(message):
            info |= {"source": found[1], "line_number": int(found[2]), "error": _EARLIER_POSITIONS.sub("", found[3], 1)}
            bare = found[3]
        while bare not in self._raised and (found := _POSITION.match(bare)):  # It was caught and raised again.
            bare = found[3]
        if kind == "LUA_ERROR":
            info |= self._raised.get(bare, {})
        return info | {"message": f"Lua error: {message}" if info["type"] == "LUA_ERROR" else message}


def _readable(text: bytes) -> str:
    return text[:_LONGEST].decode(errors="replace")
