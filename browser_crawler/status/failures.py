"""Groups recent failures by cause, each with the evidence that this machine has of it."""

from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from browser_crawler.config.workspace import Workspace
from browser_crawler.i18n import Phrase
from browser_crawler.sources.document import parse_html, text_of
from browser_crawler.status.evidence import EvidenceFolder, list_evidence, read_report
from browser_crawler.status.health import Health, commands_for, evidence_of, health_word, machine_with_evidence
from browser_crawler.store.models import Run
from browser_crawler.store.runs import troubled_runs
from browser_crawler.text import truncate

_CAUSES_PER_SOURCE, _RUNS_COMPARED = 3, 1000
_LETTERS_READ, _LETTERS_SHOWN = 500_000, 800


@dataclass(frozen=True)
class LastGoodPage:
    """Describes the first page that a route gave when it last worked."""

    time: datetime
    count: int
    titles: list[str]
    matches: dict[str, int]


@dataclass(frozen=True)
class FailureEvidence:
    """Gives access to the saved files of one failed page."""

    folder: Path
    report: dict[str, Any]
    before: LastGoodPage | None

    def file(self, name: str) -> Path | None:
        return self.folder / name if (self.folder / name).is_file() else None

    @property
    def excerpt(self) -> str:
        """Returns the start of the reply: a page's words, or any other reply as it came."""
        if not (path := self.file("body.txt") or self.file("page.html")):
            return ""
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            text = file.read(_LETTERS_READ)
        text = " ".join((text_of(parse_html(text)) if path.suffix == ".html" else text).split())
        return truncate(text, _LETTERS_SHOWN + 1)


@dataclass
class FailureGroup:
    """Stands for a source's crawls that went wrong in one way. `run` is the latest of them."""

    health: Health
    run: Run
    evidence: list[FailureEvidence]
    last_good: Path | None
    times: int = 1

    @property
    def word(self) -> str:
        return "fallback" if health_word(self.run) == "ok" else health_word(self.run)

    @property
    def current(self) -> bool:
        return bool(self.run.id == self.health.runs[-1].id)

    @property
    def elsewhere(self) -> str | None:
        return machine_with_evidence(self.run)

    @property
    def commands(self) -> list[str]:
        return commands_for(self.run)


def recent_failures(workspace: Workspace, healths: list[Health], now: datetime) -> list[FailureGroup]:
    """Lists failures: first those of the latest crawls, then the others, newest first."""
    folders = list_evidence(workspace.failures)
    failures: list[FailureGroup] = []
    for health in healths:
        if not health.runs:
            continue
        since = min(now - workspace.settings.evidence.keep, health.runs[-1].started)
        good = workspace.last_good_screenshot(health.source)
        causes: dict[tuple[str, Hashable], FailureGroup] = {}
        for run in troubled_runs(health.source, since, _RUNS_COMPARED):
            cause = run.outcome, _kind_of(run.warning or run.message)
            if cause in causes:
                causes[cause].times += 1
            elif len(causes) < _CAUSES_PER_SOURCE:
                causes[cause] = FailureGroup(
                    health, run, _evidence_by_route(workspace, run, folders), good if good.is_file() else None
                )
        failures += causes.values()
    return sorted(failures, key=lambda failure: (failure.current, failure.run.started), reverse=True)


def _kind_of(cause: object) -> Hashable:
    """Reduces a cause to what stays the same from one crawl to the next: its keys, and its values without numbers."""
    if isinstance(cause, Phrase):
        return cause.key, _kind_of(list(cause.values.values()))
    if isinstance(cause, list):
        return tuple(map(_kind_of, cause))
    return "".join(letter for letter in str(cause) if not letter.isdigit())


def _evidence_by_route(workspace: Workspace, run: Run, folders: list[EvidenceFolder]) -> list[FailureEvidence]:
    """Collects evidence for each route that failed. The run names one folder, and a screenshot may be in another."""
    named = evidence_of(workspace, run)
    start, end = run.started.replace(microsecond=0), run.started + timedelta(seconds=run.seconds)
    own = [
        each for each in folders if each.path == named or (each.source == run.source and start <= each.moment <= end)
    ]
    by_route: dict[str, FailureEvidence] = {}
    for each in sorted(own, key=lambda each: each.path != named):
        report = each.report()
        by_route.setdefault(
            str(report.get("route")), FailureEvidence(each.path, report, _last_good_page(workspace, run.source, report))
        )
    return list(by_route.values())


def _last_good_page(workspace: Workspace, source: str, report: dict[str, Any]) -> LastGoodPage | None:
    """Finds the route's last good page, or else an earlier route's, since a fallback may never have served.

    None also if the failed page is an item's own, which the list says nothing about.
    """
    with suppress(KeyError, TypeError, ValueError):
        route, counts = int(report["route"]), report.get("selectors")
        for number in range(route, 0, -1):
            good = read_report(workspace.last_good_report(source, number))
            if good and (not counts or counts["items"]["selector"] or set(counts) == set(good["matches"])):
                return LastGoodPage(
                    datetime.fromisoformat(good["time"]), good["count"], good["titles"], good["matches"]
                )
    return None
