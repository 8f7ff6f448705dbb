"""One line in the user's crontab, known by the comment at its end. Other lines are kept byte for byte."""

import os
import shlex

from browser_crawler.scheduler.system.entry import ScheduleEntry, clock_step, run_tool, run_tool_checked, tool_error

PROGRAM = "crontab"


def text(entry: ScheduleEntry) -> str:
    step = clock_step(entry.minutes)
    when = f"*/{step} * * * *" if step < 60 else f"0 */{step // 60} * * *"
    variables = [f"{name}={_quote(value)}" for name, value in entry.env.items()]
    command = " ".join([*variables, *map(_quote, [str(entry.python), *entry.arguments])])
    # The run keeps its own log, and cron would mail any output.
    return f"{when} {command} >/dev/null 2>&1 # {entry.name}\n"


def install(entry: ScheduleEntry) -> list[str]:
    _write([*_others(entry.name), os.fsencode(text(entry).rstrip())])
    return []


def state(name: str) -> str | None:
    line = next((line for line in _lines() if _is_ours(line, name)), None)
    if line is None:
        return None
    return "commented out" if line.lstrip().startswith(b"#") else f"at {os.fsdecode(b' '.join(line.split()[:5]))}"


def remove(name: str) -> None:
    _write(_others(name))


def _quote(word: str) -> str:
    """Quote a word for a crontab line.

    cron ends a command at a bare %. Its versions differ on two backslashes, so empty quotes follow each.
    """
    return shlex.quote(word).replace("\\", "\\''").replace("%", "\\%")


def _is_ours(line: bytes, name: str) -> bool:
    return line.rstrip().endswith(f"# {name}".encode())


def _others(name: str) -> list[bytes]:
    return [line for line in _lines() if not _is_ours(line, name)]


def _lines() -> list[bytes]:
    done = run_tool(PROGRAM, "-l")
    # Taking any other failure for an empty table would wipe the user's lines.
    if done.returncode and not any(sign in done.stderr.lower() for sign in (b"no crontab", b"no such file")):
        raise tool_error(done)
    return done.stdout.removesuffix(b"\n").split(b"\n") if done.stdout else []


def _write(lines: list[bytes]) -> None:
    run_tool_checked(PROGRAM, "-", given=b"".join(line + b"\n" for line in lines))
