"""Says what a kind of source must do with the rows of a list."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from browser_crawler.crawling.paging import Page, PagePosition
from browser_crawler.crawling.snapshot import Serializable
from browser_crawler.i18n import Phrase
from browser_crawler.model.results import Result
from browser_crawler.sources.format import Route
from browser_crawler.sources.records import Record


class Row(NamedTuple):
    record: Record
    position: int  # In the whole list, from 1.


class Sink(ABC):
    """Identifies and stores the rows that a `ListCrawler` reads. The methods stand in the order of their calls."""

    needs_page_order = False  # Pages must come in order, even with no limit.
    ends_at_repeated_page = False  # The list's length is unknown, and past its end the site may repeat a page.
    stops_at_block = False  # No other route is tried after a challenge, a login page or a rate limit.

    @abstractmethod
    def start_list(self, number: int, route: Route) -> PagePosition:
        """Get ready for a route's list, and return the page to start at."""

    def identifies_by_details(self) -> bool:
        """Tell whether rows can be identified only after `add_details`."""
        return False

    async def start_page(self, page: Page) -> None:  # noqa: B027
        """Get ready for a page's rows."""

    @abstractmethod
    async def identify(self, rows: Sequence[Row]) -> list[Row]:
        """Return the rows, each with the `id` under which it is stored. Rows with one id may be merged."""

    async def add_details(self, rows: Sequence[Row]) -> None:  # noqa: B027
        """Add the fields of the rows' own pages."""

    @abstractmethod
    def for_snapshot(self, rows: Sequence[Row]) -> Iterable[Serializable]:
        """Return what the raw snapshot is to hold of the rows."""

    @abstractmethod
    async def store(self, page: Page, rows: Sequence[Row], result: Result) -> None:
        """Store a page's rows, and add to the result's counts. Raises PageFailure to stop the list.

        The rows may wait for those of `page.ahead`, but no longer than `end_list`.
        """

    def has_all(self) -> bool:
        """Tell whether the list has given as many rows as it says it has, so that no further page is needed."""
        return False

    @abstractmethod
    async def end_list(self, result: Result, *, is_complete: bool) -> list[str]:
        """Finish a list, also one that failed, and return notes for the user. Raises PageFailure."""


def garbled_warning(count: int) -> str:
    return Phrase("warning.garbled", n=count)
