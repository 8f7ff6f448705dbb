"""What a scheduler is asked to run, and what each scheduler can do."""

import os
import shutil
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Protocol

from browser_crawler.errors import CrawlerError, UsageError

_ANSWER_SECONDS = 60


@dataclass(frozen=True)
class ScheduleEntry:
    """The command that the operating system runs for a workspace, and how often."""

    home: Path
    python: Path
    minutes: int
    env: Mapping[str, str]  # Never a secret.
    started_as: str | None = None  # How the user types our command, for the run's alerts and its log.

    @property
    def name(self) -> str:
        return entry_name(self.home)

    @property
    def arguments(self) -> list[str]:
        spelling = [f"--started-as={self.started_as}"] if self.started_as else []
        # -P: a module in the folder where the scheduler starts must not shadow one of ours.
        return ["-P", "-m", "browser_crawler", *spelling, "--home", str(self.home), "run", "--once"]


class SystemScheduler(Protocol):
    """The functions that each scheduler's module in this package has."""

    PROGRAM: str

    def text(self, entry: ScheduleEntry) -> str: ...

    def install(self, entry: ScheduleEntry) -> list[str]:
        """Adds the entry or replaces it, and returns what the user should know."""

    def state(self, name: str) -> str | None:
        """Describe the entry in a few words, or return None if there is none."""

    def remove(self, name: str) -> None: ...


def entry_name(home: Path) -> str:
    """Name a workspace's entry. The name never changes, and is safe for a file, a unit or a task."""
    return f"browser-crawler-{sha256(os.fsencode(os.path.normcase(home))).hexdigest()[:10]}"


def clock_step(minutes: int) -> int:
    """Return the longest step, up to `minutes`, that divides an hour or a day evenly."""
    steps = (1, 2, 3, 4, 5, 6, 10, 12, 15, 20, 30, 60, 120, 180, 240, 360, 480, 720)
    return max(step for step in steps if step <= minutes)


def find_program(program: str) -> str:
    if path := shutil.which(program):
        return path
    raise UsageError(
        f"`{program}` is not on this machine. Install it, choose another scheduler with --with, "
        "or keep `bc run` running instead."
    )


def run_tool(program: str, *arguments: str, given: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    """Run a scheduler's own tool, with its messages in English where it lets us choose."""
    path, env = find_program(program), {**os.environ, "LC_ALL": "C"}
    try:
        return subprocess.run([path, *arguments], input=given, capture_output=True, env=env, timeout=_ANSWER_SECONDS)
    except subprocess.TimeoutExpired:
        raise CrawlerError(f"`{program}` gave no answer in {_ANSWER_SECONDS} s. Try again.") from None


def run_tool_checked(program: str, *arguments: str, given: bytes = b"") -> None:
    if (done := run_tool(program, *arguments, given=given)).returncode:
        raise tool_error(done)


def tool_error(done: subprocess.CompletedProcess[bytes]) -> CrawlerError:
    said = (done.stderr or done.stdout).decode("oem" if os.name == "nt" else "utf-8", "replace")
    command = " ".join([Path(done.args[0]).stem, *done.args[1:3]])
    return CrawlerError(
        f"`{command}` failed: {' '.join(said.split()).rstrip('.')}. "
        "Fix that, or choose another scheduler with --with, or keep `bc run` running instead."
    )
