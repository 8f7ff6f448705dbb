"""Writes data/jobs, where each record's folder shows its state.

The whole tree is compared with the database each time, so missing and changed files are repaired.
"""

import json
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import tzinfo
from pathlib import Path
from typing import Any

from filelock import FileLock

from browser_crawler.clock import iso
from browser_crawler.config.job_paths import archive_path
from browser_crawler.config.workspace import Workspace
from browser_crawler.files import rename_over, write_atomic
from browser_crawler.store import job_progress, outbox
from browser_crawler.store.outbox import RecordKind, RecordState

_FOLDERS = ("com", "job", "success", "failed", "company", "progress", "clean")
_DRAFT = re.compile(r"\.[0-9a-f]{16}\.tmp")
_LOG = re.compile(r"(com|job)(?:success|error)\.txt")


def sync_archive(workspace: Workspace, *, rebuild: bool = False) -> list[str]:
    """Updates the archive, and returns the paths of the files in it that the database doesn't know.

    They may be all that is left of another database, so they stay. `rebuild` moves them to data/jobs-strays, and
    writes every other file anew.
    """
    root, strays = archive_path(workspace), []
    (workspace.data / "locks").mkdir(parents=True, exist_ok=True)
    with FileLock(workspace.data / "locks" / "jobs-archive.lock"):
        for board in job_progress.boards():
            root.mkdir(mode=0o700, exist_ok=True)
            unknown = _BoardArchive(root / board, workspace.settings.zone).sync(rebuild)
            strays += [f"{board}/{path}" for path in unknown]
            for path in unknown if rebuild else ():
                _move(root / board / path, workspace.data / "jobs-strays" / board / path)
            _drop_empty_folders(root / board)
    return strays


class _BoardArchive:
    """Updates one board's folder. Paths are relative strings, since there may be hundreds of thousands."""

    def __init__(self, folder: Path, zone: tzinfo) -> None:
        self._folder, self._board, self._zone = folder, folder.name, zone
        self._found = {path: stamp for name in _FOLDERS for path, stamp in _files(str(folder / name), name)}

    def sync(self, rebuild: bool) -> list[str]:
        records = outbox.standings(self._board)
        places = {record.file_name: self._places(record) for record in records}
        texts = self._logs(records) | self._progress()
        wanted = {path for paths in places.values() for path in paths} | texts.keys()
        unknown = [path for path in self._found.keys() - wanted if not self._relocate(path, places)]
        outdated = [
            record.file_name
            for record in records
            if rebuild or any(self._found.get(path) != record.stamp for path in places[record.file_name])
        ]
        for name, content, stamp in outbox.contents(outdated):
            for path in places[name]:
                write_atomic(self._folder / path, json.dumps(content, ensure_ascii=False, indent=1) + "\n")
                os.utime(self._folder / path, (stamp, stamp))
        for path, text in texts.items():
            if path not in self._found or (self._folder / path).read_bytes() != text.encode():
                write_atomic(self._folder / path, text)
        return sorted(path for path in unknown if not self._drop_unused_log(path))

    def _places(self, record: Any) -> list[str]:
        ending = self._settled_folder(record)
        folders = [f"{ending}/{record.kind}" if ending else record.kind]
        if record.kind == RecordKind.JOB:
            folders.append(f"company/{record.after or 'unknown'}/{ending.partition('/')[0] or 'job'}")
        return [f"{folder}/{record.file_name}.json" for folder in folders]

    def _settled_folder(self, record: Any) -> str:
        if record.state == RecordState.PENDING:
            return ""
        how = "success" if record.state == RecordState.DELIVERED else "failed"
        return f"{how}/{record.settled.astimezone(self._zone):%Y%m%d}"

    def _logs(self, records: list[Any]) -> dict[str, str]:
        lines = defaultdict(list)
        for record in records:
            if ending := self._settled_folder(record):
                verdict = "success" if record.state == RecordState.DELIVERED else "error"
                log = f"{ending}/{record.kind}{verdict}.txt"
                lines[log].append((iso(record.settled), record.file_name, record.reason, record.reply))
        for closure in job_progress.closures_of(self._board):
            lines[f"clean/clean_{closure.suffix}.txt"].append((iso(closure.closed), closure.job, closure.url, None))
        return {log: "".join("\t".join(filter(None, row)) + "\n" for row in rows) for log, rows in lines.items()}

    def _progress(self) -> dict[str, str]:
        texts = {}
        for cursor in job_progress.cursors_of(self._board):
            texts[f"clean/last_{cursor.suffix}.txt"] = f"{cursor.last_id}\n"
        for row in job_progress.searches_of(self._board):
            place = {"state": row.state, "route": row.route, "pages": row.place["index"], "updated": iso(row.updated)}
            texts[f"progress/{row.key}.json"] = json.dumps(row.search | place, ensure_ascii=False, indent=1) + "\n"
        return texts

    def _relocate(self, path: str, places: dict[str, list[str]]) -> bool:
        """Moves or deletes a record's file that is in an old place. Returns False if the file is not ours.

        The file is renamed, so that a record is never in two states or in none.
        """
        name = path.rpartition("/")[2]
        own = places.get(name.removesuffix(".json"))
        if own is None and not _DRAFT.fullmatch(name):
            return False
        place = own and own[-1 if path.startswith("company/") else 0]
        if place and place not in self._found:
            _move(self._folder / path, self._folder / place)
            self._found[place] = self._found[path]
        else:
            (self._folder / path).unlink(missing_ok=True)
        return True

    def _drop_unused_log(self, path: str) -> bool:
        """Deletes a log whose records have all moved elsewhere, and returns whether it did."""
        file = self._folder / path
        log = _LOG.fullmatch(file.name)
        if not log or any((file.parent / log[1]).glob("*.json")):
            return False
        file.unlink(missing_ok=True)
        return True


def _files(folder: str, place: str) -> Iterator[tuple[str, int]]:
    """Yields the files under a folder with their dates. A file that a power cut left empty has the date -1."""
    with suppress(FileNotFoundError, NotADirectoryError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                yield from _files(entry.path, f"{place}/{entry.name}")
            else:
                status = entry.stat(follow_symlinks=False)
                yield f"{place}/{entry.name}", int(status.st_mtime) if status.st_size else -1


def _move(file: Path, place: Path) -> None:
    place.parent.mkdir(parents=True, exist_ok=True)
    rename_over(file, place)


def _drop_empty_folders(board: Path) -> None:
    for name in ("success", "failed", "company"):
        for folder, _, files in os.walk(board / name, topdown=False):
            if not files:
                with suppress(OSError):  # It still holds folders.
                    Path(folder).rmdir()
    for name in (RecordKind.COMPANY, RecordKind.JOB):
        (board / name).mkdir(parents=True, exist_ok=True)
