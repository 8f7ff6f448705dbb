"""Reads and records the workers and their tasks, without importing the queue."""

from collections.abc import Collection
from datetime import datetime, timedelta
from typing import NamedTuple

from peewee import IntegerField, TextField

from browser_crawler.store.columns import JsonField, MomentField
from browser_crawler.store.database import StoreModel, db, on_postgres

SILENT_AFTER = timedelta(seconds=30)
FORGOTTEN_AFTER = timedelta(hours=1)

_TASKS = """
    SELECT id, args ->> 'source', queue_name, status = 'doing', attempts,
           (SELECT min(at) FROM procrastinate_events WHERE job_id = job.id)
    FROM procrastinate_jobs job WHERE status IN ('todo', 'doing') AND (status = 'doing' OR NOT %s) ORDER BY id"""
_LOCKS = """
    SELECT classid::bigint << 32 | objid::bigint FROM pg_locks
    WHERE locktype = 'advisory' AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"""


class Worker(StoreModel):
    """A worker's latest report. A worker that stops normally deletes its row."""

    name = TextField(primary_key=True)  # MACHINE:PID
    queues = JsonField()
    slots = IntegerField()
    crawling = JsonField()
    seen = MomentField()

    def is_alive(self, now: datetime) -> bool:
        return bool(now - self.seen < SILENT_AFTER)


class Task(NamedTuple):
    id: int
    source: str
    queue: str
    running: bool
    deaths: int  # Of workers that had it in hand.
    queued: datetime

    @property
    def lock(self) -> str:
        return task_lock(self.id)


def task_lock(number: int) -> str:
    """Names the lock that a worker holds while it runs a task."""
    return f"task:{number}"


def report_in(name: str, queues: Collection[str], slots: int, crawling: Collection[str], now: datetime) -> None:
    state = {"queues": sorted(queues), "slots": slots, "crawling": sorted(crawling), "seen": now}
    Worker.insert(name=name, **state).on_conflict(conflict_target=[Worker.name], update=state).execute()


def sign_off(name: str) -> None:
    Worker.delete().where(Worker.name == name).execute()


def recent_workers(now: datetime) -> list[Worker]:
    return list(Worker.select().where(Worker.seen > now - FORGOTTEN_AFTER).order_by(Worker.name))


def open_tasks(*, only_running: bool = False) -> list[Task]:
    """Returns the tasks that are waiting or running, oldest first."""
    if not (on_postgres() and db.execute_sql("SELECT to_regclass('procrastinate_jobs')").fetchone()[0]):
        return []
    return [Task(*row) for row in db.execute_sql(_TASKS, [only_running])]


def unattended_tasks() -> set[Task]:
    """Returns the tasks that a worker has taken, but whose lock nobody holds."""
    from browser_crawler.store.advisory import key_of

    running = open_tasks(only_running=True)
    held = {key for (key,) in db.execute_sql(_LOCKS)} if running else set()
    return {task for task in running if key_of(task.lock) not in held}
