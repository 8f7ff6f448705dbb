"""Reading a saved reply with whichever of a source's routes fits."""

import json
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, tzinfo
from pathlib import Path

from browser_crawler.errors import Outcome, UsageError
from browser_crawler.files import read_bytes, read_text
from browser_crawler.model.identity import Identifier
from browser_crawler.model.replies import MAX_BODY, Reply
from browser_crawler.pipeline.links import web_link
from browser_crawler.sources.companies import company_of
from browser_crawler.sources.diagnosis import Unreadable, read_replies
from browser_crawler.sources.extract import ExtractResult
from browser_crawler.sources.format import Route, Source
from browser_crawler.sources.placeholders import names_in, time_values
from browser_crawler.sources.records import Record, identity, item_of
from browser_crawler.sources.requests import first_address


def read_saved(
    source: Source,
    path: Path,
    url: str | None,
    now: datetime,
    zone: tzinfo,
    inspect: Callable[[ExtractResult, Route], object] = lambda *_: None,
) -> list[Record]:
    """Returns the records of the route that finds most, or of a job's own page.

    `inspect` is shown all that this route read. Raises the failure of the route that came nearest.
    """
    if url and not web_link(url):
        raise UsageError(f"--url must be an http or https address, not {url!r}.")
    body = read_bytes(path, MAX_BODY)
    reported_url, status = _as_reported(path)
    if source.company_names:
        source = _for_company(source, url or reported_url)
    found, failures = [], []
    for route in source.routes:
        reply = Reply(url or reported_url or first_address(source, route, time_values(now)), body, status, fetched=now)
        try:
            found.append((read_replies([reply], route, source, zone, logged_in=False), route))
        except Unreadable as failure:
            is_feed = route.format == "feed"
            failures.append(
                ((failure.outcome is not Outcome.BROKEN, not failure.extracted.wrong_format, is_feed), failure)
            )
    if source.kind == "jobs":
        reply = Reply(url or reported_url or "", body, status, fetched=now)
        if job := _as_job_page(source, reply, zone, has_rival=any(extracted.records for extracted, _ in found)):
            return job
    if not found:
        raise max(failures, key=lambda ranked: ranked[0])[1]
    unique: dict[str, Record] = {}
    extracted, route = max(found, key=lambda read: len(read[0].records))
    inspect(extracted, route)
    records = extracted.records
    if source.kind == "data":
        return records
    items = [item_of(source.name, record) for record in records]
    for item, record in zip(Identifier().identify(items, []) if source.kind == "news" else items, records, strict=True):
        unique.setdefault(item.id, record if item.id == identity(record) else record | {"id": item.id})
    return list(unique.values())


def _for_company(board: Source, url: str | None) -> Source:
    """Fills in the company that an address names. Without one, the reply must hold its jobs' whole links."""
    if company := company_of(board, url or ""):
        return company.on(board)
    links = [rule.template for route in board.routes for rule in route.fields.get("url", ())]
    if links and all(names_in(link) & board.company_names for link in links):
        raise UsageError(f"The reply does not name its company. Give --url with its address: {board.routes[0].url}")
    return board


def _as_job_page(source: Source, reply: Reply, zone: tzinfo, *, has_rival: bool) -> list[Record]:
    """Reads the reply as a job's own page.

    A job's page lists other jobs, and a list has a heading, so both readers may fit. Then most fields must.
    """
    for detail in [*filter(None, (route.detail for route in source.routes)), *source.detail]:
        with suppress(Unreadable):
            records = read_replies([reply], detail, source, zone, logged_in=False).records
            first = records[0] if records else {}
            is_sure = first.get("status") == "closed" or len(first) > max(1, len(detail.fields) // 2)
            if records and (not has_rival or (is_sure and detail.format != "jobposting")):
                return [{"url": reply.url, **record} for record in records] if reply.url else records
    return []


def _as_reported(path: Path) -> tuple[str | None, int]:
    """Restores a saved page's address and status from the failure report beside it."""
    if path.name in ("page.html", "body.txt"):
        with suppress(UsageError, ValueError, KeyError, TypeError):
            report = json.loads(read_text(path.with_name("report.json")))
            return web_link(report["url"]), int(report["status"] or 200)
    return None, 200
