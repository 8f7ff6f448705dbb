"""Turns the addresses that pages give into links of the frontier."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from browser_crawler.model.replies import origin_of
from browser_crawler.pipeline.links import web_link
from browser_crawler.redaction import Redactor
from browser_crawler.sources.format import Route
from browser_crawler.sources.scope import Scope, Skip, folder_of, page_key, without_anchor
from browser_crawler.store.frontier import FrontierPage, Link, PageState

_REMEMBERED = 4096  # Most of a page's links are those of the menu that every page has.


class Links:
    def __init__(self, route: Route, starts: Sequence[str], secrets: Redactor, *, logged_in: bool) -> None:
        self._route, self._starts, self._secrets, self._logged_in = route, starts, secrets, logged_in
        self.in_memory: dict[str, str] = {}  # By key: the addresses that hold a secret, and so are not stored.
        self._judged = lru_cache(_REMEMBERED)(self._judge)
        self.narrow(())
        self.starts = [self._link(self._bare(url), PageState.QUEUED, route.sitemap) for url in starts]

    def narrow(self, folders: Sequence[str]) -> None:
        """Set the scope. `folders` are the keys of start addresses that lack only their closing slash."""

        def own(url: str) -> str:
            return origin_of(url) if self._route.sitemap else url if page_key(url) in folders else folder_of(url)

        within = self._route.within or [own(url) for url in self._starts]
        self._scope = Scope(within, self._route.skip, logged_in=self._logged_in)
        self._sites = Scope([*within, *self._starts])
        self._judged.cache_clear()

    def url_of(self, page: FrontierPage) -> str:
        return page.url or self.in_memory[page.key]

    def on_page(self, written: Iterable[tuple[str, str]], base: str) -> list[Link]:
        """Return a page's links within the scope, each once. `written` has the `href` and the text of each."""
        links: dict[str, Link] = {}
        origin, folder = origin_of(base), folder_of(base)
        for href, text in written:
            href = href.strip()
            # The least of the base that decides the link, so that other pages can use the same answer.
            least = origin if href.startswith(("/", "http://", "https://")) else folder if href[:1].isalnum() else base
            link = self._judged(href, least, text[:40])
            if link and (link.key not in links or link.state == Skip.SIGN_OUT):
                links[link.key] = link
        return list(links.values())

    def listed(self, url: str, *, is_sitemap: bool) -> Link:
        """Return the link for an address that a sitemap lists, or that a page redirects to."""
        url = self._bare(url)
        if is_sitemap:
            return self._link(url, PageState.QUEUED if self._sites.has_site(url) else Skip.OUTSIDE, True)
        return self._link(url, self._scope.reason_to_skip(url) or PageState.QUEUED, False)

    def _judge(self, href: str, base: str, text: str) -> Link | None:
        if (url := web_link(href, base)) is None:
            return None
        url = self._bare(url)
        reason = self._scope.reason_to_skip(url, text)
        return None if reason is Skip.OUTSIDE else self._link(url, reason or PageState.QUEUED, False)

    def _bare(self, url: str) -> str:
        return without_anchor(url, in_tab=self._route.in_tab)

    def _link(self, url: str, state: str, is_sitemap: bool) -> Link:
        key = page_key(url)
        if self._secrets and self._secrets(url) != url:
            self.in_memory[key], url = url, ""
        return Link(key, url, str(state), is_sitemap)
