"""Finds the routes to a site's list, and checks each by reading the site with it."""

import re
from collections.abc import AsyncIterator, Sequence
from functools import lru_cache

from browser_crawler.crawling.engine import Engine
from browser_crawler.errors import CrawlerError, UsageError
from browser_crawler.model.replies import Reply, Request
from browser_crawler.sources.document import Document
from browser_crawler.sources.extract import extract
from browser_crawler.sources.format import Route, Source
from browser_crawler.sources.records import Record, identity
from browser_crawler.suggest.analyser import MOST_GUESSES, Analyser, SiteAnalysis, VerifiedRoute, request_or_503
from browser_crawler.suggest.inference.calls import plain_address, request_variants
from browser_crawler.suggest.inference.column_types import is_price
from browser_crawler.suggest.inference.columns import ListTable
from browser_crawler.suggest.inference.dates import day_order
from browser_crawler.suggest.inference.html_table import html_table
from browser_crawler.suggest.inference.json_table import id_column, json_table
from browser_crawler.suggest.inference.known import KnownItems
from browser_crawler.suggest.inference.paging import html_paging, json_paging
from browser_crawler.suggest.inference.parsed_page import ParsedPage
from browser_crawler.suggest.inference.routes import (
    RouteKeys,
    declared_feeds,
    embedded_tables,
    has_changing_queries,
    link_by_template,
    same_items,
    table_keys,
)
from browser_crawler.suggest.inference.texts import title_key
from browser_crawler.suggest.loading import RenderedPage, crawl_pages, load_in_tab

PAGES = 3
_OTHER_WAYS = "For a table or products, add --as table. To watch one page, add --as page, or --as site for all pages."
# The link is an item's id on every route, and a feed would bring an id of its own.
_FEED: RouteKeys = {"via": "request", "format": "feed", "fields": {"id": []}}
_PAGING_KEYS = ("url", "next", "first_page", "page_step", "pages")
_JSON: RouteKeys = {"via": "request", "format": "json"}


class NoList(CrawlerError):
    """The page has no list of stories."""


async def analyse_site(
    engine: Engine, probe: Source, like: str = "", link: str | None = None, steps: Sequence[RouteKeys] = ()
) -> SiteAnalysis:
    """Finds the working routes to a site's list.

    `probe` is the source to be: its name, its proxy, and one route with its address.
    `steps` are that route's, as a file has them.
    """
    return await _SiteAnalyser(engine, probe, KnownItems(phrase=like), link, steps).run()


