"""Works out each source's health from its file and its latest crawls."""

import socket
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path, PureWindowsPath
from typing import Any

from browser_crawler.clock import iso
from browser_crawler.config.workspace import Workspace
from browser_crawler.crawling.schedule import next_run
from browser_crawler.errors import Outcome, UsageError
from browser_crawler.i18n import Phrase, joined, suggested
from browser_crawler.model.results import NextStep
from browser_crawler.network.profiles import load_profile
from browser_crawler.sources.catalog import enabled_names, load_source, source_files
from browser_crawler.store.job_progress import stopped_sweeps
from browser_crawler.store.models import Run, SourceState
from browser_crawler.store.runs import latest_runs, source_states
from browser_crawler.store.workers import recent_workers

TREND_RUNS = 12


@dataclass(frozen=True)
class Health:
    source: str
    title: str
    state: SourceState | None
    runs: list[Run] = field(default_factory=list)  # Oldest first.
    next_run: datetime | None = None  # None when the file is bad. In the past when the source is due.
    file_error: str | None = None  # In its own file, or in its proxy profile.
    evidence: Path | None = None  # The latest crawl's, if this machine still has it.
    sweep_stopped: str | None = None  # Why a board's last sweep stopped.

    @property
    def word(self) -> str:
        """Returns the latest outcome, or `warning`, `new` or `invalid`."""
        word = "invalid" if self.file_error else health_word(self.runs[-1]) if self.runs else "new"
        return "warning" if self.sweep_stopped and tone_of(word) != "bad" else word

    @property
    def tone(self) -> str:
        return tone_of(self.word)

    @property
    def message(self) -> str:
        crawl = self.runs[-1].message or self.runs[-1].warning if self.runs else None
        sweep = self.sweep_stopped and Phrase("warning.sweep_stopped", reason=self.sweep_stopped)
        return self.file_error or joined([crawl, sweep])

    @property
    def evidence_elsewhere(self) -> str | None:
        """Names the other machine that has the latest crawl's evidence."""
        return machine_with_evidence(self.runs[-1]) if self.runs and not self.evidence else None

    @property
    def last_success(self) -> datetime | None:
        return self.state.last_success if self.state else None

    @property
    def commands(self) -> list[str]:
        """Lists the commands to try next."""
        if self.file_error:
            return []
        sweep = [suggested(f"jobs sweep {self.source}")] if self.sweep_stopped else []
        return [*(commands_for(self.runs[-1]) if self.runs else []), *sweep]

    @property
    def trend(self) -> list[tuple[Run, float]]:
        """Pairs each crawl with its count as a share of the largest."""
        most = max([1, *(run.found for run in self.runs)])
        return [(run, run.found / most) for run in self.runs]

    def to_json(self) -> dict[str, Any]:
        last = self.runs[-1] if self.runs else None
        return {
            "source": self.source,
            "title": self.title,
            "health": self.word,
            "outcome": last and last.outcome,
            "message": self.message,
            "warning": last and last.warning,
            "sweep_stopped": self.sweep_stopped,
            "errors": self.state.errors if self.state else 0,
            "last_attempt": last and iso(last.started),
            "last_success": self.last_success and iso(self.last_success),
            "next_run": self.next_run and iso(self.next_run),
            "trend": [run.found for run in self.runs],
            "machine": last and last.machine,
            "evidence": self.evidence and str(self.evidence),
            "evidence_elsewhere": self.evidence_elsewhere,
            "commands": self.commands,
        }


def health_of(workspace: Workspace, names: Sequence[str], now: datetime) -> list[Health]:
    """Returns the health of the named sources, or else of the enabled ones."""
    files, states, found = source_files(workspace), source_states(), []
    sweeps = stopped_sweeps()
    for name in dict.fromkeys(name.lower() for name in names) or enabled_names(workspace):
        state, runs = states.get(name), latest_runs(name, TREND_RUNS)
        evidence = evidence_of(workspace, runs[-1]) if runs else None
        try:
            source = load_source(workspace, name, files)
            # A worker's profiles are on its own machine, and its crawl tells if one is wrong.
            if not runs or runs[-1].machine == socket.gethostname() or not recent_workers(now):
                load_profile(workspace.profiles, source.proxy, workspace.env)
        except UsageError as error:
            if name not in files and not state and name not in enabled_names(workspace):
                raise
            found.append(Health(name, state.title if state else name, state, runs, None, str(error), evidence))
        else:
            due = next_run(source, state) if state else now
            found.append(Health(name, source.title, state, runs, due, None, evidence, sweeps.get(name)))
    return found


def evidence_of(workspace: Workspace, run: Run) -> Path | None:
    """Finds a run's evidence by name, since the workspace may have moved. A Windows path splits at either slash."""
    folder = workspace.failures / PureWindowsPath(run.evidence).name if run.evidence else None
    return folder if folder and folder.is_dir() else None


def machine_with_evidence(run: Run) -> str | None:
    """Names the machine that has the run's evidence, unless it is this one."""
    return run.machine if run.evidence and run.machine != socket.gethostname() else None


def health_word(run: Run) -> str:
    return "warning" if run.outcome == Outcome.OK and run.warning else str(run.outcome)


def tone_of(word: str) -> str:
    return {"ok": "good", "warning": "warning", "new": "quiet", "skipped": "quiet"}.get(word, "bad")


def commands_for(run: Run) -> list[str]:
    return [suggested(arguments) for arguments in _next_arguments(run)]


def _next_arguments(run: Run) -> list[str]:
    name = run.source
    crawl, repair = f"crawl {name}", f"repair {name}"
    watch = f"{crawl} --headed"
    if run.drift and run.outcome == Outcome.OK:
        return [*([repair] if run.step == NextStep.REPAIR else []), watch, f"accept {name}"]
    if run.outcome == Outcome.OK:
        if not run.evidence:
            return []
        return [f"{watch} --route {run.failed_route}" if run.failed_route and not run.warning else watch]
    return {
        "broken": [watch] if run.step == NextStep.LOOK else [repair, watch],
        "login": [crawl if run.step == NextStep.SECRET else f"login {name}"],
        "blocked": [watch, "proxy check"],
        "unreachable": [crawl, "proxy check"],
    }.get(run.outcome, [])
