"""Sends and receives the messages of a script's process."""

import os
import threading
from queue import SimpleQueue

from browser_crawler.render.lua import wire


class ServerPipe:
    def __init__(self) -> None:
        self._incoming, self._outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        # Lua's `io` must not reach the line.
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self._messages: SimpleQueue[bytes] = SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    def send(self, *message: object) -> None:
        self._outgoing.write(wire.frame(message))
        self._outgoing.flush()

    def receive(self) -> wire.Message:
        return wire.unframe(self._messages.get())

    def _listen(self) -> None:
        """Reads the server's messages in a thread.

        Lua runs without the GIL, so this sees the server die even while a script is stuck.
        """
        try:
            while head := self._incoming.read(wire.HEAD_BYTES):
                self._messages.put(self._incoming.read(int.from_bytes(head)))
        finally:
            os._exit(0)
