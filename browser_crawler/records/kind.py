"""Defines data as a kind of source."""

from collections.abc import Iterator
from contextlib import closing
from datetime import datetime
from typing import Any

from browser_crawler.crawling.context import CrawlContext
from browser_crawler.crawling.kind import Kind
from browser_crawler.crawling.lists import ListCrawler
from browser_crawler.crawling.routes import chosen_routes
from browser_crawler.model.results import Result
from browser_crawler.records.export import exported_records
from browser_crawler.records.sink import RecordSink


class DataKind(Kind):
    async def crawl(self, context: CrawlContext, only_route: int | None) -> Result:
        routes = chosen_routes(context.source, only_route, tabs_first=context.headed)
        heed_cooldowns = only_route is None and not context.headed
        sink = RecordSink(context)
        with closing(ListCrawler(context)) as lists:
            result = await lists.crawl(routes, sink, heed_cooldowns=heed_cooldowns)
        await sink.end_crawl(result)
        return result

    def stored_rows(self, source: str, seen_since: datetime) -> Iterator[dict[str, Any]]:
        return exported_records(source, seen_since=seen_since)
