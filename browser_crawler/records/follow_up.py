"""Does what follows the crawl of a data source: it pushes the changes and writes the page."""

from collections.abc import Callable
from datetime import datetime

from browser_crawler.config.workspace import Workspace
from browser_crawler.errors import CrawlerError
from browser_crawler.i18n import Phrase
from browser_crawler.notify.delivery import send_waiting
from browser_crawler.records.page import write_page
from browser_crawler.records.pushes import queue_changes
from browser_crawler.sources.format import Source
from browser_crawler.store.database import db
from browser_crawler.store.outages import DatabaseAway, retry_transaction


def push_and_show(workspace: Workspace, source: Source, now: datetime) -> list[str]:
    """Return what failed. It has its own connection, so that a slow service does not hold up the database thread."""
    failures: list[str] = []

    def push() -> None:
        if names := queue_changes(workspace, source):
            failures.extend(send_waiting(workspace, now, names))

    steps: dict[str, Callable[[], object]] = {
        "records.push_failed": push,
        "records.page_failed": lambda: write_page(workspace, source.name, now),
    }
    with db.connection_context():
        for key, step in steps.items():
            try:
                retry_transaction(step)
            except DatabaseAway:
                raise
            except (CrawlerError, OSError) as error:
                failures.append(Phrase(key, cause=str(error)))
    return failures
