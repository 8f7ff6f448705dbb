"""Pushes the new jobs that match [jobs.push]."""

from dataclasses import replace
from datetime import datetime, timedelta

from browser_crawler.config.workspace import Workspace
from browser_crawler.i18n import Translator
from browser_crawler.model.job import OPEN, facts_of
from browser_crawler.notify.delivery import send_waiting
from browser_crawler.notify.outbox import Entry, destination_names, queue
from browser_crawler.store.database import writing
from browser_crawler.store.deliveries import claim_keys, keys_pushed
from browser_crawler.store.job_search import JobQuery, Opening, find_jobs, find_openings, with_currency

# A destination gets each job once, so this only bounds what a new destination, or a changed rule, starts with.
_NEW_FOR = timedelta(days=2)


def push_new_jobs(workspace: Workspace, now: datetime) -> list[str]:
    """Queues and sends the new jobs, and returns the failures. What was not sent waits for the next try."""
    settings = workspace.settings.jobs.push
    if not settings.to:
        return []
    wanted = JobQuery(
        cities=settings.cities,
        min_salary=settings.min_salary,
        remote=settings.remote,
        words=settings.words,
        exclude=settings.exclude,
        status=OPEN,
        since=now - _NEW_FOR,
    )
    wanted = with_currency(wanted)
    openings, title = list(find_openings(wanted)), _title(wanted, workspace.settings.translator())
    fresh = [name for name in destination_names(workspace, settings.to) if _queue(workspace, name, title, openings)]
    return send_waiting(workspace, now, fresh) if fresh else []


def _title(wanted: JobQuery, words: Translator) -> str:
    """Says which currency was chosen for the user, if that choice leaves out new jobs."""
    if (least := wanted.min_salary) and least.is_guess and least.currency:
        new = find_jobs(replace(wanted, min_salary=None))
        if any(job.get("salary_currency", least.currency) != least.currency for job in new):
            return words("jobs.new_in_currency", currency=least.currency)
    return words("jobs.new")


def _queue(workspace: Workspace, destination: str, title: str, openings: list[Opening]) -> int:
    """Queues the openings of which the destination has had no job, and records all their jobs as had."""
    keys = [_key(name) for opening in openings for name in opening.file_names]
    with writing():
        had = keys_pushed(destination, keys)
        new = [_entry(opening) for opening in openings if had.isdisjoint(map(_key, opening.file_names))]
        count = queue(workspace, destination, title, new)
        claim_keys(destination, set(keys) - had)
    return count


def _entry(opening: Opening) -> Entry:
    job, *others = opening.shown
    note, also = " · ".join(facts_of(job)) or None, tuple(other["url"] for other in others)
    return Entry(_key(job["file_name"]), job["title"], job["url"], note, also=also)


def _key(file_name: str) -> str:
    return f"job:{file_name}"
