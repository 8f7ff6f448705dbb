"""Finds stored jobs for lists, exports, pushes and the page.

Cities and openings are worked out while reading, so they follow today's rules for jobs of any age.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property, reduce
from operator import or_
from typing import Any

from peewee import chunked

from browser_crawler.clock import iso
from browser_crawler.model.job import OPEN, cities_of, is_remote, place_texts
from browser_crawler.model.openings import group_openings, opening_key
from browser_crawler.model.places import is_within
from browser_crawler.model.salary import MinSalary, monthly_range
from browser_crawler.pipeline.words import Words
from browser_crawler.store.job_models import StoredJob

_BATCH = 500
_INTERNSHIP = ("intern", "internship", "实习", "實習")


@dataclass(frozen=True)
class JobQuery:
    """A search for jobs. A job must fit every part that is given, and one member of each collection."""

    sources: Collection[str] = ()
    keywords: Collection[str] = ()
    cities: Collection[str] = ()
    company: str | None = None
    min_salary: MinSalary | None = None
    status: str | None = None
    since: datetime | None = None  # First seen.
    seen_since: datetime | None = None  # Last seen.
    remote: bool | None = None
    words: Collection[str] = ()  # In the title or tags.
    exclude: Collection[str] = ()  # None may be in the title, tags or kind of employment.

    def admits(self, jobs: Sequence[dict[str, Any]]) -> bool:
        """Applies the parts that the database can't to the jobs of one opening. What one board says counts for all."""
        places = (place for job in jobs for place in place_texts(job))
        labels = [text for job in jobs for text in (job["title"], *job.get("tags", ()))]
        return (
            (not self.cities or any(is_within(place, city) for place in places for city in self.cities))
            and (not self.min_salary or any(map(self.min_salary.is_reached, jobs)))
            and (self.remote is None or self.remote == any(map(is_remote, jobs)))
            and (not self.words or any(map(self._words.found_in, labels)))
            and not any(map(self._excluded.found_in, [*labels, *(job.get("employment", "") for job in jobs)]))
        )

    @cached_property
    def _words(self) -> Words:
        return Words(self.words)

    @cached_property
    def _excluded(self) -> Words:
        """Returns the words to exclude. Any word for an internship stands for all of them."""
        stems = {word.casefold().removesuffix("s").removesuffix("生") for word in self.exclude}
        return Words([*self.exclude, *(() if stems.isdisjoint(_INTERNSHIP) else _INTERNSHIP)])


@dataclass(frozen=True)
class Opening:
    """One opening, which several boards may list."""

    shown: list[dict[str, Any]]  # Its jobs of the wanted status. The first stands for it.
    file_names: list[str]  # Of all its jobs, closed ones too.

    def to_json(self) -> dict[str, Any]:
        job, *others = self.shown
        also = [{name: other[name] for name in ("source", "id", "url", "status")} for other in others]
        return job | {"also": also} if also else job


def find_jobs(wanted: JobQuery) -> Iterator[dict[str, Any]]:
    """Yields each matching job of each board, newest first."""
    wanted = with_currency(wanted)
    return (job for job in _candidates(wanted) if wanted.admits([job]))


def find_openings(wanted: JobQuery) -> Iterator[Opening]:
    """Yields each matching opening once, newest first."""
    wanted, alike = with_currency(wanted), _alike_on_several_boards()
    openings: dict[str, list[dict[str, Any]]] = {}
    met: set[str] = set()
    for job in _candidates(wanted):
        if (name := job["file_name"]) in met:
            continue
        if name in alike and name not in openings:
            openings |= {each["file_name"]: group for group in group_openings(_load(alike[name])) for each in group}
        jobs = openings.get(name, [job])
        met.update(names := [each["file_name"] for each in jobs])
        shown = [each for each in jobs if wanted.status in (None, each["status"])]
        if shown and wanted.admits(shown):
            yield Opening(sorted(shown, key=lambda each: _merit(each, wanted), reverse=True), names)


def with_currency(wanted: JobQuery) -> JobQuery:
    """Gives a minimum salary that names no currency the one that the jobs of such a search use most.

    Jobs that quote their pay for the same period count first, so that `20k` and `150k/year` each find their own kind.
    """
    least = wanted.min_salary
    if not least or least.currency or least.is_guess:
        return wanted
    similar = replace(wanted, min_salary=None, since=None, seen_since=None)
    paid = [(job["salary_period"], job.get("salary_currency")) for job in find_jobs(similar) if monthly_range(job)]
    counts = Counter(currency for period, currency in paid if currency and period == least.period)
    counts = counts or Counter(currency for _, currency in paid if currency)
    currency = max(sorted(counts), key=counts.__getitem__, default=None)
    return replace(wanted, min_salary=replace(least, currency=currency, is_guess=True))


def _merit(job: dict[str, Any], wanted: JobQuery) -> tuple[bool, ...]:
    has_pay = wanted.min_salary.is_reached(job) if wanted.min_salary else bool(monthly_range(job))
    return job["status"] == OPEN, job["source"] in wanted.sources, has_pay


def _alike_on_several_boards() -> dict[str, list[str]]:
    """Returns the file names of the jobs that may be one opening, under each of those names."""
    columns = StoredJob.file_name, StoredJob.source, StoredJob.company_name, StoredJob.title
    query: Any = StoredJob.select(*columns).where(StoredJob.company_name.is_null(False))
    names, boards = defaultdict(list), defaultdict(set)
    for name, source, company, title in query.order_by(StoredJob.id).tuples():
        names[key := opening_key(company, title)].append(name)
        boards[key].add(source)
    return {name: group for key, group in names.items() if len(boards[key]) > 1 for name in group}


def _load(names: list[str]) -> Iterator[dict[str, Any]]:
    for batch in chunked(names, _BATCH):
        yield from map(_as_json, StoredJob.select().where(StoredJob.file_name.in_(batch)).order_by(StoredJob.id))


def _candidates(wanted: JobQuery) -> Iterator[dict[str, Any]]:
    query = _narrowed(wanted).order_by(StoredJob.id.desc()).limit(_BATCH)
    batch = list(query)
    while batch:
        yield from map(_as_json, batch)
        batch = list(query.where(StoredJob.id < batch[-1].id))


def _narrowed(wanted: JobQuery) -> Any:
    texts = StoredJob.title, StoredJob.description, StoredJob.keywords.cast("TEXT")
    choices: list[Sequence[Any]] = [
        [StoredJob.source == name for name in wanted.sources],
        [column.contains(word) for word in wanted.keywords for column in texts],
        [StoredJob.company_name.contains(wanted.company)] if wanted.company else [],
        [StoredJob.monthly_top >= wanted.min_salary.monthly] if wanted.min_salary else [],
        [StoredJob.status == wanted.status] if wanted.status else [],
        [StoredJob.first_seen >= wanted.since] if wanted.since else [],
        [StoredJob.last_seen >= wanted.seen_since] if wanted.seen_since else [],
    ]
    return reduce(lambda query, any_of: query.where(reduce(or_, any_of)), filter(None, choices), StoredJob.select())


def _as_json(row: Any) -> dict[str, Any]:
    times = {name: iso(moment) for name in ("first_seen", "last_seen", "closed") if (moment := getattr(row, name))}
    job = {"source": row.source, **row.fields, "keywords": row.keywords, **times, "file_name": row.file_name}
    cities = [city.name for city in cities_of(job)]
    return job | {"cities": cities} if cities else job
