"""Sums up a crawl of a whole site from its frontier, and puts that into words."""

from browser_crawler.i18n import Phrase, joined
from browser_crawler.model.results import Result
from browser_crawler.sources.format import Route
from browser_crawler.sources.scope import Skip
from browser_crawler.store.frontier import Frontier, PageState

_READ = (PageState.READ, PageState.UNCHANGED, PageState.EMPTY)
VISITED = (
    *_READ,
    PageState.DEAD,
    PageState.DOWNLOAD,
    PageState.LEFT_SCOPE,
    PageState.REFUSED,
    PageState.FAILED,
)  # These count as pages.
_WITH_EXAMPLE = (PageState.EMPTY, PageState.DEAD, PageState.REFUSED, PageState.LEFT_SCOPE, Skip.OUTSIDE, Skip.ENDLESS)
_NOTED = (
    PageState.EMPTY,
    PageState.DEAD,
    PageState.LEFT_SCOPE,
    PageState.FORBIDDEN,
    Skip.FILE,
    Skip.SIGN_OUT,
    Skip.ENDLESS,
)


class Summary:
    """What became of a crawl's pages. Create it in the database thread."""

    def __init__(self, frontier: Frontier, route: Route, most_pages: int, deepest: int, resumed_after: int) -> None:
        self._route, self._most_pages, self._resumed_after = route, most_pages, resumed_after
        self._pages, self._sitemaps = frontier.counts(), frontier.counts(sitemaps=True)
        self._all = self._pages + self._sitemaps
        self._all[Skip.FILE] += self._all[PageState.DOWNLOAD]
        self._examples = {state: frontier.example(state) for state in _WITH_EXAMPLE if self._all[state]}
        self._too_deep = frontier.counts(deeper_than=deepest)[PageState.QUEUED]
        self.read = sum(self._pages[state] for state in _READ)
        self.untried = self._all[PageState.QUEUED] - self._too_deep
        self._left = self.untried + self._all[PageState.RETRY]
        self.record_limit: int | None = None  # The source's `limit`, if it was met.
        self.is_paused = False  # The next crawl goes on from here.

    @property
    def is_complete(self) -> bool:
        """Whether every page within the scope is accounted for."""
        return not (self._left or self._too_deep or self._all[PageState.FAILED] or self.record_limit)

    @property
    def is_mostly_refused(self) -> bool:
        """Whether more pages were refused than read, which is no longer a site with a few closed pages."""
        return self._pages[PageState.REFUSED] > self.read

    def notes(self) -> list[str]:
        notes: list[str] = []
        if self._resumed_after:
            notes.append(Phrase("sites.resumed", n=self._resumed_after))
        if self.read:
            read, unchanged = Phrase("sites.read", n=self.read), self._pages[PageState.UNCHANGED]
            notes.append(_aside(read, Phrase("sites.unchanged", n=unchanged)) if unchanged else read)
        if self._is_at_page_limit and self._route.pages:
            notes.append(self._page_limit)
        if self.record_limit and self._left:
            notes.append(Phrase("sites.record_limit", limit=self.record_limit, n=self._left))
        if self._too_deep:
            notes.append(Phrase("sites.depth_limit", limit=self._route.depth, n=self._too_deep))
        return notes + [self._counted(state) for state in _NOTED if self._all[state]]

    def warn(self, result: Result) -> None:
        """Add what the user did not ask for, and may not expect, to a result's warning."""
        warnings = [self._counted(state) for state in (PageState.REFUSED, Skip.OUTSIDE) if self._all[state]]
        if self._is_at_page_limit and not self._route.pages:
            warnings.append(self._page_limit)
        elif self._sitemaps[PageState.QUEUED] and not (self._is_at_page_limit or self.is_paused or self.record_limit):
            warnings.append(Phrase("sites.sitemaps_left", n=self._sitemaps[PageState.QUEUED]))
        result.warning = joined([result.warning, *warnings]) or None

    def cause(self, message: str, url: str) -> str:
        """Return a page's failure as the cause of the crawl's."""
        failed = self._all[PageState.FAILED]
        parts = [Phrase("common.labelled", label=url, text=message)]
        parts += [Phrase("cause.pages_failed", n=failed)] if failed > 1 else []
        return joined(parts + ([Phrase("sites.paused", n=self._left + failed)] if self.is_paused else []))

    def why_nothing(self, first_cause: str | None) -> str:
        return joined([Phrase("sites.nothing"), first_cause], by="common.colon")

    @property
    def _is_at_page_limit(self) -> bool:
        return bool(self._left) and sum(self._pages[state] for state in VISITED) >= self._most_pages

    @property
    def _page_limit(self) -> str:
        return Phrase("sites.page_limit", limit=self._most_pages, n=self._left)

    def _counted(self, state: str) -> str:
        said, example = Phrase(f"sites.{state}", n=self._all[state]), self._examples.get(state)  # type: ignore[call-overload]
        return _aside(said, Phrase("sites.example", url=example[:200])) if example else said


def _aside(text: str, aside: str) -> str:
    return Phrase("common.aside", text=text, aside=aside)
