"""Publishing the site on request, outside the schedule."""

from collections.abc import Iterator
from contextlib import contextmanager

from browser_crawler.errors import CrawlerError
from browser_crawler.publish.tasks import LOCK
from browser_crawler.store.locks import try_lock


@contextmanager
def publishing_lock() -> Iterator[None]:
    """Keep other runs from publishing meanwhile. Raises CrawlerError if one is publishing now."""
    with try_lock(LOCK) as held:
        if not held:
            raise CrawlerError("Another run is publishing. Try again when it has finished.")
        yield
