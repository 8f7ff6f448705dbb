"""Gives the scheduler its task of pushing. Every tick asks `due`, so what sends is imported late."""

from datetime import datetime

from browser_crawler.config.workspace import Workspace
from browser_crawler.notify.due import due_names


def due(workspace: Workspace, now: datetime) -> bool:
    return bool(due_names(workspace, now))


def run(workspace: Workspace, now: datetime) -> list[str]:
    """Queues what is new and sends what waits. Returns the failures, free of secrets."""
    from browser_crawler.notify.delivery import deliver

    names = due_names(workspace, now)
    return [failure for name in names for failure in deliver(workspace, name, now, patient=True)]
