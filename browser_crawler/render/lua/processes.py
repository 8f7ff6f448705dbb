"""Starts and stops the processes that run scripts. Only a process can be stopped during a slow `string.find`."""

import asyncio
import os
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import psutil

from browser_crawler.render.errors import ScriptError
from browser_crawler.render.lua import wire
from browser_crawler.render.options import Options

MAX_CPU_SECONDS = 5
MAX_IDLE = 4
_LOOK_SECONDS = 0.25
# What Python needs to start. The rest of the environment may hold secrets.
_INHERITED = ("SYSTEMROOT", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "PYTHONHOME", "TZ")


def script_failure(message: str) -> ScriptError:
    return ScriptError({"type": "LUA_ERROR", "message": f"Lua error: {message}"})


def has_lua() -> bool:
    """Tells whether lupa is installed. It is left out on a Python for which it has no wheel."""
    return find_spec("lupa") is not None


class Process:
    def __init__(self, child: asyncio.subprocess.Process, sandbox: bool) -> None:
        assert child.stdin
        assert child.stdout
        self.child, self._outgoing, self._incoming, self._sandbox = child, child.stdin, child.stdout, sandbox
        self.reusable = False
        self.bytes_read = 0

    def send(self, *message: Any) -> None:
        """Sends a message to the process. Raises Fault if it is too large."""
        self._outgoing.write(wire.frame(message))

    async def receive(self) -> wire.Message:
        """Returns the process's next message. Raises ScriptError if the script has ended in one."""
        try:
            size = int.from_bytes(await self._head())
            if size > wire.MAX_BYTES:
                raise script_failure(wire.TOO_MUCH_MEMORY)
            message = wire.unframe(await self._incoming.readexactly(size))
        except asyncio.IncompleteReadError:
            raise script_failure("the script's process has ended") from None
        self.bytes_read += size
        # Outside the sandbox a script can change its process.
        self.reusable = self._sandbox and message[0] in ("result", "failed")
        if message[0] in ("failed", "stopped"):
            raise ScriptError(message[1])
        return message

    def kill(self) -> None:
        self._outgoing.close()
        with suppress(ProcessLookupError):
            self.child.kill()

    async def _head(self) -> bytes:
        """Reads the next message's length. The limit is on CPU time, so that a busy machine fails no script."""
        first = None
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(_LOOK_SECONDS if self._sandbox else None):
                    return await self._incoming.readexactly(wire.HEAD_BYTES)
            with suppress(psutil.Error):
                # On Windows, a virtual environment's python.exe only starts the real one.
                top = psutil.Process(self.child.pid)
                family = [top, *top.children()] if sys.platform == "win32" else [top]
                used = sum(sum(member.cpu_times()[:2]) for member in family)
                first = used if first is None else first
                if used - first > MAX_CPU_SECONDS:
                    raise script_failure(wire.TOO_MUCH_CPU)


class ProcessPool:
    """Lends processes to scripts, and keeps a spare one ready."""

    def __init__(self, options: Options, roles: dict[str, dict[str, str]]) -> None:
        self._options, self._roles = options, roles
        self._idle: list[Process] = []
        self._alive: set[Process] = set()
        self._spare: asyncio.Task[None] | None = None

    def warm_up(self) -> None:
        async def add() -> None:
            with suppress(OSError):  # The request that needs one reports it.
                self._idle.insert(0, await self._start())

        if has_lua() and not self._idle and (self._spare is None or self._spare.done()):
            self._spare = asyncio.create_task(add())

    @asynccontextmanager
    async def process(self) -> AsyncIterator[Process]:
        self._alive = {process for process in self._alive if process.child.returncode is None}
        self._idle = [process for process in self._idle if process in self._alive]
        process = self._idle.pop() if self._idle else await self._start()
        process.reusable, process.bytes_read = False, 0
        self.warm_up()
        try:
            yield process
        finally:
            if process.reusable and len(self._idle) < MAX_IDLE:
                self._idle.append(process)
            else:
                process.kill()

    async def close(self) -> None:
        if self._spare:
            await self._spare
        for process in self._alive:
            process.kill()
        await asyncio.gather(*(process.child.communicate() for process in self._alive))

    async def _start(self) -> Process:
        environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        environment["PYTHONPATH"] = os.pathsep.join(map(_folder_of, ("browser_crawler", "lupa")))
        command = sys.executable, "-S", "-P", "-m", f"{__package__}.child"
        pipe = asyncio.subprocess.PIPE
        child = await asyncio.create_subprocess_exec(*command, stdin=pipe, stdout=pipe, env=environment)
        options = self._options
        process = Process(child, options.lua_sandbox)
        self._alive.add(process)
        settings = {"package_path": options.lua_package_path, "allowed_modules": options.lua_allowed_modules}
        process.send("setup", self._roles, {"sandbox": options.lua_sandbox, **settings})
        return process


def _folder_of(package: str) -> str:
    spec = find_spec(package)
    assert spec
    assert spec.origin
    return str(Path(spec.origin).parents[1])
