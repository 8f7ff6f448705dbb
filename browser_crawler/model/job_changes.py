"""Decides which changes to a job are worth sending to the back end again."""

from collections.abc import Mapping
from typing import Any

from browser_crawler.model.job import LATER_FIELDS, SALARY_FIELDS, cities_of
from browser_crawler.pipeline.employer_links import is_employers_link
from browser_crawler.pipeline.links import web_link


def changed_fields(old: Mapping[str, Any], new: Mapping[str, Any]) -> set[str]:
    """Returns the names of the fields that differ. `published` is left out, because "3 days ago" moves by itself."""
    return {name for name in {*old, *new} if old.get(name) != new.get(name)} - {"published"}


def is_worth_sending(old: Mapping[str, Any], new: Mapping[str, Any], *, upgraded: bool) -> bool:
    """Tells whether the job itself has changed. `upgraded` says that an earlier release read `old`."""
    # What we now read better from the same page is no change to the job.
    changed = changed_fields(old, new) - {*SALARY_FIELDS[1:], "location"}
    if new["url"].partition("?")[0] == old["url"].partition("?")[0]:
        changed -= {"url"}  # The job is the same, so only a token in its link has changed.
    if upgraded:
        changed -= {*LATER_FIELDS, "experience"} - old.keys()
        changed -= {"city", "district"} if old.get("city") != new.get("city") and _same_cities(old, new) else set()
        changed -= {"url"} if links_to_employer(old["url"], old) else set()
    return bool(changed)


def _same_cities(old: Mapping[str, Any], new: Mapping[str, Any]) -> bool:
    return bool(cities_of(old)) and cities_of(old) == cities_of(new)


def links_to_employer(link: str, fields: Mapping[str, Any]) -> bool:
    """Tells whether a link leads to the employer of the job with these fields, rather than to the job."""
    return bool(web_link(link)) and is_employers_link(link, [fields.get("company_url")])
