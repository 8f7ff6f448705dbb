"""Pushes the new jobs that match [jobs.push]."""

from datetime import datetime, timedelta

from browser_crawler.config.workspace import Workspace
from browser_crawler.model.job import OPEN, facts_of
from browser_crawler.notify.delivery import send_waiting
from browser_crawler.notify.outbox import Entry, queue
from browser_crawler.pipeline.words import Words
from browser_crawler.store.jobs import JobQuery, find_jobs

# A destination gets each job once, so this only bounds what a new destination, or a changed rule, starts with.
_NEW_FOR = timedelta(days=2)


def push_new_jobs(workspace: Workspace, now: datetime) -> list[str]:
    """Queues and sends the new jobs, and returns the failures. What was not sent waits for the next try."""
    settings = workspace.settings.jobs.push
    if not settings.to:
        return []
    words = Words(settings.words)
    wanted = JobQuery(cities=settings.cities, min_salary=settings.min_salary, status=OPEN, since=now - _NEW_FOR)
    entries = [
        Entry(
            key=f"job:{job['file_name']}",
            title=job["title"],
            link=job["url"],
            note=" · ".join(facts_of(job)) or None,
        )
        for job in find_jobs(wanted)
        if not settings.words or any(map(words.found_in, [job["title"], *job.get("tags", ())]))
    ]
    title = workspace.settings.translator()("jobs.new")
    fresh = [name for name in settings.to if queue(workspace, name, title, entries)]
    return send_waiting(workspace, now, fresh) if fresh else []
