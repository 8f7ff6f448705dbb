"""Finds the route of a data source, for `bc add --as`, and checks it by reading the site with it."""

import re
from collections.abc import Sequence
from contextlib import suppress
from enum import StrEnum
from typing import Any
from urllib.parse import urljoin, urlsplit

from browser_crawler.crawling.engine import Engine
from browser_crawler.errors import CrawlerError, UsageError
from browser_crawler.model.replies import PageFailure, Reply, origin_of
from browser_crawler.pipeline.links import web_link
from browser_crawler.sources.document import Document
from browser_crawler.sources.extract import extract
from browser_crawler.sources.format import Route, Source
from browser_crawler.sources.main_text import main_text
from browser_crawler.sources.placeholders import secrets_in
from browser_crawler.sources.products import product_of
from browser_crawler.sources.records import Record
from browser_crawler.sources.scope import Scope, folder_of, page_key, without_anchor
from browser_crawler.sources.site_pages import links_in, refusal_in
from browser_crawler.sources.sitemaps import Sitemap, read_sitemap
from browser_crawler.sources.typed import key_of
from browser_crawler.suggest.analyser import MOST_GUESSES, Analyser, SiteAnalysis, VerifiedRoute, request_or_503
from browser_crawler.suggest.inference.cards import element_with, page_price
from browser_crawler.suggest.inference.column_types import key_for
from browser_crawler.suggest.inference.names import PLAIN, is_hashed
from browser_crawler.suggest.inference.paging import html_paging, json_paging
from browser_crawler.suggest.inference.parsed_page import ParsedPage
from browser_crawler.suggest.inference.record_lists import json_record_list, record_list
from browser_crawler.suggest.inference.routes import RouteKeys
from browser_crawler.suggest.inference.templates import literal
from browser_crawler.suggest.loading import crawl_pages, load_in_tab

_PAGES = 100  # A record counts as removed only after a read to the list's end.
_TEXT: RouteKeys = {"title": ["h1", "title"], "text": {"type": "markdown"}}
_LINKS = ("url", "image")
_PROSE = ":is(h1, h2, p, li)"
_LEAST_TEXT = 80  # A page that says less may still be loading.


class DataTarget(StrEnum):
    TABLE = "table"
    PAGE = "page"
    SITE = "site"


async def analyse_data(
    engine: Engine, probe: Source, target: DataTarget, like: str = "", steps: Sequence[RouteKeys] = ()
) -> SiteAnalysis:
    """Finds the route and the key of a data source. `probe` and `steps` are as for `analyse_site`."""
    if steps and target is DataTarget.SITE:
        raise UsageError("With --as site, a recording may only sign in and then open the site's first address.")
    return await _DataAnalyser(engine, probe, target, like, steps).run()


