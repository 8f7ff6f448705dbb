"""Decides, before a job's own page is fetched, that it is not wanted or has been had."""

import time
from collections import Counter
from datetime import datetime, tzinfo
from fnmatch import fnmatchcase

from browser_crawler.config.jobs import JobsSettings
from browser_crawler.i18n import Phrase
from browser_crawler.jobs.answers import NoAnswer, verdict_of
from browser_crawler.jobs.backend import Backend
from browser_crawler.model.job import Job, plain_name
from browser_crawler.store import jobs
from browser_crawler.store.database import run_in_db_thread

KNOWN, NEW, BLACKLISTED = 1, 0, -1
# A back end that is down would cost its time-outs for every job, so it is left alone for a while.
_FAILURES_IN_A_ROW, _SECONDS_LEFT_ALONE = 3, 60


class JobFilter:
    """Checks the jobs of one crawl of one board. Each check returns the reason to skip a job, or None."""

    def __init__(
        self, settings: JobsSettings, backend: Backend, channel: int, since: datetime | None, zone: tzinfo
    ) -> None:
        self._backend, self._channel = backend, channel
        self._window, self._since, self._zone = settings.window, since, zone
        names = list(map(plain_name, settings.blacklist))
        self._blacklist = set(names)
        self._patterns = [name.replace("[", "[[]").replace("?", "[?]") for name in names if "*" in name]
        self._companies: dict[str, int] = {}
        self._failures: Counter[str] = Counter()
        self._failed_at: dict[str, float] = {}
        self.unanswered = 0

    def recency(self, done: datetime | None, now: datetime) -> str | None:
        if done is None:
            return None
        if done.astimezone(self._zone).date() == now.astimezone(self._zone).date():
            return Phrase("board.done_today")
        return Phrase("board.done_lately") if now - done < self._window else None

    async def unwanted(self, job: Job) -> str | None:
        if self._since and job.published and job.published < self._since:
            return Phrase("board.too_old")
        name = plain_name(job.company or "")
        is_listed = job.company and (name in self._blacklist or any(fnmatchcase(name, each) for each in self._patterns))
        return Phrase("board.blacklisted") if is_listed or await self._company_status(job) == BLACKLISTED else None

    async def known_remotely(self, job: Job) -> str | None:
        if (
            not job.company
            or job.masked
            or not self._backend.has("job_exist")
            or await run_in_db_thread(jobs.may_be_ours, job)
        ):
            return None
        values = {"comName": job.company, "jobTitle": job.title, "city": job.city or ""}
        return Phrase("board.known") if await self._ask("job_exist", values, (KNOWN, NEW)) == KNOWN else None

    def company_known(self, job: Job) -> bool:
        """Tell whether the back end knew the company when `unwanted` asked."""
        return not job.masked and self._companies.get(job.company or "") == KNOWN

    async def _company_status(self, job: Job) -> int | None:
        if not job.company or job.masked or not self._backend.has("com_exist"):
            return None
        if job.company not in self._companies:
            answer = await self._ask("com_exist", {"name": job.company}, (KNOWN, NEW, BLACKLISTED))
            if answer is None:
                return None
            self._companies[job.company] = answer
        return self._companies[job.company]

    async def _ask(self, question: str, values: dict[str, str], allowed: tuple[int, ...]) -> int | None:
        """Ask the back end, and return None if it gives no answer."""
        is_down = self._failures[question] >= _FAILURES_IN_A_ROW
        if not is_down or time.monotonic() - self._failed_at[question] > _SECONDS_LEFT_ALONE:
            try:
                form = values | {"comFrom": self._channel}
                answer = await self._backend.ask(question, form, lambda reply: verdict_of(reply, allowed))
            except NoAnswer:
                self._failures[question] += 1
                self._failed_at[question] = time.monotonic()
            else:
                self._failures[question] = 0
                return answer
        self.unanswered += 1
        return None
