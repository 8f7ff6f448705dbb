"""A Scrapy downloader middleware that renders pages with `bc serve`. It needs Scrapy 2.14 or later.

Copy this file into your project, and add to its settings:

    DOWNLOADER_MIDDLEWARES = {"scrapy_middleware.RenderMiddleware": 950}
    RENDER_URL = "http://localhost:8050"  # The default.
    RENDER_AUTH = "USER:PASSWORD"  # Only for a server that was started with --auth.

A request is rendered if its meta has `render`, which holds the server's arguments:

    yield scrapy.Request(url, meta={"render": {"wait_for": ".price"}})
"""

import logging
from base64 import b64decode, b64encode
from urllib.parse import quote

from scrapy.http import HtmlResponse, JsonRequest

logger = logging.getLogger(__name__)


class RenderMiddleware:
    def __init__(self, crawler):
        self.crawler = crawler
        self.server = crawler.settings.get("RENDER_URL", "http://localhost:8050").rstrip("/")
        auth = crawler.settings.get("RENDER_AUTH")
        self.headers = {"Authorization": b"Basic " + b64encode(auth.encode())} if auth else {}

    @classmethod
    def from_crawler(cls, crawler):
        return cls(crawler)

    async def process_request(self, request):
        if request.meta.get("render") in (None, False):
            return None
        reply = await self.crawler.engine.download_async(self.call_for(request))
        if reply.status != 200:
            # Scrapy retries 502, 503 and 504, as it would if the site had sent them.
            logger.warning("%s was not rendered: %s", request.url, reply.body[:500].decode(errors="replace"))
        is_json = reply.status == 200 and reply.headers.get("Content-Type", b"").startswith(b"application/json")
        result = request.meta["rendered"] = reply.json() if is_json else None
        if not (isinstance(result, dict) and "html" in result):
            return reply.replace(url=request.url, request=request)
        status = result["history"][-1]["response"]["status"] if result.get("history") else 200
        url = result.get("url") or request.url
        return HtmlResponse(url, status=status, body=result["html"], encoding="utf-8", request=request)

    def call_for(self, request):
        """Returns the request that asks the server to render this one."""
        headers = request.headers.to_unicode_dict()
        headers.pop("Accept-Encoding", None)  # The browser names the encodings that it can read.
        login = headers.pop("Proxy-Authorization", "").removeprefix("Basic ")  # Scrapy moves it out of the address.
        arguments = {
            "url": request.url,
            "http_method": request.method,
            "headers": dict(headers),
            "html": 1,
            "history": 1,
        }
        if request.body:
            arguments["body"] = request.body.decode(request.encoding)
        if request.meta.get("proxy"):
            user = quote(b64decode(login, altchars=b"-_"), safe=":") + "@" if login else ""
            arguments["proxy"] = request.meta["proxy"].replace("://", f"://{user}", 1)
        if request.meta["render"] is not True:
            arguments |= request.meta["render"]
        meta = {
            # The site's delay and concurrency apply, and not one limit for the whole server.
            "download_slot": self.crawler.engine.downloader.get_slot_key(request),
            "proxy": None,
            # These are done for the page's own request.
            "allow_offsite": True,
            "dont_obey_robotstxt": True,
            "dont_merge_cookies": True,
            "dont_retry": True,
            "dont_cache": True,
        }
        endpoint = "execute" if "lua_source" in arguments else "render.json"
        return JsonRequest(f"{self.server}/{endpoint}", data=arguments, headers=self.headers, meta=meta)
