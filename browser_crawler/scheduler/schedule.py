"""Which sources are due. Every tick asks, so only a file's timing is read, and only after the file has changed."""

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from browser_crawler.clock import Clock, parse_duration
from browser_crawler.config.workspace import Workspace
from browser_crawler.crawling.schedule import is_due, wait_after
from browser_crawler.errors import Outcome, UsageError
from browser_crawler.files import read_text, write_atomic
from browser_crawler.jobs import tasks as jobs
from browser_crawler.sources.catalog import NAME, enabled_names, source_files
from browser_crawler.sources.format import Source
from browser_crawler.store.models import SourceState
from browser_crawler.store.runs import source_state, source_states
from browser_crawler.tomlfile import parse_toml

_DEFAULTS = {key: Source.model_fields[key].default for key in ("every", "kind", "queue")}
DEFAULT_QUEUE: str = _DEFAULTS["queue"]


@dataclass(frozen=True)
class SourceSchedule:
    """The keys of one source that decide when and where it runs."""

    name: str
    path: Path | None
    every: timedelta = _DEFAULTS["every"]
    kind: str = _DEFAULTS["kind"]
    queue: str = DEFAULT_QUEUE
    readable: bool = True


class Schedule:
    """Tells which enabled sources are due, by their files as they are now.

    A bad or missing file is listed too, so that its crawl reports the fault.
    """

    def __init__(self, workspace: Workspace, *, lenient: bool = False) -> None:
        self.workspace, self._lenient = workspace, lenient
        self.files = source_files(workspace)
        settings = workspace.settings
        overrides = {name.lower(): keys for name, keys in settings.source.items()}
        names = dict.fromkeys((*enabled_names(workspace), *(name for name in overrides if name not in self.files)))
        written = _written_keys(workspace, {name: self.files[name] for name in names if name in self.files})
        self.sources = {
            name: _source_schedule(name, self.files.get(name), written.get(name), overrides.get(name, {}))
            for name in names
        }

    def due(self, now: datetime) -> list[SourceSchedule]:
        """List the sources with a crawl or a sweep to do, those that have waited longest first."""
        states = source_states()
        due = [entry for entry in self.sources.values() if self._has_work(entry, states.get(entry.name), now)]
        return sorted(due, key=lambda each: states[each.name].last_attempt.timestamp() if each.name in states else 0)

    def has_work(self, entry: SourceSchedule, clock: Clock) -> bool:
        return self._has_work(entry, source_state(entry.name), clock())

    def next_after(self, now: datetime) -> timedelta | None:
        """Return the time until the next source falls due."""
        states = (state for state in source_states().values() if state.name in self.sources)
        moments = (state.last_attempt + wait_after(state, self.sources[state.name].every) for state in states)
        return min((moment - now for moment in moments if moment > now), default=None)

    def _has_work(self, entry: SourceSchedule, state: SourceState | None, now: datetime) -> bool:
        sweeps = entry.kind == "jobs"
        return self.crawl_due(entry, state, now) or (sweeps and sweep_due(self.workspace, entry.name, state, now))

    def crawl_due(self, entry: SourceSchedule, state: SourceState | None, now: datetime) -> bool:
        if state is None or is_due(state, entry.every, now, lenient=self._lenient):
            return True
        if state.outcome == Outcome.OK:
            return not entry.readable
        # The user may have fixed it, or set it up. A date in the future would say so at every tick.
        since, until = state.last_attempt.timestamp(), now.timestamp()
        return any(since < changed <= until for changed in _change_times(self._files_that_may_fix(entry)))

    def _files_that_may_fix(self, entry: SourceSchedule) -> list[Path]:
        own = [entry.path, entry.path.with_suffix(".py")] if entry.path else []
        return [*own, *shared_files(self.workspace), self.workspace.login_file(entry.name)]


def sweep_due(workspace: Workspace, board: str, state: SourceState | None, now: datetime) -> bool:
    """Tell whether a board's sweep is due. A failing board's back-off holds for its sweeps too."""
    return state is not None and state.outcome == Outcome.OK and jobs.sweep_due(workspace, board, now)


def shared_files(workspace: Workspace) -> list[Path]:
    """List the files that every crawl depends on."""
    return [workspace.settings_file, workspace.home / ".env", workspace.rules_file]


def fingerprint(path: Path) -> list[int]:
    """Return numbers that differ after any edit of the file, or none if there is no such file."""
    try:
        facts = path.stat()
    except OSError:
        return []
    return [facts.st_mtime_ns, facts.st_ctime_ns, facts.st_size]


def _change_times(paths: Iterable[Path]) -> list[float]:
    """List both dates of each file, since one that was moved into place keeps its old modification time."""
    return [nanoseconds / 1e9 for path in paths for nanoseconds in fingerprint(path)[:2]]


def _written_keys(workspace: Workspace, files: dict[str, Path]) -> dict[str, dict[str, str] | None]:
    """Read each file's `every`, `kind` and `queue`, through a cache. A file that is not TOML gives None."""
    memo, before = workspace.data / "timetable.json", {}
    with suppress(OSError, ValueError):
        before = json.loads(memo.read_bytes())
    after: dict[str, Any] = {}
    for name, path in files.items():
        mark, known = fingerprint(path), before.get(name)
        after[name] = known if known and known[0] == mark else [mark, _read_keys(path)]
    if after != before:
        with suppress(OSError):
            write_atomic(memo, json.dumps(after))
    return {name: keys for name, (_, keys) in after.items()}


def _read_keys(path: Path) -> dict[str, str] | None:
    try:
        table = parse_toml(read_text(path), path)
    except UsageError:
        return None
    return {key: str(table[key]) for key in _DEFAULTS if key in table}


def _source_schedule(
    name: str, path: Path | None, written: dict[str, str] | None, overrides: dict[str, Any]
) -> SourceSchedule:
    if written is not None:
        keys = written | overrides
        with suppress(ValueError):
            every = parse_duration(str(keys["every"])) if "every" in keys else _DEFAULTS["every"]
            kind, queue = (str(keys.get(key, _DEFAULTS[key])).strip().lower() for key in ("kind", "queue"))
            if NAME.fullmatch(queue):
                return SourceSchedule(name, path, every, kind, queue)
    return SourceSchedule(name, path, readable=False)
