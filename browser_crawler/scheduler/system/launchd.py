"""A launchd agent of the user's, on macOS."""

import os
import plistlib
import sys
from pathlib import Path
from time import sleep

from browser_crawler.errors import UsageError
from browser_crawler.files import write_atomic
from browser_crawler.scheduler.system.entry import ScheduleEntry, run_tool, tool_error

PROGRAM = "launchctl"
_GUARDED = ("Desktop", "Documents", "Downloads")
_STILL_UNLOADING = (5, 37)  # "Input/output error" and "Operation already in progress".
_UNLOAD_SECONDS = 30  # launchd gives a running job 20 s to end.


def text(entry: ScheduleEntry) -> str:
    agent = {
        "Label": entry.name,
        "ProgramArguments": [str(entry.python), *entry.arguments],
        "EnvironmentVariables": dict(entry.env),
        "StartInterval": entry.minutes * 60,
        "RunAtLoad": True,
    }
    return plistlib.dumps(agent, sort_keys=False).decode()


def install(entry: ScheduleEntry) -> list[str]:
    write_atomic(_file(entry.name), text(entry), mode=0o644)  # launchd refuses a file that others may write.
    was_loaded = not run_tool(PROGRAM, "bootout", f"{_domain()}/{entry.name}").returncode
    _bootstrap(entry.name, _UNLOAD_SECONDS if was_loaded else 3)
    notes = ["The agent runs while you are logged in."]
    if any(path.is_relative_to(Path.home() / folder) for folder in _GUARDED for path in (entry.home, entry.python)):
        notes.append(
            "macOS keeps background jobs out of Desktop, Documents and Downloads. Move the workspace and the program "
            f"elsewhere, or give {entry.python.resolve()} Full Disk Access."
        )
    return notes


def state(name: str) -> str | None:
    if not _file(name).exists():
        return None
    unknown = run_tool(PROGRAM, "print", f"{_domain()}/{name}").returncode
    return "not loaded; `bc schedule install` loads it" if unknown else "loaded"


def remove(name: str) -> None:
    run_tool(PROGRAM, "bootout", f"{_domain()}/{name}")
    _file(name).unlink()


def _bootstrap(name: str, tries: int) -> None:
    """Loads the agent. `bootout` returns before the old one has gone, and until then this is refused."""
    for left in reversed(range(tries)):
        if not (done := run_tool(PROGRAM, "bootstrap", _domain(), str(_file(name)))).returncode:
            return
        if not left or done.returncode not in _STILL_UNLOADING:
            raise tool_error(done)
        sleep(1)


def _file(name: str) -> Path:
    return Path.home() / "Library" / "LaunchAgents" / f"{name}.plist"


def _domain() -> str:
    if sys.platform == "win32":
        raise UsageError("launchd is a part of macOS. Leave out --with.")
    return f"gui/{os.getuid()}"
