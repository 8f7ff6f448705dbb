"""Reads a job's own page, for a crawl and for the sweep alike."""

import re
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from browser_crawler.crawling.details import DetailFetcher
from browser_crawler.crawling.fetch import FetchedPage
from browser_crawler.errors import Outcome
from browser_crawler.i18n import Phrase
from browser_crawler.model.job import CLOSED, plain_name
from browser_crawler.model.replies import PageFailure
from browser_crawler.sources.companies import values_in_link
from browser_crawler.sources.document import Document, text_of
from browser_crawler.sources.format import Detail, Route, Rule, Source
from browser_crawler.sources.placeholders import BUILT_IN, names_in
from browser_crawler.sources.records import Record


class JobPageFetcher(DetailFetcher):
    """Reads jobs' pages, and refuses a page that is not the job's own."""

    most_failures_in_a_row = 10

    async def fetch(
        self, route: Route, specs: Sequence[Detail], row: Mapping[str, Any], *, is_guess: bool = False
    ) -> Record | None:
        in_link = values_in_link(self._context.source, row.get("url", ""))
        return await super().fetch(route, specs, {**in_link, **row}, is_guess=is_guess)

    def check_page(self, page: FetchedPage, spec: Detail, row: Mapping[str, Any]) -> None:
        _refuse_other_page(page, spec, row)

    def choose_record(self, records: Sequence[Record], spec: Detail, row: Mapping[str, Any]) -> Record:
        if spec.format != "jobposting" or len(records) <= 1:
            return records[0] if records else {}
        # A page may carry other jobs' postings beside its own.
        for name in ("id", "url", "title"):
            if len(same := [each for each in records if each.get(name) == row.get(name)]) == 1:
                return same[0]
        raise PageFailure(Outcome.BROKEN, Phrase("board.other_postings", n=len(records)))


def all_details(source: Source) -> list[Detail]:
    return [*source.detail, *(route.detail for route in source.routes if route.detail)]


def specs_for(source: Source, record: dict[str, Any]) -> tuple[Route, list[Detail]]:
    """Choose the first detail specs whose address the job's fields can fill in, or else a plain look at its link."""
    for route in source.routes:
        known = {*record, *source.vars, *BUILT_IN, *values_in_link(source, record.get("url", ""))}
        if usable := [detail for detail in source.details_of(route) if names_in(detail.url) <= known]:
            return route, usable
    route = source.routes[0]
    via: Any = "page" if any(each.in_tab for each in source.routes) else "request"
    signs = sum((detail.signs for detail in all_details(source)), route.signs)
    if route.format == "jobposting":
        return route, [Detail(via=via, format="jobposting", signs=signs)]
    return route, [Detail(via=via, fields={"title": (Rule(select="h1"),)}, signs=signs)]


def _refuse_other_page(page: FetchedPage, detail: Detail, record: Mapping[str, Any]) -> None:
    """Refuse a redirect to a home page or a list, which has an `h1` too.

    Boards send there both a deleted job and a visitor whom they turn away, so it doesn't close the job.
    """
    request, reply, records = page.request, page.replies[0], page.extracted.records
    if any(found.get("status") == CLOSED for found in records):
        return
    if _is_home(reply.url) and not _is_home(request.url):
        raise PageFailure(Outcome.BROKEN, Phrase("board.redirect_home"))
    if detail.xhr or _names_same_job(request.url, reply.url, str(record.get("id", ""))):
        return
    # A bare link's text may be "Apply", and a back end's link has no title. Then one posting alone is the job's.
    if detail.format == "jobposting" and len(records) == 1 and not record.get("company"):
        return
    titles = [str(found["title"]) for found in records if "title" in found]
    titles = titles or [text_of(heading) for heading in Document(reply).soup.select("h1, title")]
    known = plain_name(str(record.get("title", ""))).rstrip(".")
    if not any(known in title or known.startswith(title) for title in map(plain_name, titles) if known and title):
        raise PageFailure(Outcome.BROKEN, Phrase("board.redirect_elsewhere"))


def _names_same_job(asked: str, arrived: str, job_id: str) -> bool:
    """Tell whether the part of an address that names its job is still there after the redirects."""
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
    """Return the path's segments and the query's values, without a page number or a referring address."""
    parts = urlsplit(url.lower())
    values = [value for name, value in parse_qsl(parts.query) if "/" not in value and name != "page"]
    return [re.sub(r"\.[a-z]{3,5}$", "", part) for part in [*unquote(parts.path).split("/"), *values] if part]


def _is_home(url: str) -> bool:
    parts = urlsplit(url)
    return parts.path in ("", "/") and not (parts.query or parts.fragment)
