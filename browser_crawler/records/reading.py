"""Stores one read of a data source page by page, with the changes that it shows.

    reading = Reading.begin(source, route)
    reading.save_page(extracted, now)   # For each page that was read.
    reading.keep_page(url, now)         # For each page that the site says is unchanged.
    reading.end(Coverage.COMPLETE, now)
    notes = reading.report(result)

All but `report` are store functions, to be run in the database thread. Each may share the caller's transaction.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime
from enum import Enum
from typing import Any, NamedTuple, Self

from peewee import chunked

from browser_crawler.i18n import Phrase, joined
from browser_crawler.model.results import NextStep, Result, Shape, collapse
from browser_crawler.records.compare import Change, Comparer, Watch
from browser_crawler.records.fingerprints import Fingerprints, keyed_alike
from browser_crawler.records.labels import label_of, link_of
from browser_crawler.records.tally import LASTING, Tally
from browser_crawler.sources.extract import ExtractResult, fields_of
from browser_crawler.sources.format import Route, Source
from browser_crawler.sources.records import Record
from browser_crawler.sources.typed import address_field, drop_title, helper_fields, indexable, key_of
from browser_crawler.store import baselines
from browser_crawler.store import records as store
from browser_crawler.store.database import writing
from browser_crawler.store.records import RecordSet, StoredRecord
from browser_crawler.text import truncate

_COUNT, _MISSING = "records", "missing values"  # Baselines, which `bc accept` renews.
_LONGEST_IN_HISTORY = 200  # Of the values of a record that was added or removed. The record itself has them whole.
_MOST_KEYLESS = 1000


class Coverage(Enum):
    """How much of a source a read has seen."""

    COMPLETE = "complete"  # All of it: a stored record that it lacks is removed.
    LIKELY_COMPLETE = "likely"  # Its end may have been a fault: a record is removed when a second read lacks it too.
    PARTIAL = "partial"  # It went as far as it may, to a limit or past pages that fail. Later records count as added.
    BROKEN_OFF = "broken off"  # A failure or the user stopped it. It is no baseline for which records there are.


class Saved(NamedTuple):
    found: int  # Records that this read had not given before.
    new: int  # Those of them that were never stored.


class Reading:
    def __init__(self, source: Source, route: Route, state: RecordSet) -> None:
        self._source, self._route, self._state = source, route, state
        self._prints = Fingerprints(source)
        self._scope, self._key = self._prints.scope(route, source.vars), source.key_fields(route)
        self._fields = _fields_read(route)
        names = [name for name in self._fields if name not in helper_fields(self._fields)]
        self._names = [address_field(fields_of(route)), *names] if route.is_one_record else names
        optional = {name for name, rules in self._fields.items() if any(rule.optional for rule in rules)}
        are_named = not source.script and all(map(fields_of, source.routes))
        known = {name for each in source.routes for name in _fields_read(each)} if are_named else None
        self._comparer = Comparer(source.changes, self._prints.field, self._names, optional, known)
        self._keyless: list[Record] = []
        self._orders: dict[str, bool] = {}
        self._tally = Tally()
        self.lasting: Counter[str] = Counter()  # By field: the records that have long given no value for it.

    @classmethod
    def begin(cls, source: Source, route: Route, *, resume: bool = False) -> Self:
        """Start a read by one route, or `resume` the source's latest."""
        with writing():
            reading = cls(source, route, state := store.record_set(source.name))
            known = reading._comparer.known
            kept = [name for name in state.columns if known is None or name in known]
            state.read, state.columns = state.read + (not resume), list(dict.fromkeys((*reading._names, *kept)))
            state.save()
        return reading

    @property
    def has_baseline(self) -> bool:
        """Whether the route has been read before, so that a record which it did not give then is added."""
        return self._scope in self._state.scopes

    def key_of(self, record: Record) -> str | None:
        return key_of(record, self._key)

    def can_settle_dates(self, extracted: ExtractResult) -> bool:
        """Tell whether it is known of all the page's dates whether the day or the month comes first."""
        return {name for _, name, _, _ in extracted.typing.two_way} <= self._date_orders(extracted).keys()

    def learn_dates(self, extracted: ExtractResult) -> None:
        """Take the order of day and month from a page, for the sake of pages that are saved before it."""
        self._orders = extracted.typing.orders_shown() | self._orders

    def save_page(
        self, extracted: ExtractResult, now: datetime, records: Sequence[Record] | None = None, *, is_news: bool = True
    ) -> Saved:
        """Store a page's records, or only the given ones. Of several with one key, a read keeps the first.

        Without `is_news`, no record counts as added: the page is an old one that could not be read until now.
        """
        tally, orders = Tally(), self._date_orders(extracted)
        tally.add_typing(extracted.typing, orders)
        keyed = [(self.key_of(record), record) for record in (extracted.records if records is None else records)]
        given: dict[str, StoredRecord] = {}
        changes: list[dict[str, Any]] = []
        with writing():
            stored = store.records_by_key(self._source.name, {key for key, _ in keyed if key is not None})
            for key, record in keyed:
                if key is None:
                    tally.keyless += 1
                elif (row := given.get(key) or stored.get(key)) and row.read == self._state.read:
                    tally.add_repeat(key, differs=any(row.fields.get(name) != value for name, value in record.items()))
                else:
                    given[key], found = self._update(row, key, record, extracted, now, is_news)
                    changes += [self._logged(change, given[key], now) for change in found]
                    tally.add_record(record, Watch(**given[key].watch), found)
            store.put_records(given.values())
            store.add_changes(changes)
            self._remember(orders, [name for row in given.values() for name in row.fields])
        self._tally += tally  # Only now: the function is run again if the database restarts under it.
        self.lasting += tally.lasting
        keyless = [*extracted.unusable, *(record for key, record in keyed if key is None)]
        self._keyless = [*self._keyless, *filter(None, keyless)][:_MOST_KEYLESS]
        return Saved(len(given), len(given.keys() - stored.keys()))

    def keep_page(self, url: str, now: datetime) -> int:
        """Count the records that a page last gave as seen again, and return their number."""
        return store.touch_page(self._source.name, indexable(url), self._scope, self._state.read, now)

    def note_repeat(self, key: str, *, differs: bool) -> None:
        """Report a row that was not given to `save_page`, since an earlier one had its key."""
        self._tally.add_repeat(key, differs=differs, is_counted=True)

    def count_stored(self) -> int:
        """Count the records that this route has given, now or earlier, and that are not removed."""
        return store.count_records(self._source.name, scope=self._scope)

    def end(self, coverage: Coverage, now: datetime, *, checks_count: bool = True, is_last: bool = True) -> None:
        """Finish the read. A complete one marks the records that it lacks as removed, unless their count collapsed.

        `checks_count` is False where the watch for drift has judged the count already. `is_last` is False if another
        list of the same read is yet to be finished.
        """
        if coverage is Coverage.BROKEN_OFF:
            return
        name, tally = self._source.name, Tally()
        with writing():
            state = self._state = store.record_set(name)
            if checks_count and coverage is not Coverage.PARTIAL and self._has_collapsed():
                coverage = Coverage.PARTIAL
            for batch in chunked(store.all_records(name, scope=self._scope, not_in_read=state.read), store.BATCH):
                gone = [row for row in batch if self._is_gone(row, coverage, tally)]
                removed = [row for row in gone if not Watch(**row.watch).is_unannounced]
                for row in gone:
                    row.removed = now
                store.put_records(row for row in batch if row.is_dirty())
                store.add_changes(self._logged(Change("removed", old=_brief(row.fields)), row, now) for row in removed)
                tally.changes["removed"] += len(removed)
            state.scopes = sorted({self._scope, *state.scopes})
            if is_last:
                self._drop_edited_out(coverage, now)
                self._note_lasting()
            state.save()
        self._tally += tally

    def report(self, result: Result) -> list[str]:
        """Add the warnings and counts since the last report to a result, and return the notes for the user."""
        tally, self._tally = self._tally, Tally()
        result.warning = joined([result.warning, *tally.warnings(self._key)]) or None
        result.left_out += tally.left_out(self._key)
        return tally.notes()

    def _update(
        self, row: StoredRecord | None, key: str, record: Record, extracted: ExtractResult, now: datetime, is_news: bool
    ) -> tuple[StoredRecord, list[Change]]:
        row = row or StoredRecord(source=self._source.name, key=key, first_seen=now, removed=now)
        changes: list[Change] = []
        if row.removed:
            row.fields, watch = record, self._comparer.start(record)
            watch.is_unannounced = is_news and self.has_baseline
            is_due = not self._source.changes.confirm
        else:
            watch, is_due = Watch(**row.watch), True
            if (
                "title" in self._fields and "title" not in record
            ):  # The stored title stays, so the text must not change.
                drop_title(record, self._fields, row.fields.get("title"))
            row.fields, changes = self._comparer.update(row.fields, watch, record, extracted.typing.relative, now)
        if watch.is_unannounced and is_due:
            changes, watch.is_unannounced, watch.unconfirmed = [Change("added", new=_brief(row.fields))], False, {}
        watch.was_absent = False
        row.watch, row.scope, row.read = watch.to_json(), self._scope, self._state.read
        row.page, row.last_seen, row.removed = indexable(extracted.url), now, None
        return row, changes

    def _drop_edited_out(self, coverage: Coverage, now: datetime) -> None:
        """Mark as removed, with no change, the records that only an earlier version of the source's file gave."""
        scopes = self._prints.all_scopes()
        for old in store.scopes_in_use(self._source.name) - scopes:
            if coverage is not Coverage.PARTIAL or not any(keyed_alike(old, scope) for scope in scopes):
                store.remove_scope(self._source.name, old, now)
        self._state.scopes = sorted(scopes.intersection(self._state.scopes))

    def _is_gone(self, row: StoredRecord, coverage: Coverage, tally: Tally) -> bool:
        """Decide on a record that this route gave before, and that this read lacks."""
        if coverage is Coverage.PARTIAL or any(_is_part_of(record, row.fields) for record in self._keyless):
            tally.unseen += 1
            return False
        watch = Watch(**row.watch)
        if (self._source.changes.confirm or coverage is Coverage.LIKELY_COMPLETE) and not watch.was_absent:
            watch.was_absent = True
            row.watch = watch.to_json()
            return False
        return True

    def _has_collapsed(self) -> bool:
        name = self._source.name
        shape, usual = (
            Shape(store.count_records(name, read=self._state.read), {}),
            baselines.usual_shape(name, 0, _COUNT),
        )
        if reason := usual and self._scope in self._state.scopes and collapse(shape.rows, usual.rows):
            baselines.note_drift(name, 0, _COUNT, shape, reason, NextStep.LOOK)
        else:
            baselines.note_healthy(name, 0, _COUNT, shape)
        return bool(reason)

    def _note_lasting(self) -> None:
        """Record values that stay missing as drift, so that `bc status` and the alerts tell of them."""
        name, shape = self._source.name, Shape(1, dict(self.lasting))
        if (accepted := baselines.usual_shape(name, 0, _MISSING)) is None:
            baselines.note_healthy(name, 0, _MISSING, accepted := Shape(1, {}))
        worse = {field: n for field, n in self.lasting.items() if n > accepted.filled.get(field, 0)}
        if reasons := [Phrase("records.lasting", n=n, field=field, reads=LASTING) for field, n in worse.items()]:
            baselines.note_drift(name, 0, _MISSING, shape, joined(reasons), NextStep.REPAIR)
        else:
            baselines.note_healthy(name, 0, _MISSING, shape)

    def _date_orders(self, extracted: ExtractResult) -> dict[str, bool]:
        """Return whether the day comes first in each field: as its earlier dates showed, or else as this page's do."""
        names = {name: self._prints.field(name) for _, name, _, _ in extracted.typing.two_way}
        known = self._state.day_first
        stored = {name: known[mark] for name, mark in names.items() if mark in known}
        return extracted.typing.orders_shown() | self._orders | stored

    def _remember(self, orders: Mapping[str, bool], names: Sequence[str]) -> None:
        state = self._state
        day_first = state.day_first | {self._prints.field(name): order for name, order in orders.items()}
        columns = list(dict.fromkeys((*state.columns, *names)))
        if (day_first, columns) != (state.day_first, state.columns):
            state.day_first, state.columns = day_first, columns
            state.save()

    def _logged(self, change: Change, row: StoredRecord, now: datetime) -> dict[str, Any]:
        label, link = label_of(row.key, row.fields, self._fields), link_of(row.page, row.fields, self._fields)
        return {**change._asdict(), "source": row.source, "key": row.key, "seen": now, "label": label, "link": link}


def _fields_read(route: Route) -> dict[str, Any]:
    return fields_of(route) | (fields_of(route.detail) if route.detail else {})


def _brief(record: Record) -> Record:
    return {name: truncate(v, _LONGEST_IN_HISTORY) if isinstance(v, str) else v for name, v in record.items()}


def _is_part_of(keyless: Record, stored: Record) -> bool:
    """Tell whether a row whose key could not be read may be a stored record: most of its values are the same."""
    return 2 * sum(stored.get(name) == value for name, value in keyless.items()) > len(keyless)
