"""Turns stored records and changes into flat rows, and writes them as CSV."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from decimal import Decimal
from typing import Any, TextIO

from browser_crawler.clock import iso
from browser_crawler.records.wording import shown
from browser_crawler.sources.data_format import free_name
from browser_crawler.sources.typed import as_text
from browser_crawler.spreadsheet import write_csv
from browser_crawler.store.records import StoredChange, all_records, columns_of
from browser_crawler.text import truncate

LONGEST_CELL = 32_000  # Excel spills a longer one into the next row.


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


def exported_change(change: StoredChange) -> dict[str, Any]:
    return {name: getattr(change, name) for name in ("key", "change", "field", "old", "new")} | {
        "seen": iso(change.seen)
    }


def write_records_csv(out: TextIO, columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> int:
    """Write rows for a spreadsheet, and return how many texts were too long for a cell and were cut."""
    cut = 0

    def cell(value: Any) -> Any:
        nonlocal cut
        if type(value) in (int, float):
            number = Decimal(str(value))
            # A spreadsheet keeps 15 digits, so a longer number is exact only as text.
            return f"{number:f}" if len(number.as_tuple().digits) > 15 else _Digits(value)
        text = None if value is None else shown(value)
        cut += bool(text and len(text) > LONGEST_CELL)
        return text and truncate(text, LONGEST_CELL)

    write_csv(out, columns, ({name: cell(value) for name, value in row.items()} for row in rows))
    return cut


class _Digits:
    """A number that prints without an exponent, and that is not taken for a formula when it is negative."""

    def __init__(self, number: float) -> None:
        self._number = number

    def __str__(self) -> str:
        return as_text(self._number)
