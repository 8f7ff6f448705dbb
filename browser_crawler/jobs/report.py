"""Writes data/jobs.html: the new jobs, and how pay spreads by city and by keyword."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from statistics import quantiles

from browser_crawler.config.job_paths import page_path
from browser_crawler.config.workspace import Workspace
from browser_crawler.files import write_atomic
from browser_crawler.model.job import OPEN, places_of
from browser_crawler.model.salary import monthly_range
from browser_crawler.store.jobs import JobQuery, find_jobs
from browser_crawler.store.stories import source_titles
from browser_crawler.views.templates import Templates

NEW_FOR = timedelta(days=7)
_MOST_JOBS, _MOST_GROUPS = 500, 12


@dataclass(frozen=True)
class Spread:
    """The percentiles of monthly pay for one city or keyword."""

    name: str
    count: int
    low: float  # The 10th percentile.
    lower_quarter: float
    median: float
    upper_quarter: float
    high: float  # The 90th.

    @classmethod
    def of(cls, name: str, pays: list[float]) -> "Spread":
        cuts = quantiles(pays * 2 if len(pays) == 1 else pays, n=20, method="inclusive")
        return cls(name, len(pays), *(cuts[percent // 5 - 1] for percent in (10, 25, 50, 75, 90)))


@dataclass(frozen=True)
class Chart:
    """Holds the pay tables of one currency. Amounts in different currencies are never mixed."""

    currency: str
    tables: dict[str, list[Spread]]  # By "city" and by "keyword".

    @property
    def top(self) -> float:
        return max(spread.high for table in self.tables.values() for spread in table)


def write_page(workspace: Workspace, now: datetime) -> Path:
    pays: dict[str, dict[str, dict[str, list[float]]]] = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    new, total, recent = [], 0, 0
    for job in find_jobs(JobQuery(status=OPEN)):
        total += 1
        first_seen = datetime.fromisoformat(job["first_seen"])
        if now - first_seen < NEW_FOR:
            recent += 1
            shown = {"first_seen": first_seen, "city": ", ".join(places_of(job))}
            new += [job | shown] if recent <= _MOST_JOBS else []
        if pay := monthly_range(job):
            groups = [("city", place) for place in places_of(job)]
            for by, name in groups + [("keyword", keyword) for keyword in job["keywords"]]:
                pays[job.get("salary_currency", "")][by][name].append(sum(pay) / 2)
    charts = [
        Chart(currency, {by: _largest(groups) for by, groups in sorted(tables.items())})
        for currency, tables in pays.items()
    ]
    page = Templates(workspace).render(
        "jobs.html",
        words=workspace.settings.translator("jobs"),
        days=NEW_FOR.days,
        now=now,
        total=total,
        recent=recent,
        jobs=new,
        charts=sorted(charts, key=lambda chart: -sum(row.count for rows in chart.tables.values() for row in rows)),
        boards=source_titles(),
    )
    write_atomic(page_path(workspace), page, mode=0o600)
    return page_path(workspace)


def _largest(groups: dict[str, list[float]]) -> list[Spread]:
    largest = sorted(groups, key=lambda name: (-len(groups[name]), name))[:_MOST_GROUPS]
    return sorted((Spread.of(name, groups[name]) for name in largest), key=lambda spread: -spread.median)
