"""Spells our command as this user can type it. On many machines, a plain `bc` starts the calculator."""

import os
import shlex
import shutil
import sys
from pathlib import Path

_NAMES = ("bc", "browser-crawler")


def own_command(*, public: bool = False) -> str:
    """Returns the words that start this program, such as `./install.sh` or `.venv/bin/bc`.

    A `public` spelling, for a page that may be published, names no folder of this machine.
    """
    program, *rest = _words()
    if public and Path(program).parent != Path():
        program = "./install.sh" if Path(program).name == "install.sh" else Path(program).name
        program = "browser-crawler" if Path(program).stem in _NAMES else program
    if sys.platform == "win32":
        return " ".join([f'"{program}"' if " " in program else program, *rest])
    return shlex.join([program, *rest])


def _words() -> list[str]:
    if script := os.environ.get("BC_STARTED_AS"):  # Set by install.sh.
        return [script if os.sep in script or shutil.which(script) else f"./{script}"]
    started = sys.argv[0] if sys.argv else ""
    if Path(started).stem in _NAMES:
        return [_shortest(started)]
    return [_shortest(sys.executable), "-m", "browser_crawler"]


def _shortest(program: str) -> str:
    path = Path(program)
    name = path.name.removesuffix(".exe")
    found = shutil.which(name)
    # By folder, since a virtual environment's Python is a link to the system's.
    return name if found and Path(found).parent.resolve() == path.parent.resolve() else program
