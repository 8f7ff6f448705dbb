"""Filling items in from their own pages."""

import asyncio
import json
from collections.abc import Mapping
from datetime import timedelta
from typing import Any

from browser_crawler.crawl.context import CrawlContext
from browser_crawler.crawl.throttle import cache_key
from browser_crawler.errors import Outcome
from browser_crawler.model.replies import PageFailure, Request, origin_of
from browser_crawler.pipeline.links import canonical
from browser_crawler.sources.extract import fields_of
from browser_crawler.sources.format import Detail, Route
from browser_crawler.sources.placeholders import names_in
from browser_crawler.sources.records import Record
from browser_crawler.sources.requests import first_address
from browser_crawler.store import throttle as store
from browser_crawler.store.database import run_in_db_thread

# A list is crawled every few minutes, and its items' pages must not be fetched each time.
KEPT_FOR = timedelta(days=1)


async def read_detail(visit: CrawlContext, route: Route, detail: Detail, record: Mapping[str, Any]) -> Record | None:
    """The fields on an item's own page, or None if robots.txt forbids it. Raises PageFailure."""
    request = await detail_request(visit, route, detail, record)
    if request is None:
        return None
    reading = await visit.read(detail, request)
    return reading.records[0] if reading.records else {}


async def detail_request(
    visit: CrawlContext, route: Route, detail: Detail, record: Mapping[str, Any]
) -> Request | None:
    """None if robots.txt forbids it. Raises PageFailure."""
    request = visit.request(detail, dict.fromkeys(names_in(detail.url) & route.fields.keys()) | dict(record))
    if detail.url.startswith("{") and not names_in(detail.url.partition("}")[0] + "}") & visit.source.vars.keys():
        if not await visit.robots.allow(request.url):
            return None
        if origin_of(request.url) != origin_of(first_address(visit.source, route, record)):
            request = Request(request.url)  # The page chose this site, so it gets none of our headers.
    return request


class Details:
    """For the news of one route. An item whose page fails is kept as the list gave it."""

    def __init__(self, visit: CrawlContext, route: Route, detail: Detail) -> None:
        self._visit, self._route, self._detail = visit, route, detail
        self._slots = asyncio.Semaphore(visit.source.concurrency)
        self.failures: list[PageFailure] = []
        self.forbidden = 0
        self.names_items = bool({"title", "url"} & fields_of(detail).keys())

    async def fill(self, records: list[Record]) -> None:
        await asyncio.gather(*map(self._fill, records))

    async def _fill(self, record: Record) -> None:
        visit = self._visit
        # Where the pages are read before the rows are identified, the id may still be a row's number.
        name = f"{record['id']} {canonical(record['url'])}" if self.names_items else record["id"]
        key = cache_key("detail", visit.source.name, name, self._detail)
        kept = await run_in_db_thread(store.cached, key)
        found = json.loads(bytes(kept.body)) if kept else None
        if not kept or visit.engine.clock() - kept.fetched > KEPT_FOR:
            async with self._slots:
                found = await self._fetch(record, key) or found
        # The list says which item this is; its page only adds to it.
        record.update({name: value for name, value in (found or {}).items() if name != "id"})

    async def _fetch(self, record: Record, key: str) -> Record | None:
        if self.failures and self.failures[-1].outcome in (Outcome.BLOCKED, Outcome.LOGIN, Outcome.LIMITED):
            return None
        try:
            found = await read_detail(self._visit, self._route, self._detail, record)
        except PageFailure as failure:
            self.failures.append(failure)
            return None
        if found is None:
            self.forbidden += 1
        else:
            await run_in_db_thread(store.cache, key, json.dumps(found).encode(), self._visit.engine.clock())
        return found
