"""Implements the timer object, and the methods of `splash` that run a function later or for a limited time."""

import asyncio
from contextlib import suppress

from browser_crawler.render.lua.binding import LuaObject, Number, ScriptState, at_least_zero, method
from browser_crawler.render.lua.threads import Thread
from browser_crawler.render.lua.values import Callback, Reraised

_AT_ONCE = Number(0)


class TimerMethods(LuaObject, kind="splash"):
    @method(named=False)
    def call_later(self, callback: Callback, delay: Number = _AT_ONCE) -> "LuaTimer":
        """Runs a function after `delay` seconds, once the script is suspended; a [timer](#timer)"""
        return LuaTimer(self.script, callback, at_least_zero(delay, "delay"))

    @method(suspends=True, named=False)
    async def with_timeout(self, func: Callback, timeout: Number) -> bool | tuple[None, str]:
        """True and the function's results; or nil and `timeout_over` or its error. A late one is never resumed"""
        deadline = asyncio.get_running_loop().time() + at_least_zero(timeout, "timeout")
        thread = self.script.threads.start(func)
        try:
            await thread.paused.wait()
            with suppress(TimeoutError):
                async with asyncio.timeout_at(deadline):
                    await thread.ended.wait()
        finally:
            thread.abandon()
        if not thread.ended.is_set():
            return None, "timeout_over"
        return True if thread.error is None else (None, thread.error)


class LuaTimer(LuaObject, kind="timer"):
    def __init__(self, script: ScriptState, callback: Callback, delay: float) -> None:
        super().__init__(script)
        self._thread: Thread | None = None
        self._cancelled = False
        script.threads.spawn(self._fire(callback, delay))

    @method()
    def cancel(self) -> None:
        """Keeps its function from starting"""
        if self.is_pending():
            self._cancelled = True
            if self._thread:
                self._thread.abandon()

    @method()
    def is_pending(self) -> bool:
        """Whether it has yet to start"""
        return not (self._cancelled or (self._thread and self._thread.begun))

    @method()
    def reraise(self) -> None:
        """Raises the error of its function, if there was one"""
        if self._thread and self._thread.error is not None:
            raise Reraised(self._thread.error)

    async def _fire(self, callback: Callback, delay: float) -> None:
        await asyncio.sleep(delay)
        if not self._cancelled:
            self._thread = self.script.threads.start(callback)
