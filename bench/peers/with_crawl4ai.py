"""python with_crawl4ai.py site ORIGIN PAGES OUTPUT [CHROMIUM]: crawl4ai in a Chromium, else by its HTTP client.

Eight workers take pages from one queue, which spares it the pauses of its own deep crawl and dispatcher.
"""

import asyncio
import json
import os
import sys
from pathlib import Path

os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"  # Or importing its LLM client downloads a price list.
os.environ["CRAWL4AI_NO_CLOUD_NOTICE"] = "1"
os.environ["CRAWL4_AI_BASE_DIRECTORY"] = str(Path.cwd())

from crawl4ai import AsyncWebCrawler, BrowserConfig, CacheMode, CrawlerRunConfig, PruningContentFilterLXML
from crawl4ai.async_crawler_strategy import AsyncHTTPCrawlerStrategy
from crawl4ai.markdown_generation_strategy import DefaultMarkdownGenerator
from playwright.async_api import BrowserType

_, origin, pages, output, *chromium = sys.argv[1:]
CONFIG = CrawlerRunConfig(
    cache_mode=CacheMode.DISABLED,
    markdown_generator=DefaultMarkdownGenerator(content_filter=PruningContentFilterLXML()),
    delay_before_return_html=0,
    verbose=False,
)


def crawler():
    if not chromium:
        return AsyncWebCrawler(AsyncHTTPCrawlerStrategy(max_connections=8), BrowserConfig(verbose=False))
    launch = BrowserType.launch  # crawl4ai has no setting for the browser's path.
    BrowserType.launch = lambda self, **options: launch(self, **options, executable_path=chromium[0])
    only_loopback = ["--host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE 127.0.0.1"]
    return AsyncWebCrawler(config=BrowserConfig(light_mode=True, extra_args=only_loopback, verbose=False))


async def work(client, queue, seen, file):
    while True:
        url = await queue.get()
        try:
            result = await client.arun(url, CONFIG)
            file.write(json.dumps({"url": url, "text": result.markdown.fit_markdown}) + "\n")
            for link in {link["href"] for link in result.links["internal"]} - seen:
                seen.add(link)
                queue.put_nowait(link)
        finally:
            queue.task_done()


async def main(file):
    queue, start = asyncio.Queue(), f"{origin}/docs/{pages}/0"
    queue.put_nowait(start)
    seen = {start}
    async with crawler() as client, asyncio.TaskGroup() as group:
        workers = [group.create_task(work(client, queue, seen, file)) for _ in range(8)]
        await queue.join()
        for worker in workers:
            worker.cancel()


with Path(output).open("w") as items:
    asyncio.run(main(items))
