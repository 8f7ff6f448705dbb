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
from browser_crawler.crawl.schedule import is_due, wait_after
from browser_crawler.errors import Outcome, UsageError
from browser_crawler.files import read_text, write_atomic
from browser_crawler.jobs import tasks as jobs
from browser_crawler.sources.catalog import NAME, enabled_names, source_files
from browser_crawler.sources.format import Source
from browser_crawler.store.models import SourceState
from browser_crawler.store.runs import source_states
from browser_crawler.tomlfile import parse_toml

_DEFAULTS = {key: Source.model_fields[key].default for key in ("every", "kind", "queue")}
DEFAULT_QUEUE: str = _DEFAULTS["queue"]


@dataclass(frozen=True)
class Timing:
    name: str
    path: Path | None
    every: timedelta = _DEFAULTS["every"]
    kind: str = _DEFAULTS["kind"]
    queue: str = DEFAULT_QUEUE
    readable: bool = True


class Timetable:
    """The enabled sources as their files are now. A bad or missing file is listed too: crawling it tells the fault."""

    def __init__(self, workspace: Workspace, *, lenient: bool = False) -> None:
        self.workspace, self._lenient = workspace, lenient
        self.files = source_files(workspace)
        settings = workspace.settings
        laid_over = {name.lower(): keys for name, keys in settings.source.items()}
        names = dict.fromkeys((*enabled_names(workspace), *(name for name in laid_over if name not in self.files)))
        written = _written_keys(workspace, {name: self.files[name] for name in names if name in self.files})
        self.timings = {
            name: _timing(name, self.files.get(name), written.get(name), laid_over.get(name, {})) for name in names
        }

    def due(self, now: datetime) -> list[Timing]:
        """Those with a crawl or a sweep to do. Those that have waited longest come first."""
        states = source_states()
        due = [timing for timing in self.timings.values() if self._has_work(timing, states.get(timing.name), now)]
        return sorted(due, key=lambda each: states[each.name].last_attempt.timestamp() if each.name in states else 0)

    def has_work(self, timing: Timing, clock: Clock) -> bool:
        return self._has_work(timing, source_state(timing.name), clock())

    def next_after(self, now: datetime) -> timedelta | None:
        """How long until the next source falls due."""
        states = (state for state in source_states().values() if state.name in self.timings)
        moments = (state.last_attempt + wait_after(state, self.timings[state.name].every) for state in states)
        return min((moment - now for moment in moments if moment > now), default=None)

    def _has_work(self, timing: Timing, state: SourceState | None, now: datetime) -> bool:
        sweeps = timing.kind == "jobs"
        return self.crawl_due(timing, state, now) or (sweeps and sweep_due(self.workspace, timing.name, state, now))

    def crawl_due(self, timing: Timing, state: SourceState | None, now: datetime) -> bool:
        if state is None or is_due(state, timing.every, now, lenient=self._lenient):
            return True
        if state.outcome == Outcome.OK:
            return not timing.readable
        # The user may have mended it, or set it up. A date in the future would say so at every tick.
        since, until = state.last_attempt.timestamp(), now.timestamp()
        return any(since < changed <= until for changed in _change_times(self._remedies(timing)))

    def _remedies(self, timing: Timing) -> list[Path]:
        own = [timing.path, timing.path.with_suffix(".py")] if timing.path else []
        return [*own, *shared_files(self.workspace), self.workspace.login_file(timing.name)]


def sweep_due(workspace: Workspace, board: str, state: SourceState | None, now: datetime) -> bool:
    """A board that is failing is left alone: its back-off holds for sweeps too."""
    return state is not None and state.outcome == Outcome.OK and jobs.sweep_due(workspace, board, now)


def source_state(name: str) -> SourceState | None:
    state: SourceState | None = SourceState.get_or_none(SourceState.name == name)
    return state


def shared_files(workspace: Workspace) -> list[Path]:
    """Those that every crawl depends on."""
    return [workspace.settings_file, workspace.home / ".env", workspace.rules_file]


def fingerprint(path: Path) -> list[int]:
    """Differs after any edit; empty if there is no such file."""
    try:
        facts = path.stat()
    except OSError:
        return []
    return [facts.st_mtime_ns, facts.st_ctime_ns, facts.st_size]


def _change_times(paths: Iterable[Path]) -> list[float]:
    """Both of a file's dates: one that was moved into place keeps its old modification time."""
    return [nanoseconds / 1e9 for path in paths for nanoseconds in fingerprint(path)[:2]]


def _written_keys(workspace: Workspace, files: dict[str, Path]) -> dict[str, dict[str, str] | None]:
    """Each file's `every`, `kind` and `queue`, or None if it is not TOML."""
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


def _timing(name: str, path: Path | None, written: dict[str, str] | None, laid_over: dict[str, Any]) -> Timing:
    if written is not None:
        keys = written | laid_over
        with suppress(ValueError):
            every = parse_duration(str(keys["every"])) if "every" in keys else _DEFAULTS["every"]
            kind, queue = (str(keys.get(key, _DEFAULTS[key])).strip().lower() for key in ("kind", "queue"))
            if NAME.fullmatch(queue):
                return Timing(name, path, every, kind, queue)
    return Timing(name, path, readable=False)
