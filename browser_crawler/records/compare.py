"""Compares what a read gave with what is stored, field by field. It knows no database."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, Literal, NamedTuple

from browser_crawler.sources.data_format import Changes
from browser_crawler.sources.records import Record


class Change(NamedTuple):
    change: Literal["added", "changed", "removed"]
    field: str | None = None
    old: Any = None
    new: Any = None


@dataclass
class Watch:
    """What is remembered of a record for the next comparison."""

    readers: dict[str, str] = field(default_factory=dict)  # Each field's fingerprint when it was last read.
    missing: dict[str, int] = field(default_factory=dict)  # Reads in a row that gave no value for a field that has one.
    unconfirmed: dict[str, Any] = field(default_factory=dict)  # The old values of fields whose change was seen once.
    is_unannounced: bool = False  # It was added, but seen only once.
    was_absent: bool = False  # One complete read has lacked it.

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value}


@dataclass(frozen=True)
class Comparer:
    settings: Changes
    fingerprint: Callable[[str], str]
    names: Collection[str]  # The fields that the route reads.
    optional: Collection[str]  # Those whose absence is a value.
    known: Collection[str] | None  # The fields of all routes, or None if the pages name them.

    def start(self, fresh: Record) -> Watch:
        return Watch(readers={name: self.fingerprint(name) for name in (*self.names, *fresh)})

    def update(
        self, stored: Record, watch: Watch, fresh: Record, relative: Collection[str], now: datetime
    ) -> tuple[Record, list[Change]]:
        """Return the record to be stored and its changes, and bring `watch` up to date.

        `relative` names the fields with dates such as "3 hours ago".
        """
        merged, changes = {}, []
        for name in dict.fromkeys((*self.names, *fresh, *stored)):
            old, new, reader = stored.get(name), fresh.get(name), self.fingerprint(name)
            missing, is_read_alike = watch.missing.pop(name, 0), watch.readers.get(name) == reader
            if name not in self.names and name not in fresh and self.known is not None:
                new = old if name in self.known else None  # Another route's field stays, and a deleted one goes.
            elif not is_read_alike:
                watch.readers[name] = reader
                watch.unconfirmed.pop(name, None)
                if new is None and name not in self.optional:
                    del watch.readers[name]  # The baseline is the first value that the edited selector gives.
            elif new is None and old is not None and name not in self.optional:
                new, watch.missing[name] = old, missing + 1
            else:
                if name in relative and _is_same_moment(old, new, now):
                    new = old
                changes += self._changes(name, old, new, watch)
            if new is not None:
                merged[name] = new
        return merged, changes

    def watched(self, record: Mapping[str, Any]) -> Record:
        return {name: value for name, value in record.items() if self._is_watched(name)}

    def _changes(self, name: str, old: Any, new: Any, watch: Watch) -> list[Change]:
        if not self._is_watched(name):
            return []
        before = watch.unconfirmed.pop(name, old)
        if _is_same(before, new):
            return []
        if self.settings.confirm and not _is_same(old, new):
            watch.unconfirmed[name] = before
            return []
        return [Change("changed", name, before, new)]

    def _is_watched(self, name: str) -> bool:
        return not self.settings.fields or name in self.settings.fields


def _is_same(old: Any, new: Any) -> bool:
    if isinstance(old, list) and isinstance(new, list):  # A new order is no change.
        return sorted(map(repr, old)) == sorted(map(repr, new)) or old == new
    return bool(old == new)


def _is_same_moment(old: Any, new: Any, now: datetime) -> bool:
    """Tell whether a date such as "3 hours ago" may be the stored one. It is exact only to within its own age."""
    try:
        before, after = datetime.fromisoformat(old), datetime.fromisoformat(new)
        return abs(after - before) <= max(now - after, timedelta(hours=1))
    except (TypeError, ValueError):
        return False
