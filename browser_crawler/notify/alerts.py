"""Decides which destinations must be told about a source that fails, or gives less than usual."""

from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from browser_crawler.config.workspace import Workspace
from browser_crawler.errors import Outcome
from browser_crawler.store.deliveries import stopped_logins, troubled_sources
from browser_crawler.store.models import SourceState

REMIND_EVERY = timedelta(days=1)

Turn = Literal["failing", "still_failing", "recovered", "closed"]


class AlertChange(NamedTuple):
    destination: str
    source: SourceState
    turn: Turn


def alert_changes(workspace: Workspace, now: datetime) -> list[AlertChange]:
    settings = workspace.settings
    troubled = troubled_sources(settings.alerts.after) if settings.push else []
    if not troubled:
        return []
    from browser_crawler.sources.catalog import ON_BY_DEFAULT, enabled_names

    enabled, changes = enabled_names(workspace), []
    stopped = {run.source for run in stopped_logins()}
    for source, told in troubled:
        after = 1 if source.name in stopped else settings.alerts.after  # No later crawl would fix it.
        # The user never chose this source, and their network has never reached it. Telling them once is enough.
        is_out_of_reach = (
            source.name in ON_BY_DEFAULT and source.outcome == Outcome.UNREACHABLE and not source.last_success
        )
        for name, destination in settings.push.items():
            wanted = "alerts" in destination.send and source.name in enabled and source.outcome != Outcome.SKIPPED
            turn = _turn(source, told.get(name), wanted, after, now)
            if turn and not (turn == "still_failing" and is_out_of_reach):
                changes.append(AlertChange(name, source, turn))
    return changes


def _turn(source: SourceState, told: datetime | None, wanted: bool, after: int, now: datetime) -> Turn | None:
    failing = wanted and max(source.errors, source.drifts or 0) >= after
    if told is None:
        return "failing" if failing else None
    if not wanted:
        return "closed"
    if source.outcome == Outcome.OK and not source.drifts:
        return "recovered"
    return "still_failing" if failing and now - told >= REMIND_EVERY else None
