"""Exports stored jobs as JSON Lines or CSV."""

import io
import json
from pathlib import Path
from typing import Any, TextIO

from browser_crawler.files import replacing
from browser_crawler.model.job import FIELDS, LATER_FIELDS
from browser_crawler.spreadsheet import write_csv
from browser_crawler.store.job_search import JobQuery, find_jobs

# A new column goes last, so that spreadsheets which count on the others' positions keep working.
COLUMNS = (
    *("source", *(name for name in FIELDS if name not in LATER_FIELDS)),
    *("keywords", "first_seen", "last_seen", "closed", "file_name", *LATER_FIELDS, "cities"),
)
_LONGEST_CELL = 32_000  # Excel spills a longer one into the next row.


def export_jobs(out: TextIO, wanted: JobQuery, *, as_csv: bool) -> None:
    if as_csv:
        write_csv(out, COLUMNS, ({name: _cell(value) for name, value in job.items()} for job in find_jobs(wanted)))
    else:
        out.writelines(json.dumps(job, ensure_ascii=False) + "\n" for job in find_jobs(wanted))


def export_to_file(path: Path, wanted: JobQuery, *, as_csv: bool) -> None:
    with replacing(path) as file, io.TextIOWrapper(file, "utf-8", newline="") as out:
        export_jobs(out, wanted, as_csv=as_csv)


def _cell(value: Any) -> Any:
    text = ", ".join(value) if isinstance(value, list) else value
    return text[:_LONGEST_CELL] if isinstance(text, str) else text
