"""python with_scrapy.py KIND ORIGIN PAGES OUTPUT [CHROMIUM]: scrapy-playwright with a Chromium, else plain Scrapy."""

import json
import sys

import scrapy
from scrapy.crawler import CrawlerProcess

kind, origin, pages, output, *chromium = sys.argv[1:]
settings = {
    "CONCURRENT_REQUESTS": 8,
    "CONCURRENT_REQUESTS_PER_DOMAIN": 8,
    "DOWNLOAD_DELAY": 0,
    "ROBOTSTXT_OBEY": False,
    "TELNETCONSOLE_ENABLED": False,
    "LOG_LEVEL": "ERROR",
    "FEEDS": {output: {"format": "jsonlines"}},
}
meta = {}
if chromium:
    from scrapy_playwright.page import PageMethod

    settings |= {
        "DOWNLOAD_HANDLERS": {"http": "scrapy_playwright.handler.ScrapyPlaywrightDownloadHandler"},
        "PLAYWRIGHT_LAUNCH_OPTIONS": {"executable_path": chromium[0]},
        "PLAYWRIGHT_MAX_PAGES_PER_CONTEXT": 8,
        "PLAYWRIGHT_PROCESS_REQUEST_HEADERS": None,
        "PLAYWRIGHT_ABORT_REQUEST": lambda request: request.resource_type in ("image", "font", "stylesheet"),
    }
    meta = {"playwright": True, "playwright_page_goto_kwargs": {"wait_until": "domcontentloaded"}}
    if kind == "script":
        meta["playwright_page_methods"] = [PageMethod("wait_for_selector", ".item", state="attached")]


class Lists(scrapy.Spider):
    name = "lists"

    async def start(self):
        for page in range(1, int(pages) + 1):
            yield scrapy.Request(f"{origin}/{kind}?page={page}", meta=dict(meta))

    def parse(self, response):
        if kind in ("api", "varied"):
            # A tab wraps JSON in a page.
            yield from json.loads(
                scrapy.Selector(text=response.text).css("pre::text").get() if chromium else response.text
            )["items"]
            return
        for row in response.css(".item"):
            yield {
                "id": row.attrib["data-id"],
                "title": row.css("a.title::text").get(),
                "url": row.css("a.title::attr(href)").get(),
                "score": row.css(".score::text").get(),
            }


process = CrawlerProcess(settings)
process.crawl(Lists)
process.start()
