"""Spells our command as this user can type it. On many machines, a plain `bc` starts the calculator."""

import os
import re
import shlex
import shutil
import sys
from pathlib import Path

_NAMES = ("bc", "browser-crawler")
_SCRIPTS = {"install.sh": "./install.sh", "install.cmd": ".\\install.cmd"}
_SUGGESTED = re.compile(r"(?:(?<=`)|(?<=Next: ))bc(?= [a-z])")


def own_command(*, public: bool = False) -> str:
    """Returns the words that start this program, such as `./install.sh` or `.venv/bin/bc`.

    A `public` spelling, for a page that may be published, names no folder of this machine.
    """
    program, *rest = _words()
    if public and Path(program).parent != Path():
        program = _SCRIPTS.get(Path(program).name, Path(program).name)
        program = "browser-crawler" if Path(program).stem in _NAMES else program
    if sys.platform == "win32":
        return " ".join([f'"{program}"' if " " in program else program, *rest])
    return shlex.join([program, *rest])


def respell(message: str) -> str:
    """Spells the commands that a message of ours suggests. It is not for crawled text, nor for text to be stored."""
    return _SUGGESTED.sub(lambda _: own_command(), message)


def started_as() -> str | None:
    """Returns the script or the command that the user started, or None if they started Python."""
    if script := os.environ.get("BC_STARTED_AS"):  # Set by the install scripts, and for a scheduled run.
        return script if shutil.which(script) else _SCRIPTS.get(script, script)
    started = sys.argv[0] if sys.argv else ""
    return _shortest(started) if Path(started).stem in _NAMES else None


def _words() -> list[str]:
    if program := started_as():
        return [program]
    return [_shortest(sys.executable.replace("pythonw.exe", "python.exe")), "-m", "browser_crawler"]


def _shortest(program: str) -> str:
    path = Path(program)
    name = path.name.removesuffix(".exe")
    found = shutil.which(name)
    # By folder, since a virtual environment's Python is a link to the system's.
    return name if found and Path(found).parent.resolve() == path.parent.resolve() else program
