"""robots.txt, for links found on pages. Addresses that the user wrote are fetched as a feed reader would."""

import asyncio
from collections.abc import Sequence
from datetime import timedelta
from typing import TYPE_CHECKING, Any

from browser_crawler.crawl.fetch import FetchSpec, fetch
from browser_crawler.crawl.throttle import cache_key, host_key
from browser_crawler.errors import Outcome
from browser_crawler.model.replies import PageFailure, Reply, Request, origin_of
from browser_crawler.sources.diagnosis import Unreadable, outcome_of_status
from browser_crawler.sources.extract import ExtractResult
from browser_crawler.store import throttle as store
from browser_crawler.store.database import run_in_db_thread

if TYPE_CHECKING:
    from browser_crawler.crawl.context import CrawlContext

AGENT = "browser-crawler"
_KEPT_FOR = timedelta(days=1)
_LARGEST = 512 * 1024  # RFC 9309 asks for at least 500 KiB.
_LONGEST_DELAY = 120


class Robots:
    def __init__(self, visit: "CrawlContext") -> None:
        self._visit = visit
        self._rules: dict[str, Any] = {}
        self._fetching = asyncio.Lock()

    async def allow(self, url: str) -> bool:
        """Raises PageFailure while a site's rules can't be had, since they may forbid the link."""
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

        engine, key = self._visit.engine, cache_key("robots", origin)
        kept = await run_in_db_thread(store.cached, key)
        if kept and engine.clock() - kept.fetched < _KEPT_FOR:
            text = bytes(kept.body).decode()
        else:
            text = await fetch(self._visit, FetchSpec(Request(f"{origin}/robots.txt"), _rules_text))
            await run_in_db_thread(store.cache, key, text.encode(), engine.clock())
        rules = Protego.parse(text)
        if delay := rules.crawl_delay(AGENT):
            self._visit.manners.crawl_delays[host_key(engine.mirrors.outward(origin))] = min(delay, _LONGEST_DELAY)
        return rules


def _rules_text(replies: Sequence[Reply]) -> str:
    [reply] = replies
    outcome = outcome_of_status(reply.status, reply.headers, reply.fetched)
    if outcome in (Outcome.UNREACHABLE, Outcome.LIMITED):
        raise Unreadable(outcome, f"robots.txt could not be read (HTTP {reply.status})", reply, ExtractResult())
    return "" if outcome else reply.text[:_LARGEST]
