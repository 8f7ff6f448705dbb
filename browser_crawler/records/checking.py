"""Says what a crawl would say of one page's records, without storing them."""

from browser_crawler.records.tally import Tally
from browser_crawler.sources.extract import ExtractResult
from browser_crawler.sources.format import Route, Source
from browser_crawler.sources.records import Record
from browser_crawler.sources.typed import key_of


def remarks_on(extracted: ExtractResult, source: Source, route: Route) -> list[str]:
    """Return the warnings and notes about values that can't be read, and about rows that share a key."""
    tally, names, firsts = Tally(), source.key_fields(route), dict[str, Record]()
    tally.add_typing(extracted.typing, extracted.typing.orders_shown())
    for record in extracted.records:
        if (key := key_of(record, names)) is not None and firsts.setdefault(key, record) is not record:
            tally.add_repeat(key, differs=firsts[key] != record)
    return [*tally.warnings(names), *tally.notes()]
