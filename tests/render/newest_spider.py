"""A spider that uses the example middleware. Takes the server, the site and a proxy; prints JSON Lines."""

import json
import sys

import scrapy
from scrapy.crawler import AsyncCrawlerProcess

SCRIPT = "function main(splash, args) assert(splash:go(args.url)) return %s end"


class Shop(scrapy.Spider):
    name = "shop"
    allowed_domains = ("localhost",)
    handle_httpstatus_list = (404, 400)

    def visit(self, path, render, meta=(), **options):
        meta = {"render": render, **dict(meta)}
        return scrapy.Request(self.site + path, meta=meta, cb_kwargs={"step": path}, **options)

    async def start(self):
        print(json.dumps(["version", scrapy.version_info[:2]]))
        yield self.visit("/moved", {"wait_for": "p", "png": 1}, headers={"Cookie": "user=me"})
        yield self.visit("/drawn?plain", None)
        yield self.visit("/form", {}, method="POST", body="q=中")
        yield self.visit("/missing", True)
        yield self.visit("/flaky", True)
        yield self.visit("/proxied", True, {"proxy": self.proxy})
        yield self.visit("/form?wrong", {"wait": "soon"})
        yield self.visit("/form?page", {"lua_source": SCRIPT % "{html=splash:html()}"})
        yield self.visit("/form?text", {"lua_source": SCRIPT % "'<p>text'"})

    def parse(self, response, step):
        yield self.visit("/private", True)  # Only now has Scrapy surely read robots.txt.
        pictured = "png" in (response.meta.get("rendered") or {})
        text = response.json()["type"] if response.status == 400 else response.css("p::text").get()
        print(json.dumps([step, [response.status, response.url.removeprefix(self.site), text, pictured]]))


if __name__ == "__main__":
    settings = {
        "DOWNLOADER_MIDDLEWARES": {"examples.scrapy_middleware.RenderMiddleware": 950},
        "RENDER_URL": sys.argv[1],
        "RENDER_AUTH": "me:secret",
        "ROBOTSTXT_OBEY": True,
        "USER_AGENT": "shop-spider",
        "TELNETCONSOLE_ENABLED": False,
        "REMOTE_CONTROL_ENABLED": False,
        "COOKIES_ENABLED": False,  # Scrapy's jar would download the public suffix list.
        "LOG_LEVEL": "WARNING",
    }
    process = AsyncCrawlerProcess(settings)
    process.crawl(Shop, site=sys.argv[2], proxy=sys.argv[3])
    process.start()
