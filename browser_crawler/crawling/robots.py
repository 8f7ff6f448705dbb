"""Checks robots.txt for links found on pages. Addresses that the user wrote are fetched as a feed reader would."""

import asyncio
from datetime import timedelta
from typing import Any

from browser_crawler.clock import Clock
from browser_crawler.crawling.fetch import Fetcher, FetchSpec
from browser_crawler.crawling.mirrors import Mirrors
from browser_crawler.crawling.parsers import StatusCheck
from browser_crawler.crawling.throttle import Throttle, cache_key
from browser_crawler.errors import Outcome
from browser_crawler.i18n import Phrase
from browser_crawler.model.replies import PageFailure, Request, origin_of
from browser_crawler.sources.diagnosis import outcome_of_status
from browser_crawler.store import throttle as store
from browser_crawler.store.database import run_in_db_thread

AGENT = "browser-crawler"
_KEPT_FOR = timedelta(days=1)
_LARGEST = 512 * 1024  # RFC 9309 asks for at least 500 KiB.
_LONGEST_DELAY = 120
_ANY_ANSWER = StatusCheck((Outcome.UNREACHABLE, Outcome.LIMITED), Phrase("cause.robots_unread"))


class Robots:
    def __init__(self, fetcher: Fetcher, throttle: Throttle, mirrors: Mirrors, clock: Clock) -> None:
        self._fetcher, self._throttle, self._mirrors, self._clock = fetcher, throttle, mirrors, clock
        self.as_guest = False  # Like the route that is being read.
        self._rules: dict[str, Any] = {}
        self._fetching = asyncio.Lock()

    async def allow(self, url: str) -> bool:
        """Tell whether a link may be fetched. Raises PageFailure while the site's rules can't be read."""
        origin = origin_of(url)
        async with self._fetching:
            if origin not in self._rules:
                try:
                    self._rules[origin] = await self._load(origin)
                except PageFailure as failure:
                    self._rules[origin] = failure
        if isinstance(self._rules[origin], PageFailure):
            raise self._rules[origin]
        return bool(self._rules[origin].can_fetch(url, AGENT))

    async def _load(self, origin: str) -> Any:
        from protego import Protego

        key = cache_key("robots", origin)
        kept = await run_in_db_thread(store.cached, key)
        if kept and self._clock() - kept.fetched < _KEPT_FOR:
            text = bytes(kept.body).decode()
        else:
            request = Request(f"{origin}/robots.txt", as_guest=self.as_guest)
            [reply] = (await self._fetcher.fetch(FetchSpec(request, _ANY_ANSWER))).replies
            is_missing = outcome_of_status(reply.status, reply.headers, reply.fetched) is not None
            text = "" if is_missing else reply.text[:_LARGEST]
            await run_in_db_thread(store.cache, key, text.encode(), self._clock())
        rules = Protego.parse(text)
        if delay := rules.crawl_delay(AGENT):
            self._throttle.set_crawl_delay(self._mirrors.outward(origin), min(delay, _LONGEST_DELAY))
        return rules
