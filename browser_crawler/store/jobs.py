"""Storing and closing jobs. A job and its records for the outbox are written in one transaction."""

from collections.abc import Collection
from datetime import datetime
from typing import Any

from peewee import chunked, fn

from browser_crawler.model.items import Item
from browser_crawler.model.job import CLOSED, OPEN, Job, file_name, name_key, places_of
from browser_crawler.model.job_changes import changed_fields, is_worth_sending, links_to_employer
from browser_crawler.model.salary import parse_salary
from browser_crawler.pipeline.links import story_id
from browser_crawler.store import outbox
from browser_crawler.store.database import writing
from browser_crawler.store.job_models import Company, StoredJob
from browser_crawler.store.outbox import RecordKind, RecordState

_BATCH = 500


def mark_seen(job: Job, keyword: str, now: datetime) -> StoredJob | None:
    """Records that a list shows a stored job again, and returns that job. Returns None for a new job."""
    with writing():
        if stored := _find(job.file_name) or _stored_under_employers_link(job):
            stored.last_seen, stored.keywords = now, _with(stored.keywords, keyword)
            changed = [StoredJob.last_seen, StoredJob.keywords]
            if stored.listed is None and (
                text := stored.fields.get("salary")
            ):  # An earlier release may have misread it.
                pay = parse_salary(text, stored.fields.get("salary_currency"))
                repaired = Job(stored.source, pay).over(stored.fields)
                stored.fields, stored.monthly_top = repaired.fields, repaired.monthly_top
                changed += [StoredJob.fields, StoredJob.monthly_top]
            stored.save(only=changed)
    return stored


def links_like(source: str, titles: Collection[str]) -> list[Item]:
    """Returns the id, listed title and link of the board's jobs with those titles, and of those seen last.

    Newest first.
    """
    board = StoredJob.select().where(StoredJob.source == source).order_by(StoredJob.last_seen.desc(), StoredJob.id)
    titled = (row for batch in chunked(titles, _BATCH) for row in board.where(StoredJob.title.in_(batch)).limit(_BATCH))
    rows = sorted({*board.limit(_BATCH), *titled}, key=lambda row: (row.last_seen, row.id), reverse=True)
    return [
        Item(source, row.fields["id"], (row.listed or {}).get("title", row.title), row.fields["url"]) for row in rows
    ]


def may_be_ours(job: Job) -> bool:
    """Tells whether a back end that knows this company, title and city may have them from us, from any board."""
    same = StoredJob.likeness == job.likeness, StoredJob.file_name != job.file_name
    return bool(outbox.find(job.file_name) or StoredJob.select().where(*same).exists())


def save_job(
    job: Job,
    channel_number: int,
    keyword: str,
    now: datetime,
    *,
    whole: bool,
    company_known: bool,
    listed: Job | None = None,
) -> bool:
    """Stores a job, and returns whether it is new. A job that was closed before we ever saw it is kept, and not sent.

    `listed` is the job as its list alone shows it.
    """
    with writing():
        stored = _find(job.file_name)
        row = stored or StoredJob(file_name=job.file_name, source=job.source, keywords=[], first_seen=now)
        upgraded = bool(stored) and row.listed is None
        row.listed = listed and (row.listed or {}) | listed.watched
        if stored and job.status == CLOSED:  # Jobs are closed in batches, to notice when all seem to close at once.
            StoredJob.update(done=now, listed=row.listed).where(StoredJob.id == stored.id).execute()
            return False
        reopened = bool(stored) and row.status == CLOSED
        if reopened and not whole:  # Lists lag behind, and a page that failed says nothing.
            return False
        job = job.over(stored.fields) if stored else job
        company = _save_company(job)
        row.fields, row.keywords = job.fields, _with(row.keywords, keyword)
        row.company = company.file_name if company else None
        row.link, row.likeness, row.monthly_top = story_id(job.fields["url"]), job.likeness, job.monthly_top
        row.title, row.company_name, row.city = job.title, job.company, ", ".join(places_of(job.fields)) or None
        row.description, row.status = job.fields.get("description"), job.status
        row.last_seen, row.done = now, now if whole else None
        row.closed = now if job.status == CLOSED else None
        row.save()
        if job.status == OPEN:
            is_sent = _queue_job(row, channel_number, now, reopened=reopened, upgraded=upgraded)
            if company:
                _queue_company(company, channel_number, now, known=company_known, has_news=is_sent)
    return stored is None


def open_jobs_after(source: str, last_id: int) -> list[StoredJob]:
    query = StoredJob.select().where(StoredJob.source == source, StoredJob.status == OPEN, StoredJob.id > last_id)
    return list(query.order_by(StoredJob.id).limit(_BATCH))


def job_at(source: str, url: str) -> StoredJob | None:
    """Finds the job at an address. Returns None if there is none, or if several share it."""
    found = list(StoredJob.select().where(StoredJob.source == source, StoredJob.link == story_id(url)).limit(2))
    return found[0] if len(found) == 1 else None


