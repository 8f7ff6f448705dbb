"""Notes which complete list each job is on, and finds the open jobs of a list."""

from collections.abc import Collection
from datetime import datetime
from typing import Any

from peewee import chunked

from browser_crawler.model.job import OPEN
from browser_crawler.store.database import writing
from browser_crawler.store.job_models import StoredJob
from browser_crawler.store.jobs import close_job

_BATCH = 500


def put_on_list(names: Collection[str], key: str) -> None:
    with writing():
        for batch in chunked(names, _BATCH):
            StoredJob.update(list_key=key).where(StoredJob.file_name.in_(batch)).execute()


def open_jobs(source: str, seen_before: datetime) -> dict[str, str | None]:
    """Returns the list of each open job that was known by then, by the job's file name."""
    wanted = StoredJob.source == source, StoredJob.status == OPEN, StoredJob.first_seen < seen_before
    query: Any = StoredJob.select(StoredJob.file_name, StoredJob.list_key).where(*wanted)
    return dict(query.tuples())


def link_of(name: str) -> str:
    return str(StoredJob.get(StoredJob.file_name == name).fields["url"])


def close_jobs(names: Collection[str], channel_number: int, now: datetime) -> None:
    for batch in chunked(sorted(names), _BATCH):
        with writing():
            for job in list(StoredJob.select().where(StoredJob.file_name.in_(batch))):
                close_job(job.source, channel_number, job, None, now)
