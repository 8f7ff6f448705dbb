from browser_crawler.api.blocking import crawl, extract, items, shot
from browser_crawler.api.crawler import Crawler
from browser_crawler.api.results import CrawlResult
from browser_crawler.errors import CrawlerError, Outcome, UsageError

__all__ = ["CrawlResult", "Crawler", "CrawlerError", "Outcome", "UsageError", "crawl", "extract", "items", "shot"]
__version__: str
