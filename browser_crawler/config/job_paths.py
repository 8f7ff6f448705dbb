"""Where jobs are on disk."""

from pathlib import Path

from browser_crawler.config.workspace import Workspace


def archive_path(workspace: Workspace) -> Path:
    return workspace.data / "jobs"


def page_path(workspace: Workspace) -> Path:
    """Returns the path of the jobs page. It is private, so it lies outside data/site, which is published."""
    return workspace.data / "jobs.html"
