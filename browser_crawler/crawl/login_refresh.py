"""Saving the cookies that a crawl was given, unless they are a guest's.

A site that has logged us out may still serve its list, and hand out a guest's cookie under the login's name.
"""

import shutil
import time
from typing import TYPE_CHECKING

from browser_crawler.browser.logins import State, load_login, refreshed, save_login
from browser_crawler.errors import Outcome
from browser_crawler.model.replies import PageFailure, Request
from browser_crawler.redaction import is_secret_name
from browser_crawler.sources.format import PageSpec

if TYPE_CHECKING:
    from browser_crawler.crawl.context import CrawlContext

# A cookie that lasts less is a firewall's or a load balancer's, unless its name says otherwise.
_SHORTEST_LOGIN_SECONDS = 3600
_SHORTEST_VALUE = 4


class GuestSession(Exception):
    """The site replaced the login with a session that it does not treat as a member's."""


async def keep_login(visit: "CrawlContext", saved: State, page: tuple[PageSpec, Request] | None) -> State:
    """Returns the login that is now saved. `page` is one that the crawl has read. Raises GuestSession."""
    path = visit.engine.workspace.login_file(visit.source.name)
    fresh = refreshed(saved, await visit.channel.state())
    # A login that was made or removed meanwhile is the user's word, and stays.
    if fresh == saved or load_login(path) != saved:
        return saved
    before, after = _credentials(saved), _credentials(fresh)
    replaced = {key for key, value in before.items() if after.get(key, value) != value}
    if replaced:
        if not page or not await _is_member(visit, *page, replaced):
            raise GuestSession
        if load_login(path) != saved:
            return saved
        fresh = refreshed(saved, await visit.channel.state())
        save_login(path.with_name(f"{path.name}.0"), saved)
    save_login(path, fresh)
    return fresh


def _credentials(state: State) -> dict[tuple[str, str], str]:
    """The values that may carry the login, by their place and name."""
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
    """Sites give their sessions any name, so only what is known to be something else is left out."""
    name = entry["name"].lower()
    if "csrf" in name or "xsrf" in name:
        return False
    if is_secret_name(entry["name"]):
        return True
    is_lasting_cookie = "domain" in entry and not 0 < entry.get("expires", -1) < soon
    return is_lasting_cookie and (entry.get("httpOnly") or not name.startswith(("_", "hm_")))  # Those count visitors.


async def _is_member(visit: "CrawlContext", reader: PageSpec, request: Request, replaced: set[tuple[str, str]]) -> bool:
    """Reads the page with the new session and with none, and tells whether the site treats them differently."""
    if visit.source.login.check and reader.format == "html":
        return True  # The page has shown it.
    # The pool hears of no ban: a site that turns away a stranger has nothing against the proxy.
    proxies, visit.proxies = visit.proxies, None
    try:
        ours = await _titles(visit, reader, request)
        if isinstance(ours, Outcome):
            # With no answer, a cookie that works only once must not be lost, and the copy keeps the old one.
            return ours in (Outcome.UNREACHABLE, Outcome.LIMITED)
        async with visit.channel.as_stranger():
            theirs = await _titles(visit, reader, request)
            handed = _credentials(await visit.channel.state())
        return isinstance(theirs, Outcome) or bool(ours - theirs) or not replaced & handed.keys()
    finally:
        visit.proxies = proxies


async def _titles(visit: "CrawlContext", reader: PageSpec, request: Request) -> set[str] | Outcome:
    try:
        return await visit.titles(reader, request)
    except PageFailure as failure:
        if failure.evidence:
            shutil.rmtree(failure.evidence, ignore_errors=True)  # The crawl itself did not fail.
        return failure.outcome
