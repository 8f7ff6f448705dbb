"""Fetches one page or sitemap of a site, and says what became of it. It stores nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from browser_crawler.crawling.context import CrawlContext
from browser_crawler.crawling.details import BLOCKS
from browser_crawler.crawling.fetch import FetchSpec
from browser_crawler.errors import Outcome
from browser_crawler.i18n import Phrase
from browser_crawler.model.replies import NOT_FOLLOWED, PageFailure, Reply, Request, origin_of
from browser_crawler.records.sites.links import Links
from browser_crawler.sources.diagnosis import Unreadable, outcome_of_status, source_zone, why_nothing
from browser_crawler.sources.document import Document
from browser_crawler.sources.extract import ExtractResult, extract, fields_of
from browser_crawler.sources.format import Route
from browser_crawler.sources.scope import Skip, page_address, page_key, without_anchor
from browser_crawler.sources.site_pages import is_account_form, is_login_address, links_in, refusal_in
from browser_crawler.sources.sitemaps import read_sitemap
from browser_crawler.sources.typed import address_field
from browser_crawler.store.frontier import FrontierPage, Link, PageState

_MOST_REDIRECTS, _REDIRECTS_REMEMBERED = 10, 2000
# What the shared fetcher says of an address that gives no page.
_NO_PAGE = {
    "cause.download": PageState.DOWNLOAD,
    "cause.too_large": PageState.DOWNLOAD,
    "cause.redirect_not_web": PageState.LEFT_SCOPE,
    "cause.many_redirects": PageState.DEAD,
    "cause.bad_redirects": PageState.DEAD,
}


@dataclass
class Visit:
    page: FrontierPage
    state: PageState
    links: list[Link] = field(default_factory=list)
    extracted: ExtractResult | None = None
    reply: Reply | None = None
    failure: PageFailure | None = None  # Also of a page that was refused or empty, which is no failure by itself.
    halts: bool = False  # The site is to be asked for no further page.


class Visitor:
    """Visits the pages of one crawl. A redirect to another page is not followed, but becomes a link like any other."""

    def __init__(self, context: CrawlContext, route: Route, starts: Sequence[Request], links: Links) -> None:
        self._context, self._route, self._links = context, route, links
        self._starts = {link.key: request for link, request in zip(links.starts, starts, strict=True)}
        self._later_route = route.model_copy(update={"steps": ()})
        self._moved: dict[str, None] = {}  # The keys of the latest pages that redirected.
        self._hops: dict[str, int] = {}  # By key: the redirects that led to a page which is still to be visited.

    async def visit(self, page: FrontierPage) -> Visit:
        context, url = self._context, self._links.url_of(page)
        try:
            is_own_sitemap = page.is_sitemap and page.key in self._starts
            if not is_own_sitemap and not await context.robots.allow(url):
                if page.depth == 0:
                    raise PageFailure(Outcome.BROKEN, Phrase("sites.start_forbidden"))
                return Visit(page, PageState.FORBIDDEN, page.known_links())
        except PageFailure as failure:
            return Visit(page, PageState.FAILED, page.known_links(), failure=failure, halts=failure.outcome in BLOCKS)
        is_named = page.depth <= self._route.sitemap  # By the user or the sitemap. Only such a page has the steps.
        route = self._route if is_named else self._later_route
        request = self._request(page, url)
        reader = _Reader(context, route, self._links, page)
        sent = replace(request, headers={**request.headers, **_validators(page)}, may_lead_to=self._guard(page, route))
        spec = FetchSpec(sent, reader)
        if not page.is_sitemap:
            spec = replace(context.fetch_spec(route, sent), parser=reader, steps_of=route if is_named else None)
        try:
            async with context.fetcher.open(replace(spec, save_evidence=False)) as fetched:
                if context.pictures and fetched.attempt.tab and fetched.attempt.tab.status == 200:
                    await context.pictures.keep_first(context.list_name, self._route, fetched)
        except PageFailure as failure:
            state = _NO_PAGE.get(getattr(failure.message, "key", ""))
            if state and not _is_expected(page):
                return Visit(page, state)
            halts = failure.outcome in BLOCKS and not reader.is_own_refusal
            return Visit(page, PageState.FAILED, page.known_links(), failure=failure, halts=halts)
        visit = reader.visit
        if visit.state is PageState.MOVED:
            return self._note_move(visit)
        if visit.extracted:
            self._give_address(visit, visit.extracted, url)
            await context.accept(route, replace(fetched, request=request))
        return visit

    def _request(self, page: FrontierPage, url: str) -> Request:
        """Return a page's request. The route's headers may hold secrets, so they stay with their origin."""
        if start := self._starts.get(page.key):
            return start
        for start in self._starts.values():
            if origin_of(url) in (origin_of(start.url), origin_of(start.url).replace("http:", "https:", 1)):
                headers = {k: v for k, v in start.headers.items() if k != "content-type"}
                return Request(url, headers=headers, as_guest=start.as_guest)
        return Request(url, as_guest=not self._route.login)

    def _guard(self, page: FrontierPage, route: Route) -> "_Guard":
        start = self._starts.get(page.key)
        acts = not page.is_sitemap and bool(route.steps or route.click or (start and start.method != "GET"))
        return _Guard(page, self._links, self._moved, acts)

    def _note_move(self, visit: Visit) -> Visit:
        page, [target] = visit.page, visit.links
        if (hops := self._hops.pop(page.key, 0) + 1) > _MOST_REDIRECTS:
            failure = PageFailure(Outcome.BROKEN, Phrase("cause.many_redirects", n=_MOST_REDIRECTS))
            return Visit(page, PageState.FAILED if page.depth == 0 else PageState.DEAD, failure=failure)
        self._moved[page.key], self._hops[target.key] = None, hops
        for recent in (self._moved, self._hops):
            if len(recent) > _REDIRECTS_REMEMBERED:
                del recent[next(iter(recent))]
        return visit

    def _give_address(self, visit: Visit, extracted: ExtractResult, asked: str) -> None:
        """Name the records' page as earlier crawls did, whichever spelling of its address this crawl met first."""
        page = visit.page
        final = without_anchor(visit.reply.url if visit.reply else asked, in_tab=self._route.in_tab)
        address = page.address or page_address(final if page_key(final) == page.key else asked)
        extracted.url = self._context.stored_secrets.link(address)
        for record in extracted.records if self._route.is_one_record else ():
            record[address_field(fields_of(self._route))] = extracted.url


