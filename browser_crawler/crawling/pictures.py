"""Keeps a picture or PDF of each crawl, for the routes that ask for one."""

from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from browser_crawler.clock import Clock
from browser_crawler.crawling.fetch import FetchedPage
from browser_crawler.files import write_atomic
from browser_crawler.i18n import Phrase, joined
from browser_crawler.model.replies import PageFailure
from browser_crawler.model.results import Result
from browser_crawler.redaction import Redactor
from browser_crawler.sources.format import Route


@dataclass
class PictureKeeper:
    """A picture that fails, or lacks something, is a warning on the crawl. The page's items are kept all the same."""

    source: str
    folder: Path
    redact: Redactor
    clock: Clock
    _warnings: list[str] = field(default_factory=list, init=False)
    _begun: set[tuple[str, str]] = field(default_factory=set, init=False)

    async def keep_first(self, list_name: str, route: Route, page: FetchedPage) -> None:
        """Save a picture of the first page that comes, of a route that reads a whole site."""
        if (list_name, route.url) not in self._begun:
            self._begun.add((list_name, route.url))
            await self.keep(route, page)

    async def keep(self, route: Route, page: FetchedPage) -> None:
        """Save a picture of a page whose tab is still open."""
        if not (route.picture and page.attempt.tab):
            return
        from browser_crawler.browser.picture import PictureSpec, take_picture  # Most crawls need no Pillow.

        try:
            taken = await take_picture(page.attempt.tab, PictureSpec(route.picture))
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # It may show a logged-in page.
            write_atomic(self._new_path(route.picture), taken.data, mode=0o600)
        except (PageFailure, OSError) as error:
            cause = error.message if isinstance(error, PageFailure) else error.strerror
            self._warnings.append(Phrase("picture.not_kept", cause=cause))
        except BaseException:  # Such as a browser that died, which need not end the crawl.
            self._warnings.append(Phrase("picture.not_kept", cause=Phrase("cause.browser_crashed")))
            raise
        else:
            self._warnings += [Phrase("picture.lacks", warnings=each) for each in taken.warnings]

    def conclude(self, result: Result) -> None:
        if warning := self.redact(joined(dict.fromkeys(self._warnings))):
            result.warning, result.message = joined([result.warning, warning]), joined([result.message, warning])

    def _new_path(self, suffix: str) -> Path:
        stem = f"{self.clock():%Y-%m-%d-%H%M%S}-{self.source}"
        paths = (self.folder / f"{stem}{f'.{number}' if number > 1 else ''}.{suffix}" for number in count(1))
        return next(path for path in paths if not path.exists())
