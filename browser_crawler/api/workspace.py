"""Opening a workspace. A process has one database open at a time, which any number of callers may share."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from browser_crawler.config.workspace import Workspace
from browser_crawler.errors import UsageError
from browser_crawler.privacy import open_privately
from browser_crawler.store.database import close_database, database_url

_lock = threading.Lock()
_users: list[Workspace] = []


@contextmanager
def open_workspace(workspace: Workspace) -> Iterator[Workspace]:
    """Check the settings and keep the database open. Raises UsageError while another workspace is open."""
    _ = workspace.settings
    with _lock:
        if _users:
            _check_same(_users[0], workspace)
        else:
            try:
                open_privately(workspace)
            except BaseException:
                close_database()
                raise
        _users.append(workspace)
    try:
        yield workspace
    finally:
        with _lock:
            _users.remove(workspace)
            if not _users:
                close_database()


def _check_same(current: Workspace, wanted: Workspace) -> None:
    if wanted.home != current.home:
        raise UsageError(
            f"The workspace {wanted.home} cannot be opened while {current.home} is open. "
            "Close the first Crawler, or use a process for each workspace."
        )
    if database_url(wanted) != database_url(current):
        raise UsageError(f"The database of {wanted.home} was changed while it is open. Close the first Crawler.")
