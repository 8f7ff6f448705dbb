"""Reads items from a file: JSON Lines, a JSON list, or a raw snapshot."""

import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, tzinfo
from functools import cache, partial
from pathlib import Path
from typing import Any

from peewee import chunked

from browser_crawler.config.workspace import Workspace
from browser_crawler.crawling.snapshot import HEAD, salvage
from browser_crawler.digest.staleness import mark_site_stale
from browser_crawler.errors import UsageError
from browser_crawler.files import MEGABYTE, read_bytes, read_text
from browser_crawler.model.identity import Identifier
from browser_crawler.model.items import FIELDS, Item, clean_text
from browser_crawler.news.pipeline import ItemPipeline
from browser_crawler.pipeline.dates import parse_date
from browser_crawler.privacy import secrets_by_source
from browser_crawler.redaction import Redactor
from browser_crawler.sources.catalog import load_source, source_files
from browser_crawler.sources.date_column import DateColumn
from browser_crawler.sources.document import parse_json
from browser_crawler.sources.format import Source
from browser_crawler.sources.records import Record, is_garbled, item_of, tidy
from browser_crawler.store.item_lookup import items_like

MAX_IMPORT = 1024 * MEGABYTE


@dataclass(frozen=True, slots=True)
class _Row:
    place: str
    source: str
    record: Record
    published: Any  # As the file gives it.
    seen: Record | None  # `first_seen`, held as a record's `published` so that it is read as a column too.


class ItemFile:
    """Iterates over a file's items. A bad one is noted in `faults` and the rest are still given.

    `notes` tells of lesser losses: a date that could not be read, and the place where a snapshot was cut.
    """

    def __init__(self, path: Path, now: datetime, zone: tzinfo) -> None:
        self._path, self._now, self._zone = path, now, zone
        self._dates: defaultdict[str, DateColumn] = defaultdict(DateColumn)  # By source.
        self._seen = DateColumn()
        self.faults: list[str] = []
        self.notes: list[str] = []

    def __iter__(self) -> Iterator[Item]:
        held: list[_Row] = []  # From the first date with two readings on, since any later row may settle it.
        for place, entry in self._entries(self._text()):
            try:
                row = self._row(place, entry)
            except ValueError as error:
                self.faults.append(f"{self._path}, {place}: {error}")
                continue
            if (
                held
                or self._dates[row.source].in_doubt(row.record)
                or (row.seen is not None and self._seen.in_doubt(row.seen))
            ):
                held.append(row)
            elif item := self._item(row):
                yield item
        for column in (*self._dates.values(), self._seen) if held else ():
            column.settle(self._dates.values())
        yield from filter(None, map(self._item, held))

    def _text(self) -> str:
        try:
            return read_text(self._path, MAX_IMPORT)
        except UsageError:
            # A snapshot may be cut in the middle of a character.
            text = read_bytes(self._path, MAX_IMPORT).decode("utf-8-sig", "surrogateescape")
            if not HEAD.match(text) or parse_json(text):
                raise
            return text

    def _entries(self, text: str) -> Iterator[tuple[str, Any]]:
        try:
            whole = json.loads(text)
        except (ValueError, RecursionError):
            if HEAD.match(text):
                yield from self._salvaged(text)
                return
            # Not splitlines: JSON may hold U+2028 unescaped.
            yield from ((f"line {n}", line) for n, line in enumerate(text.split("\n"), 1) if line.strip())
            return
        shared = {}
        if isinstance(whole, dict) and isinstance(whole.get("items"), list):
            shared, whole = {"source": whole.get("source"), "first_seen": whole.get("crawled")}, whole["items"]
        if not isinstance(whole, list):
            yield "line 1", whole
            return
        for number, entry in enumerate(whole, 1):
            yield f"item {number}", shared | entry if isinstance(entry, dict) else entry

    def _salvaged(self, text: str) -> Iterator[tuple[str, Any]]:
        self.notes.append(f"{self._path}: the snapshot was cut short or added to. Its whole items were read.")
        for number, entry in salvage(text):
            if entry is None:
                self.notes.append(f"{self._path}, line {number}: not a whole item, so it is left out.")
            else:
                yield f"line {number}", entry

    def _row(self, place: str, entry: Any) -> _Row:
        if isinstance(entry, str):
            try:
                entry = json.loads(entry)
            except (ValueError, RecursionError):
                raise ValueError("not JSON. Give JSON Lines, as `bc export` prints, or a raw snapshot.") from None
        if not isinstance(entry, dict):
            raise ValueError("not an object with source, title and url.")
        values = {name if (name := key.strip().lower()) in FIELDS else key: value for key, value in entry.items()}
        extra = values.pop("extra", None)
        source, first_seen, *_ = (values.pop(name, None) for name in ("source", "first_seen", "category", "story"))
        if not isinstance(source, str) or not (source := clean_text(source).lower()[:64]):
            raise ValueError("`source` is missing.")
        more = extra if isinstance(extra, dict) else {"extra": extra}
        record = tidy(
            {name: value for name, value in more.items() if name not in FIELDS} | values, "", self._now, self._zone
        )
        for name, fault in (("title", "is missing"), ("url", "is missing, or not an http or https address")):
            if name not in record:
                raise ValueError(f"`{name}` {fault}.")
        self._dates[source].add(record, values.get("published"), self._now, self._zone)
        seen: Record | None = None
        if first_seen:
            moment = parse_date(first_seen, self._now, self._zone)
            seen = {"published": moment.isoformat()} if moment else {}
            self._seen.add(seen, first_seen, self._now, self._zone)
        return _Row(place, source, record, values.get("published"), seen)

    def _item(self, row: _Row) -> Item | None:
        where = f"{self._path}, {row.place}"
        if row.seen == {}:
            self.faults.append(f"{where}: `first_seen` is not a time such as 2026-03-05T08:00:00Z.")
            return None
        if "published" not in row.record and row.published is not None and str(row.published).strip():
            if self._dates[row.source].in_doubt(row.record):
                why = "may have the day or the month first"
            else:
                why = "is far in the future" if parse_date(row.published, self._now, self._zone) else "is not a date"
            self.notes.append(f"{where}: `published` {str(row.published)[:60]!r} {why}, so it is left empty.")
        item = item_of(row.source, row.record)
        if is_garbled(item):
            self.notes.append(f"{where}: the text holds \ufffd or other characters that were decoded wrongly earlier.")
        return item._replace(first_seen=datetime.fromisoformat(row.seen["published"]) if row.seen else None)


