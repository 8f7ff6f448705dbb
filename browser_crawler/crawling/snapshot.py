"""Writes and reads the raw snapshot of a crawl: what was extracted, before any filter."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime, tzinfo
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO, Protocol

from browser_crawler.clock import iso

HEAD = re.compile(r'\{"source": "([\w-]+)", "crawled": "([\dTZ:.-]+)", "items": \[')
_TAIL = b"\n]}\n"
_MOST_STARTS = 20
_encode = json.JSONEncoder(ensure_ascii=False).encode


class Serializable(Protocol):
    def to_json(self) -> dict[str, Any]: ...


class Snapshot:
    """Writes one JSON object, an item to a line. It is whole after each page. A crawl that finds nothing has none."""

    def __init__(self, folder: Path, source: str, moment: datetime, zone: tzinfo) -> None:
        self._folder, self._source, self._moment = folder, source, moment.astimezone(zone)
        self._head = json.dumps({"source": source, "crawled": iso(moment)}, ensure_ascii=False)[:-1]
        self._file: BinaryIO | None = None

    def add(self, items: Iterable[Serializable]) -> None:
        if not (lines := ",\n".join(_encode(item.to_json()) for item in items)):
            return
        if self._file:
            lead = ",\n"
            self._file.seek(-len(_TAIL), os.SEEK_END)
        else:
            lead = f'{self._head}, "items": [\n'
            self._folder.mkdir(parents=True, exist_ok=True)
            path = _free_name(self._folder, self._source, self._moment)
            self._file = open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600))  # noqa: SIM115
        self._file.write((lead + lines).encode() + _TAIL)
        self._file.flush()

    def close(self) -> None:
        if self._file:
            self._file.close()


def rescue_draft(path: Path, zone: tzinfo) -> bool:
    """Gives a snapshot's name to the hidden file that a killed crawl of version 0.1.0 left. False if it is none."""
    with suppress(ValueError, FileNotFoundError):
        with path.open("rb") as file:
            head = HEAD.match(file.readline(1000).decode())
        if head:
            path.rename(_free_name(path.parent, head[1], datetime.fromisoformat(head[2]).astimezone(zone)))
            return True
    return False


def salvage(text: str) -> Iterator[tuple[int, dict[str, Any] | None]]:
    """Yield the items of a snapshot that is not whole, by line number, with None for a line that was cut.

    More items, or another snapshot, may follow the cut, even on the same line.
    """
    shared: dict[str, str] = {}
    for number, line in enumerate(text.split("\n"), 1):
        head = HEAD.search(line)
        for part in line[: head.start()] if head else line, line[head.end() :] if head else "":
            for item in _items_in(part.strip().strip(",")):
                is_ours = item is not None and item.get("source", shared.get("source")) == shared.get("source")
                yield number, shared | item if item and is_ours else item
            if head:
                shared = {"source": head[1], "first_seen": head[2]}


def _items_in(line: str) -> Iterator[dict[str, Any] | None]:
    """Yield the item that starts the line, or None if that was cut, and then any that was appended to it."""
    if line.strip("]}"):
        first, end = _object_at(line, 0)
        yield first
        starts = [found.start() for found in re.finditer(r"\{", line) if found.start() >= max(1, end)]
        # A line of ours starts with its source, and an object within a cut item does not end the line.
        for start in [*(at for at in starts if line.startswith('{"source"', at)), *starts][:_MOST_STARTS]:
            item, end = _object_at(line, start)
            if item and end == len(line) and {"source", "title", "url"} <= item.keys():
                yield item
                return


def _object_at(line: str, start: int) -> tuple[dict[str, Any] | None, int]:
    with suppress(ValueError, RecursionError):
        found, end = json.JSONDecoder().raw_decode(line, start)
        line[start:end].encode()  # Fails on bytes that were not UTF-8.
        if isinstance(found, dict):
            return found, end
    return None, 0


def _free_name(folder: Path, source: str, moment: datetime) -> Path:
    """Return an unused name. Nobody takes it meanwhile: a source is crawled by one process at a time."""
    names = (folder / f"{moment:%Y-%m-%d-%H%M}-{source}{f'.{n}' if n > 1 else ''}.json" for n in count(1))
    return next(name for name in names if not name.exists())