def close_job(source: str, channel_number: int, job: StoredJob | None, remote_id: str | None, now: datetime) -> None:
    """Marks our job, and queues the report to the back end. Either may know a job that the other doesn't."""
    record = outbox.find(job.file_name) if job else None
    if job:
        closed = {"status": CLOSED, "closed": now, "fields": job.fields | {"status": CLOSED}}
        StoredJob.update(closed).where(StoredJob.id == job.id).execute()
    if record and record.state != RecordState.DELIVERED:
        outbox.rewrite(record, record.content | {"status": CLOSED}, now)
    if remote_id is not None:
        name = file_name(source, "remote", remote_id)
        outbox.withdraw(name)  # The back end lists it still, whatever became of an earlier report.
        outbox.add(name, source, channel_number, RecordKind.EXPIRY, {"jobid": remote_id}, now, None)
    elif record:
        outbox.add(_report_name(record.file_name), source, channel_number, RecordKind.EXPIRY, {}, now, record.file_name)


def job_counts() -> dict[tuple[str, str], int]:
    group = StoredJob.source, StoredJob.status
    query: Any = StoredJob.select(*group, fn.COUNT(StoredJob.id)).group_by(*group)
    return {(source, status): count for source, status, count in query.tuples()}


def _save_company(job: Job) -> Company | None:
    """Stores a job's company. One route may give a company's id and another only its name, so either finds it."""
    if not job.company:
        return None
    native_id, key = (None, None) if job.masked else (job.fields.get("company_id"), name_key(job.company))
    own = f"job:{job.id}" if job.masked else native_id or f"name:{key}"
    fresh = Company(file_name=file_name(job.source, RecordKind.COMPANY, own), source=job.source, fields={})
    ways = [Company.file_name == fresh.file_name]
    if native_id:
        ways += [Company.native_id == native_id, (Company.name_key == key) & Company.native_id.is_null()]
    elif key:
        ways += [Company.name_key == key]
    known = Company.select().where(Company.source == job.source).order_by(Company.file_name)
    found = (known.where(way).first() for way in ways)
    company: Company = next(filter(None, found), fresh)
    company.native_id, company.name_key = native_id or company.native_id, key
    company.fields = company.fields | job.company_fields
    company.save(force_insert=company is fresh)
    return company


def _queue_company(company: Company, channel_number: int, now: datetime, *, known: bool, has_news: bool) -> None:
    content = {"source": company.source, **company.fields}
    record = outbox.find(company.file_name)
    if record is None:
        if not known:
            outbox.add(company.file_name, company.source, channel_number, RecordKind.COMPANY, content, now, None)
    elif record.state in (RecordState.GIVEN_UP, RecordState.REFUSED):
        if has_news:  # Or its new job would fail without ever being tried.
            outbox.rewrite(record, content, now, send_again=True)
            outbox.revive_jobs_of(company.file_name)
            if known and (offered := outbox.find(company.file_name)):  # It has got there by another way.
                outbox.settle(offered, RecordState.DELIVERED, now, None, None)
    elif record.state == RecordState.PENDING and content != record.content and not known:
        outbox.rewrite(record, content, now)


def _queue_job(row: StoredJob, channel_number: int, now: datetime, *, reopened: bool, upgraded: bool) -> bool:
    """Puts a job in the outbox, and returns whether there is something new to send.

    `upgraded` says that an earlier release read the job last.
    """
    content = {"source": row.source, **row.fields, "company_file_name": row.company}
    record = outbox.find(row.file_name)
    if record is None:
        outbox.add(row.file_name, row.source, channel_number, RecordKind.JOB, content, now, row.company)
        return True
    if reopened:
        outbox.withdraw(_report_name(row.file_name))
        outbox.withdraw(file_name(row.source, "remote", record.remote_id or row.file_name))
    has_news = is_worth_sending(record.content, content, upgraded=upgraded) or reopened
    if reopened or changed_fields(record.content, content):
        record.after = row.company
        outbox.rewrite(record, content, now, send_again=has_news and record.state != RecordState.PENDING)
    return has_news


def _stored_under_employers_link(job: Job) -> StoredJob | None:
    """Find the posting that an earlier release gave its employer's address as an id. It keeps that id."""
    alike = StoredJob.select().where(StoredJob.likeness == job.likeness, StoredJob.source == job.source)
    for row in alike.where((StoredJob.link == story_id(job.fields["url"])) | StoredJob.listed.is_null()):
        link = row.fields["id"].partition("#")[0]
        references = {fields.get("extra", {}).get("reference") for fields in (row.fields, job.fields)}
        if link != job.id.partition("#")[0] and len(references) == 1 and links_to_employer(link, row.fields):
            return row
    return None


def _report_name(job: str) -> str:
    return f"{job}.expiry"


def _find(name: str) -> StoredJob | None:
    found: StoredJob | None = StoredJob.get_or_none(StoredJob.file_name == name)
    return found


def _with(keywords: list[str], keyword: str) -> list[str]:
    return keywords if not keyword or keyword in keywords else [*keywords, keyword]
