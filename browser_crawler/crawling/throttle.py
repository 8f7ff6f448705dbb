"""Keeps a crawl polite: pauses between requests, cooldowns that a site asks for, and conditional requests."""

import asyncio
import random
import time
from dataclasses import replace
from datetime import datetime, timedelta, tzinfo
from hashlib import sha256

from browser_crawler.backoff import retry_time
from browser_crawler.clock import Clock
from browser_crawler.errors import Outcome
from browser_crawler.files import MEGABYTE
from browser_crawler.i18n import Phrase
from browser_crawler.model.replies import PageFailure, Reply, Request
from browser_crawler.network.guard import authority, endpoint
from browser_crawler.store import throttle as store
from browser_crawler.store.database import look_up, run_in_db_thread
from browser_crawler.store.models import CachedReply

# A quota that runs out in mid-crawl and returns this soon is waited for.
_SHORT_COOLDOWN = timedelta(seconds=60)
_LARGEST_CACHED = 2 * MEGABYTE
# The cooldowns, with their hosts, that wait for the database. No request of any source may slip past one meanwhile.
_unstored: list[tuple[str, datetime]] = []


def host_key(url: str) -> str:
    return authority(*endpoint(url))


def cache_key(*parts: object) -> str:
    """Hash the parts into a key, because the parts may hold secrets."""
    return sha256(repr(parts).encode()).hexdigest()


def local_time(moment: datetime, zone: tzinfo) -> str:
    return f"{moment.astimezone(zone):%Y-%m-%d %H:%M:%S}"


class Throttle:
    """Spaces out the requests of one crawl of one source."""

    def __init__(self, delay: tuple[float, float], clock: Clock, zone: tzinfo) -> None:
        self._delay, self._clock, self._zone = delay, clock, zone
        self._crawl_delays: dict[str, float] = {}  # From robots.txt, by host.
        self._spent: dict[str, datetime] = {}

    def set_crawl_delay(self, url: str, seconds: float) -> None:
        self._crawl_delays[host_key(url)] = seconds

    async def await_turn(self, url: str) -> None:
        """Wait until the host may be asked. Raises PageFailure if it has asked for a cooldown meanwhile."""
        host = host_key(url)
        if gap := max(random.uniform(*self._delay), self._crawl_delays.get(host, 0)):
            wait = await run_in_db_thread(store.take_turn, host, time.time(), gap) - time.time()
            if wait > 0:
                await asyncio.sleep(wait)
                await self.check_cooldown(url)

    async def check_cooldown(self, url: str) -> None:
        host = host_key(url)
        if (until := self._spent.get(host)) and timedelta() < (left := until - self._clock()) <= _SHORT_COOLDOWN:
            await asyncio.sleep(left.total_seconds() + 0.05)
        now = self._clock()
        until = next((until for its_host, until in _unstored if its_host == host and until > now), None)
        if not until and (cooldown := await look_up(store.active_cooldown, f"host:{host}", now)):
            until = cooldown.until
        if until:
            message = Phrase("cause.host_cooldown", host=host, until=local_time(until, self._zone))
            raise PageFailure(Outcome.LIMITED, message)

    async def start_cooldown(self, url: str, until: datetime) -> None:
        host = host_key(url)
        _unstored.append((host, until))
        try:
            await run_in_db_thread(store.start_cooldown, f"host:{host}", until, "limited")
        finally:
            _unstored.remove((host, until))

    async def note_quota(self, url: str, reply: Reply) -> None:
        """Start a cooldown if a good reply says that it was the last of a quota."""
        if reply.status < 300 and (until := retry_time(reply.headers, reply.fetched)):
            self._spent[host_key(url)] = until
            await self.start_cooldown(url, until)


class Conditional:
    """Makes a list request that may be answered 304. The kept body is then read again, as if it had been sent."""

    def __init__(self, source: str, request: Request) -> None:
        self._key = cache_key("list", source, request.url)
        self._kept: CachedReply | None = None
        self._request = request

    async def request(self) -> Request:
        kept = self._kept = await look_up(store.cached, self._key)
        validators = {"if-none-match": kept.etag, "if-modified-since": kept.modified} if kept else {}
        return replace(self._request, headers={**self._request.headers, **{k: v for k, v in validators.items() if v}})

    def complete(self, reply: Reply) -> Reply:
        if reply.status != 304 or not self._kept:
            return reply
        headers = {**reply.headers, "content-type": self._kept.content_type}
        return replace(reply, body=bytes(self._kept.body), status=200, headers=headers)

    async def keep(self, reply: Reply) -> None:
        etag, modified = reply.headers.get("etag"), reply.headers.get("last-modified")
        changed = not self._kept or (self._kept.etag, bytes(self._kept.body)) != (etag, reply.body)
        if (etag or modified) and changed and len(reply.body) <= _LARGEST_CACHED:
            kind = reply.headers.get("content-type", "")
            await run_in_db_thread(store.cache, self._key, reply.body, reply.fetched, kind, etag, modified)
