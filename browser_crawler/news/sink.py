"""Stores the rows of a news source's list as items, page by page."""

import asyncio
from collections import deque
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

from browser_crawler.crawling.context import CrawlContext
from browser_crawler.crawling.details import DetailFetcher
from browser_crawler.crawling.paging import Page, PagePosition
from browser_crawler.crawling.sink import Row, Sink, garbled_warning
from browser_crawler.crawling.throttle import cache_key
from browser_crawler.i18n import Phrase, joined
from browser_crawler.model.identity import Identifier
from browser_crawler.model.items import LISTED_IN, Item
from browser_crawler.model.results import Result
from browser_crawler.news.pipeline import ItemPipeline, Processed
from browser_crawler.pipeline.links import canonical
from browser_crawler.sources.date_column import DateColumn
from browser_crawler.sources.extract import fields_of
from browser_crawler.sources.format import Detail, Route
from browser_crawler.sources.records import Record, is_garbled, item_of
from browser_crawler.store.database import run_in_db_thread
from browser_crawler.store.item_lookup import items_like
from browser_crawler.store.items import Entry, forget_dates

# A list is crawled every few minutes, and its items' pages must not be fetched each time.
DETAILS_KEPT_FOR = timedelta(days=1)


class NewsSink(Sink):
    """Pages that arrive together and have no item in common share one look-up and one transaction."""

    def __init__(self, context: CrawlContext, pipeline: ItemPipeline) -> None:
        self._context, self._source, self._pipeline = context, context.source, pipeline

    def start_list(self, number: int, route: Route) -> PagePosition:
        self._route, self._identifier, self._details = route, Identifier(), DetailFetcher(self._context)
        self._dates = DateColumn()
        self._in_doubt: list[tuple[Record, Item]] = []  # Their day or their month may come first.
        self._stored_dates: dict[str, datetime | None] = {}
        self._garbled = 0
        self._looked_up: deque[list[Item]] = deque()  # For each coming page, the stored items that are like its rows.
        self._unstored: list[list[Entry]] = []
        return PagePosition()

    def identifies_by_details(self) -> bool:
        # Rows are compared with stored items, so they must first have the titles and links that get stored.
        return self._route.detail is not None and bool({"title", "url"} & fields_of(self._route.detail).keys())

    async def start_page(self, page: Page) -> None:
        if page.ahead and not self._looked_up:
            pages = [self._items(each.records) for each in (page.extracted, *page.ahead)]
            self._looked_up += await run_in_db_thread(items_like, pages)

    async def identify(self, rows: Sequence[Row]) -> list[Row]:
        items = self._items(row.record for row in rows)
        stored = self._looked_up.popleft() if self._looked_up else (await run_in_db_thread(items_like, [items]))[0]
        self._stored_dates = {each.id: each.published for each in stored}
        items = self._identifier.identify(items, stored)
        for row, item in zip(rows, items, strict=True):
            row.record["id"] = item.id
            if name := self._context.list_name:
                row.record[LISTED_IN] = name
        return list(rows)

    async def add_details(self, rows: Sequence[Row]) -> None:
        if detail := self._route.detail:
            await asyncio.gather(*(self._add_detail(detail, row.record) for row in rows))

    def for_snapshot(self, rows: Sequence[Row]) -> list[Item]:
        return self._items(row.record for row in rows)

    async def store(self, page: Page, rows: Sequence[Row], result: Result) -> None:
        self._dates.extend(page.extracted.dates)
        self._dates.recall((row.record, self._stored_dates.get(row.record["id"])) for row in rows)
        items = self._items(row.record for row in rows)
        await self._forget_wrong_dates(row.record for row in rows if self._stored_dates.get(row.record["id"]))
        # A feed's order is not a ranking, even where its entries are the popular ones.
        places = (None if self._route.format == "feed" else row.position for row in rows)
        self._unstored.append(list(zip(items, places, strict=True)))
        self._garbled += sum(map(is_garbled, items))
        has_settled_dates = bool(self._in_doubt) and self._dates.is_settled
        if has_settled_dates or not self._looked_up:
            await self._store_pages(result)
        if has_settled_dates:
            await self._store_settled_dates()
        pairs = zip(rows, items, strict=True)
        self._in_doubt += [(row.record, item) for row, item in pairs if self._dates.in_doubt(row.record)]

    async def end_list(self, result: Result, *, is_complete: bool) -> list[str]:
        await self._store_pages(result)
        notes: list[str] = []
        details = self._details
        warnings = [garbled_warning(self._garbled)] if self._garbled else []
        if count := sum(self._dates.lacks_date(record) for record, _ in self._in_doubt):
            notes.append(Phrase("warning.ambiguous_dates", n=count))
        if details.forbidden:
            notes.append(Phrase("warning.details_forbidden", n=details.forbidden))
        if is_complete and (failures := [*details.failures, *filter(None, [details.stopped_by])]):
            last = failures[-1]
            last.message = Phrase("warning.details_failed", n=len(failures), cause=last.message)
            if not details.stopped_by:
                warnings.append(self._context.redact(last.message))
                result.evidence = result.evidence or last.evidence
        result.warning = joined([result.warning, *warnings]) or None
        if is_complete and details.stopped_by:
            raise details.stopped_by
        return notes

    def _items(self, records: Iterable[Record]) -> list[Item]:
        return [item_of(self._source.name, record) for record in records]

    async def _store_pages(self, result: Result) -> None:
        pages, self._unstored = self._unstored, []
        for entries, processed in zip(pages, await self._process(pages) if pages else (), strict=True):
            result.new += processed.new
            result.left_out[Phrase("warning.too_old")] += processed.old if processed.new else 0
            result.left_out[Phrase("warning.filtered")] += len(entries) - processed.kept

    async def _process(self, pages: Sequence[Sequence[Entry]]) -> list[Processed]:
        source, now = self._source, self._context.clock()
        return await run_in_db_thread(
            self._pipeline.process, pages, now, source.min_score, source.ranked, source.category
        )

    async def _add_detail(self, detail: Detail, record: Record) -> None:
        """Add the fields of an item's own page. If that fails, the item stays as the list gave it."""
        # Where the pages are read before the rows are identified, the id may still be a row's number.
        name = f"{record['id']} {canonical(record['url'])}" if self.identifies_by_details() else record["id"]
        key = cache_key("detail", self._source.name, name, detail)
        cached = await self._details.cached(key)
        found = cached.record if cached else {}
        is_stale = not cached or self._context.clock() - cached.fetched > DETAILS_KEPT_FOR
        if is_stale and (fresh := await self._details.read(self._route, [detail], record)) is not None:
            await self._details.cache(key, fresh)
            found = fresh or found
        # The list says which item this is; its page only adds to it.
        record.update({name: value for name, value in found.items() if name != "id"})

    async def _store_settled_dates(self) -> None:
        """Store the dates of earlier pages, once a later page has shown whether the day or the month comes first."""
        waiting, self._in_doubt = self._in_doubt, []
        await self._forget_wrong_dates(record for record, _ in waiting)
        dated: list[Entry] = [
            (item._replace(published=datetime.fromisoformat(record["published"])), None)
            for record, item in waiting
            if "published" in record
        ]
        await self._process([dated])

    async def _forget_wrong_dates(self, records: Iterable[Record]) -> None:
        if guesses := {record["id"]: guess for record in records if (guess := self._dates.wrong_guess(record))}:
            await run_in_db_thread(forget_dates, self._source.name, guesses, self._context.clock())
