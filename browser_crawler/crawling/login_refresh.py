"""Saves the cookies that a crawl was given, unless they are a guest's.

A site that has logged us out may still serve its list, and hand out a guest's cookie under the login's name.
"""

import time
from dataclasses import replace
from datetime import tzinfo
from pathlib import Path

from browser_crawler.browser.logins import State, load_login, refreshed, replace_login, save_login
from browser_crawler.browser.pool import SourceSession
from browser_crawler.crawling.fetch import Fetcher, FetchSpec
from browser_crawler.crawling.parsers import RecordParser, wait_for
from browser_crawler.errors import Outcome
from browser_crawler.i18n import Phrase
from browser_crawler.model.replies import PageFailure, Request
from browser_crawler.redaction import is_secret_name
from browser_crawler.sources.format import PageSpec, Route, Source

# A cookie that lasts less is a firewall's or a load balancer's, unless its name says otherwise.
_SHORTEST_LOGIN_SECONDS = 3600
_SHORTEST_VALUE = 4


class SavedLogin:
    """Keeps a source's login file up to date with its session."""

    def __init__(
        self, source: Source, path: Path, state: State | None, session: SourceSession, fetcher: Fetcher, zone: tzinfo
    ) -> None:
        self._source, self._path, self.saved = source, path, state
        self._session, self._fetcher, self._zone = session, fetcher, zone
        self._test_page: tuple[PageSpec, Request] | None = None

    def note_good_page(self, spec: PageSpec, request: Request) -> None:
        """Remember a page on which a new session can be tested. A list is better for that than a detail page."""
        if self._test_page is None or isinstance(spec, Route):
            self._test_page = spec, request

    async def save(self, *, seen_working: bool = True) -> str | None:
        """Save the session's cookies, or return a note for the user on why not. No page may be in flight.

        Without `seen_working`, no page has been read in this session by the source's own rules.
        """
        if (saved := self.saved) is None:
            return None
        fresh = refreshed(saved, await self._session.state())
        # A login that the user made or removed meanwhile stays as it is.
        if fresh == saved or load_login(self._path) != saved:
            return None
        before, after = _credentials(saved), _credentials(fresh)
        if replaced := {key for key, value in before.items() if after.get(key, value) != value}:
            page = self._test_page
            if not (await self._is_member(*page, replaced, seen_working) if page else not seen_working):
                return Phrase("warning.login_kept", source=self._source.name)
            if load_login(self._path) != saved:
                return None
            fresh = refreshed(saved, await self._session.state())
        (replace_login if replaced else save_login)(self._path, fresh)
        self.saved = fresh
        return None

    async def _is_member(
        self, spec: PageSpec, request: Request, replaced: set[tuple[str, str]], seen_working: bool
    ) -> bool:
        """Read a page with the new session and with none, and tell whether the site treats them differently."""
        if seen_working and self._source.login.check and spec.format == "html":
            return True  # The page has shown it.
        ours = await self._titles(spec, request)
        if isinstance(ours, Outcome):
            # With no answer, a cookie that works only once must not be lost, and the copy keeps the old one.
            return ours in (Outcome.UNREACHABLE, Outcome.LIMITED) or (ours is Outcome.BROKEN and not seen_working)
        async with self._session.logged_out():
            theirs = await self._titles(spec, request)
            handed = _credentials(await self._session.state())
        return isinstance(theirs, Outcome) or bool(ours - theirs) or not replaced & handed.keys()

    async def _titles(self, spec: PageSpec, request: Request) -> set[str] | Outcome:
        """Read a page's titles apart from the crawl: it is not cached, shown or measured."""
        parser = RecordParser(spec, self._source, self._zone, self._session.logged_in)
        wait = replace(wait_for(spec, self._source), more=0) if spec.in_tab else None
        try:
            # The pool hears of no ban: a site that turns away a guest has nothing against the proxy.
            page = await self._fetcher.fetch(
                FetchSpec(request, parser, wait, save_evidence=False, keep_proxy=True, may_log_in=False)
            )
        except PageFailure as failure:
            return failure.outcome
        return {str(record.get("title")) for record in page.extracted.records}


def _credentials(state: State) -> dict[tuple[str, str], str]:
    """Return the values that may carry the login, by their place and name."""
    soon = time.time() + _SHORTEST_LOGIN_SECONDS
    places = [(cookie["domain"] + cookie["path"], cookie) for cookie in state["cookies"]]
    for origin in state["origins"]:
        places += [(origin["origin"], entry) for entry in origin.get("localStorage", [])]
        places += [(origin["origin"], entry) for entry in origin.get("sessionStorage", [])]
    return {
        (place, entry["name"]): entry["value"]
        for place, entry in places
        if len(entry["value"]) >= _SHORTEST_VALUE and _may_be_login(entry, soon)
    }


def _may_be_login(entry: State, soon: float) -> bool:
    """Tell whether a value may carry the login. Sites use any name, so only known others are ruled out."""
    name = entry["name"].lower()
    if "csrf" in name or "xsrf" in name:
        return False
    if is_secret_name(entry["name"]):
        return True
    is_lasting_cookie = "domain" in entry and not 0 < entry.get("expires", -1) < soon
    return is_lasting_cookie and (entry.get("httpOnly") or not name.startswith(("_", "hm_")))  # Those count visitors.
