"""A new workspace's files. All their settings are commented out, so they change nothing until they are edited."""

import os
from pathlib import Path

from browser_crawler.config.workspace import Workspace
from browser_crawler.files import write_atomic

_HERE = Path(__file__).parent


def make_workspace(workspace: Workspace) -> list[str]:
    """Add what is missing, and return its names."""
    made = []
    files = ((workspace.settings_file, "starter.toml", 0o666), (workspace.home / ".env", "starter.env", 0o600))
    for path, starter, mode in files:
        if not os.path.lexists(path):
            write_atomic(path, (_HERE / starter).read_bytes(), mode)
            made.append(path.name)
    shared = dict.fromkeys((workspace.sources, workspace.profiles, workspace.templates), 0o777)
    for folder, mode in (shared | {workspace.login_file("any").parent: 0o700}).items():
        if not os.path.lexists(folder):
            folder.mkdir(mode)
            made.append(f"{folder.name}/")
    return made