@dataclass(frozen=True)
class _Guard:
    """Decides which redirects one page's own request follows."""

    page: FrontierPage
    links: Links
    moved: dict[str, None]
    acts: bool  # The page submits a form or runs steps, whose result a link could not stand for.

    def __call__(self, url: str) -> bool:
        link = self.links.listed(url, is_sitemap=self.page.is_sitemap)
        # A way back to a page that redirected is a loop, or a detour that has set a cookie. Only following it tells.
        return link.key == self.page.key or (link.state == PageState.QUEUED and (self.acts or link.key in self.moved))


class _Reader:
    """The parser of one page. It raises only for a page that is lost, and keeps what it finds in `visit`."""

    visit: Visit

    def __init__(self, context: CrawlContext, route: Route, links: Links, page: FrontierPage) -> None:
        self._context, self._route, self._links, self._page = context, route, links, page
        self._source, self._logged_in = context.source, context.session.logged_in
        self.is_own_refusal = False  # The site refused this page, and may well serve the others.

    def parse(self, replies: Sequence[Reply]) -> ExtractResult:
        reply = replies[0]
        try:
            self.visit = self._read(replies)
        except PageFailure as failure:
            raise Unreadable(failure.outcome, failure.message, reply, ExtractResult()) from None
        self.visit.reply = replace(reply, body=b"")
        return self.visit.extracted or ExtractResult()

    def _read(self, replies: Sequence[Reply]) -> Visit:
        page, reply = self._page, replies[0]
        if NOT_FOLLOWED in reply.headers:
            return self._redirect(reply.url)
        if reply.status == 304 and _validators(page):
            return Visit(page, PageState.UNCHANGED, page.known_links())
        if reply.status >= 300 or "cf-mitigated" in reply.headers:
            return self._error(Document(reply, self._source))
        if page.is_sitemap:
            sitemap = read_sitemap(reply)
            links = [self._links.listed(url, is_sitemap=sitemap.is_index) for url in sitemap.addresses]
            if sitemap.is_cut_short:
                failure = PageFailure(Outcome.BROKEN, Phrase("sites.sitemap_cut_short"))
                return Visit(page, PageState.FAILED, [*links, *page.known_links()], failure=failure)
            return Visit(page, PageState.READ, links)
        if reply.is_download or "html" not in reply.headers.get("content-type", "html").lower():
            return self._unless_expected(PageState.DOWNLOAD, Outcome.BROKEN, Phrase("cause.download"))
        return self._page_of([Document(each, self._source) for each in replies])

    def _page_of(self, documents: Sequence[Document]) -> Visit:
        page, route, source, first = self._page, self._route, self._source, documents[0]
        if not _is_expected(page) and is_account_form(first):
            return Visit(page, PageState.EMPTY)
        if refusal := refusal_in(first, route, source, logged_in=self._logged_in):
            return self._refusal(*refusal)
        zone = source_zone(source, self._context.zone)
        extracted = extract(first, route, source, zone)
        for later in documents[1:]:
            extracted.extend(extract(later, route, source, zone))
        written = (link for each in documents for link in links_in(each, route.follow)) if route.follow else ()
        links = self._links.on_page(written, first.base)
        if extracted.records and not _lacks_main_text(route, extracted):
            return Visit(page, PageState.READ, links, extracted)
        # A list may well lose its last row. A page that loses all its text has more likely failed.
        cause = Phrase("sites.no_text") if extracted.records else why_nothing(first, extracted, route, source)
        failure, extracted.records = PageFailure(Outcome.BROKEN, cause), []
        if page.address and route.is_one_record:
            raise failure
        return Visit(page, PageState.EMPTY, links, extracted, failure=failure)

    def _redirect(self, url: str) -> Visit:
        page = self._page
        link = self._links.listed(url, is_sitemap=page.is_sitemap)
        if is_login_address(url) and not is_login_address(self._links.url_of(page)):
            return self._refusal(Outcome.LOGIN, Phrase("cause.login"))
        if link.state == PageState.QUEUED:
            return Visit(page, PageState.MOVED, [link])
        if page.depth == 0:
            raise PageFailure(Outcome.BROKEN, Phrase("sites.start_leaves", url=url))
        return Visit(page, PageState.LEFT_SCOPE) if link.state == Skip.OUTSIDE else Visit(page, PageState.MOVED, [link])

    def _error(self, document: Document) -> Visit:
        reply = document.reply
        outcome = outcome_of_status(reply.status, reply.headers, reply.fetched) or Outcome.BROKEN
        said = Phrase(f"cause.{outcome}" if outcome in BLOCKS else "cause.error_status")
        message = Phrase("common.aside", text=said, aside=f"HTTP {reply.status}")
        if reply.status in (404, 410) and self._page.depth > 0:
            return Visit(self._page, PageState.DEAD)
        if outcome is Outcome.LIMITED or "cf-mitigated" in reply.headers:
            raise PageFailure(outcome, message)
        if refusal := refusal_in(document, self._route, self._source, logged_in=self._logged_in):
            return self._refusal(*refusal)
        if outcome is Outcome.LOGIN:
            return self._refusal(outcome, message)
        if outcome is Outcome.UNREACHABLE or (outcome is Outcome.BLOCKED and self._context.can_change_proxy):
            raise PageFailure(outcome, message)
        return self._unless_expected(
            PageState.REFUSED if outcome is Outcome.BLOCKED else PageState.DEAD, outcome, message
        )

    def _refusal(self, outcome: Outcome, message: str) -> Visit:
        """Judge a refused page. A public site may have pages for its members. Any other refusal is the whole site's."""
        source = self._source
        if outcome is Outcome.LOGIN and not (self._logged_in or source.login.url or source.login.check):
            return self._unless_expected(PageState.REFUSED, outcome, message)
        raise PageFailure(outcome, message)

    def _unless_expected(self, state: PageState, outcome: Outcome, message: str) -> Visit:
        if _is_expected(self._page):
            self.is_own_refusal = self._page.depth > 0
            raise PageFailure(outcome, message)
        return Visit(self._page, state, failure=PageFailure(outcome, message))


def _is_expected(page: FrontierPage) -> bool:
    """Tell whether something is lost if a page can't be read: it is a start or a sitemap, or was read before."""
    return page.depth == 0 or bool(page.address or page.links)


def _lacks_main_text(route: Route, extracted: ExtractResult) -> bool:
    """Tell whether a page is read for its main text and has none, as when its scripts did not run."""
    wanted = [name for name, rules in route.fields.items() for r in rules if r.type == "markdown" and not r.select]
    is_needed = route.is_one_record and any(not route.fields[name][0].optional for name in wanted)
    return is_needed and not any(extracted.filled[name] for name in wanted)


def _validators(page: FrontierPage) -> dict[str, str]:
    known = {"if-none-match": page.etag, "if-modified-since": page.modified} if page.records is not None else {}
    return {name: value for name, value in known.items() if value}
