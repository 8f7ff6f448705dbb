"""Checks for the Enter key without blocking."""

import os
import sys

if sys.platform == "win32":
    import ctypes
    import msvcrt
    from ctypes import wintypes

    def at_terminal() -> bool:
        """Tells whether input comes from a terminal. `isatty` is not enough, because it is true of NUL too."""
        if not sys.stdin:
            return False
        handle = wintypes.HANDLE(msvcrt.get_osfhandle(sys.stdin.fileno()))
        return bool(ctypes.windll.kernel32.GetConsoleMode(handle, ctypes.byref(wintypes.DWORD())))

    def enter_pressed() -> bool:
        while at_terminal() and msvcrt.kbhit():
            if msvcrt.getwch() in "\r\n":
                return True
        return False

else:
    import select

    def at_terminal() -> bool:
        return os.isatty(0)

    def enter_pressed() -> bool:
        """Tells whether Enter was pressed.

        A line from a pipe counts, but the pipe's end does not: nobody has seen the window yet.
        """
        for _ in range(4096):
            if not (sys.stdin and select.select([0], [], [], 0)[0]) or not (byte := os.read(0, 1)):
                break
            if byte == b"\n":
                return True
        return False


def forget_typing() -> None:
    """Discards what has been typed so far. An Enter pressed while the page loaded must not close it."""
    while at_terminal() and enter_pressed():
        pass
