"""Crawls a list for any kind of source: routes and their fallback, pages, repeats, the limit and the snapshot."""

import math
from collections.abc import Mapping, Sequence
from contextlib import aclosing
from typing import Any

from browser_crawler.crawling.context import CrawlContext
from browser_crawler.crawling.details import BLOCKS
from browser_crawler.crawling.paging import Page, Paginator
from browser_crawler.crawling.routes import RouteLog, check_route_cooldown, start_route_cooldown, timed_out_host
from browser_crawler.crawling.sink import Row, Sink
from browser_crawler.crawling.snapshot import Snapshot
from browser_crawler.crawling.variants import crawl_variants
from browser_crawler.errors import Outcome
from browser_crawler.i18n import Phrase, joined
from browser_crawler.model.replies import PageFailure
from browser_crawler.model.results import Result
from browser_crawler.sources.format import Route
from browser_crawler.sources.placeholders import secrets_in
from browser_crawler.sources.records import identity
from browser_crawler.sources.requests import missing_secrets

_REPEATED, _PAST_LIMIT = Phrase("warning.repeated"), Phrase("warning.past_limit")


class ListCrawler:
    """Reads the lists of one crawl of one source into one raw snapshot. Close it afterwards."""

    def __init__(self, context: CrawlContext) -> None:
        self._context = context
        self._snapshot = Snapshot(context.workspace.raw, context.source.name, context.clock(), context.zone)
        self.refused_routes: set[int] = set()  # Those whose token the site refused while another route was left.
        self.lacked_company = False  # The board does not know the company of the last list.

    def close(self) -> None:
        self._snapshot.close()

    async def crawl(
        self,
        routes: Sequence[tuple[int, Route]],
        sink: Sink,
        values: Mapping[str, Any] | None = None,
        *,
        heed_cooldowns: bool,
    ) -> Result:
        """Read a list into a sink, or one list after another if a variable of the source has several values."""

        async def crawl_list(usable: Sequence[tuple[int, Route]], variables: Mapping[str, str]) -> Result:
            return await self._crawl_list(usable, sink, {**variables, **(values or {})}, heed_cooldowns)

        if self._context.source.var_lists:
            return await crawl_variants(self._context, routes, crawl_list)
        return await crawl_list(routes, {})

    async def _crawl_list(
        self, routes: Sequence[tuple[int, Route]], sink: Sink, values: Mapping[str, Any], heed_cooldowns: bool
    ) -> Result:
        """Read one list into a sink by the first route that gives rows, even if a later page of it then fails."""
        context, result, log = self._context, Result(self._context.source.name), RouteLog(self._context)
        for number, route in routes:
            if names := missing_secrets(route, context.workspace.env):
                log.add_unusable(number, names)
                continue
            if log.has_failures and (host := timed_out_host(context, route, values)):
                log.add_passed_over(number, host)
                continue
            context.start_route(number)
            context.report_progress(f"route {number}")
            try:
                if heed_cooldowns:
                    await check_route_cooldown(context, number)
                await self._read_route(number, route, sink, values, result, log.notes)
            except PageFailure as failure:
                log.add_failure(number, failure)
                if result.found:
                    log.decide_by(number)
                    break
                if sink.stops_at_block and failure.outcome in BLOCKS:
                    # A token that is refused is no block: the user's own login is another way in.
                    lacks_login = secrets_in(route.model_dump()) or not route.login
                    if failure.outcome is Outcome.LOGIN and lacks_login and number != routes[-1][0]:
                        self.refused_routes.add(number)
                        continue
                    log.decide_by(number)
                    break
                if failure.outcome is Outcome.BLOCKED and context.session.logged_in and route.login:
                    break  # Going on after a ban would put the user's account at risk.
            else:
                result.route = number
                break
        self.lacked_company = result.route is None and not result.found and log.lacks_company
        await log.conclude(result)
        # Also when a later page failed: a cookie that changes on each visit has changed all the same.
        went_well = result.outcome is Outcome.OK or (result.found and result.outcome is not Outcome.BLOCKED)
        if went_well and log.login_failures <= self.refused_routes and (note := await context.login.save()):
            result.message = joined([result.message, note])
        return result

    async def _read_route(
        self, number: int, route: Route, sink: Sink, values: Mapping[str, Any] | None, result: Result, notes: list[str]
    ) -> None:
        paginator, picker = Paginator(self._context, route, values), _RowPicker(self._context.source.limit)
        # A limit keeps the top of the list, so its pages must come in order. Otherwise a slow page holds up no other.
        in_order = sink.needs_page_order or self._context.source.limit is not None
        is_complete = False
        try:
            try:
                async with aclosing(paginator.pages(sink.start_list(number, route), in_order=in_order)) as pages:
                    async for page in pages:
                        stored = await self._store_page(route, page, picker, sink, result)
                        if not picker.room or sink.has_all() or (sink.ends_at_repeated_page and not stored):
                            break
                is_complete = True
            finally:
                if paginator.forbidden_link:
                    notes.append(Phrase("warning.next_page_forbidden", url=paginator.forbidden_link))
                if paginator.ended_after and not sink.ends_at_repeated_page:
                    notes.append(Phrase("warning.list_ended", n=paginator.ended_after, total=route.page_count))
                notes += await sink.end_list(result, is_complete=is_complete)
        except PageFailure as failure:
            if failure.outcome is Outcome.BLOCKED:
                await start_route_cooldown(self._context, number, failure)
            raise

    async def _store_page(self, route: Route, page: Page, picker: "_RowPicker", sink: Sink, result: Result) -> int:
        """Give the sink those rows of a page that are new to the list and within the limit. Returns their number."""
        records, details_first = page.extracted.records, sink.identifies_by_details()
        rows = [Row(record, page.index * len(records) + at) for at, record in enumerate(records, 1)]
        picker.start_page()
        await sink.start_page(page)
        rows = picker.within_limit(rows) if details_first else picker.pick(await sink.identify(rows))
        try:
            await sink.add_details(rows)
        finally:  # An interrupted crawl keeps the list that it has read.
            if details_first:
                rows = picker.pick(await sink.identify(rows))
            if rows or not (sink.ends_at_repeated_page and result.found):
                result.left_out += page.extracted.left_out
                # After a scroll or a click, the tab may show again what it showed before.
                if route.xhr or not (route.scroll or route.click):
                    result.left_out[_REPEATED] += len(records) - len(rows) - picker.past_limit
                result.left_out[_PAST_LIMIT] += picker.past_limit
            result.found += len(rows)
            self._snapshot.add(sink.for_snapshot(rows))
            await sink.store(page, rows, result)
        return len(rows)


