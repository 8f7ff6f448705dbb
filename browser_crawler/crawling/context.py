"""Reads the pages of one source through its session, for the code of its kind."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import tzinfo
from typing import Any

from browser_crawler.browser.logins import State
from browser_crawler.browser.pool import SourceSession
from browser_crawler.clock import Clock
from browser_crawler.config.workspace import Workspace
from browser_crawler.crawling.drift import DriftWatch, Part
from browser_crawler.crawling.evidence import EvidenceRecorder
from browser_crawler.crawling.fetch import FetchedPage, Fetcher, FetchSpec
from browser_crawler.crawling.login_refresh import SavedLogin
from browser_crawler.crawling.mirrors import Mirrors
from browser_crawler.crawling.observer import Observer
from browser_crawler.crawling.parsers import RecordParser, wait_for
from browser_crawler.crawling.pictures import PictureKeeper
from browser_crawler.crawling.policy import StoragePolicy
from browser_crawler.crawling.robots import Robots
from browser_crawler.crawling.secrets import CrawlSecrets
from browser_crawler.errors import Outcome
from browser_crawler.i18n import Phrase
from browser_crawler.model.replies import PageFailure, Request
from browser_crawler.network.profiles import Profile
from browser_crawler.pipeline.links import web_link
from browser_crawler.redaction import Redactor
from browser_crawler.sources.extract import ExtractResult
from browser_crawler.sources.format import Detail, PageSpec, RequestSpec, Route, Rule, Source
from browser_crawler.sources.placeholders import Unset, time_values
from browser_crawler.sources.requests import build_request


@dataclass(kw_only=True)
class CrawlContext:
    """Builds a source's requests and reads its pages. `Engine.open` makes one; none of its parts knows of it."""

    source: Source
    workspace: Workspace
    clock: Clock
    zone: tzinfo
    headed: bool
    profile: Profile
    mirrors: Mirrors
    session: SourceSession
    fetcher: Fetcher
    robots: Robots
    evidence: EvidenceRecorder
    login: SavedLogin
    drift: DriftWatch | None  # Only in a crawl that is recorded.
    pictures: PictureKeeper | None  # Likewise.
    _secrets: CrawlSecrets
    _policy: StoragePolicy
    _observer: Observer
    _route_number: int = field(default=1, init=False)

    @property
    def redact(self) -> Redactor:
        """Removes secrets from messages."""
        return self._secrets.redact

    @property
    def stored_secrets(self) -> Redactor:
        """Removes secrets from what is stored."""
        return self._secrets.certain

    @property
    def route_number(self) -> int:
        return self._route_number

    @property
    def can_change_proxy(self) -> bool:
        """Whether a ban falls on one proxy of a pool, rather than on the source."""
        return bool(self.profile.pool) and not self.session.logged_in

    @property
    def list_name(self) -> str:
        """Names the list that is being read by its variables' values. It is empty if the source has one list."""
        return self.redact(" ".join(self.source.vars[name] or '""' for name in self.source.var_lists))

    @contextmanager
    def reading(self, variant: Source) -> Iterator[None]:
        """Fill in the following requests and fields with the variables of one of the source's variants."""
        whole, self.source = self.source, variant
        try:
            yield
        finally:
            self.source = whole

    def start_route(self, number: int) -> None:
        """Name the route that the following pages belong to, for progress, baselines and evidence."""
        self._route_number = number
        self.evidence.start_route(number)
        self.robots.as_guest = any(not route.login for route in self.source.routes[number - 1 : number])

    def report_progress(self, text: str) -> None:
        self._observer.progress(self.source.name, self.redact(text))

    def request(self, spec: RequestSpec, values: Mapping[str, Any]) -> Request:
        """Fill in a request's placeholders. `values` override the source's variables. Raises PageFailure."""
        known = {**time_values(self.clock()), **self.source.vars, **self._secrets.as_found(values)}
        try:
            request = build_request(spec, known, self.workspace.env)
        except Unset as unset:
            if unset.secret:
                raise PageFailure(Outcome.LOGIN, Phrase("cause.secret_unset", name=unset.name)) from None
            raise PageFailure(
                Outcome.BROKEN, Phrase("cause.placeholder_unset", name=unset.name, url=spec.url)
            ) from None
        if web_link(request.url) is None:
            raise PageFailure(Outcome.BROKEN, Phrase("cause.not_http", url=request.url))
        if spec.basic_auth:
            self._secrets.add(request.headers["authorization"].split()[1])
        return replace(request, values=known, as_guest=isinstance(spec, PageSpec) and not spec.login)

    async def token_values(self, route: Route) -> dict[str, str]:
        """Fetch the `{token}` that a route's requests need, if it has one. Raises PageFailure."""
        if not (token := route.token):
            return {}
        spec = Detail(via="request", format="json", fields={"token": (Rule(select=token.select),)})
        parser = RecordParser(spec, self.source.model_copy(update={"script": None}), self.zone, logged_in=False)
        page = await self.fetcher.fetch(FetchSpec(replace(self.request(token, {}), as_guest=not route.login), parser))
        value = str(page.extracted.records[0]["token"])
        self._secrets.add(value)
        return {"token": value}

    async def read_list_page(
        self, route: Route, request: Request, *, is_first: bool, full_page: int = 0, part: Part | None = None
    ) -> ExtractResult:
        """Read one page of a list. Raises PageFailure, but a page past the list's end just has no records.

        `full_page` is the number of rows after which a tab need not wait. `part` measures the list for drift.
        """
        spec = replace(
            self.fetch_spec(route, request, full_page),
            conditional=self._policy.caches_lists and not route.in_tab and request.method == "GET",
            may_be_past_end=not is_first,
        )
        async with self.fetcher.open(spec) as page:
            if page.extracted.cut_short and route.format == "feed":  # Its length says nothing about drift.
                await self.evidence.capture(page.extracted.cut_short, request, route, page.attempt)
                self.evidence.save(page.extracted.cut_short)
            elif self.drift and part and is_first:
                await self.drift.first_page(part, self._route_number, route, page)
            if self.pictures and is_first:
                await self.pictures.keep(route, page)
        await self.accept(route, page)
        return page.extracted

    async def fetch_page(self, spec: PageSpec, request: Request, *, save_evidence: bool = True) -> FetchedPage:
        """Fetch a page that is no list. Its records may be stored only after `accept`. Raises PageFailure."""
        return await self.fetcher.fetch(replace(self.fetch_spec(spec, request), save_evidence=save_evidence))

    async def accept(self, spec: PageSpec, page: FetchedPage) -> None:
        """Remove secrets from a page's records, and count it as a good page of this crawl."""
        if login := self.session.noted_login:
            self._secrets.add_login(login)
        await self._secrets.scrub(page.extracted.records)
        # A new session is tested by reading the page again, unless the login's check has already shown it to be good.
        is_own = page.extracted.records and not page.request.as_guest
        if is_own and (not page.attempt.submitted or (self.source.login.check and spec.format == "html")):
            self.login.note_good_page(spec, page.request)
        if self.drift and not isinstance(spec, Route):
            self.drift.detail_page(spec, page.extracted)

    async def use_login(self, state: State, *, saved: State | None) -> None:
        """Go on with another login. `saved` is what the source's login file now holds."""
        self._secrets.add_login(state)
        self.login.saved = saved
        await self.session.replace_login(state)

    def fetch_spec(self, spec: PageSpec, request: Request, full_page: int = 0) -> FetchSpec:
        parser = RecordParser(spec, self.source, self.zone, self.session.logged_in)
        hurries = not (self.headed or any(self.source.delay))
        wait = replace(wait_for(spec, self.source), enough=full_page, leaves_at_once=hurries) if spec.in_tab else None
        return FetchSpec(replace(request, encoding=self.source.encoding), parser, wait, spec)
