"""Copies values into and out of a Lua state."""

from typing import Any

from browser_crawler.render.lua import wire
from browser_crawler.render.lua.values import (
    MAX_DEPTH,
    TOO_DEEP,
    AnyCase,
    Binary,
    Callback,
    Fault,
    Handle,
    bytes_of,
    text_of,
)

MAX_VALUES = 1_000_000
MAX_HOLE = 10


class Tables:
    """Converts between Python values and Lua values. `objects` is the table that objects.lua returns."""

    def __init__(self, lua: Any, objects: Any) -> None:
        self._lua, self._objects = lua, fields_of(objects)
        self._describe, self._mark_array = objects[b"describe"], objects[b"array"]
        self._values_left = self._bytes_left = 0

    def pack(self, values: list[Any]) -> Any:
        """Puts the values in a table, as `table.pack` would."""
        return self._table({"n": len(values), **dict(enumerate(values, 1))}, -1)

    def unpack(self, packed: Any) -> list[Any]:
        # A small table that holds another many times over is a large one when copied.
        self._values_left, self._bytes_left = MAX_VALUES, wire.MAX_BYTES
        fields = fields_of(packed)
        return [self._read(fields.get(index), 0) for index in range(1, fields[b"n"] + 1)]

    def _write(self, value: Any, depth: int) -> Any:
        match value:
            case str():
                return bytes_of(value)
            case int() if abs(value) > 2**53:
                return float(str(value))
            case Binary():
                return self._objects[b"binary"](value.data, bytes_of(value.content_type))
            case Handle():
                return self._objects[b"proxy"](value.kind.encode(), value.number)
            case AnyCase():
                return self._objects[b"any_case"](self._table(value, depth))
            case dict():
                return self._table(value, depth)
            case list():
                return self._mark_array(self._table(dict(enumerate(value, 1)), depth))
        return value

    def _table(self, members: dict[Any, Any], depth: int) -> Any:
        if depth > MAX_DEPTH:
            raise Fault(TOO_DEEP)
        return self._lua.table_from(
            {self._write(key, 0): self._write(member, depth + 1) for key, member in members.items()}
        )

    def _read(self, value: Any, depth: int) -> Any:
        self._values_left -= 1
        self._bytes_left -= len(value) if isinstance(value, bytes) else 0
        if self._values_left < 0 or self._bytes_left < 0:
            raise wire.too_large()
        if isinstance(value, bytes):
            return text_of(value)
        if value is None or isinstance(value, int | float):
            return value
        # lupa gives a coroutine that has not started as a function.
        match b"thread" if type(value).__name__ == "_LuaCoroutineFunction" else self._describe(value):
            case b"function", number:
                return Callback(number)
            case b"proxy", kind, number:
                return Handle(kind.decode(), number)
            case b"binary", data, content_type:
                self._bytes_left -= len(data)
                return Binary(data, text_of(content_type))
            case b"table", is_array:
                if depth >= MAX_DEPTH:
                    raise Fault(TOO_DEEP)
                members = {self._key(key): self._read(member, depth + 1) for key, member in value.items()}
                return _array(members) if is_array else members
            case kind:
                raise Fault(f"{kind.decode()} objects are not allowed")

    def _key(self, key: Any) -> Any:
        if not isinstance(key, bytes | int | float):
            raise Fault("a table's keys must be strings or numbers: table and function objects are not allowed")
        return self._read(key, 0)


def fields_of(table: Any) -> dict[Any, Any]:
    """Returns a table's fields as a dict.

    While a coroutine is calling Python, lupa's `table[key]` also gives whatever lies on the main thread's stack.
    """
    return dict(table.items())


def _array(members: dict[Any, Any]) -> list[Any]:
    if not all(type(key) is int and key > 0 for key in members):
        raise Fault("an array's keys must be whole numbers from 1")
    array: list[Any] = []
    for key in sorted(members):
        if (hole := key - len(array) - 1) > MAX_HOLE:
            raise Fault(f"an array is too sparse: it has over {MAX_HOLE} holes in a row")
        array += [*[None] * hole, members[key]]
    return array
