"""One source's time on the web: its channel, proxy, login and manners, and reading pages through them."""

from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from browser_crawler.browser.logins import State, load_login, login_values
from browser_crawler.browser.pool import SourceSession
from browser_crawler.browser.tab import Wait
from browser_crawler.crawl.attempt import Attempt
from browser_crawler.crawl.fetch import FetchSpec, fetch
from browser_crawler.crawl.login_refresh import GuestSession, keep_login
from browser_crawler.crawl.robots import Robots
from browser_crawler.crawl.scrubbing import RecordScrubber
from browser_crawler.crawl.throttle import Throttle
from browser_crawler.errors import Outcome
from browser_crawler.model.replies import PageFailure, Reply, Request
from browser_crawler.network.guard import AddressRule
from browser_crawler.network.profiles import Profile, load_profile
from browser_crawler.pipeline.links import web_link
from browser_crawler.redaction import Redactor, secrets_of
from browser_crawler.sources.diagnosis import read_replies
from browser_crawler.sources.extract import ExtractResult
from browser_crawler.sources.format import Detail, PageSpec, RequestSpec, Route, Rule, Source, Token
from browser_crawler.sources.placeholders import Unset, time_values
from browser_crawler.sources.requests import build_request, written_endpoints
from browser_crawler.sources.secrets import secrets_of_source
from browser_crawler.sources.selectors import split_attribute

if TYPE_CHECKING:
    from browser_crawler.crawl.drift import DriftWatch
    from browser_crawler.crawl.engine import Engine
    from browser_crawler.network.pools import ProxyPool


@asynccontextmanager
async def open_context(
    engine: "Engine", source: Source, *, use_login: bool = True, login: State | None = None
) -> AsyncIterator["CrawlContext"]:
    """Raises UsageError if the source's proxy profile or saved login can't be read."""
    workspace = engine.workspace
    profile = load_profile(workspace.profiles, source.proxy, workspace.env)
    if login is None and use_login:
        login = load_login(workspace.login_file(source.name))
    rule = AddressRule(written_endpoints(source, workspace.env) | engine.mirrors.endpoints)
    async with engine.pool.channel(source.name, rule, profile, login) as channel:
        yield CrawlContext(engine, source, profile, channel, login)


