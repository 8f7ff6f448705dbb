"""Crawling a news source: each page's items go to the raw snapshot and into the store as they come."""

from contextlib import aclosing, closing
from functools import partial

from browser_crawler.crawl.details import Details
from browser_crawler.crawl.doubts import Doubts
from browser_crawler.crawl.paging import walk
from browser_crawler.crawl.routes import try_routes
from browser_crawler.crawl.snapshot import Snapshot
from browser_crawler.crawl.visit import Visit
from browser_crawler.errors import Outcome
from browser_crawler.results import Result
from browser_crawler.sources.format import Route
from browser_crawler.sources.records import Record, identity, item_of
from browser_crawler.store.database import call


async def crawl_news(visit: Visit, only_route: int | None) -> Result:
    engine = visit.engine
    with closing(Snapshot(engine.workspace.raw, visit.source.name, engine.clock(), engine.zone)) as snapshot:
        return await try_routes(visit, partial(_read_route, visit, snapshot), only_route)


async def _read_route(visit: Visit, snapshot: Snapshot, route: Route, result: Result) -> None:
    engine, source = visit.engine, visit.source
    details = Details(visit, route, route.detail) if route.detail else None
    seen: set[str] = set()
    # A limit keeps the top of the list, so its pages must come in order. Without one, a slow page holds up no other.
    async with (
        aclosing(walk(visit, route, in_order=source.limit is not None)) as pages,
        Doubts(visit, result) as doubts,
    ):
        async for page in pages:
            doubts.read_dates(page.reading)
            result.left_out += page.reading.left_out
            records, repeats = _unseen(page.reading.records, seen, source.limit)
            # After a scroll or a click, the tab may show again what it showed before.
            if route.xhr or not (route.scroll or route.click):
                result.left_out["left out as repeated"] += repeats
            try:
                if details:
                    await details.fill([record for record, _ in records])
            finally:  # An interrupted crawl keeps the list that it has read.
                before = page.index * len(page.reading.records)
                entries = [(item_of(source.name, record), before + place) for record, place in records]
                snapshot.add(item for item, _ in entries)
                kept, new = await call(engine.intake.take, entries, engine.clock(), source.min_score)
            result.found += len(entries)
            result.new += new
            result.left_out["filtered out"] += len(entries) - kept
            await doubts.note([record for record, _ in records], entries)
            if len(seen) == source.limit:
                break
    if details:
        _account_for(details, visit, result)


def _unseen(records: list[Record], seen: set[str], limit: int | None) -> tuple[list[tuple[Record, int]], int]:
    """With their places on the page, and how many were repeats: pinned, or pushed onto the next page."""
    fresh, repeats = [], 0
    for place, record in enumerate(records, 1):
        record["id"] = identity(record)
        if record["id"] in seen:
            repeats += 1
        elif len(seen) != limit:
            seen.add(record["id"])
            fresh.append((record, place))
    return fresh, repeats


def _account_for(details: Details, visit: Visit, result: Result) -> None:
    if details.forbidden:
        visit.notes.append(f"robots.txt forbids {details.forbidden} detail pages")
    if details.failures:
        last = details.failures[-1]
        last.message = f"{len(details.failures)} detail pages failed: {last.message}"
        if last.outcome in (Outcome.BLOCKED, Outcome.LOGIN, Outcome.LIMITED):
            raise last
        result.warning = "; ".join(filter(None, [result.warning, visit.redact(last.message)]))
        result.evidence = result.evidence or last.evidence
