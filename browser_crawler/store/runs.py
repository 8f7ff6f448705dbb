"""The record of crawls: each run, and each source's latest state."""

import socket
from datetime import datetime
from typing import Any

from peewee import fn

from browser_crawler.errors import Outcome
from browser_crawler.model.results import Result
from browser_crawler.store.database import writing
from browser_crawler.store.models import Run, SourceState
from browser_crawler.store.outages import is_a_repeat
from browser_crawler.store.phrases import with_phrases


def record_run(result: Result, title: str, started: datetime, seconds: float) -> None:
    ending = {"outcome": result.outcome.value, "evidence": result.evidence}
    with writing():
        if is_a_repeat() and Run.select().where(Run.started == started, Run.source == result.source).exists():
            return  # Only the answer to the commit was lost.
        Run.create(
            source=result.source,
            started=started,
            seconds=seconds,
            machine=socket.gethostname(),
            route=result.route,
            found=result.found,
            new=result.new,
            step=result.step and result.step.value,
            failed_route=result.failed_route,
            **ending,
            **_messages(result),
        )
        before = SourceState.get_or_none(SourceState.name == result.source)
        drifts = (before and before.drifts) or 0
        state = {
            "title": title,
            "last_attempt": started,
            "last_success": started if result.outcome is Outcome.OK else before and before.last_success,
            "errors": (before.errors if before else 0) + 1 if result.outcome.failed else 0,
            "drifts": drifts + 1 if result.drift else drifts if result.outcome.failed else 0,
            **ending,
            **with_phrases(message=result.message),
        }
        SourceState.insert(name=result.source, **state).on_conflict(
            conflict_target=[SourceState.name], preserve=[getattr(SourceState, name) for name in state]
        ).execute()


def amend_run(result: Result, since: datetime) -> None:
    """Store the message and the warning as they are after the work that followed a recorded crawl."""
    with writing():
        its = Run.select().where(Run.source == result.source, Run.started >= since, Run.outcome == result.outcome.value)
        if run := its.order_by(Run.id).first():
            Run.update(**_messages(result)).where(Run.id == run.id).execute()
            latest = SourceState.name == result.source, SourceState.last_attempt == run.started
            SourceState.update(**with_phrases(message=result.message)).where(*latest).execute()


def _messages(result: Result) -> dict[str, Any]:
    return with_phrases(message=result.message, warning=result.warning, drift=result.drift)


def newest_run() -> int | None:
    return Run.select(fn.MAX(Run.id)).scalar()  # type: ignore[no-any-return]


def source_state(name: str) -> SourceState | None:
    state: SourceState | None = SourceState.get_or_none(SourceState.name == name)
    return state


def source_states() -> dict[str, SourceState]:
    return {state.name: state for state in SourceState.select()}


def has_worked(source: str) -> bool:
    """Tells whether any crawl of it has succeeded, or has given items before it failed."""
    succeeded = SourceState.select().where(SourceState.name == source, SourceState.last_success.is_null(False))
    return bool(succeeded.exists() or Run.select().where(Run.source == source, Run.found > 0).exists())


def latest_runs(source: str, count: int) -> list[Run]:
    """Returns a source's latest runs, oldest first."""
    return list(Run.select().where(Run.source == source).order_by(Run.id.desc()).limit(count))[::-1]


def troubled_runs(source: str, since: datetime, count: int) -> list[Run]:
    """Returns the runs that failed, had a warning or used a fallback route, newest first."""
    failed = Run.outcome.in_([outcome.value for outcome in Outcome if outcome.failed])
    doubtful = (Run.outcome == Outcome.OK.value) & (Run.warning.is_null(False) | Run.evidence.is_null(False))
    runs = Run.select().where((Run.source == source) & (Run.started >= since) & (failed | doubtful))
    return list(runs.order_by(Run.id.desc()).limit(count))


def last_healthy_crawl(source: str, route: int) -> datetime | None:
    """Returns when the route last worked without a warning."""
    healthy = (Run.outcome == Outcome.OK.value) & Run.warning.is_null()
    run = Run.select().where((Run.source == source) & (Run.route == route) & healthy).order_by(Run.id.desc()).first()
    return run.started if run else None


def last_success(source: str) -> datetime | None:
    state = SourceState.get_or_none(SourceState.name == source)
    return state.last_success if state else None
