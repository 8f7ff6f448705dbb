"""Defines the API's errors. Clients match a class's name, status and description, so these must not change."""

from typing import Any, ClassVar


class ApiError(Exception):
    status: ClassVar[int]
    description: ClassVar[str]
    headers: ClassVar[dict[str, str]] = {}

    def __init__(self, info: Any) -> None:
        super().__init__(info)
        self.info = info

    @property
    def body(self) -> dict[str, Any]:
        return {"error": self.status, "type": type(self).__name__, "description": self.description, "info": self.info}


class BadOption(ApiError):
    status, description = 400, "Incorrect HTTP API arguments"


class ScriptError(ApiError):
    status, description = 400, "Error happened while executing Lua script"


class Unauthorized(ApiError):
    status, description = 401, "A user name and password are required"
    headers: ClassVar = {"WWW-Authenticate": 'Basic realm="browser-crawler", charset="UTF-8"'}


class Forbidden(ApiError):
    status, description = 403, "The request is not allowed"


class RequestTooLarge(ApiError):
    status, description = 413, "The request is too large"


class UnsupportedContentType(ApiError):
    status, description = 415, "Request Content-Type is not supported"


class ExpiredArguments(ApiError):
    status, description = 498, "Arguments stored with ``save_args`` are expired"


class InternalError(ApiError):
    status, description = 500, "Unhandled internal error"


class RenderError(ApiError):
    status, description = 502, "Error rendering page"


class QueueFull(ApiError):
    status, description = 503, "Too many requests are waiting"
    headers: ClassVar = {"Retry-After": "5"}


class BrowserUnavailable(ApiError):
    status, description = 503, "The browser is not answering"
    headers: ClassVar = {"Retry-After": "5"}


class GlobalTimeoutError(ApiError):
    status, description = 504, "Timeout exceeded rendering page"


def bad_argument(argument: str, description: str, **extras: Any) -> BadOption:
    return BadOption({"type": "bad_argument", "argument": argument, "description": description, **extras})