class _SiteAnalyser(Analyser):
    def __init__(
        self, engine: Engine, probe: Source, like: KnownItems, link: str | None, steps: Sequence[RouteKeys]
    ) -> None:
        super().__init__(engine, probe)
        self._like, self._link = like, link
        self._place: RouteKeys = {"url": self._url, **({"steps": list(steps)} if steps else {})}
        self._main_list = lru_cache(maxsize=2)(self._find_main_list)

    async def run(self) -> SiteAnalysis:
        async with self._engine.open(self._probe) as context:
            self._say(f"Loading {self._url}")
            request = context.request(self._probe.routes[0], {})
            # What the address gives without the steps says nothing about the list.
            has_steps = "steps" in self._place
            sent = Document(Reply(request.url, b"", 503) if has_steps else await request_or_503(context, request))
            if sent.reply.status < 400 and (sent.json is not None or _is_feed(sent)):
                return await self._of_data(sent)
            rendered = await load_in_tab(context, request, self._has_list, self._probe.routes[0])
            self._place |= {"frame": rendered.frame} if rendered.frame else {}
            rendered.cookies += [value for call, _ in rendered.calls for value in _credentials(call)]
        return await self._of_page(sent, rendered)

    def _find_main_list(self, url: str, body: bytes) -> ListTable | None:
        return html_table(ParsedPage(Document(Reply(url, body))), self._like)

    def _has_list(self, page: Reply) -> bool:
        table = self._main_list(page.url, page.body)
        return bool(table and table.is_clear) or self._refusal(page) is not None

    def _read(self, document: Document, keys: RouteKeys) -> list[Record]:
        return extract(document, Route.model_validate(keys), self._probe, self._engine.zone).records

    async def _of_data(self, document: Document) -> SiteAnalysis:
        if document.entries is not None:
            keys = {"url": self._url, "via": "request", "format": "feed"}
            records = self._read(document, keys)
            if document.entries and not records:
                raise CrawlerError(f"The feed at {self._url} has no entry with a title and a link.")
            notes = [] if records else ["The feed has no entries yet."]
            return SiteAnalysis(_feed_title(document), [VerifiedRoute("the feed", keys, records)], notes)
        table = json_table(document.json, document.reply.url, self._like)
        if table is None:
            raise CrawlerError(
                f"The JSON at {self._url} has no list of objects with titles. For records, add --as table."
            )
        self._give_link(table)
        if column := id_column(table):
            table.fields = {"id": (column.rule,), **table.fields}
        keys = {"url": self._url, **_JSON, **table_keys(table)}
        if not (records := self._read(document, keys)):
            raise CrawlerError(f"No row of `{table.items}` at {self._url} gave a title and an http(s) link.")
        way = VerifiedRoute("the JSON", keys, records)
        await self._add_paging(way, list(json_paging(keys, document.json, len(table.titles.values))))
        return SiteAnalysis("", [way], self._notes)

    def _give_link(self, table: ListTable) -> None:
        if self._link:
            link_by_template(table, self._link)
        elif "url" not in table.fields:
            column = id_column(table)
            key = (column.rule.select or "").rpartition(".")[2] if column else "id"
            raise UsageError(
                f"The list `{table.items}` has titles and no links. Say how a link is built from a row's keys: "
                f"--link 'https://example.com/post/{{{key}}}'"
            )

    async def _of_page(self, sent: Document, rendered: RenderedPage) -> SiteAnalysis:
        document = Document(rendered.page)
        table = self._main_list(rendered.page.url, rendered.page.body)
        is_clear = bool(table and table.is_clear)
        if (not is_clear or rendered.page.status >= 400) and (refusal := self._refusal(rendered.page)):
            raise refusal
        tab = None if is_clear and not self._link else self._from_unlinked_rows(document, rendered)
        paging: list[RouteKeys] = []
        if tab is None and table:
            keys = {**self._place, **table_keys(table)}
            if has_changing_queries(self._read(document, keys), self._read(sent, keys)):
                table.fields["url"] = (table.fields["url"][0].model_copy(update={"regex": "^[^?#]+"}),)
                keys |= table_keys(table)
            tab = VerifiedRoute("the page in a tab", keys, self._read(document, keys))
            paging = list(html_paging(ParsedPage(document), table.items, rendered.page.url))
            # The steps start from the route's own address, so it must stay.
            paging = [keys for keys in paging if "url" not in keys or len(self._place) == 1]
        name = document.soup.select_one("head > title")
        title = name.get_text() if name else ""
        if tab is None or not tab.records:
            return SiteAnalysis(title, [await self._any_feed(document, rendered)], self._notes)
        cheap = (
            await anext(self._cheaper_routes(sent, document, rendered, tab), None) if len(self._place) == 1 else None
        )
        links = [keys for keys in paging if "click" not in keys]
        if cheap and cheap.keys.get("format", "html") == "html" and await self._add_paging(cheap, links):
            tab.keys |= {key: cheap.keys[key] for key in _PAGING_KEYS if key in cheap.keys}
        else:
            await self._add_paging(tab, paging)
        if table and any(2 * sum(map(is_price, column.texts)) > len(column.values) for column in table.columns):
            self._notes.append("These rows have prices. To keep them as records and watch them, add --as table.")
        if cheap:
            self._compare(cheap, tab)
        return SiteAnalysis(title, [cheap, tab] if cheap else [tab], self._notes, self._date_format(table, tab))

    def _date_format(self, table: ListTable | None, way: VerifiedRoute) -> str | None:
        """Returns the order of day and month that the list shows today, since tomorrow's rows may not show it."""
        order = day_order(table.dates) if table else None
        if table and order == "" and 2 * sum("published" in record for record in way.records) < len(table.dates):
            self._notes.append(
                f"The date {table.dates[0]} could have its day or its month first, so it is not read. "
                'Say which in the file, as in date_format = "%d/%m/%Y".'
            )
        return order or None

    def _compare(self, cheap: VerifiedRoute, tab: VerifiedRoute) -> None:
        ours, theirs = ({name for record in way.records for name in record} for way in (cheap, tab))
        lacks = sorted(theirs - ours) + ["later pages"] * (tab.keys.get("pages", 1) > cheap.keys.get("pages", 1))
        if lacks:
            self._notes.append(f"Route 1 doesn't give {', '.join(lacks)}; route 2 does. Delete route 1 to have them.")

    def _from_unlinked_rows(self, document: Document, rendered: RenderedPage) -> VerifiedRoute | None:
        """Builds a route from the JSON behind a page whose rows are not links."""
        shown = title_key(document.words)
        tables = [({"embedded": css}, document, table) for css, table in embedded_tables(document, self._like)]
        for _, reply in rendered.calls:
            data, address = Document(reply), plain_address(reply.url.partition("?")[0], rendered.cookies)
            if address and (table := json_table(data.json, reply.url, self._like)):
                tables.append(({"xhr": re.escape("/" + address.split("/", 3)[-1]) + r"(\?|$)"}, data, table))
        for where, data, table in sorted(tables, key=lambda found: -found[2].score):
            titles = table.titles.texts
            if sum(title_key(title) in shown for title in titles) >= max(3, len(titles) / 2):
                listed = self._main_list(rendered.page.url, rendered.page.body)
                if listed and not self._link and {*listed.titles.texts} & {*titles}:
                    return None
                self._give_link(table)
                keys = {**self._place, "format": "json", **where, **table_keys(table)}
                return VerifiedRoute("the page's own JSON, read in a tab", keys, self._read(data, keys))
        return None

    async def _any_feed(self, document: Document, rendered: RenderedPage) -> VerifiedRoute:
        for address in [] if self._like.phrase or "steps" in self._place else declared_feeds(document):
            keys = {"url": plain_address(address, rendered.cookies), "via": "request", "format": "feed"}
            if keys["url"] and (reply := await self._fetch(keys)) and (records := self._read(reply, keys)):
                self._notes.append("The page shows no list, so its feed is used.")
                return VerifiedRoute("the feed that the page declares", keys, records)
        which = "with that title " if self._like.phrase else ""
        raise NoList(
            f"No list of links {which}was found at {self._url}. Give the address of a page that lists the items, "
            + ("or other words for --like." if which else "or point at one of them with --like 'words of its title'.")
            + f" {_OTHER_WAYS}"
        )

    async def _cheaper_routes(
        self, sent: Document, document: Document, rendered: RenderedPage, tab: VerifiedRoute
    ) -> AsyncIterator[VerifiedRoute]:
        known = KnownItems(tab.records)

        def proven(about: str, keys: RouteKeys, reply: Document | None) -> list[VerifiedRoute]:
            records = self._read(reply, keys) if reply and self._stays_public(keys) else []
            return [VerifiedRoute(about, keys, records)] if same_items(records, tab.records) else []

        for address in filter(None, (plain_address(feed, rendered.cookies) for feed in declared_feeds(document))):
            keys = {"url": address, **_FEED}
            reply = await self._fetch(keys)
            if reply and reply.entries is None and (table := json_table(reply.json, reply.reply.url, known)):
                keys = {"url": address, **_JSON, **table_keys(table)}
            for way in proven("the feed that the page declares", keys, reply):
                yield way
        guesses = 0
        for request, answer in rendered.calls:
            data = Document(answer)
            if not (table := json_table(data.json, answer.url, known)):
                continue
            for form in request_variants(request, self._url, rendered.cookies):
                keys = {"url": form["url"], **_JSON, **form, **table_keys(table)}
                if guesses < MOST_GUESSES and proven("", keys, data):
                    guesses += 1
                    for way in proven("the JSON that the page fetches", keys, await self._fetch(keys)):
                        await self._add_paging(way, list(json_paging(keys, data.json, len(way.records))))
                        yield way
        if sent.reply.status >= 400:
            return
        plain = {"url": self._url, "via": "request"}
        for way in proven("the page's HTML, without a tab", plain | tab.keys, sent) if "format" not in tab.keys else ():
            yield way
        for css, table in embedded_tables(sent, known):
            keys = {**plain, **_JSON, "embedded": css, **table_keys(table)}
            for way in proven("the JSON in the page's HTML", keys, sent):
                yield way
        # Scripts may have rearranged what was sent.
        if table := html_table(ParsedPage(sent), known):
            for way in proven("the page's HTML, without a tab", plain | table_keys(table), sent):
                yield way

    async def _add_paging(self, way: VerifiedRoute, guesses: list[RouteKeys]) -> bool:
        """Adds the first guess that really brings more items."""
        seen = {identity(record) for record in way.records}
        for guess in guesses[:MOST_GUESSES]:
            self._say("Trying the second page")
            async with self._engine.open(self._probe, probe=True) as context:
                pages = await crawl_pages(context, Route.model_validate(way.keys | guess | {"pages": 2}))
            found = {identity(record) for page in pages for record in page}
            if 2 * len(found & seen) >= len(seen) and len(found - seen) >= min(2, len(pages[-1]) - 0.5):
                way.keys |= guess | {"pages": PAGES}
                return True
        if link := next((guess for guess in guesses if "next" in guess), None):
            self._notes.append("The next page gave no more items just now, so `pages` is 1.")
            way.keys |= link | {"pages": 1}
        return link is not None


def _is_feed(document: Document) -> bool:
    return not re.search(r"(?i)<!doctype html|<html[\s>]", document.reply.text[:500]) and (
        bool(re.search(r"<(?:\w+:)?(?:rss|feed|RDF)[\s>]", document.reply.text[:4000])) and document.entries is not None
    )


def _feed_title(document: Document) -> str:
    if document.json is not None:
        return str(document.json.get("title") or "")
    name = document.soup.find("title")
    return re.sub(r"<!\[CDATA\[|\]\]>", "", name.get_text()) if name else ""


def _credentials(call: Request) -> list[str]:
    """Returns the tokens in a request's headers, which may be in its address or body too."""
    names = [name for name in call.headers if re.search("auth|token|key|csrf|xsrf|session", name)]
    return [value for name in names if len(value := call.headers[name].rpartition(" ")[2]) >= 8]
