"""Defines news as a kind of source."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from datetime import datetime
from functools import cached_property
from typing import Any

from browser_crawler.crawling.context import CrawlContext
from browser_crawler.crawling.kind import Kind
from browser_crawler.crawling.lists import ListCrawler
from browser_crawler.crawling.routes import chosen_routes
from browser_crawler.model.results import Result
from browser_crawler.news.pipeline import ItemPipeline
from browser_crawler.news.sink import NewsSink
from browser_crawler.redaction import Redactor
from browser_crawler.sources.records import Record
from browser_crawler.store.database import run_in_db_thread
from browser_crawler.store.items import all_items


class NewsKind(Kind):
    @cached_property
    def pipeline(self) -> ItemPipeline:
        return ItemPipeline(self.workspace)

    def prepare(self) -> None:
        self.pipeline  # noqa: B018

    async def crawl(self, context: CrawlContext, only_route: int | None) -> Result:
        routes = chosen_routes(context.source, only_route, tabs_first=context.headed)
        heed_cooldowns = only_route is None and not context.headed
        with closing(ListCrawler(context)) as lists:
            return await lists.crawl(routes, NewsSink(context, self.pipeline), heed_cooldowns=heed_cooldowns)

    def stored_rows(self, source: str, seen_since: datetime) -> Iterator[dict[str, Any]]:
        return (item.to_json() for item in all_items([source], seen_since=seen_since))

    async def relink(self, source: str, records: Sequence[Record], moved: Mapping[str, str], secrets: Redactor) -> None:
        from browser_crawler.store.scrubbing import relink_items  # It loads the job tables, and is seldom needed.

        await run_in_db_thread(relink_items, source, {old: new for old, new in moved.items() if old != new}, secrets)
