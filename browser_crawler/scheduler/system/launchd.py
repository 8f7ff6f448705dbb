"""A launchd agent of the user's, on macOS."""

import os
import plistlib
import sys
from pathlib import Path

from browser_crawler.files import write_atomic
from browser_crawler.scheduler.system.entry import ScheduleEntry, run_tool, run_tool_checked

PROGRAM = "launchctl"
_GUARDED = ("Desktop", "Documents", "Downloads")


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
    run_tool(PROGRAM, "bootout", f"{_domain()}/{entry.name}")
    run_tool_checked(PROGRAM, "bootstrap", _domain(), str(_file(entry.name)))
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


def _file(name: str) -> Path:
    return Path.home() / "Library" / "LaunchAgents" / f"{name}.plist"


def _domain() -> str:
    assert sys.platform != "win32"
    return f"gui/{os.getuid()}"
