"""Decides which targets are behind the site. Every tick asks, so this imports little."""

from datetime import datetime
from hashlib import sha256

from browser_crawler.config.publish import Target
from browser_crawler.config.workspace import Workspace
from browser_crawler.store.deliveries import latest_finished_edition, publications


def target_key(target: Target) -> str:
    """Returns the key of a target's record. It depends on the place, and not on the name or the token."""
    repository = target.git and target.git.rpartition("@")[2]
    return sha256(repr((target.folder, target.rsync, repository, target.branch)).encode()).hexdigest()[:20]


def site_written(workspace: Workspace) -> float:
    """Returns when the site was last written, in epoch seconds, or 0 if there is no site yet."""
    index = workspace.site / "index.html"
    return index.stat().st_mtime if index.is_file() else 0


def due_names(workspace: Workspace, now: datetime) -> list[str]:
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
