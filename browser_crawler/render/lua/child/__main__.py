"""Runs one script after another, each in a Lua state of its own."""

import gc
import os
import signal

from browser_crawler.render.lua.child.interpreter import Interpreter
from browser_crawler.render.lua.child.pipe import ServerPipe


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group, and is for the server.
    pipe = ServerPipe()
    _, members, settings = pipe.receive()
    while True:
        Interpreter(pipe, members, **settings).run()
        gc.collect()


if __name__ == "__main__":
    try:
        main()
    except BrokenPipeError:
        os._exit(0)
