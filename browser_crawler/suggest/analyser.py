"""Holds what the analyses of `bc add` share: their result, and the ways to try a guess on the site."""

from dataclasses import dataclass, field
from typing import Any

from browser_crawler.crawling.attempt import NoReply
from browser_crawler.crawling.context import CrawlContext
from browser_crawler.crawling.engine import Engine
from browser_crawler.errors import Outcome
from browser_crawler.model.replies import PageFailure, Reply, Request
from browser_crawler.network.guard import AddressRule
from browser_crawler.sources.diagnosis import Unreadable, read_replies
from browser_crawler.sources.document import Document
from browser_crawler.sources.format import Route, Source
from browser_crawler.sources.records import Record
from browser_crawler.sources.requests import written_endpoints
from browser_crawler.suggest.inference.routes import (
    RouteKeys,
)
from browser_crawler.suggest.loading import load_by_request, raise_if_limited

MOST_GUESSES = 3  # Of each kind, since each costs the site a request.


@dataclass
class VerifiedRoute:
    """Holds a route that has been seen to work, and the records that it gave."""

    about: str
    keys: RouteKeys
    records: list[Record]


@dataclass
class SiteAnalysis:
    title: str
    ways: list[VerifiedRoute]  # The cheapest first.
    notes: list[str] = field(default_factory=list)
    date_format: str | None = None
    more: dict[str, Any] = field(default_factory=dict)  # The `kind` and `key` of a data source.


class Analyser:
    def __init__(self, engine: Engine, probe: Source) -> None:
        self._engine, self._probe, self._url = engine, probe, probe.routes[0].url
        self._notes: list[str] = []

    def _say(self, text: str) -> None:
        self._engine.observer.progress(self._probe.name, text)

    def _refusal(self, page: Reply) -> PageFailure | None:
        try:
            read_replies([page], self._probe.routes[0], self._probe, self._engine.zone, logged_in=False)
        except Unreadable as failure:
            if failure.outcome is not Outcome.BROKEN or page.status >= 400:
                return failure
        return None

    def _stays_public(self, keys: RouteKeys) -> bool:
        """Tells whether a route reaches no private address but the user's own.

        A source may reach any address in its file, and a page must not be able to put a private one there.
        """
        env = self._engine.workspace.env
        rule = AddressRule(written_endpoints(self._probe, env))
        trial = self._probe.model_copy(update={"routes": (Route.model_validate(keys),)})
        return all(rule.allows_host(host, port) for host, port in written_endpoints(trial, env))

    async def _fetch(self, keys: RouteKeys) -> Document | None:
        """Fetches a route's first page as a crawl would, with none of the cookies that the page has set."""
        self._say(f"Trying {keys['url']}")
        try:
            async with self._engine.open(self._probe, probe=True) as context:
                request = context.request(Route.model_validate(keys), {})
                if not await context.robots.allow(request.url):
                    self._notes.append(f"robots.txt forbids {request.url}, so it is not used.")
                    return None
                reply = await load_by_request(context, request)
        except PageFailure as failure:
            raise_if_limited(failure)
            return None
        return Document(reply) if reply.status < 400 else None


async def request_or_503(context: CrawlContext, request: Request) -> Reply:
    """Sends a plain request, and returns a 503 if the site hangs up.

    That rules out only the routes that need no tab.
    """
    try:
        return await load_by_request(context, request, save_evidence=False)
    except PageFailure as failure:
        if isinstance(failure, NoReply) and not failure.fault:
            return Reply(request.url, b"", 503)
        context.evidence.save(failure)
        raise
