"""A systemd user timer and its service."""

import getpass
import os
import re
import shutil
from pathlib import Path

from browser_crawler.errors import CrawlerError
from browser_crawler.files import write_atomic
from browser_crawler.scheduler.system.entry import ScheduleEntry, clock_step, run_tool, run_tool_checked

PROGRAM = "systemctl"

_SERVICE = """\
[Unit]
Description=browser-crawler: do what is due

[Service]
Type=oneshot
ExecStart={command}
Environment={variables}
# A stop goes to the run alone, which closes its browser in order.
KillMode=mixed
TimeoutStartSec=6h
Nice=10
"""
_TIMER = """\
[Unit]
Description=browser-crawler: a tick every {minutes} min

[Timer]
{when}
AccuracySec=1s

[Install]
WantedBy=timers.target
"""


def is_running() -> bool:
    """Tell whether this user has a service manager. A container, WSL 1 or a shell after `su` has none."""
    return bool(shutil.which(PROGRAM)) and not run_tool(PROGRAM, "--user", "show-environment").returncode


def text(entry: ScheduleEntry) -> str:
    return "\n".join(f"# {path}\n{content}" for path, content in _units(entry).items())


def install(entry: ScheduleEntry) -> list[str]:
    run_tool_checked(PROGRAM, "--user", "show-environment")  # Before any file is written.
    for path, content in _units(entry).items():
        write_atomic(path, content)
    for verb in (["daemon-reload"], ["enable", f"{entry.name}.timer"], ["restart", f"{entry.name}.timer"]):
        run_tool_checked(PROGRAM, "--user", *verb)
    if _lingers():
        return []
    return [f"The timer stops when you log out. To keep it going: loginctl enable-linger {getpass.getuser()}"]


def state(name: str) -> str | None:
    if not _unit(name, "timer").exists():
        return None
    if run_tool(PROGRAM, "--user", "is-active", f"{name}.timer").returncode:
        return "not active; `bc schedule install` starts it"
    return "active" if _lingers() else "active while you are logged in"


def remove(name: str) -> None:
    running = is_running()
    if running:
        run_tool_checked(PROGRAM, "--user", "disable", "--now", f"{name}.timer")
    for kind in ("timer", "service"):
        _unit(name, kind).unlink(missing_ok=True)
    if running:
        run_tool_checked(PROGRAM, "--user", "daemon-reload")
        run_tool(PROGRAM, "--user", "reset-failed", f"{name}.service")


def _unit(name: str, kind: str) -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "systemd" / "user" / f"{name}.{kind}"


def _units(entry: ScheduleEntry) -> dict[Path, str]:
    minutes, words = entry.minutes, [str(entry.python), *entry.arguments]
    if re.search(r"""["'\\$]""", words[0]):  # systemd takes these in an argument, but not in the program's path.
        words.insert(0, "/usr/bin/env")
    command = " ".join(_quote(word).replace("$", "$$") for word in words)
    variables = " ".join(_quote(f"{name}={value}") for name, value in entry.env.items())
    if clock_step(minutes) != minutes:
        when = f"OnActiveSec=1s\nOnUnitActiveSec={minutes}min"
    else:  # On the clock, so that a tick falls on the edition's hour.
        when = f"OnCalendar={f'*:0/{minutes}' if minutes < 60 else f'0/{minutes // 60}:00'}\nPersistent=true"
    return {
        _unit(entry.name, "service"): _SERVICE.format(command=command, variables=variables),
        _unit(entry.name, "timer"): _TIMER.format(minutes=minutes, when=when),
    }


def _quote(word: str) -> str:
    escaped = word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%")
    return escaped if re.fullmatch(r"[\w/.=:-]+", word) else f'"{escaped}"'


def _lingers() -> bool:
    try:
        return b"Linger=yes" in run_tool("loginctl", "show-user", getpass.getuser(), "--property=Linger").stdout
    except CrawlerError:
        return False
