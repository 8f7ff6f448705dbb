"""Values of one route's items that may be wrong or missing: text that was not decoded, and dates with two readings."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime

from browser_crawler.crawl.context import CrawlContext
from browser_crawler.model.items import Item
from browser_crawler.model.results import Result
from browser_crawler.sources.date_column import DateColumn
from browser_crawler.sources.extract import ExtractResult
from browser_crawler.sources.records import Record, is_garbled
from browser_crawler.store.database import run_in_db_thread


def garbled_warning(count: int) -> str:
    return (
        f"{count} {'item has' if count == 1 else 'items have'} text that could not be decoded (\ufffd)."
        " If the site names the wrong encoding, set `encoding` in the source's file"
    )


class Doubts:
    """An async context manager. On leaving, it tells the user of the doubts that remain."""

    def __init__(self, visit: CrawlContext, store: Callable[..., object], result: Result) -> None:
        self._store = store
        self._visit, self._result = visit, result
        self._dates = DateColumn()
        self._undated: list[tuple[Record, Item]] = []
        self._garbled = 0

    async def __aenter__(self) -> "Doubts":
        return self

    async def __aexit__(self, *_: object) -> None:
        if count := len(self._undated):
            self._visit.notes.append(
                f"{count} {'date was' if count == 1 else 'dates were'} left empty, since either the day or the month"
                " may come first. Set `date_format` in the source's file"
            )
        if self._garbled:
            self._result.warning = "; ".join(filter(None, [self._result.warning, garbled_warning(self._garbled)]))

    def read_dates(self, reading: ExtractResult) -> None:
        """Reads a page's dates together with those of the pages before it."""
        self._dates.extend(reading.dates)

    async def note(self, records: Sequence[Record], entries: Sequence[tuple[Item, int]]) -> None:
        """Takes a page that has been stored, and stores the earlier dates that it has settled."""
        self._garbled += sum(is_garbled(item) for item, _ in entries)
        if self._undated and self._dates.is_settled:
            engine, waiting, self._undated = self._visit.engine, self._undated, []
            source = self._visit.source
            dated = [
                (replace(item, published=datetime.fromisoformat(record["published"])), None)
                for record, item in waiting
                if "published" in record
            ]
            await run_in_db_thread(self._store, dated, engine.clock(), source.min_score, source.ranked)
        pairs = zip(records, entries, strict=True)
        self._undated += [(record, item) for record, (item, _) in pairs if self._dates.lacks_date(record)]