class _RowPicker:
    """Drops the rows of one list that are repeated or past the limit."""

    def __init__(self, limit: int | None) -> None:
        self._limit = limit or math.inf
        self._picked: set[str] = set()
        self.past_limit = 0  # On the present page.

    @property
    def room(self) -> float:
        return self._limit - len(self._picked)

    def start_page(self) -> None:
        self.past_limit = 0

    def pick(self, rows: Sequence[Row]) -> list[Row]:
        """Return the identified rows that are to be stored."""
        picked, past_limit = [], set()
        for row in rows:
            if row.record["id"] in self._picked:
                continue  # It was pinned, or pushed onto the next page.
            if self.room:
                self._picked.add(row.record["id"])
                picked.append(row)
            else:
                past_limit.add(row.record["id"])
        self.past_limit += len(past_limit)
        return picked

    def within_limit(self, rows: list[Row]) -> list[Row]:
        """Return the rows that the limit may still admit, going by what the list alone says of them."""
        distinct: set[tuple[str, str | None]] = set()
        kept = []
        for row in rows:
            if len(distinct) < self.room:
                kept.append(row)
            row.record["id"] = identity(row.record)  # The list says which item this is, whatever link its page gives.
            if row.record["id"] not in self._picked:
                distinct.add((row.record["id"], row.record.get("title")))
        self.past_limit += int(max(0, len(distinct) - self.room))
        return kept
