"""`NAME.py` beside `NAME.toml`: Python for what the format can't say."""

import runpy
import traceback
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

from browser_crawler.errors import Outcome
from browser_crawler.i18n import Phrase
from browser_crawler.model.replies import PageFailure, Reply
from browser_crawler.sources.format import PageSpec


def run_script(path: Path, reply: Reply, rows: list[dict[str, Any]], page_spec: PageSpec) -> list[dict[str, Any]]:
    """Calls the script's `read(reply, rows, route)`, which gets what the selectors found and returns rows to keep."""
    try:
        read = _load(path, path.stat().st_mtime_ns)
        return [{str(name): value for name, value in row.items()} for row in read(reply, rows, page_spec)]
    except Exception as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
        place = Phrase("cause.script_line", path=str(path), line=lines[-1]) if lines else str(path)
        raise PageFailure(
            Outcome.BROKEN, Phrase("cause.script", place=place, error=f"{type(error).__name__}: {error}")
        ) from None


@lru_cache(maxsize=256)
def _load(path: Path, version: int) -> Callable[..., Any]:
    read: Callable[..., Any] | None = runpy.run_path(str(path)).get("read")
    if read is None:
        raise LookupError("it must define read(reply, rows, route)")
    return read
