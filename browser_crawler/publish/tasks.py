"""Gives the scheduler its task of publishing. Every tick asks `due`, so what publishes is imported late."""

import logging
from datetime import datetime

from browser_crawler.config.workspace import Workspace
from browser_crawler.errors import CrawlerError
from browser_crawler.publish.due import due_names
from browser_crawler.store.locks import try_lock

LOCK = "publish"

log = logging.getLogger(__name__)


def due(workspace: Workspace, now: datetime) -> bool:
    return bool(due_names(workspace, now))


def run(workspace: Workspace, now: datetime) -> list[str]:
    """Publishes to each target that is behind. Returns the failures, free of secrets."""
    from browser_crawler.publish.targets import publish

    failures = []
    with try_lock(LOCK) as held:
        for name in due_names(workspace, now) if held else ():
            try:
                log.info("published to %s", publish(workspace, name, now))
            except CrawlerError as error:
                failures.append(str(error))
    return failures
