"""Where jobs are on disk, and the names of their records."""

import re
from hashlib import sha256
from pathlib import Path

from browser_crawler.config.workspace import Workspace


def archive_path(workspace: Workspace) -> Path:
    return workspace.data / "jobs"


def page_path(workspace: Workspace) -> Path:
    """Outside data/site, which is published: what a person is looking for is private."""
    return workspace.data / "jobs.html"


def file_name(board: str, kind: str, key: str) -> str:
    """A record's stable id. Safe on every file system, even one that ignores case."""
    plain = key if re.fullmatch(r"[a-z0-9]{1,32}|h-[0-9a-f]{24}", key) else f"h-{sha256(key.encode()).hexdigest()[:24]}"
    return f"{board}_{kind}_{plain}"
