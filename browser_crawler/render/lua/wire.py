"""Encodes the messages between the server and a script's process: a length, then a pickled tuple.

| To the process              | Its answer, after any number of `call`s                     |
| `setup`, members, settings  | none                                                        |
| `main`, thread, source, args| `suspend`, request; `result`, body, type; `failed`, info    |
| `start`, thread, callback   | `suspend`, request; `done`, error or None                   |
| `resume`, thread, reply     | as for the message that began the thread                    |

A `call` is answered by `reply`, and threads may `start` before that comes. `stopped` ends the process at any time.
"""

import io
import pickle
from typing import Any

from browser_crawler.render.lua import values

Message = tuple[Any, ...]

HEAD_BYTES = 4
MAX_BYTES = 64 * 1024 * 1024
TOO_MUCH_CPU, TOO_MUCH_MEMORY = "script uses too much CPU", "script uses too much memory"

_CLASSES = ("AnyCase", "Binary", "Callback", "Fault", "Handle", "Reraised", "plain_text")


class _Writer(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """Sends a subclass of str, such as a translatable phrase, as plain text."""
        return (values.plain_text, (value[:],)) if isinstance(value, str) else NotImplemented


class _Reader(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if module != values.__name__ or name not in _CLASSES:
            raise pickle.UnpicklingError(f"{module}.{name} is not a Lua value")
        return getattr(values, name)


def frame(message: Message) -> bytes:
    buffer = io.BytesIO()
    _Writer(buffer).dump(message)
    data = buffer.getvalue()
    if len(data) > MAX_BYTES:
        raise too_large()
    return len(data).to_bytes(HEAD_BYTES) + data


def unframe(data: bytes) -> Message:
    return tuple(_Reader(io.BytesIO(data)).load())


def too_large() -> values.Fault:
    return values.Fault(f"{TOO_MUCH_MEMORY}: the value is too large to pass", type="LUA_CONVERT_ERROR")
