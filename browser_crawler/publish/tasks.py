"""Publishing, as the scheduler sees it. Every tick asks `due`, so what publishes is imported late."""

import logging
from datetime import datetime
from hashlib import sha256

from browser_crawler.config.publish import Target
from browser_crawler.config.workspace import Workspace
from browser_crawler.errors import CrawlerError
from browser_crawler.store.deliveries import latest_finished_edition, publications
from browser_crawler.store.locks import try_lock

LOCK = "publish"

log = logging.getLogger(__name__)


def due(workspace: Workspace, now: datetime) -> bool:
    return bool(_due_names(workspace, now))


def run(workspace: Workspace, now: datetime) -> list[str]:
    """Publish to each target that is behind. Returns the failures, free of secrets."""
    from browser_crawler.publish.targets import publish

    failures = []
    with try_lock(LOCK) as held:
        for name in _due_names(workspace, now) if held else ():
            try:
                log.info("published to %s", publish(workspace, name, now))
            except CrawlerError as error:
                failures.append(str(error))
    return failures


def target_key(target: Target) -> str:
    """The same while the target is the same place, whatever its name, and whichever token opens it."""
    repository = target.git and target.git.rpartition("@")[2]
    return sha256(repr((target.folder, target.rsync, repository, target.branch)).encode()).hexdigest()[:20]


def site_written(workspace: Workspace) -> float:
    """0 if there is no site yet."""
    index = workspace.site / "index.html"
    return index.stat().st_mtime if index.is_file() else 0


def _due_names(workspace: Workspace, now: datetime) -> list[str]:
    if not workspace.settings.publish or not (written := site_written(workspace)):
        return []
    edition, records, names = latest_finished_edition(), publications(), []
    for name, target in workspace.settings.publish.items():
        last = records.get(target_key(target))
        if last and last.failures:
            behind = last.may_retry(now)
        else:
            newer_site = written > (last.site_written if last else 0)
            behind = edition != (last and last.edition) or (target.after == "crawl" and newer_site)
        if behind:
            names.append(name)
    return names
