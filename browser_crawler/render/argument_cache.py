"""Stores arguments for `save_args` and `load_args`, so that a client sends a large one only once."""

import hashlib
import json
from collections import OrderedDict
from typing import Any

from browser_crawler.files import MEGABYTE
from browser_crawler.render.arguments import Arguments
from browser_crawler.render.errors import ExpiredArguments, bad_argument
from browser_crawler.render.exchange import HEADER_NAME
from browser_crawler.render.options import listed

MAX_BYTES = 256 * MEGABYTE


class ArgumentCache:
    """Keeps values by their hash. They are kept as JSON, so that no request can change what another one loads."""

    def __init__(self, max_entries: int) -> None:
        self._max_entries = max_entries or float("inf")
        self._entries: OrderedDict[str, bytes] = OrderedDict()
        self._bytes = 0

    def __len__(self) -> int:
        return len(self._entries)

    def clear(self) -> None:
        self._entries.clear()
        self._bytes = 0

    def load(self, arguments: Arguments) -> None:
        wanted = _hashes(arguments.get("load_args"))
        if expired := [name for name, key in wanted.items() if key not in self._entries]:
            raise ExpiredArguments({"expired": expired})
        values = {key: json.loads(self._entries[key]) for key in dict.fromkeys(wanted.values())}
        for name, key in wanted.items():
            self._entries.move_to_end(key)
            arguments.values[name] = values[key]

    def save(self, arguments: Arguments) -> str:
        """Stores the named arguments, and returns the text of X-Splash-Saved-Arguments."""
        names = dict.fromkeys(arguments.names("save_args"))
        if not all(map(HEADER_NAME.fullmatch, names)):
            raise bad_argument("save_args", "'save_args' holds a name that can't be sent back in a header")
        return ";".join(f"{name}={self._add(arguments.get(name))}" for name in names)

    def _add(self, value: Any) -> str:
        data = json.dumps(value, sort_keys=True, ensure_ascii=False).encode(errors="surrogatepass")
        key = hashlib.sha1(data, usedforsecurity=False).hexdigest()
        self._bytes += len(data) - len(self._entries.pop(key, b""))
        self._entries[key] = data
        while len(self._entries) > self._max_entries or self._bytes > MAX_BYTES:
            self._bytes -= len(self._entries.popitem(last=False)[1])
        return key


def _hashes(value: Any) -> dict[str, str]:
    if value is None:
        return {}
    if isinstance(value, str) and all("=" in pair for pair in listed(value, ";")):
        return dict(pair.partition("=")[::2] for pair in listed(value, ";"))
    if isinstance(value, dict) and all(isinstance(key, str) for key in value.values()):
        return value
    raise bad_argument("load_args", "'load_args' should be either name=hash pairs with ';' between, or a JSON object")
