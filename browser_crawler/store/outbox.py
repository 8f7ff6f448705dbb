"""The outbox: which records wait for the back end, and how each one ended."""

from collections.abc import Collection, Iterator
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any

from peewee import chunked, fn

from browser_crawler.backoff import by_age
from browser_crawler.store.database import writing
from browser_crawler.store.job_models import JobRecord

_BATCH = 500
_LONGEST_WAIT = timedelta(hours=1)


class RecordKind(StrEnum):
    """The kinds of record, in the order in which they are sent."""

    COMPANY = "com"
    JOB = "job"
    EXPIRY = "expiry"


class RecordState(StrEnum):
    PENDING = "pending"
    DELIVERED = "delivered"
    GIVEN_UP = "given_up"
    REFUSED = "refused"


_AFRESH = {
    "state": RecordState.PENDING.value,
    "tries": 0,
    **dict.fromkeys(("offered", "tried", "next_try", "settled", "reason", "reply")),
}


def find(file_name: str) -> JobRecord | None:
    found: JobRecord | None = JobRecord.get_or_none(JobRecord.file_name == file_name)
    return found


def add(
    file_name: str,
    source: str,
    channel: int,
    kind: RecordKind,
    content: dict[str, Any],
    now: datetime,
    after: str | None,
) -> None:
    JobRecord.insert(
        file_name=file_name,
        source=source,
        channel=channel,
        kind=kind.value,
        after=after,
        content=content,
        stamp=_stamp(now),
        state=RecordState.PENDING.value,
    ).on_conflict_ignore().execute()


def rewrite(record: JobRecord, content: dict[str, Any], now: datetime, *, send_again: bool = False) -> None:
    changes = {"content": content, "stamp": max(_stamp(now), record.stamp + 2), "after": record.after}
    JobRecord.update(changes | (_AFRESH if send_again else {})).where(JobRecord.file_name == record.file_name).execute()


def withdraw(file_name: str) -> None:
    JobRecord.delete().where(JobRecord.file_name == file_name).execute()


def any_due(now: datetime) -> bool:
    return bool(JobRecord.select().where(_pending(), _due(now)).exists())


def offer(now: datetime) -> None:
    """Starts counting the days after which a record is given up. They are not counted while there is no back end."""
    JobRecord.update(offered=now).where(_pending(), JobRecord.offered.is_null()).execute()


def to_send(kind: RecordKind, now: datetime, tried_before: datetime | None) -> list[str]:
    """Returns the records to send, the least tried first, so that those which always fail hold up no others.

    With `tried_before`, all that were not tried since then; without, those whose time has come.
    """
    untried = _due(now) if tried_before is None else JobRecord.tried.is_null() | (JobRecord.tried < tried_before)
    query: Any = JobRecord.select(JobRecord.file_name).where(_pending(), JobRecord.kind == kind.value, untried)
    return [name for (name,) in query.order_by(JobRecord.tries, JobRecord.stamp, JobRecord.file_name).tuples()]


def settle(
    record: JobRecord,
    state: RecordState,
    now: datetime,
    reason: str | None,
    reply: str | None,
    remote_id: str | None = None,
) -> None:
    """Records how a delivery ended.

    It does nothing if the content changed meanwhile, because the new content is still to be sent.
    """
    ending = {"state": state.value, "settled": now, "reason": reason, "reply": reply}
    _unchanged(record, ending | {"tried": now, "tries": record.tries, "remote_id": remote_id or record.remote_id})


def postpone(record: JobRecord, now: datetime, reason: str, reply: str | None) -> None:
    """Delays a record's next try by as long as it has already waited, between a minute and an hour."""
    wait = by_age(now - (record.offered or now), timedelta(minutes=1), _LONGEST_WAIT)
    _unchanged(record, {"tries": record.tries, "tried": now, "next_try": now + wait, "reason": reason, "reply": reply})


def revive(sources: Collection[str] = (), *, refused: bool = False) -> int:
    states = [RecordState.GIVEN_UP.value, *([RecordState.REFUSED.value] if refused else [])]
    return int(JobRecord.update(_AFRESH).where(JobRecord.state.in_(states), _of(sources)).execute())


def revive_jobs_of(company: str) -> None:
    """Make pending the open jobs that failed only because their company did, and so were never tried."""
    ended = JobRecord.state.in_([RecordState.GIVEN_UP.value, RecordState.REFUSED.value])
    failed = JobRecord.select().where(JobRecord.after == company, ended, JobRecord.tries == 0)
    for record in list(failed):
        if record.content.get("status") != "closed":
            JobRecord.update(_AFRESH).where(JobRecord.file_name == record.file_name).execute()


def counts(sources: Collection[str] = ()) -> dict[tuple[str, RecordKind, RecordState], int]:
    group = JobRecord.source, JobRecord.kind, JobRecord.state
    query: Any = JobRecord.select(*group, fn.COUNT(JobRecord.file_name)).where(_of(sources)).group_by(*group)
    return {(source, RecordKind(kind), RecordState(state)): count for source, kind, state, count in query.tuples()}


def troubles(source: str, limit: int) -> list[JobRecord]:
    """Returns the records that have a reason for not arriving, the latest first."""
    query = JobRecord.select().where(JobRecord.source == source, JobRecord.reason.is_null(False))
    return list(query.order_by(JobRecord.tried.desc(nulls="last"), JobRecord.file_name).limit(limit))


def standings(source: str) -> list[Any]:
    """Returns every company's and job's record without its content, in the order in which they were settled."""
    columns = ("file_name", "kind", "after", "stamp", "state", "settled", "reason", "reply")
    query = JobRecord.select(*(getattr(JobRecord, name) for name in columns))
    query = query.where(JobRecord.source == source, JobRecord.kind != RecordKind.EXPIRY.value)
    return list(query.order_by(JobRecord.settled, JobRecord.file_name).namedtuples())


def contents(file_names: Collection[str]) -> Iterator[tuple[str, dict[str, Any], int]]:
    for batch in chunked(file_names, _BATCH):
        query: Any = JobRecord.select(JobRecord.file_name, JobRecord.content, JobRecord.stamp)
        yield from list(query.where(JobRecord.file_name.in_(batch)).tuples())


def _unchanged(record: JobRecord, changes: dict[str, Any]) -> None:
    with writing():
        same = JobRecord.file_name == record.file_name, JobRecord.stamp == record.stamp
        JobRecord.update(changes).where(_pending(), *same).execute()


def _stamp(now: datetime) -> int:
    """Returns a modification time for a record's file.

    It is an even second, because some file systems keep no finer dates, and just past, so that any later edit shows.
    """
    return int(now.timestamp()) // 2 * 2 - 2


def _pending() -> Any:
    return JobRecord.state == RecordState.PENDING.value


def _due(now: datetime) -> Any:
    # A time more than the longest wait ahead was set before the clock was turned back.
    return JobRecord.next_try.is_null() | ~JobRecord.next_try.between(now + timedelta.resolution, now + _LONGEST_WAIT)


def _of(sources: Collection[str]) -> Any:
    return JobRecord.source.in_(list(sources)) if sources else JobRecord.source.is_null(False)
