"""The daily task that deletes old files and rows."""

import logging
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

from browser_crawler.clock import iso
from browser_crawler.config.workspace import Workspace
from browser_crawler.crawling.snapshot import rescue_draft
from browser_crawler.files import write_atomic
from browser_crawler.status.evidence import prune_evidence
from browser_crawler.store.pruning import prune_cache, prune_cooldowns, prune_runs, prune_scores, prune_workers

DAY = timedelta(days=1)
# A file with a name of another form is the user's own.
_SNAPSHOT = re.compile(r"(\d{4}-\d\d-\d\d-\d{4})-[\w-]+(?:\.\d+)?\.json")
_DRAFT = f".{'[0-9a-f]' * 16}.tmp"

log = logging.getLogger(__name__)


def due(workspace: Workspace, now: datetime) -> bool:
    """Tell whether a day has passed since the last run."""
    try:
        return abs(now - datetime.fromisoformat(_stamp(workspace).read_text("ascii"))) >= DAY
    except (OSError, ValueError):
        return True


def run(workspace: Workspace, now: datetime) -> list[str]:
    """Delete what is older than the settings keep, and return what failed."""
    keep, failures, files = workspace.settings.housekeeping, [], 0
    # Files go first: on a full disk, the database needs room even to delete.
    for path in [*_old_snapshots(workspace, now - keep.raw), *_stray_drafts(workspace, now - DAY)]:
        try:
            if path.parent == workspace.raw and path.match(_DRAFT) and rescue_draft(path, workspace.settings.zone):
                continue
            path.unlink(missing_ok=True)
            files += 1
        except OSError as error:
            failures.append(f"{path} cannot be removed: {error.strerror}.")
    prune_evidence(workspace, now)
    rows = prune_scores(now - keep.scores) + prune_runs(now - keep.runs)
    rows += prune_cache(now - keep.cache) + prune_cooldowns(now) + prune_workers(now)
    write_atomic(_stamp(workspace), iso(now))
    if files or rows:
        log.info("housekeeping: removed %d old files and %d old rows", files, rows)
    return failures[:5]


def _stamp(workspace: Workspace) -> Path:
    """Return the file that holds the time of the last run.

    It is not in the database, because each machine that shares one has its own files to delete.
    """
    return workspace.data / "housekeeping.txt"


def _old_snapshots(workspace: Workspace, before: datetime) -> Iterator[Path]:
    """Yield old snapshots, judged by the time in the name, which survives a copy or a restore."""
    oldest = f"{before.astimezone(workspace.settings.zone):%Y-%m-%d-%H%M}"
    for path in workspace.raw.glob("*.json"):
        if (named := _SNAPSHOT.fullmatch(path.name)) and named[1] < oldest:
            yield path


def _stray_drafts(workspace: Workspace, before: datetime) -> Iterator[Path]:
    """Yield the temporary files that a killed process left behind."""
    folders = (workspace.home, workspace.sources, workspace.login_file("any").parent)
    for path in [*workspace.data.rglob(_DRAFT), *(path for folder in folders for path in folder.glob(_DRAFT))]:
        with suppress(FileNotFoundError):  # One that was in use has just taken its real name.
            if path.stat().st_mtime < before.timestamp():
                yield path
