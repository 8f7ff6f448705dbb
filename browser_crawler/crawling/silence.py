"""Notices hosts that give a crawl no answer at all, as those behind a firewall do."""

import time

from browser_crawler.crawling.throttle import host_key
from browser_crawler.network.dial import DIAL_SECONDS
from browser_crawler.store.database import run_in_db_thread
from browser_crawler.store.runs import has_worked


class Silence:
    """Keeps, for one crawl of one source, since when each host has been waited for in vain."""

    def __init__(self, source: str) -> None:
        self._source = source
        self._answered: set[str] = set()
        self._since: dict[str, float] = {}

    def note_answer(self, url: str) -> None:
        self._answered.add(host_key(url))

    def note_timeout(self, url: str, seconds: float) -> None:
        self._since.setdefault(host_key(url), time.monotonic() - seconds)

    def has_answered(self, url: str) -> bool:
        return host_key(url) in self._answered

    def has_timed_out(self, url: str) -> bool:
        """Tell whether a host has timed out, and has answered nothing."""
        return host_key(url) in self._since and not self.has_answered(url)

    async def is_hopeless(self, url: str) -> bool:
        """Tell whether another try would only keep a new user waiting. A source that has worked gets every try."""
        is_long = self.has_timed_out(url) and time.monotonic() - self._since[host_key(url)] >= DIAL_SECONDS
        return is_long and not await run_in_db_thread(has_worked, self._source)