class _DataAnalyser(Analyser):
    def __init__(
        self, engine: Engine, probe: Source, target: DataTarget, like: str, steps: Sequence[RouteKeys]
    ) -> None:
        super().__init__(engine, probe)
        self._target, self._like = target, like
        self._source = probe.model_copy(update={"kind": "data"})
        self._place: RouteKeys = {"url": self._url, **({"steps": list(steps)} if steps else {})}

    async def run(self) -> SiteAnalysis:
        async with self._engine.open(self._probe) as context:
            self._say(f"Loading {self._url}")
            request = context.request(self._probe.routes[0], {})
            acting = self._probe.routes[0] if "steps" in self._place else None
            sent = Document(Reply(request.url, b"", 503) if acting else await request_or_503(context, request))
            is_sitemap = self._target is DataTarget.SITE and _sitemap_in(sent) is not None
            is_page = sent.reply.status >= 400 or not (is_sitemap or sent.json is not None)
            kind = sent.reply.headers.get("content-type", "html")
            if is_page and sent.reply.status < 400 and not re.search("html|text/plain", kind):
                raise CrawlerError(f"{self._url} is {kind.partition(';')[0]}, and --as {self._target} needs a page.")
            rendered = await load_in_tab(context, request, self._is_ready, acting) if is_page else None
            self._place |= {"frame": rendered.frame} if rendered and rendered.frame else {}
        if is_sitemap:
            return SiteAnalysis("", [await self._of_given_sitemap(sent)], self._notes, more={"kind": "data"})
        if rendered is None and self._target is not DataTarget.TABLE:
            raise CrawlerError(f"{self._url} is JSON, and not a page. Read it with --as table.")
        shown = Document(rendered.page) if rendered else sent
        is_refused = shown.reply.status >= 400 or refusal_in(shown, self._probe.routes[0], self._probe, logged_in=False)
        if rendered and is_refused and (refusal := self._refusal(shown.reply)):
            raise refusal
        more: dict[str, Any] = {"kind": "data"}
        if self._target is DataTarget.TABLE:
            way = await self._of_table(sent, shown, more)
        else:
            way = self._of_page(sent, shown) if self._target is DataTarget.PAGE else await self._of_site(sent, shown)
        name = shown.soup.select_one("head > title")
        return SiteAnalysis(name.get_text() if name else "", [way], self._notes, more=more)

    def _is_ready(self, reply: Reply) -> bool:
        document = Document(reply)
        if self._target is DataTarget.TABLE:
            return record_list(ParsedPage(document), self._like) is not None
        if self._like:
            return self._like.lower() in document.words
        if page_price(ParsedPage(document)) or product_of(document.soup).get("price") is not None:
            return True
        is_price_due = any(
            not box.get_text().strip() for box in document.soup.select("[class*=price i], [id*=price i]")
        )
        return not is_price_due and len(main_text(document.tree, document.base) or "") >= _LEAST_TEXT

    def _records(self, document: Document, keys: RouteKeys) -> list[Record]:
        if document.reply.status >= 400:
            return []
        return extract(document, Route.model_validate(keys).typed(), self._source, self._engine.zone).records

    async def _of_table(self, sent: Document, shown: Document, more: dict[str, Any]) -> VerifiedRoute:
        page = ParsedPage(shown) if shown.json is None else None
        found = record_list(page, self._like) if page else json_record_list(shown.json, self._like)
        keys = {**self._place, **(found.keys if found else {})}
        if not found or not (records := self._records(shown, keys)):
            which = "with those words " if self._like else ""
            raise CrawlerError(f"No table or grid {which}was found at {self._url}. To watch its text, use --as page.")
        plain = self._records(sent, keys)
        if "table" in keys and not plain:
            keys["wait_for"] = f"{found.rows} > td:not(:only-child)"  # A table may be there before its rows.
        if any(name in keys["fields"] and "?" in str(records[0].get(name)) for name in _LINKS):
            _steady_links(keys["fields"], records, plain or await self._crawl(keys))
            records, plain = self._records(shown, keys), self._records(sent, keys)
        # A script may sort the rows, or show only some of them at a time.
        is_plain = {key_of(record, ()) for record in records} <= {key_of(record, ()) for record in plain}
        way = VerifiedRoute("the page in a tab", keys, records)
        if is_plain:
            about = "the page's HTML, without a tab" if page else "the JSON"
            way = VerifiedRoute(about, {"url": self._url, "via": "request"} | keys, plain)
        if page is None:
            guesses = list(json_paging(way.keys, shown.json, len(records)))
        else:
            guesses = list(html_paging(page, found.rows, shown.reply.url)) if len(plain) <= len(records) else []
            # The steps start from the route's own address, so it must stay.
            guesses = [guess for guess in guesses if "url" not in guess or "steps" not in keys]
            if not guesses and re.search("(?i)<script", shown.reply.text) and "items" in keys:
                guesses = [{"scroll": 1}]
        later = await self._page_on(way, guesses)
        seen = [*way.records, *later]
        if isinstance(keys["fields"].get("url"), dict) and _links_name_their_page(way.records, later):
            keys["fields"]["url"] |= {"regex": "^[^?#]+"}
        types = {name: rules[0].type for name, rules in Route.model_validate(keys).typed().fields.items()}
        if key := key_for(seen, types):
            more["key"] = key if len(key) > 1 else key[0]
        else:
            self._notes.append("No column tells the rows apart, so a changed row will show as removed and added.")
        if found.others and not self._like:
            self._notes.append("The page has other tables. To take one of them, give some of its words with --like.")
        return way

    async def _crawl(self, keys: RouteKeys) -> list[Record]:
        async with self._engine.open(self._source, probe=True) as context:
            pages = await crawl_pages(context, Route.model_validate(keys).typed())
        return [record for page in pages for record in page]

    async def _page_on(self, way: VerifiedRoute, guesses: list[RouteKeys]) -> list[Record]:
        """Adds the first guess that brings more records, and returns those."""
        seen = {key_of(record, ()) for record in way.records}
        for guess in guesses[:MOST_GUESSES]:
            self._say("Trying the second page")
            needs_tab = guess.keys() & {"click", "scroll"}
            keys = {key: value for key, value in way.keys.items() if key != "via" or not needs_tab} | guess
            found = await self._crawl(keys | ({} if "scroll" in guess else {"pages": 2}))
            if len({key_of(record, ()) for record in found}) > len(seen):
                way.keys = keys | {"scroll" if "scroll" in guess else "pages": _PAGES}
                way.about = "the page in a tab" if needs_tab else way.about
                way.records = found[: len(way.records)]
                return found[len(way.records) :]
        if any("scroll" not in guess for guess in guesses):
            self._notes.append("The list seems to go on, but its next page gave no more rows. Only this page is read.")
        return []

    def _of_page(self, sent: Document, shown: Document) -> VerifiedRoute:
        page, name = ParsedPage(shown), _TEXT["title"]
        stated = 'meta[property$=":price:amount"]'
        keys: RouteKeys
        rule = None
        if self._like:
            if not (rule := element_with(page, self._like)):
                raise CrawlerError(f"The page at {self._url} does not show those words. Give others for --like.")
            about, keys = "the part with those words", {"fields": {"title": name, "value": rule}}
        elif (product := product_of(shown.soup, shown.reply.url)).get("price") is not None:
            names = [each for each in ("name", "sku", "price", "currency", "availability") if each in product]
            about, keys = "the product's schema.org data", {"fields": {each: {"schema": each} for each in names}}
        elif shown.soup.select_one(stated):
            rule = {"select": f"{stated}@content", "type": "number"}
            about, keys = "the price that the page states", {"fields": {"name": name, "price": rule}}
        elif rule := page_price(page):
            about, keys = "the price on the page", {"fields": {"name": name, "price": rule}}
        else:
            about, keys = "the page's main text", {"fields": _TEXT}
        keys = {"url": self._url, **keys}
        records = self._records(shown, keys)
        if not records or not records[0].keys() & {"value", "price", "text"}:
            raise CrawlerError(f"The page at {self._url} has no price and no main text. Point at a part with --like.")
        if _values(self._records(sent, keys)) == _values(records):
            return VerifiedRoute(f"{about}, without a tab", {"url": self._url, "via": "request"} | keys, records)
        css = (rule or {}).get("select", "").removesuffix("@content")
        wait = {"wait_for": f"{css}:not(:empty)"} if css and css != stated else _wait_for_text(sent, shown)
        return VerifiedRoute(f"{about}, in a tab", self._place | wait | keys, records)

    async def _of_site(self, sent: Document, shown: Document) -> VerifiedRoute:
        start = shown.reply.url
        keys: RouteKeys = {"url": self._url, "fields": _TEXT}
        moved = {"url": literal(start.partition("?")[0])}
        if folder_of(start) != folder_of(self._url) and not secrets_in(self._url) and self._stays_public(moved):
            keys |= moved  # The crawl would not follow a redirect out of its folder.
        links = _links_of(shown)
        folder = _folder_with_links(start, links)
        inside = {page_key(link) for link in links if Scope([folder]).reason_to_skip(link) is None} - {page_key(start)}
        records, plain = self._records(shown, keys), self._records(sent, keys)
        text, plain_text = (str(each[0].get("text", "")) if each else "" for each in (records, plain))
        has_links = 2 * len(inside & set(map(page_key, _links_of(sent)))) >= len(inside)
        via = {"via": "request"} if len(plain_text) >= 0.8 * len(text) and has_links else _wait_for_text(sent, shown)
        how = "without a tab" if "via" in via else "in a tab"
        if sitemap := await self._find_sitemap(start, folder, inside):
            keys = {"url": literal(sitemap), **via, "format": "sitemap", "within": folder, "fields": _TEXT}
            return VerifiedRoute(f"the pages under {folder} that the sitemap lists, {how}", keys, records)
        if not inside and not text:
            raise CrawlerError(f"The page at {self._url} has no main text, and no links to other pages of its site.")
        if not inside:
            self._notes.append("The page has no links to other pages of its site, so only it will be read.")
        keys = {"url": keys["url"], **via, "follow": "a", "within": folder, "fields": _TEXT}
        return VerifiedRoute(f"the pages under {folder}, by their links, {how}", keys, records)

    async def _find_sitemap(self, start: str, folder: str, linked: set[str]) -> str | None:
        """Returns the address of a sitemap that has the pages which the first page links to."""
        robots, scope = f"{origin_of(start)}/robots.txt", Scope([folder])
        named = await self._sitemap_at(robots)
        places = [robots] if named and len(named.addresses) > 1 else named.addresses if named else []
        for address in dict.fromkeys([*places, f"{folder}sitemap.xml", f"{origin_of(start)}/sitemap.xml"]):
            pages, is_all = await self._listed(address)
            listed = {page_key(page) for page in pages if scope.reason_to_skip(page) is None}
            if listed and (not is_all or len(linked & listed) >= 0.8 * len(linked)):
                return address
            if listed:
                self._notes.append(f"{address} lacks pages that this page links to, so it is not used.")
        return None

    async def _listed(self, address: str) -> tuple[list[str], bool]:
        """Returns the pages in the first few files of a sitemap, and whether those were all its files."""
        waiting, pages = [address], list[str]()
        for _ in range(2 * MOST_GUESSES):
            if waiting and (sitemap := await self._sitemap_at(waiting.pop(0))):
                (waiting if sitemap.is_index else pages).extend(sitemap.addresses)
        return pages, not waiting

    async def _sitemap_at(self, address: str) -> Sitemap | None:
        keys = {"url": literal(address)}
        document = await self._fetch(keys) if self._stays_public(keys) else None
        return _sitemap_in(document) if document else None

    async def _of_given_sitemap(self, sent: Document) -> VerifiedRoute:
        keys: RouteKeys = {"url": self._url, "fields": _TEXT}
        pages, _ = await self._listed(sent.reply.url)
        own = [{"url": literal(page)} for page in pages if Scope([sent.reply.url]).has_site(page)]
        if not own:
            raise CrawlerError(f"The sitemap at {self._url} lists no page of its own site.")
        first = await self._fetch(own[0])
        records = self._records(first, keys) if first else []
        via = {"via": "request"} if records and records[0].get("text") else {}
        keys = {"url": self._url, **via, "format": "sitemap", "fields": _TEXT}
        return VerifiedRoute("the pages that the sitemap lists", keys, records)