@dataclass
class ImportCounts:
    faults: list[str]
    notes: list[str]
    read: int = 0
    kept: int = 0
    new: int = 0
    old: int = 0


def _source_named(workspace: Workspace, files: dict[str, Path], source: str) -> Source | None:
    """Return what the source's file says, if there is one that can be read."""
    with suppress(UsageError):
        return load_source(workspace, source, files) if source in files else None
    return None


def _without_secrets(item: Item, redact: Redactor) -> Item:
    """Remove secrets from an item, since an old export or snapshot may hold them."""
    texts = ("id", "title", "url", "summary", "author", "discussion", "extra")
    return item._replace(**{name: redact.data(getattr(item, name)) for name in texts}) if redact else item


def import_file(workspace: Workspace, path: Path, now: datetime) -> ImportCounts:
    pipeline, items = ItemPipeline(workspace), ItemFile(path, now, workspace.settings.zone)
    tally = ImportCounts(items.faults, items.notes)
    identifiers: dict[str, Identifier] = defaultdict(Identifier)
    source_named = cache(partial(_source_named, workspace, source_files(workspace)))
    redactors = {name: Redactor(secrets) for name, secrets in secrets_by_source(workspace).items()}
    for batch in chunked(items, 2000):
        by_source = defaultdict(list)
        for item in batch:
            by_source[item.source].append(_without_secrets(item, redactors.get(item.source, redactors[None])))
        for source, rows in by_source.items():
            named = identifiers[source].identify(rows, items_like([rows])[0])
            ranked, category = (its.ranked, its.category) if (its := source_named(source)) else (None, None)
            [done] = pipeline.process([[(item, None) for item in named]], now, ranked=ranked, category=category)
            tally.kept, tally.new, tally.old = tally.kept + done.kept, tally.new + done.new, tally.old + done.old
        tally.read += len(batch)
    mark_site_stale(workspace)
    return tally
