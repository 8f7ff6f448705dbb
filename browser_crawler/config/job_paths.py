"""Where jobs are on disk."""

from pathlib import Path

from browser_crawler.config.workspace import Workspace


def archive_path(workspace: Workspace) -> Path:
    return workspace.data / "jobs"


def page_path(workspace: Workspace) -> Path:
    """Outside data/site, which is published: what a person is looking for is private."""
    return workspace.data / "jobs.html"
