"""The dates of a list, read together: one row that shows whether the day or the month comes first settles all."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime, tzinfo

from browser_crawler.clock import iso
from browser_crawler.pipeline.dates import is_far_ahead, parse_date
from browser_crawler.sources.records import Record

_TWO_NUMBERS = re.compile(r"(?<![\d/.-])\d\d?[-/.]\d\d?")


class DateColumn:
    def __init__(self) -> None:
        self._day_first: set[bool] = set()  # What the rows show. If they show both, nothing is known.
        # The records in doubt, by `id`, each with its date as month first and as day first.
        self._open: dict[int, tuple[Record, datetime | None, datetime | None]] = {}
        self._guessed: dict[int, tuple[Record, str]] = {}  # Their dates as they read alone, by `id`.

    @property
    def is_settled(self) -> bool:
        return len(self._day_first) == 1

    def in_doubt(self, record: Record) -> bool:
        return id(record) in self._open

    def lacks_date(self, record: Record) -> bool:
        """Tells whether the record has no date because it could be read in two ways."""
        return self.in_doubt(record) and "published" not in record

    def wrong_guess(self, record: Record) -> datetime | None:
        """Returns the date that the record would have by itself, if the column or a format has given it another."""
        _, guess = self._guessed.get(id(record), (None, None))
        return datetime.fromisoformat(guess) if guess and record.get("published", guess) != guess else None

    def recall(self, stored: Iterable[tuple[Record, datetime | None]]) -> None:
        """Takes the order from the dates that earlier crawls stored for these records, if no row shows it now."""
        if self._day_first:
            return
        for record, moment in stored:
            _, as_month, as_day = self._open.get(id(record), (None, None, None))
            if moment and (moment == as_day or (moment == as_month and self.lacks_date(record))):
                self._day_first.add(moment == as_day)
        self.settle()

    def add(self, record: Record, value: object, now: datetime, zone: tzinfo, formats: Sequence[str] = ()) -> None:
        """Takes a tidy record, and its `published` as the site gave it. Call `settle` after the last."""
        if not formats and not (isinstance(value, str) and _TWO_NUMBERS.search(value)):
            return
        if "published" in record:
            self._guessed[id(record)] = (record, record["published"])
        readings = [parse_date(value, now, zone, day_first, formats) for day_first in (False, True)]
        as_month, as_day = (None if moment and is_far_ahead(moment, now) else moment for moment in readings)
        if readings[0] == readings[1]:
            if formats and readings[0]:
                _set(record, as_day)
        elif None in readings:
            self._day_first.add(readings[0] is None)
            _set(record, as_month or as_day)
        elif orders := {bool(re.search("%d.*%m", form)) for form in formats if re.search("%d.*%m|%m.*%d", form)}:
            _set(record, as_day if True in orders else as_month)
        else:
            self._open[id(record)] = (record, as_month, as_day)

    def extend(self, later: "DateColumn") -> None:
        """Joins the next part of the list, and settles both."""
        self._day_first |= later._day_first
        self._open |= later._open
        self._guessed |= later._guessed
        self.settle()

    def settle(self, others: Iterable["DateColumn"] = ()) -> None:
        """Dates the records in doubt, if the order is known. A column that shows none follows the `others`."""
        orders = self._day_first or {order for other in others for order in other._day_first}
        if len(orders) == 1:
            for record, as_month, as_day in self._open.values():
                _set(record, as_day if True in orders else as_month)
            self._open.clear()


def _set(record: Record, moment: datetime | None) -> None:
    if moment:
        record["published"] = iso(moment)
    else:
        record.pop("published", None)
