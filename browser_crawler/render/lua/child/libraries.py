"""Implements the parts of the Lua modules `json`, `base64` and `treat` that need Python."""

import base64
import json
from collections.abc import Callable
from typing import Any

from browser_crawler.render.lua.values import Binary, Fault, as_json, bytes_of, text_of


def _string(value: Any, function: str) -> bytes:
    if not isinstance(value, str | Binary):
        kind = "SPLASH_LUA_ERROR" if function.startswith("json.") else "LUA_ERROR"
        raise Fault(f"{function} argument must be a string or a binary object", type=kind)
    return bytes_of(value)


def _json_encode(value: Any = None, *_: Any) -> list[Any]:
    return [json.dumps(as_json(value))]


def _json_decode(text: Any = None, *_: Any) -> list[Any]:
    try:
        return [json.loads(_string(text, "json.decode"))]
    except (ValueError, RecursionError) as error:
        raise Fault(f"json.decode argument is not valid JSON: {error}") from None


def _base64_encode(data: Any = None, *_: Any) -> list[Any]:
    return [base64.b64encode(_string(data, "base64.encode"))]


def _base64_decode(text: Any = None, *_: Any) -> list[Any]:
    try:
        return [base64.b64decode(_string(text, "base64.decode"))]
    except ValueError as error:
        raise Fault(f"base64.decode argument is not valid base64: {error}", type="LUA_ERROR") from None


def _as_binary(data: Any = None, content_type: Any = None, *_: Any) -> list[Any]:
    usual = data.content_type if isinstance(data, Binary) else "application/octet-stream"
    kind = usual if content_type is None else text_of(_string(content_type, "treat.as_binary"))
    return [Binary(_string(data, "treat.as_binary"), kind)]


def _as_string(binary: Any = None, *_: Any) -> list[Any]:
    return list(binary) if isinstance(binary, Binary) else [_string(binary, "treat.as_string")]


FUNCTIONS: dict[str, Callable[..., list[Any]]] = {
    "json.encode": _json_encode,
    "json.decode": _json_decode,
    "base64.encode": _base64_encode,
    "base64.decode": _base64_decode,
    "treat.as_binary": _as_binary,
    "treat.as_string": _as_string,
}
