"""Crawling a news source: each page's items go to the raw snapshot and into the store as they come."""

import math
from contextlib import aclosing, closing
from functools import partial

from browser_crawler.crawl.context import CrawlContext
from browser_crawler.crawl.details import Details
from browser_crawler.crawl.doubts import Doubts
from browser_crawler.crawl.paging import walk
from browser_crawler.crawl.routes import try_routes
from browser_crawler.crawl.snapshot import Snapshot
from browser_crawler.errors import Outcome
from browser_crawler.model.identity import Identifier
from browser_crawler.model.results import Result
from browser_crawler.news.pipeline import ItemPipeline
from browser_crawler.sources.format import Route, Source
from browser_crawler.sources.records import Record, identity, item_of
from browser_crawler.store.database import run_in_db_thread
from browser_crawler.store.items import items_like

_Row = tuple[Record, int]  # With its place on the page.


async def crawl_news(visit: CrawlContext, pipeline: ItemPipeline, only_route: int | None) -> Result:
    engine = visit.engine
    with closing(Snapshot(engine.workspace.raw, visit.source.name, engine.clock(), engine.zone)) as snapshot:
        return await try_routes(visit, partial(_read_route, visit, pipeline, snapshot), only_route)


async def _read_route(
    visit: CrawlContext, pipeline: ItemPipeline, snapshot: Snapshot, route: Route, result: Result
) -> None:
    engine, source = visit.engine, visit.source
    details = Details(visit, route, route.detail) if route.detail else None
    # Rows are compared with stored items, so they must first have the titles and links that get stored.
    details_first = details is not None and details.names_items
    rows = _Rows(source)
    # A limit keeps the top of the list, so its pages must come in order. Without one, a slow page holds up no other.
    async with (
        aclosing(walk(visit, route, in_order=source.limit is not None)) as pages,
        Doubts(visit, pipeline.take, result) as doubts,
    ):
        async for page in pages:
            doubts.read_dates(page.reading)
            result.left_out += page.reading.left_out
            records = [(record, place) for place, record in enumerate(page.reading.records, 1)]
            records = rows.within_limit(records) if details_first else await rows.unseen(records)
            try:
                if details:
                    await details.fill([record for record, _ in records])
            finally:  # An interrupted crawl keeps the list that it has read.
                records = await rows.unseen(records) if details_first else records
                before = page.index * len(page.reading.records)
                entries = [(item_of(source.name, record), before + place) for record, place in records]
                snapshot.add(item for item, _ in entries)
                taken = await run_in_db_thread(pipeline.take, entries, engine.clock(), source.min_score, source.ranked)
            result.found += len(entries)
            result.new += taken.new
            result.left_out["too old for the digest"] += taken.old if taken.new else 0
            # After a scroll or a click, the tab may show again what it showed before.
            if route.xhr or not (route.scroll or route.click):
                result.left_out["left out as repeated"] += rows.repeats
            result.left_out["filtered out"] += len(entries) - taken.kept
            await doubts.note([record for record, _ in records], entries)
            if rows.at_limit:
                break
    if details:
        _account_for(details, visit, result)


class _Rows:
    """Picks the rows of one route's pages that are to be stored, and gives each its id."""

    def __init__(self, source: Source) -> None:
        self._source, self._identifier = source, Identifier()
        self._seen: set[str] = set()
        self.repeats = 0  # Rows that were pinned, or pushed onto the next page.

    @property
    def at_limit(self) -> bool:
        return len(self._seen) == self._source.limit

    def within_limit(self, rows: list[_Row]) -> list[_Row]:
        """Those that the limit may still admit."""
        room = (self._source.limit or math.inf) - len(self._seen)
        named: set[tuple[str, str]] = set()
        for count, (record, _) in enumerate(rows):
            if len(named) >= room:
                return rows[:count]
            record["id"] = identity(record)  # The list says which item this is, whatever link its page gives.
            if record["id"] not in self._seen:
                named.add((record["id"], record["title"]))
        return rows

    async def unseen(self, rows: list[_Row]) -> list[_Row]:
        items = [item_of(self._source.name, record) for record, _ in rows]
        items = self._identifier.identify(items, await run_in_db_thread(items_like, items))
        fresh, self.repeats = [], 0
        for item, (record, place) in zip(items, rows, strict=True):
            if item.id in self._seen:
                self.repeats += 1
            elif not self.at_limit:
                self._seen.add(item.id)
                record["id"] = item.id
                fresh.append((record, place))
        return fresh


def _account_for(details: Details, visit: CrawlContext, result: Result) -> None:
    if details.forbidden:
        visit.notes.append(f"robots.txt forbids {details.forbidden} detail pages")
    if details.failures:
        last = details.failures[-1]
        last.message = f"{len(details.failures)} detail pages failed: {last.message}"
        if last.outcome in (Outcome.BLOCKED, Outcome.LOGIN, Outcome.LIMITED):
            raise last
        result.warning = "; ".join(filter(None, [result.warning, visit.redact(last.message)]))
        result.evidence = result.evidence or last.evidence
