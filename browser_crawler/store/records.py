"""The tables of data sources: their records, the changes to them, and how far each source has been read."""

from collections.abc import Collection, Iterable, Iterator
from datetime import datetime
from typing import Any

from peewee import BigAutoField, BooleanField, IntegerField, TextField, chunked

from browser_crawler.store.columns import JsonField, MomentField
from browser_crawler.store.database import StoreModel

BATCH = 200


class StoredRecord(StoreModel):
    id = BigAutoField()
    source = TextField()
    key = TextField()
    fields = JsonField()  # The last good value of each field.
    watch = JsonField()  # What the next comparison needs: see `records.compare.Watch`.
    scope = TextField()  # The fingerprint of the route that last gave it.
    page = TextField()  # The address of the page that last gave it.
    read = IntegerField()  # The number of the read that last gave it.
    first_seen = MomentField()
    last_seen = MomentField()
    removed = MomentField(null=True)

    class Meta:
        table_name = "record"
        indexes = ((("source", "key"), True), (("source", "page"), False), (("source", "id"), False))


class StoredChange(StoreModel):
    id = BigAutoField()
    source = TextField()
    key = TextField()
    change = TextField()
    field = TextField(null=True)
    old = JsonField(null=True)
    new = JsonField(null=True)
    seen = MomentField()
    label = TextField()  # What a person would call the record.
    link = TextField(null=True)
    queued = BooleanField(default=False)  # It has been put into the outbox, or was not to be pushed.

    class Meta:
        table_name = "record_change"
        indexes = ((("source", "id"), False), (("source", "queued"), False))


class RecordSet(StoreModel):
    """What is known of a data source as a whole."""

    source = TextField(primary_key=True)
    read = IntegerField(default=0)  # The number of its latest read.
    scopes = JsonField(default=list)  # The routes that have been read to their end, so that later records are new.
    day_first = JsonField(default=dict)  # For each date field, by its fingerprint: what its dates have shown.
    columns = JsonField(default=list)  # The names of its fields, in order.


def record_set(source: str) -> RecordSet:
    """Return a source's state, which is created if there is none."""
    RecordSet.insert(source=source).on_conflict_ignore().execute()
    return RecordSet.get_by_id(source)


def columns_of(source: str) -> list[str] | None:
    """Return the names of a source's fields, or None if it has never been read as data."""
    state = RecordSet.get_or_none(source=source)
    return list(state.columns) if state else None


def records_by_key(source: str, keys: Collection[str]) -> dict[str, StoredRecord]:
    own = StoredRecord.select().where(StoredRecord.source == source)
    return {row.key: row for batch in chunked(keys, BATCH) for row in own.where(StoredRecord.key.in_(batch))}


def put_records(records: Iterable[StoredRecord]) -> None:
    """Insert records, or replace those that have their keys."""
    names = [name for name in StoredRecord._meta.sorted_field_names if name != "id"]
    for batch in chunked(({name: getattr(record, name) for name in names} for record in records), BATCH):
        StoredRecord.insert_many(batch).on_conflict(
            conflict_target=[StoredRecord.source, StoredRecord.key],
            preserve=[getattr(StoredRecord, name) for name in names[2:]],
        ).execute()


def touch_page(source: str, page: str, scope: str, read: int, now: datetime) -> int:
    """Count the records of a page as given by this read, and return their number."""
    update = StoredRecord.update(read=read, last_seen=now, scope=scope)
    return int(update.where(*_present(source), StoredRecord.page == page, StoredRecord.read != read).execute())


def count_records(source: str, *, scope: str | None = None, read: int | None = None) -> int:
    query = StoredRecord.select().where(*_present(source))
    query = query if scope is None else query.where(StoredRecord.scope == scope)
    return int((query if read is None else query.where(StoredRecord.read == read)).count())


def scopes_in_use(source: str) -> set[str]:
    return {row.scope for row in StoredRecord.select(StoredRecord.scope).where(*_present(source)).distinct()}


def remove_scope(source: str, scope: str, now: datetime) -> None:
    StoredRecord.update(removed=now).where(*_present(source), StoredRecord.scope == scope).execute()


def all_records(
    source: str,
    *,
    with_removed: bool = False,
    seen_since: datetime | None = None,
    new_since: datetime | None = None,
    scope: str | None = None,
    not_in_read: int | None = None,
) -> Iterator[StoredRecord]:
    """Yield a source's records in the order in which they were first seen."""
    query = StoredRecord.select().where(*([StoredRecord.source == source] if with_removed else _present(source)))
    query = query if seen_since is None else query.where(StoredRecord.last_seen >= seen_since)
    query = query if new_since is None else query.where(StoredRecord.first_seen >= new_since)
    query = query if scope is None else query.where(StoredRecord.scope == scope)
    query = query if not_in_read is None else query.where(StoredRecord.read != not_in_read)
    return _in_batches(query, StoredRecord)


def add_changes(changes: Iterable[dict[str, Any]]) -> None:
    for batch in chunked(changes, BATCH):
        StoredChange.insert_many(batch).execute()


def all_changes(source: str, *, since: datetime | None = None, waiting: bool = False) -> Iterator[StoredChange]:
    """Yield a source's changes, oldest first. Those `waiting` have not yet been considered for a push."""
    query = StoredChange.select().where(StoredChange.source == source)
    query = query if since is None else query.where(StoredChange.seen >= since)
    return _in_batches(query.where(~StoredChange.queued) if waiting else query, StoredChange)


def latest_changes(source: str, count: int) -> list[StoredChange]:
    own = StoredChange.select().where(StoredChange.source == source)
    return list(own.order_by(StoredChange.id.desc()).limit(count))


def changes_of_fields(source: str, keys: Collection[str], fields: Collection[str]) -> Iterator[StoredChange]:
    """Yield the changes to some fields of some records, oldest first."""
    wanted = StoredChange.source == source, StoredChange.key.in_(list(keys)), StoredChange.field.in_(list(fields))
    return _in_batches(StoredChange.select().where(*wanted), StoredChange) if keys and fields else iter(())


def mark_queued(source: str) -> None:
    StoredChange.update(queued=True).where(StoredChange.source == source, ~StoredChange.queued).execute()


def _present(source: str) -> tuple[Any, ...]:
    return StoredRecord.source == source, StoredRecord.removed.is_null()


def _in_batches(query: Any, table: Any) -> Iterator[Any]:
    last = 0
    while batch := list(query.where(table.id > last).order_by(table.id).limit(BATCH)):
        yield from batch
        last = batch[-1].id
