"""What the engine needs to know about one kind of source, such as news or jobs."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any

from browser_crawler.clock import Clock
from browser_crawler.config.workspace import Workspace
from browser_crawler.crawling.context import CrawlContext
from browser_crawler.crawling.policy import StoragePolicy
from browser_crawler.model.results import Result


class Kind(StoragePolicy, ABC):
    """Crawls and stores the sources of one kind. An engine has one instance of each kind that it uses.

    `crawl` usually gives a `ListCrawler` the kind's `Sink`, which identifies and stores the rows.
    """

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace

    def prepare(self) -> None:
        """Load what all crawls of this kind need, in a worker thread. Raises UsageError if that is faulty."""

    @abstractmethod
    async def crawl(self, context: CrawlContext, only_route: int | None) -> Result:
        """Crawl one source and store what it gives. The source's lock is held."""

    @abstractmethod
    def stored_rows(self, source: str, seen_since: datetime) -> Iterator[dict[str, Any]]:
        """Yield what crawls of a source have seen since a moment, as it is exported. Run in the database thread."""

    async def follow_up(self, results: Sequence[Result], started: datetime, clock: Clock, *, scheduled: bool) -> object:
        """Do what comes after a batch of crawls, and return a report of it. No lock or browser context is held."""
        return None


Kinds = Mapping[str, Callable[[Workspace], Kind]]  # By the `kind` in a source's file.
