"""Runs one script in its own Lua state, as the server's messages direct."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NoReturn

from lupa import lua52  # type: ignore[import-untyped]

from browser_crawler.render.lua import wire
from browser_crawler.render.lua.child.libraries import FUNCTIONS
from browser_crawler.render.lua.child.outcome import OUT_OF_MEMORY, Errors, body_of
from browser_crawler.render.lua.child.pipe import ServerPipe
from browser_crawler.render.lua.child.tables import Tables, fields_of
from browser_crawler.render.lua.values import Fault, Handle, Reraised, bytes_of, text_of

MAX_INSTRUCTIONS = 10_000_000
MAX_HEAP_BYTES = 100_000 * 1024

_SOURCES = {path.stem: path.read_bytes() for path in Path(__file__).parent.glob("*.lua")}


class Interpreter:
    def __init__(
        self,
        pipe: ServerPipe,
        members: dict[str, dict[str, str]],
        sandbox: bool,
        package_path: tuple[str, ...],
        allowed_modules: tuple[str, ...],
    ) -> None:
        self._pipe, self._package_path, self._errors = pipe, package_path, Errors()
        self._heap = MAX_HEAP_BYTES if sandbox else 0
        self._main, self._phase, self._over = 0, "LUA_INIT_ERROR", False
        self._lua: Any = lua52.LuaRuntime(
            encoding=None, register_eval=False, register_builtins=False, attribute_filter=_deny, max_memory=0
        )
        host = self._lua.table_from(
            {b"call": self._call, b"library": self._library, b"module": self._module, b"overrun": self._overrun}
        )
        threads = self._load("threads", host, MAX_INSTRUCTIONS if sandbox else None)
        objects = self._load("objects", host, threads)
        self._tables = Tables(self._lua, objects)
        self._threads, self._function = fields_of(threads), objects[b"function_of"]
        settings = self._tables.pack([members, sandbox, dict.fromkeys(allowed_modules, True)])
        objects[b"define"](settings[1])
        seed = int.from_bytes(os.urandom(3))
        self._environment = self._load("environment", host, threads, objects, settings[2], settings[3], seed)

    def run(self) -> None:
        while not self._over:
            self._obey(self._pipe.receive())

    def _load(self, name: str, *arguments: Any) -> Any:
        return self._lua.globals()[b"load"](_SOURCES[name], b"=splash")(*arguments)

    def _obey(self, message: wire.Message) -> None:
        try:
            match message:
                case "main", thread, source, arguments:
                    self._begin(thread, bytes_of(source), arguments)
                case "start", thread, callback, arguments:
                    self._threads[b"create"](thread, self._function(callback.number))
                    self._step(thread, self._tables.pack(arguments))
                case "resume", thread, reply:
                    self._step(thread, self._reply(lambda: reply))
        except MemoryError:
            self._stop(wire.TOO_MUCH_MEMORY.encode())

    def _begin(self, thread: int, source: bytes, arguments: dict[str, Any]) -> None:
        with self._limited(self._heap):
            chunk, error = self._threads[b"compile"](source, self._environment)
        if chunk:
            self._threads[b"create"](thread, chunk)
            state, error = self._resume(thread, self._tables.pack([]))
        if not chunk or state != b"returned":
            return self._end("failed", self._errors.info(error, self._phase))
        main = self._environment[b"main"]
        if main is None:
            return self._end("failed", {"type": "MAIN_NOT_FOUND_ERROR", "message": "'main' function is not found"})
        if lua52.lua_type(main) != "function":
            return self._end("failed", {"type": "BAD_MAIN_ERROR", "message": "'main' is not a function"})
        try:
            packed = self._tables.pack([Handle("splash", 0), arguments])
        except Fault as fault:
            return self._end("failed", {"type": self._phase, "message": f"The arguments can't be passed: {fault}"})
        self._lua.globals()[b"rawset"](packed[1], b"args", packed[2])
        self._main, self._phase = thread, "LUA_ERROR"
        self._threads[b"create"](thread, main)
        return self._step(thread, packed)

    def _resume(self, thread: int, packed: Any) -> Any:
        with self._limited(self._heap):
            return self._threads[b"resume"](thread, packed)

    def _step(self, thread: int, packed: Any) -> None:
        state, value = self._resume(thread, packed)
        while state == b"suspended":
            try:
                return self._pipe.send("suspend", self._tables.unpack(value))
            except Fault as fault:
                state, value = self._resume(thread, self._failure(fault))
        if thread != self._main:
            if (state, value) == (b"failed", OUT_OF_MEMORY):
                self._stop(value)
            return self._pipe.send("done", text_of(value[: wire.MAX_BYTES // 64]) if state == b"failed" else None)
        if state == b"failed":
            return self._end("failed", self._errors.info(value, self._phase))
        try:
            return self._end("result", *body_of(self._tables.unpack(value)))
        except Fault as fault:
            kind = "LUA_CONVERT_ERROR" if fault.info["type"] == "LUA_CONVERT_ERROR" else "BAD_MAIN_ERROR"
            return self._end("failed", {"type": kind, "message": f"'main' returned a bad result: {fault}"})

    def _end(self, *message: Any) -> None:
        self._pipe.send(*message)
        self._over = True

    def _call(self, request: Any) -> Any:
        def ask() -> Any:
            self._pipe.send("call", self._tables.unpack(request))
            while (message := self._pipe.receive())[0] != "reply":
                self._obey(message)
            return message[1]

        return self._reply(ask)

    def _library(self, name: bytes, arguments: Any) -> Any:
        return self._reply(lambda: FUNCTIONS[name.decode()](*self._tables.unpack(arguments)))

    def _module(self, name: bytes) -> bytes | None:
        for pattern in self._package_path:
            with suppress(OSError, ValueError):
                path = Path(pattern.replace("?", text_of(name).replace(".", os.sep)))
                return path.read_bytes().removeprefix(b"\xef\xbb\xbf")
        return None

    def _reply(self, answer: Callable[[], list[Any] | Fault]) -> Any:
        # Running out of memory would jump over Python's frames. Lua's next allocation fails instead.
        with self._limited(0):
            try:
                reply = answer()
                return self._failure(reply) if isinstance(reply, Fault) else self._tables.pack(reply)
            except Fault as fault:
                return self._failure(fault)

    def _failure(self, fault: Fault) -> Any:
        if not isinstance(fault, Reraised):
            self._errors.remember(fault)
        return self._lua.table_from({b"fault": bytes_of(fault.message)})

    @contextmanager
    def _limited(self, heap: int) -> Iterator[None]:
        before = self._lua.get_max_memory()
        self._lua.set_max_memory(heap)
        try:
            yield
        finally:
            self._lua.set_max_memory(before)

    def _overrun(self, position: bytes) -> NoReturn:
        self._stop(position + wire.TOO_MUCH_CPU.encode())

    def _stop(self, error: bytes) -> NoReturn:
        """Ends the script in a way that no `pcall` can catch."""
        self._pipe.send("stopped", self._errors.info(error, self._phase))
        os._exit(0)


def _deny(owner: object, name: object, is_setting: bool) -> NoReturn:
    raise AttributeError("access denied")
