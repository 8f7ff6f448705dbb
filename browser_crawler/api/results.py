"""What a crawl returns to a user's program."""

import json
import threading
import weakref
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from tempfile import SpooledTemporaryFile
from typing import Any

from browser_crawler.errors import Outcome
from browser_crawler.files import MEGABYTE
from browser_crawler.model.results import Result

Row = dict[str, Any]


class RowFile:
    """Keeps a copy of rows: in memory while they are few, and otherwise in a temporary file.

    A copy stays the same after later crawls, and can be read after its workspace has been closed.
    """

    def __init__(self, rows: Iterable[Row] = ()) -> None:
        self._file = SpooledTemporaryFile(MEGABYTE)  # noqa: SIM115
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.close)
        for row in rows:
            self._file.write(json.dumps(row).encode() + b"\n")

    def __iter__(self) -> Iterator[Row]:
        position = 0
        while True:
            with self._lock:  # Each reader has its own position.
                self._file.seek(position)
                line = self._file.readline()
            if not line:
                return
            position += len(line)
            yield json.loads(line)

    def __reduce__(self) -> tuple[Any, ...]:
        """Let a result be pickled, as a pool of processes does."""
        return RowFile, (list(self),)


@dataclass(frozen=True)
class CrawlResult:
    """How the crawl of one source went, and its items. The fields are those that `bc crawl --json` prints."""

    source: str
    outcome: Outcome
    route: int | None
    found: int
    new: int
    message: str
    evidence: str | None
    warning: str | None
    _rows: RowFile = field(repr=False, compare=False)

    @classmethod
    def of(cls, result: Result, rows: RowFile) -> "CrawlResult":
        message, warning = str(result.message), str(result.warning) if result.warning else None
        counts = result.route, result.found, result.new
        return cls(result.source, result.outcome, *counts, message, result.evidence, warning, rows)

    @cached_property
    def items(self) -> list[Row]:
        """List the items that this crawl found and stored, as `bc export` or `bc jobs export` prints them."""
        return list(self._rows)

    def iter_items(self) -> Iterator[Row]:
        """Yield the same items one at a time, without holding them all in memory."""
        return iter(self._rows)
