"""Finds, reads and prunes the evidence, traces and pictures on this machine."""

import json
import re
import shutil
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from browser_crawler.config.workspace import Workspace
from browser_crawler.errors import UsageError
from browser_crawler.files import MEGABYTE, read_text

STAMP = "%Y-%m-%d-%H%M%S"
_NAME = re.compile(r"(\d{4}-\d\d-\d\d-\d{6})-([\w-]+)(?:\.(\d+))?(?:\.(?:zip|png|jpg|pdf))?")


@dataclass(frozen=True, order=True)
class EvidenceFolder:
    """Names one failure's folder, one trace or one picture."""

    moment: datetime
    number: int  # Among those of one second.
    source: str
    path: Path

    @property
    def size(self) -> int:
        with suppress(OSError):  # Another crawl may be pruning too.
            return sum(file.stat().st_size for file in (self.path.iterdir() if self.path.is_dir() else [self.path]))
        return 0

    def report(self) -> dict[str, Any]:
        return read_report(self.path / "report.json")


def read_report(path: Path) -> dict[str, Any]:
    """Reads a report. The result is empty if the file is missing or damaged."""
    with suppress(UsageError, ValueError, TypeError):
        return dict(json.loads(read_text(path)))
    return {}


def traces_folder(workspace: Workspace) -> Path:
    return workspace.data / "traces"


def list_evidence(folder: Path) -> list[EvidenceFolder]:
    """Lists the evidence in a folder, oldest first. A name of another form is the user's own, and is left out."""
    found = []
    for path in folder.iterdir() if folder.is_dir() else ():
        if named := _NAME.fullmatch(path.name):
            with suppress(ValueError):
                moment = datetime.strptime(named[1], STAMP).replace(tzinfo=UTC)
                found.append(EvidenceFolder(moment, int(named[3] or 1), named[2], path))
    return sorted(found)


def prune_evidence(workspace: Workspace, now: datetime) -> None:
    """Removes what is too old, then the oldest until the rest fits. Each source's latest of each kind stays."""
    settings = workspace.settings.evidence
    folders = workspace.failures, traces_folder(workspace), workspace.pictures
    everything = sorted(each for folder in folders for each in list_evidence(folder))
    latest = {(each.path.parent, each.source): each for each in everything}
    sizes = {each: each.size for each in everything}
    excess = sum(sizes.values()) - settings.max_mb * MEGABYTE
    for each in everything:
        if (excess > 0 or now - each.moment > settings.keep) and each is not latest[each.path.parent, each.source]:
            with suppress(OSError):  # On Windows, a file that is open in a viewer.
                if each.path.is_dir():
                    shutil.rmtree(each.path)
                else:
                    each.path.unlink()
            excess -= sizes[each]
