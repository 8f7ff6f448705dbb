"""News as a kind of source."""

from collections.abc import Iterator
from datetime import datetime
from functools import cached_property
from typing import Any

from browser_crawler.crawl.context import CrawlContext
from browser_crawler.crawl.kind import Kind
from browser_crawler.model.results import Result
from browser_crawler.news.crawler import crawl_news
from browser_crawler.news.pipeline import ItemPipeline
from browser_crawler.store.items import all_items


class NewsKind(Kind):
    @cached_property
    def pipeline(self) -> ItemPipeline:
        return ItemPipeline(self.workspace)

    def prepare(self) -> None:
        self.pipeline  # noqa: B018

    async def crawl(self, context: CrawlContext, only_route: int | None) -> Result:
        return await crawl_news(context, self.pipeline, only_route)

    def stored_rows(self, source: str, seen_since: datetime) -> Iterator[dict[str, Any]]:
        return (item.to_json() for item in all_items([source], seen_since=seen_since))
