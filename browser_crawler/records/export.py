"""Turns stored records into flat rows, with a key for each field."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from browser_crawler.clock import iso
from browser_crawler.sources.data_format import free_name
from browser_crawler.store.records import all_records, columns_of


def exported_columns(source: str, *, with_removed: bool = False) -> list[str]:
    """Return the fields' names, and then ours. One of ours that a field has taken starts with `_`."""
    names = columns_of(source) or []
    return [*names, *(free_name(name, names) for name in _times(with_removed))]


def exported_records(
    source: str, *, with_removed: bool = False, seen_since: datetime | None = None, new_since: datetime | None = None
) -> Iterator[dict[str, Any]]:
    """Yield a source's records. An empty field is None."""
    columns, times = exported_columns(source, with_removed=with_removed), _times(with_removed)
    for record in all_records(source, with_removed=with_removed, seen_since=seen_since, new_since=new_since):
        values = [record.fields.get(name) for name in columns[: -len(times)]]
        moments = [getattr(record, name) for name in times]
        yield dict(zip(columns, [*values, *(moment and iso(moment) for moment in moments)], strict=True))


def _times(with_removed: bool) -> tuple[str, ...]:
    return ("first_seen", "last_seen", "removed") if with_removed else ("first_seen", "last_seen")
