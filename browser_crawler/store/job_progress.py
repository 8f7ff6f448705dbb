"""How far each search and each sweep has come. The scheduler asks on every tick, so this imports little."""

from collections.abc import Collection
from datetime import datetime
from typing import Any

from browser_crawler.store.job_models import JobClosure, JobRecord, JobSearch, JobSweep, StoredJob
from browser_crawler.store.phrases import with_phrases

# A search is `done` while the crawl that it belongs to still has others to do, and `finished` after that.
RUNNING, DONE, FINISHED = "running", "done", "finished"


def any_jobs() -> bool:
    return bool(StoredJob.select().exists())


def any_to_sweep(source: str, seen_before: datetime) -> bool:
    still_open = StoredJob.source == source, StoredJob.closed.is_null(), StoredJob.first_seen <= seen_before
    return bool(StoredJob.select().where(*still_open).exists())


def searches_of(source: str) -> list[JobSearch]:
    return list(JobSearch.select().where(JobSearch.source == source))


def save_search(source: str, key: str, **values: Any) -> None:
    _upsert(JobSearch, {"source": source, "key": key}, values)


def finish_round(source: str, keys: Collection[str]) -> None:
    for key in keys:
        mine = JobSearch.source == source, JobSearch.key == key, JobSearch.state == DONE
        JobSearch.update(state=FINISHED).where(*mine).execute()


def cursor_of(source: str, suffix: str, remote: bool) -> JobSweep | None:
    found: JobSweep | None = JobSweep.get_or_none(source=source, suffix=suffix, remote=remote)
    return found


def cursors_of(source: str) -> list[JobSweep]:
    """Returns a board's search cursors. The one that moved last comes last."""
    return list(JobSweep.select().where(JobSweep.source == source).order_by(JobSweep.updated))


def stopped_sweeps() -> dict[str, str]:
    """Returns the boards whose latest sweep had to stop, and why."""
    latest = {sweep.source: sweep.stopped for sweep in JobSweep.select().order_by(JobSweep.updated)}
    return {source: reason for source, reason in latest.items() if reason}


def save_cursor(
    source: str, suffix: str, remote: bool, last_id: str, now: datetime, *, finished: bool, stopped: str | None = None
) -> None:
    key = {"source": source, "suffix": suffix, "remote": remote}
    _upsert(JobSweep, key, {"last_id": last_id, "finished": finished, "updated": now, **with_phrases(stopped=stopped)})


def save_closure(source: str, suffix: str, job: str, url: str, now: datetime) -> None:
    _upsert(JobClosure, {"source": source, "suffix": suffix, "job": job}, {"url": url, "closed": now})


def closures_of(source: str) -> list[JobClosure]:
    return list(JobClosure.select().where(JobClosure.source == source).order_by(JobClosure.closed, JobClosure.job))


def boards() -> list[str]:
    """Returns the boards that have left anything in the database."""
    queries: Any = (table.select(table.source).distinct().tuples() for table in (JobRecord, JobSearch, JobSweep))
    return sorted({source for query in queries for (source,) in query})


def _upsert(table: Any, key: dict[str, Any], values: dict[str, Any]) -> None:
    table.insert(**key, **values).on_conflict(
        conflict_target=[getattr(table, name) for name in key], preserve=[getattr(table, name) for name in values]
    ).execute()