class CrawlContext:
    def __init__(
        self, engine: "Engine", source: Source, profile: Profile, channel: SourceSession, login: State | None
    ) -> None:
        self.engine, self.source, self.profile, self.channel = engine, source, profile, channel
        self.route_number: int | None = None
        self.notes: list[str] = []  # For the result's message: things worth knowing that are not failures.
        self.drift: DriftWatch | None = None  # Only in a crawl that is recorded.
        self.manners = Throttle(source.delay, engine.clock, engine.zone)
        self.robots = Robots(self)
        self._login = login
        self._page_read: tuple[PageSpec, Request] | None = None
        self._scrubber = RecordScrubber(source, engine.workspace.env)
        self.secrets = self._scrubber.secrets  # For what is stored. `redact` is for messages and evidence.
        self.redact = Redactor(secrets_of_source(source, engine.workspace.env, doubtful=True))
        self.redact.add(*profile.secrets)
        if login:
            self._learn_login(login)
        self.proxies: ProxyPool | None = None
        if profile.pool:
            from browser_crawler.network import pools
            from browser_crawler.store.proxies import DatabaseProxyStore

            self.proxies = pools.ProxyPool(profile, source.name, DatabaseProxyStore(), engine.clock)

    def say(self, text: str) -> None:
        self.engine.observer.progress(self.source.name, self.redact(text))

    def _learn_login(self, state: State) -> None:
        values = login_values(state)
        self.secrets.add(*secrets_of(values))
        self.redact.add(*secrets_of(values, doubtful=True))

    def request(self, call: RequestSpec, values: Mapping[str, Any]) -> Request:
        """`values` lie over the source's variables."""
        known = {**time_values(self.engine.clock()), **self.source.vars, **self._scrubber.as_found(values)}
        try:
            request = build_request(call, known, self.engine.workspace.env)
        except Unset as unset:
            if unset.secret:
                raise PageFailure(Outcome.LOGIN, f"{unset.name} is not set. Put it in .env") from None
            raise PageFailure(Outcome.BROKEN, f"{{{unset.name}}} has no value in {call.url}") from None
        if web_link(request.url) is None:
            raise PageFailure(Outcome.BROKEN, f"{request.url} is not an http or https address")
        if call.basic_auth:
            for redactor in (self.redact, self.secrets):
                redactor.add(request.headers["authorization"].split()[1])
        return request

    async def read(
        self,
        reader: PageSpec,
        request: Request,
        *,
        may_be_past_end: bool = False,
        enough: int = 0,
        on_success: Callable[[Attempt, ExtractResult], Awaitable[None]] | None = None,
    ) -> ExtractResult:
        """One page's records. Raises PageFailure. A page past a list's end gives none, and is no failure."""

        def interpret(replies: Sequence[Reply]) -> ExtractResult:
            return read_replies(replies, reader, self.source, self.engine.zone, self.channel.logged_in)

        wait = replace(_wait_for(reader, self.source), enough=enough) if reader.in_tab else None
        # The reply is kept whole for this, and a job board's names its recruiters.
        conditional = isinstance(reader, Route) and not wait and request.method == "GET" and self.source.kind == "news"
        request = replace(request, encoding=self.source.encoding)
        past_the_end = ExtractResult() if may_be_past_end else None
        reading = await fetch(self, FetchSpec(request, interpret, reader, wait, conditional, on_success, past_the_end))
        if login := self.channel.noted_login:
            self._learn_login(login)
        await self._scrubber.scrub(reading.records)
        if reading.records and (self._page_read is None or isinstance(reader, Route)):
            self._page_read = reader, request
        if self.drift and not isinstance(reader, Route):
            self.drift.detail_page(reader, reading)
        return reading

    async def titles(self, reader: PageSpec, request: Request) -> set[str]:
        """Of one page, read apart from the crawl: it is not cached, shown or measured. Raises PageFailure."""

        def interpret(replies: Sequence[Reply]) -> set[str]:
            reading = read_replies(replies, reader, self.source, self.engine.zone, self.channel.logged_in)
            return {str(record.get("title")) for record in reading.records}

        wait = replace(_wait_for(reader, self.source), more=0) if reader.in_tab else None
        return await fetch(self, FetchSpec(request, interpret, wait=wait))

    async def token(self, token: Token) -> str:
        reader = Detail(via="request", format="json", fields={"token": (Rule(select=token.select),)})
        plain = self.source.model_copy(update={"script": None})

        def interpret(replies: Sequence[Reply]) -> str:
            return str(read_replies(replies, reader, plain, self.engine.zone, False).records[0]["token"])

        value = await fetch(self, FetchSpec(self.request(token, {}), interpret))
        self.redact.add(value)
        self.secrets.add(value)
        return value

    async def save_login(self) -> str | None:
        """After a good crawl. Returns a note for the user if the site's new session was not saved."""
        try:
            if self._login is not None:
                self._login = await keep_login(self, self._login, self._page_read)
        except GuestSession:
            step = f"If items are missing, run `bc login {self.source.name}`"
            return f"the saved login was kept, since the site's new session may be a guest's. {step}"
        return None


def _wait_for(reader: PageSpec, source: Source) -> Wait:
    signs = tuple(sign.css for _, kind in reader.signs + source.signs for sign in kind if sign.css)
    rows, filled = reader.embedded, None
    if reader.format == "html" and not reader.xhr:
        first = reader.fields.get("title") or next(iter(reader.fields.values()), ())
        css, attribute = split_attribute(first[0].select or "") if len(first) == 1 else ("", None)
        rows = reader.items or css or None
        filled = css if reader.items and not attribute and css and not first[0].next_row else None
    if reader.wait_for:
        rows, filled = reader.wait_for, None
    wait = Wait(rows, filled, signs, insist=bool(reader.wait_for), xhr=reader.xhr)
    if isinstance(reader, Route):
        more = reader.scroll or ((reader.pages or 10) - 1 if reader.click else 0)
        return replace(wait, more=more, click=reader.click, wanted=source.limit, pause=source.delay)
    return wait
