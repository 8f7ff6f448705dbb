"""Defines data as a kind of source."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import closing
from datetime import datetime
from typing import Any

from browser_crawler.clock import Clock
from browser_crawler.config.workspace import Workspace
from browser_crawler.crawling.context import CrawlContext
from browser_crawler.crawling.kind import Kind
from browser_crawler.crawling.lists import ListCrawler
from browser_crawler.crawling.routes import chosen_routes
from browser_crawler.errors import Outcome
from browser_crawler.i18n import joined
from browser_crawler.model.results import Result
from browser_crawler.records.export import exported_records
from browser_crawler.records.follow_up import push_and_show
from browser_crawler.records.sink import RecordSink
from browser_crawler.records.sites.crawl import SiteCrawler
from browser_crawler.sources.format import Source
from browser_crawler.store.database import run_in_db_thread
from browser_crawler.store.runs import amend_run


class DataKind(Kind):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._crawled: dict[str, Source] = {}

    async def crawl(self, context: CrawlContext, only_route: int | None) -> Result:
        self._crawled[context.source.name] = context.source
        routes = chosen_routes(context.source, only_route, tabs_first=context.headed)
        heed_cooldowns = only_route is None and not context.headed
        sink = RecordSink(context)
        crawler = SiteCrawler if any(route.is_site for _, route in routes) else ListCrawler
        with closing(crawler(context)) as lists:
            result = await lists.crawl(routes, sink, heed_cooldowns=heed_cooldowns)
        await sink.end_crawl(result)
        return result

    def stored_rows(self, source: str, seen_since: datetime) -> Iterator[dict[str, Any]]:
        return exported_records(source, seen_since=seen_since)

    async def follow_up(self, results: Sequence[Result], started: datetime, clock: Clock, *, scheduled: bool) -> None:
        """Push each source's changes and write its page. What fails in that becomes a warning of its crawl."""
        for result in results:
            if result.outcome is Outcome.SKIPPED or not (source := self._crawled.get(result.source)):
                continue
            if failures := await asyncio.to_thread(push_and_show, self.workspace, source, clock()):
                result.warning = joined([result.warning, *failures])
                result.message = joined([result.message, *failures])
                await run_in_db_thread(amend_run, result, started)
