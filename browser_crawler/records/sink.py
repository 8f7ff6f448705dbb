"""Stores the rows of a data source's list as records, and judges whether the list was read to its end."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from browser_crawler.crawling.context import CrawlContext
from browser_crawler.crawling.details import DetailFetcher
from browser_crawler.crawling.paging import Page, PagePosition, Paginator
from browser_crawler.crawling.sink import Row, Sink
from browser_crawler.i18n import Phrase, joined
from browser_crawler.model.replies import PageFailure
from browser_crawler.model.results import Result
from browser_crawler.records.reading import Coverage, Reading
from browser_crawler.sources.extract import ExtractResult, fields_of
from browser_crawler.sources.format import Route
from browser_crawler.sources.placeholders import fill_text, names_in, secrets_in
from browser_crawler.sources.records import Record
from browser_crawler.sources.typed import address_field, key_of
from browser_crawler.store.database import run_in_db_thread
from browser_crawler.store.records import records_by_key

_MOST_HELD = 50  # Pages that wait for a later one to show the order of their dates.


@dataclass(frozen=True)
class RawRecord:
    record: Record

    def to_json(self) -> dict[str, Any]:
        return self.record


class RecordSink(Sink):
    """Its rows are `{"id": key, "fields": record}`, since a record may have a field `id` of its own."""

    needs_page_order = True  # Of two rows with one key, the same one must win in every crawl.

    def __init__(self, context: CrawlContext) -> None:
        self._context, self._source = context, context.source
        self._has_begun = False
        self._lists: list[tuple[Reading, Coverage]] = []

    def start_list(self, number: int, route: Route) -> PagePosition:
        self._route, self._details = route, DetailFetcher(self._context)
        self._key = self._source.key_fields(route)
        self._reading: Reading | None = None
        self._held: list[tuple[ExtractResult, list[Record]]] = []
        self._seen: dict[str, int] = {}  # The hash of each key's first row.
        self._repeats: list[tuple[str, bool]] = []
        self._last: Page | None = None
        self._fullest = self._found = self._found_last = 0
        return PagePosition()

    async def identify(self, rows: Sequence[Row]) -> list[Row]:
        identified, earlier = [], len(self._seen)
        repeats = []
        for row in rows:
            row.record.update(self._fixed_address())
            # A key that holds a date may be known only once a later page has shown the order of day and month.
            key, content = key_of(row.record, self._key) or f"\0{row.position}", hash(repr(row.record))
            if key in self._seen:
                repeats.append((key, self._seen[key] != content))
            self._seen.setdefault(key, content)
            identified.append(Row({"id": key, "fields": row.record}, row.position))
        # A tab shows its rows again after a scroll, and a site may repeat its last page. Neither is a duplicate.
        is_shown_again = self._route.scroll or self._route.click or len(self._seen) == earlier
        self._repeats += [(key, differs) for key, differs in repeats if differs or not is_shown_again]
        if clashing := {key for key, differs in repeats if differs and key[0] != "\0"}:
            await self._prefer_stored(identified, clashing)
        return identified

    async def _prefer_stored(self, rows: Sequence[Row], keys: set[str]) -> None:
        """Of a page's rows with one key, keep the one that is stored, so that their order makes no change."""
        stored = await run_in_db_thread(records_by_key, self._source.name, keys)
        firsts: dict[str, Record] = {}
        for row in rows:
            key, fields = row.record["id"], row.record["fields"]
            first = firsts.setdefault(key, row.record)
            if key in stored and all(stored[key].fields.get(name) == value for name, value in fields.items()):
                first["fields"] = fields

    async def add_details(self, rows: Sequence[Row]) -> None:
        async def add(record: Record) -> None:
            found = await self._details.read(self._route, self._source.details_of(self._route), record) or {}
            record.update({name: value for name, value in found.items() if name not in self._key})

        if self._route.detail:  # Never from a cache: these pages are where a price may change.
            await asyncio.gather(*(add(row.record["fields"]) for row in rows))

    def for_snapshot(self, rows: Sequence[Row]) -> list[RawRecord]:
        return [RawRecord(row.record["fields"]) for row in rows]

    async def store(self, page: Page, rows: Sequence[Row], result: Result) -> None:
        reading = await self._begin()
        self._last, self._found_last, self._found = page, len(rows), self._found + len(rows)
        page.extracted.url = self._context.stored_secrets.link(
            page.extracted.url
        )  # It is stored, and pushed as a link.
        self._fullest = max(self._fullest, page.extracted.rows)
        self._held.append((page.extracted, [row.record["fields"] for row in rows]))
        if reading.can_settle_dates(page.extracted) or len(self._held) > _MOST_HELD:
            await self._save_held(result)

    async def end_list(self, result: Result, *, is_complete: bool) -> list[str]:
        if self._reading is None and not is_complete:
            return []
        reading, details = await self._begin(), self._details
        await self._save_held(result)
        for key, differs in self._repeats:
            reading.note_repeat(key, differs=differs)
        if is_complete:
            self._lists.append((reading, await self._coverage()))
        notes = reading.report(result)
        if details.forbidden:
            notes.append(Phrase("warning.details_forbidden", n=details.forbidden))
        if is_complete and (failures := [*details.failures, *filter(None, [details.stopped_by])]):
            last = failures[-1]
            last.message = Phrase("warning.details_failed", n=len(failures), cause=last.message)
            if details.stopped_by:
                raise last
            result.warning = joined([result.warning, self._context.redact(last.message)])
            result.evidence = result.evidence or last.evidence
        return notes

    async def end_crawl(self, result: Result) -> None:
        """Mark what the lists lack as removed. That waits until now, since a record may move from one to another."""
        notes = []
        for reading, coverage in self._lists:
            if is_last := reading is self._lists[-1][0]:
                reading.lasting = sum((each.lasting for each, _ in self._lists), Counter())
            await run_in_db_thread(reading.end, coverage, self._context.clock(), checks_count=False, is_last=is_last)
            notes += reading.report(result)
        result.message = joined([result.message, *notes])

    async def _begin(self) -> Reading:
        if self._reading is None:
            source = self._source.model_copy(update={"vars": self._context.source.vars})
            self._reading = await run_in_db_thread(Reading.begin, source, self._route, resume=self._has_begun)
            self._has_begun = True
        return self._reading

    def _fixed_address(self) -> Record:
        """Return a single page's address as the file gives it, so that a redirect makes no other record of it."""
        route, variables = self._route, self._context.source.vars
        if not route.is_one_record or route.page_count > 1 or not names_in(route.url) <= variables.keys():
            return {}
        if secrets_in(route.url):
            return {}
        return {
            address_field(fields_of(route)): self._context.stored_secrets.link(
                fill_text(route.url, variables, url=True)
            )
        }

    async def _save_held(self, result: Result) -> None:
        reading, held, self._held = await self._begin(), self._held, []
        for extracted, _ in held:
            reading.learn_dates(extracted)
        for extracted, records in held:
            result.new += (await run_in_db_thread(reading.save_page, extracted, self._context.clock(), records)).new

    async def _coverage(self) -> Coverage:
        """Judge a list that ended without a failure."""
        route, last, limit, drift = self._route, self._last, self._source.limit, self._context.drift
        if len(self._seen) > self._found or (drift and drift.count_collapsed):
            return Coverage.PARTIAL
        if last is None:  # The page says that it is empty, or the route allows that.
            return Coverage.LIKELY_COMPLETE if await self._has_lost_more_than(7) else Coverage.COMPLETE
        extracted, is_at_limit = last.extracted, self._found == limit
        is_at_cap = is_at_limit or last.index + 1 >= route.page_count
        if route.scroll or route.click:
            # A tab that stops growing may only have been slow.
            most = route.scroll or (route.pages or 10) - 1
            return Coverage.PARTIAL if is_at_limit or extracted.loads > most else await self._unless_page_lost()
        if route.next or route.cursor:
            if not (last.following.link or last.following.cursor):
                return Coverage.COMPLETE
            # A link to a page with no rows is a fault, but many APIs end with a cursor to an empty page.
            return Coverage.PARTIAL if is_at_cap or route.next else await self._unless_page_lost()
        if "page" not in names_in(route.model_dump(include={"url", "headers", "body", "form", "json_", "steps"})):
            return Coverage.COMPLETE
        if extracted.rows < self._fullest or not self._found_last:  # A short page, or a repeated one, is the last.
            return Coverage.COMPLETE
        if is_at_limit or (is_at_cap and await self._may_go_on()):
            return Coverage.PARTIAL
        return await self._unless_page_lost()

    async def _may_go_on(self) -> bool:
        """Tell whether a list that fills its `pages` may have pushed the records that it lacks onto a further page."""
        if not await self._has_lost_more_than(0):
            return True  # Nothing depends on it, so the site is not asked.
        try:
            following = await Paginator(self._context, self._route).page_after_last()
        except PageFailure:
            return True
        return any(key_of(record, self._key) not in self._seen for record in following.records)

    async def _unless_page_lost(self) -> Coverage:
        """Hold back removals until a list has been shorter twice, since a blank page looks like the list's end."""
        return Coverage.LIKELY_COMPLETE if await self._has_lost_more_than(1) else Coverage.COMPLETE

    async def _has_lost_more_than(self, count: int) -> bool:
        return await run_in_db_thread((await self._begin()).count_stored) - self._found > count
