"""Writes a data source's local page. What was read with a login is private, so it stays outside the published site."""

import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from itertools import chain, groupby, islice
from pathlib import Path
from typing import Any
from urllib.parse import quote

from browser_crawler.config.workspace import Workspace
from browser_crawler.files import write_atomic
from browser_crawler.records import wording
from browser_crawler.records.chart import HEIGHT, WIDTH, Chart, chart_of
from browser_crawler.store import records as store
from browser_crawler.store.records import StoredChange, StoredRecord
from browser_crawler.store.runs import source_state
from browser_crawler.text import truncate
from browser_crawler.views.templates import Templates

MOST_RECORDS, MOST_CHANGES = 1000, 200
_MOST_COLUMNS, _MOST_POINTS, _LONGEST_CELL, _UNFOLDED = 40, 200, 100, 15


def page_path(workspace: Workspace, name: str) -> Path:
    return workspace.data / "records" / f"{name}.html"


def write_page(workspace: Workspace, name: str, now: datetime) -> Path:
    """Write the page of a source's records and latest changes, and return its path."""
    path, state, columns = page_path(workspace, name), source_state(name), store.columns_of(name) or []
    changes, total = store.latest_changes(name, MOST_CHANGES + 1), store.count_records(name)
    # Of more records than the page holds, those that have changed must be among the shown.
    changed = store.records_by_key(name, {change.key for change in changes}).values() if total > MOST_RECORDS else ()
    present = chain((record for record in changed if not record.removed), store.all_records(name))
    records = list(islice({record.key: record for record in islice(present, 2 * MOST_RECORDS)}.values(), MOST_RECORDS))
    numbers = [column for column in columns if any(_is_number(record.fields.get(column)) for record in records)]
    for record in records:
        record.fields = {column: _cell(value) for column, value in record.fields.items()}
    page = Templates(workspace).render(
        "records.html",
        say=workspace.settings.translator("records"),
        now=now,
        name=name,
        state=state,
        others=[(each.stem, quote(each.name)) for each in sorted(path.parent.glob("*.html")) if each != path],
        columns=columns[:_MOST_COLUMNS],
        numbers=numbers,
        records=records,
        total=total,
        changes=_by_crawl(changes[:_UNFOLDED]),
        folded=_by_crawl(changes[_UNFOLDED:MOST_CHANGES]),
        has_more_changes=len(changes) > MOST_CHANGES,
        charts=_charts(name, records, numbers),
        chart_box=f"0 0 {WIDTH} {HEIGHT}",
        wording=wording,
        is_link=lambda value: isinstance(value, str) and re.fullmatch(r"https?://\S+", value),
        percent=_percent,
    )
    write_atomic(path, page, mode=0o600)
    return path


def _by_crawl(changes: Sequence[StoredChange]) -> list[list[StoredChange]]:
    """Group the changes, newest first, by the minute in which they were seen."""
    return [list(group) for _, group in groupby(changes, key=lambda each: each.seen.replace(second=0, microsecond=0))]


def _charts(name: str, records: Sequence[StoredRecord], numbers: Sequence[str]) -> dict[tuple[str, str], Chart]:
    by_key = {record.key: record for record in records}
    history: defaultdict[tuple[str, str], list[StoredChange]] = defaultdict(list)
    for change in store.changes_of_fields(name, by_key, numbers):
        history[change.key, change.field or ""].append(change)
    charts = {}
    for (key, field), changes in history.items():
        points = [(by_key[key].first_seen, changes[0].old), *((change.seen, change.new) for change in changes)]
        if len(points := [point for point in points if _is_number(point[1])][-_MOST_POINTS:]) > 1:
            charts[key, field] = chart_of(points, by_key[key].last_seen)
    return charts


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < 10**300


def _percent(change: StoredChange) -> str:
    if not (_is_number(change.old) and _is_number(change.new) and change.old):
        return ""
    share = (change.new - change.old) / abs(change.old)
    return f"{share:+.{0 if abs(share) >= 0.1 else 1}%}".replace("-", "−")


def _cell(value: Any) -> Any:
    text = wording.shown(value)
    if _is_number(value) or re.fullmatch(r"https?://\S+", text):
        return value
    return truncate(text, _LONGEST_CELL)