def _sitemap_in(document: Document) -> Sitemap | None:
    if document.reply.status < 400 and not re.search(r"(?i)<!doctype html|<html[\s>]", document.reply.text[:500]):
        with suppress(PageFailure):
            return read_sitemap(document.reply)
    return None


def _links_of(document: Document) -> list[str]:
    links = (web_link(href, document.base) for href, _ in links_in(document, "a"))
    return [without_anchor(link, in_tab=True) for link in links if link]


def _folder_with_links(start: str, links: list[str]) -> str:
    """Returns the innermost folder around a page that has other pages. `/docs` may be a folder without its slash."""
    address = re.split("[?#]", start)[0]
    folder = address.rstrip("/") + "/"
    others = [link for link in links if page_key(link.rstrip("/")) != page_key(start.rstrip("/"))]
    while all(Scope([folder]).reason_to_skip(link) for link in others):
        if urlsplit(folder).path == "/":
            return folder_of(address)
        folder = urljoin(folder, "..")
    return folder


def _values(records: list[Record]) -> list[Record]:
    return [{name: value for name, value in record.items() if name != "url"} for record in records]


def _steady_links(fields: dict[str, Any], records: list[Record], again: list[Record]) -> None:
    """Cuts from the links what is new at each visit, since it would count as a change, or as another record."""
    for name in _LINKS:
        one, other = ({str(record[name]) for record in each if name in record} for each in (records, again))
        if isinstance(fields.get(name), dict) and one and other and one.isdisjoint(other):
            for regex in ("^[^&#]+", "^[^?#]+"):
                cut, cut_other = ({m[0] for link in links if (m := re.match(regex, link))} for links in (one, other))
                if len(cut) == len(one) and cut & cut_other:
                    fields[name] |= {"regex": regex}
                    break
            else:
                del fields[name]


def _links_name_their_page(first: list[Record], second: list[Record]) -> bool:
    """Tells whether the links' queries only say which page of the list they are on, and so change when a row moves."""
    one, other = ({str(record.get("url")).partition("?")[2] for record in page} for page in (first, second))
    paths = {str(record.get("url")).partition("?")[0] for record in (*first, *second)}
    return len(one) == len(other) == 1 and one != other and len(paths) == len(first) + len(second)


def _wait_for_text(sent: Document, shown: Document) -> RouteKeys:
    """Returns the `wait_for` of a page whose text a script draws, which is else read while it is still empty."""
    longest = max(shown.soup.select(_PROSE), key=lambda element: len(element.get_text()), default=None)
    for above in reversed(list(longest.parents)) if longest else ():
        name = str(above.get("id") or "")
        place = f"#{name}" if PLAIN.fullmatch(name) and not is_hashed(name) else above.name
        if place[0] == "#" or place in ("body", "main", "article"):
            css = f"{place} {_PROSE}"
            if not sent.soup.select_one(css):
                return {"wait_for": css}
    return {}
