"""A workspace's one entry: planning it, and installing, finding and removing it in whichever scheduler has it."""

import shutil
import sys
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from browser_crawler.clock import format_duration, parse_duration
from browser_crawler.config.workspace import Workspace
from browser_crawler.errors import CrawlerError, UsageError
from browser_crawler.invocation import started_as
from browser_crawler.scheduler.schedule import Schedule
from browser_crawler.scheduler.system import cron, launchd, systemd, windows
from browser_crawler.scheduler.system.entry import ScheduleEntry, SystemScheduler, clock_step, entry_name, find_program
from browser_crawler.scheduler.system.environment import carried_variables, only_in_shell

SCHEDULERS: dict[str, SystemScheduler] = {"systemd": systemd, "cron": cron, "launchd": launchd, "windows": windows}
MINUTE = timedelta(minutes=1)
# An idle tick is cheap, and the edition and the retries of a delivery wait for one too.
USUAL_TICK = timedelta(minutes=5)
# One tick a day could come before the edition's hour every day.
LONGEST_TICK = timedelta(hours=12)


@dataclass(frozen=True)
class RegistrationPlan:
    scheduler: str
    entry: ScheduleEntry
    notes: list[str]

    @property
    def text(self) -> str:
        return SCHEDULERS[self.scheduler].text(self.entry)

    @property
    def every(self) -> str:
        return format_duration(self.entry.minutes * MINUTE)


def plan_entry(workspace: Workspace, scheduler: str | None, every: str | None) -> RegistrationPlan:
    """Choose the scheduler and the interval, and build the entry without installing it."""
    asked = _parse_interval(every) if every is not None else None
    schedule, scheduler, notes = Schedule(workspace), scheduler or _usual_scheduler(), []
    shortest = min((source.every for source in schedule.sources.values()), default=LONGEST_TICK)
    minutes = max(1, (asked or min(shortest, USUAL_TICK)) // MINUTE)
    if scheduler == "cron" and clock_step(minutes) != minutes:
        minutes = clock_step(minutes)
        notes.append(
            f"cron cannot repeat evenly every {every}, so the tick is every {format_duration(minutes * MINUTE)}."
        )
    if minutes * MINUTE > shortest:
        notes.append(f"A source asks for every {format_duration(shortest)}, but is crawled only once in each tick.")
    if names := only_in_shell(schedule):
        notes.append(
            f"Warning: a scheduled run will not see this shell's {', '.join(names)}. "
            f"Put what it needs in {workspace.home / '.env'}."
        )
    # Not resolved: a virtual environment's Python is a link, and is that environment's only under its own name.
    entry = ScheduleEntry(workspace.home, Path(sys.executable), minutes, carried_variables(workspace), started_as())
    for word in (str(entry.home), str(entry.python), entry.started_as or "", *entry.env.values()):
        if any(letter < " " or "\ud800" <= letter <= "\udfff" for letter in word):
            raise UsageError(f"{word!r} has a line break or a character that a scheduler cannot take. Rename it.")
    return RegistrationPlan(scheduler, entry, notes)


def install_entry(plan: RegistrationPlan) -> list[str]:
    """Install the entry, then remove any in another scheduler. Returns notes for the user."""
    scheduler = SCHEDULERS[plan.scheduler]
    find_program(scheduler.PROGRAM)
    notes = scheduler.install(plan.entry)
    for other in find_entries(plan.entry.home).keys() - {plan.scheduler}:
        SCHEDULERS[other].remove(plan.entry.name)
        notes.append(f"The earlier entry in {other} was removed.")
    return notes


def find_entries(home: Path) -> dict[str, str]:
    """Return the state of the workspace's entry in each scheduler that has it."""
    found = {}
    for name, scheduler in SCHEDULERS.items():
        with suppress(CrawlerError):  # A user who is denied cron has no entry there.
            if shutil.which(scheduler.PROGRAM) and (state := scheduler.state(entry_name(home))):
                found[name] = state
    return found


def remove_entries(home: Path) -> list[str]:
    found = list(find_entries(home))
    for name in found:
        SCHEDULERS[name].remove(entry_name(home))
    return found


def _parse_interval(every: str) -> timedelta:
    try:
        tick = parse_duration(every)
    except ValueError as error:
        raise UsageError(f"--every: {error}.") from None
    if tick % MINUTE or tick > LONGEST_TICK:
        raise UsageError("--every takes whole minutes, from 1m to 12h. How often a source is crawled is its `every`.")
    return tick


def _usual_scheduler() -> str:
    native = {"win32": "windows", "darwin": "launchd"}.get(sys.platform)
    return native or ("systemd" if systemd.is_running() else "cron")
