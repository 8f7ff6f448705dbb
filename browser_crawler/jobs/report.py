"""Writes data/jobs.html: the open jobs, and how pay spreads by city and by keyword."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta
from operator import itemgetter
from pathlib import Path
from statistics import quantiles
from typing import Any

from browser_crawler.config.job_paths import page_path
from browser_crawler.config.workspace import Workspace
from browser_crawler.files import write_atomic
from browser_crawler.model.job import OPEN, cities_of, is_remote, place_texts
from browser_crawler.model.places import City
from browser_crawler.model.salary import monthly_range
from browser_crawler.store.job_search import JobQuery, Opening, find_openings
from browser_crawler.store.stories import source_titles
from browser_crawler.text import HAN
from browser_crawler.views.templates import Templates

NEW_FOR = timedelta(days=7)
_MOST_GROUPS = 12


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
class PayTables:
    """Holds the pay tables of one currency. Amounts in different currencies are never mixed."""

    currency: str
    tables: dict[str, list[Spread]]  # By "city" and by "keyword".
    sizes: dict[str, int]  # How many rows each table would have in full.

    @property
    def top(self) -> float:
        return max(spread.high for table in self.tables.values() for spread in table)


def write_page(workspace: Workspace, now: datetime) -> Path:
    words = workspace.settings.translator("jobs")
    openings = [_row(opening, now) for opening in find_openings(JobQuery(status=OPEN))]
    names = _city_names(openings, chinese=words.chinese)
    pays: dict[str, dict[str, dict[str, list[float]]]] = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    for job in filter(itemgetter("monthly"), openings):
        places = [names[city] for city in job["cities"]] or [words("jobs.remote" if job["remote"] else "jobs.no_city")]
        groups = [("city", place) for place in places]
        for by, name in groups + [("keyword", keyword) for keyword in job["keywords"]]:
            pays[job["currency"]][by][name].append(sum(job["monthly"]) / 2)
    currencies = Counter(job["currency"] for job in openings if job["monthly"])
    charts = [
        PayTables(
            currency,
            {by: _largest(groups) for by, groups in sorted(pays[currency].items())},
            {by: len(groups) for by, groups in pays[currency].items()},
        )
        for currency, _ in currencies.most_common()
    ]
    cities = Counter(city for job in openings for city in job["cities"])
    page = Templates(workspace).render(
        "jobs.html",
        words=words,
        days=NEW_FOR.days,
        now=now,
        total=len(openings),
        recent=sum(job["is_new"] for job in openings),
        unpaid=len(openings) - currencies.total(),
        jobs=sorted(openings, key=itemgetter("first_seen"), reverse=True),
        cities={names[city]: count for city, count in cities.most_common()},
        city_names=names,
        companies=sorted({name for job in openings for name in job["companies"]}, key=str.casefold),
        currencies=[currency for currency, _ in currencies.most_common()],
        charts=charts,
        boards=source_titles(),
    )
    write_atomic(page_path(workspace), page, mode=0o600)
    return page_path(workspace)


def _row(opening: Opening, now: datetime) -> dict[str, Any]:
    """Returns what the page shows of an opening, from all its boards."""
    jobs = opening.shown
    job, first_seen = jobs[0], min(datetime.fromisoformat(each["first_seen"]) for each in jobs)
    return (
        job
        | {
            "description": None,  # Not shown, and most of a job's size.
            "first_seen": first_seen,
            "is_new": now - first_seen < NEW_FOR,
            "city": "; ".join(place_texts(max(jobs, key=lambda each: len(place_texts(each))))),
            "cities": list(dict.fromkeys(city for each in jobs for city in cities_of(each))),
            "companies": list(dict.fromkeys(each["company"] for each in jobs if "company" in each)),
            "keywords": list(dict.fromkeys(keyword for each in jobs for keyword in each["keywords"])),
            "remote": any(map(is_remote, jobs)),
            "monthly": monthly_range(job),
            "currency": job.get("salary_currency", ""),
            "also": [(each["source"], each["url"]) for each in jobs[1:]],
        }
    )


def _city_names(jobs: list[dict[str, Any]], *, chinese: bool) -> dict[City, str]:
    """Names each city in the reader's language, unless all its jobs name it in the other."""
    in_chinese: dict[City, set[bool]] = defaultdict(set)
    for job in jobs:
        for city in job["cities"]:
            in_chinese[city].add(bool(HAN.search(job["city"])))
    return {
        city: city.chinese if (chinese if len(used) > 1 else True in used) else city.english
        for city, used in in_chinese.items()
    }


def _largest(groups: dict[str, list[float]]) -> list[Spread]:
    largest = sorted(groups, key=lambda name: (-len(groups[name]), name))[:_MOST_GROUPS]
    return sorted((Spread.of(name, groups[name]) for name in largest), key=lambda spread: -spread.median)
