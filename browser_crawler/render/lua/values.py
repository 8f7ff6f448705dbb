"""Defines how Python holds Lua's values, in the server and in a script's process.

A table is a dict, or a list if it is marked as an array. A string is a str, with surrogates for bad bytes.
"""

from base64 import b64encode
from collections.abc import Callable
from typing import Any, NamedTuple

MAX_DEPTH = 100
TOO_DEEP = "Object is too deep or recursive"


class Binary(NamedTuple):
    data: bytes
    content_type: str


class Handle(NamedTuple):
    """An object that lives in the server."""

    kind: str
    number: int


class Callback(NamedTuple):
    """A function that lives in the script."""

    number: int


class AnyCase(dict[str, str]):
    """Becomes a table whose keys can be written in any case."""


class Fault(Exception):
    """Becomes a Lua error at the line of the call. If nothing catches it, the client gets `info`."""

    def __init__(self, message: str, **info: Any) -> None:
        super().__init__(message)
        self.message = message
        self.info = {"type": "SPLASH_LUA_ERROR", **info}


class Reraised(Fault):
    """An error of the script's own that is raised again. It keeps the details that it had."""


def text_of(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


def bytes_of(value: str | Binary) -> bytes:
    if isinstance(value, Binary):
        return value.data
    try:
        return value.encode(errors="surrogateescape")
    except UnicodeEncodeError:  # Half of a pair, which JavaScript and JSON allow.
        return value.encode(errors="replace")


def _refuse(handle: Handle) -> Any:
    raise Fault(f"{handle.kind} objects are not allowed")


def as_json(value: Any, on_handle: Callable[[Handle], Any] = _refuse) -> Any:
    """Converts a Lua value to JSON data. Raises Fault for what JSON can't hold."""
    match value:
        case Binary():
            return b64encode(value.data).decode()
        case Handle():
            return on_handle(value)
        case Callback():
            raise Fault("function objects are not allowed")
        case list():
            return [as_json(member, on_handle) for member in value]
        case dict():
            return {as_json(key): as_json(member, on_handle) for key, member in value.items()}
        case str():
            try:
                value.encode()
            except UnicodeEncodeError:
                raise Fault("a string is not valid UTF-8; use treat.as_binary or base64.encode") from None
    return value


def plain_text(text: str) -> str:
    """Returns the text. Pickle needs a function to call when one type is sent as another."""
    return text
