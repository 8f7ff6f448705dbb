"""News as a kind of source."""

from functools import cached_property

from browser_crawler.crawl.context import CrawlContext
from browser_crawler.crawl.kind import Kind
from browser_crawler.model.results import Result
from browser_crawler.news.crawler import crawl_news
from browser_crawler.news.pipeline import ItemPipeline


class NewsKind(Kind):
    @cached_property
    def pipeline(self) -> ItemPipeline:
        return ItemPipeline(self.workspace)

    def prepare(self) -> None:
        self.pipeline  # noqa: B018

    async def crawl(self, context: CrawlContext, only_route: int | None) -> Result:
        return await crawl_news(context, self.pipeline, only_route)
