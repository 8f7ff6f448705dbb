"""Reads a request's arguments from its query or body."""

import json
import math
from collections.abc import Sequence
from typing import Any, TypeVar
from urllib.parse import parse_qsl

from browser_crawler.render.errors import BadOption, UnsupportedContentType, bad_argument
from browser_crawler.render.options import listed

Number = TypeVar("Number", int, float)

_JSON, _SCRIPT = "application/json", "application/javascript"


class Arguments:
    """Reads each argument as its type, or raises BadOption.

    Bytes that are not UTF-8 are kept as surrogates, so that a URL can have them.
    """

    def __init__(self, query: str) -> None:
        pairs = parse_qsl(query, keep_blank_values=True, errors="surrogateescape")
        self.values: dict[str, Any] = dict(reversed(pairs))

    def add_body(self, content_type: str | None, body: bytes) -> None:
        if _JSON in (content_type or "").lower():
            self.values |= _json_object(body)
        elif _SCRIPT in (content_type or "").lower():
            self.values["js_source"] = body.decode(errors="replace")
        else:
            raise UnsupportedContentType({"supported": [_SCRIPT, _JSON], "received": content_type})

    def get(self, name: str) -> Any:
        return self.values.get(name)

    def text(self, name: str) -> str | None:
        value = self.get(name)
        if value is not None and not isinstance(value, str):
            raise bad_argument(name, f"Argument {name!r} has a wrong type", required_type="str")
        return value

    def required(self, name: str) -> str:
        if (value := self.text(name)) is None:
            description = f"Required argument is missing: {name}"
            raise BadOption({"type": "argument_required", "argument": name, "description": description})
        return value

    def names(self, name: str) -> tuple[str, ...]:
        """Reads a list of names, given as text with commas or as a JSON list."""
        value = self.get(name)
        if isinstance(value, list) and all(isinstance(member, str) for member in value):
            return tuple(value)
        if value is not None and not isinstance(value, str):
            raise bad_argument(name, f"{name!r} should be either a comma-separated string or a JSON array of strings")
        return listed(value or "")

    def number(self, name: str, kind: type[Number], low: float, high: float, default: Number) -> Number:
        if self.get(name) is None:
            return default
        try:
            value = kind(self.get(name))
            if not math.isfinite(value):
                raise ValueError
        except (TypeError, ValueError, OverflowError):
            raise bad_argument(name, f"Argument {name!r} has a wrong type", required_type=kind.__name__) from None
        if not low <= value <= high:
            raise bad_argument(name, "Argument is out of the allowed range", min=low, max=high, value=value)
        return value

    def flag(self, name: str, default: bool = False) -> bool:
        return bool(self.number(name, int, 0, 1, int(default)))

    def choice(self, name: str, allowed: Sequence[str]) -> str:
        """Reads one of the `allowed` values. The first is the default."""
        value = self.get(name)
        if value is not None and value not in allowed:
            raise bad_argument(name, f"Invalid {name!r}: {value}", allowed=list(allowed), received=value)
        return value or allowed[0]


def _json_object(body: bytes) -> dict[str, Any]:
    try:
        value = json.loads(body)
        if not isinstance(value, dict):
            raise ValueError("The body must be a JSON object")
    except (ValueError, RecursionError) as error:
        raise BadOption({"type": "invalid_json", "description": "Can't decode JSON", "message": str(error)}) from None
    return value
