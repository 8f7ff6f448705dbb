"""Reading a job's own page, for a crawl and for the sweep alike."""

import re
import shutil
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from browser_crawler.crawl.attempt import Attempt
from browser_crawler.crawl.context import CrawlContext
from browser_crawler.crawl.details import detail_request
from browser_crawler.errors import Outcome
from browser_crawler.model.job import CLOSED, plain_name
from browser_crawler.model.replies import PageFailure, Request
from browser_crawler.sources.document import Document, text_of
from browser_crawler.sources.extract import ExtractResult
from browser_crawler.sources.format import Detail, Route, Rule, Source
from browser_crawler.sources.placeholders import BUILT_IN, names_in
from browser_crawler.sources.records import Record

WALLS = (Outcome.BLOCKED, Outcome.LOGIN, Outcome.LIMITED)


async def read_job_page(
    visit: CrawlContext, route: Route, details: Sequence[Detail], record: Mapping[str, Any]
) -> Record | None:
    """By the first reader that the page fits. None if robots.txt forbids it. Raises PageFailure."""
    failures: list[PageFailure] = []
    for detail in details:
        try:
            request = await detail_request(visit, route, detail, record)
            if request is None:
                return None
            check = partial(_refuse_other_page, request, detail, record)
            page = _own((await visit.read(detail, request, on_success=check)).records, detail, record)
        except PageFailure as failure:
            if failure.outcome is not Outcome.BROKEN:
                raise
            failures.append(failure)
        else:
            # Nothing failed after all, and a screenshot of a job's page shows its recruiter.
            for evidence in filter(None, (failure.evidence for failure in failures)):
                shutil.rmtree(evidence, ignore_errors=True)
            return page
    raise failures[0]


def all_details(source: Source) -> list[Detail]:
    return [*source.detail, *(route.detail for route in source.routes if route.detail)]


def readers_for(source: Source, record: dict[str, Any]) -> tuple[Route, list[Detail]]:
    """Choose the first detail readers whose address the job's fields can fill in, or else a plain look at its link."""
    for route in source.routes:
        known = {*record, *source.vars, *BUILT_IN}
        if usable := [detail for detail in source.details_of(route) if names_in(detail.url) <= known]:
            return route, usable
    route = source.routes[0]
    via: Any = "page" if any(each.in_tab for each in source.routes) else "request"
    signs = sum((detail.signs for detail in all_details(source)), route.signs)
    if route.format == "jobposting":
        return route, [Detail(via=via, format="jobposting", signs=signs)]
    return route, [Detail(via=via, fields={"title": (Rule(select="h1"),)}, signs=signs)]


async def _refuse_other_page(
    request: Request, detail: Detail, record: Mapping[str, Any], attempt: Attempt, reading: ExtractResult
) -> None:
    """Refuse a redirect to a home page or a list, which has an `h1` too.

    Boards send there both a deleted job and a visitor whom they turn away, so it doesn't close the job.
    """
    reply = attempt.replies[0]
    if any(found.get("status") == CLOSED for found in reading.records):
        return
    if _is_home(reply.url) and not _is_home(request.url):
        raise PageFailure(Outcome.BROKEN, "it redirects to the site's home page")
    if detail.xhr or _names_same_job(request.url, reply.url, str(record.get("id", ""))):
        return
    # A bare link's text may be "Apply", and a back end's link has no title. Then one posting alone is the job's.
    if detail.format == "jobposting" and len(reading.records) == 1 and not record.get("company"):
        return
    titles = [str(found["title"]) for found in reading.records if "title" in found]
    titles = titles or [text_of(heading) for heading in Document(reply).soup.select("h1, title")]
    known = plain_name(str(record.get("title", ""))).rstrip(".")
    if not any(known in title or known.startswith(title) for title in map(plain_name, titles) if known and title):
        raise PageFailure(Outcome.BROKEN, "it redirects to a page that is not this job's")


def _names_same_job(asked: str, arrived: str, job_id: str) -> bool:
    """Whether the part of an address that tells its job from others is still there after the redirects."""
    before, after = _parts(asked), _parts(arrived)
    path = _parts(urlsplit(asked).path)
    marks = [
        *(part for part in before if part == job_id.lower()),
        *(part for part in [*reversed(path), *before] if re.search(r"\d", part)),
        *path[-1:],
    ]
    if not marks:
        return True
    numbers = re.findall(r"\d{4,}", marks[0])  # The words of a slug change with the title.
    mark = max(numbers, key=len, default=marks[0])
    return any(re.search(rf"(?<![a-z0-9]){re.escape(mark)}(?![a-z0-9])", part) for part in after)


def _parts(url: str) -> list[str]:
    """The path's segments and the query's values, without a page number or the address that a visitor came from."""
    parts = urlsplit(url.lower())
    values = [value for name, value in parse_qsl(parts.query) if "/" not in value and name != "page"]
    return [re.sub(r"\.[a-z]{3,5}$", "", part) for part in [*unquote(parts.path).split("/"), *values] if part]


def _is_home(url: str) -> bool:
    parts = urlsplit(url)
    return parts.path in ("", "/") and not (parts.query or parts.fragment)


def _own(found: list[Record], detail: Detail, record: Mapping[str, Any]) -> Record:
    """A page may carry other jobs' postings beside its own."""
    if detail.format != "jobposting" or len(found) <= 1:
        return found[0] if found else {}
    for name in ("id", "url", "title"):
        if len(same := [each for each in found if each.get(name) == record.get(name)]) == 1:
            return same[0]
    raise PageFailure(Outcome.BROKEN, f"none of the page's {len(found)} postings is this job")
