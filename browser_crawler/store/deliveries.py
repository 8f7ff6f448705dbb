"""What has been published and pushed, and what waits in the outbox."""

from collections.abc import Collection, Iterable, Sequence
from datetime import date, datetime, timedelta
from typing import Any

from peewee import (
    JOIN,
    BigAutoField,
    BigIntegerField,
    BooleanField,
    CompositeKey,
    DoubleField,
    IntegerField,
    TextField,
    chunked,
    fn,
)

from browser_crawler.backoff import linear
from browser_crawler.model.results import NextStep
from browser_crawler.store.columns import JsonField, MomentField
from browser_crawler.store.database import StoreModel, writing
from browser_crawler.store.models import Run, SourceState, StoredEdition, StoredItem

_PROMPT_TRIES, _PAUSE_STEP, _LONGEST_PAUSE = 5, timedelta(minutes=2), timedelta(minutes=30)
_BATCH = 400


class _Delivery(StoreModel):
    failures = IntegerField(default=0)  # In a row.
    retry_at = MomentField(null=True)

    class Meta:
        only_save_dirty = True

    def count_failure(self, now: datetime) -> None:
        """Records a failed delivery.

        The next tick tries again. A lasting failure slows down: servers ban a login that fails every minute.
        """
        self.failures += 1
        pause = linear(self.failures, _PAUSE_STEP, _LONGEST_PAUSE, free=_PROMPT_TRIES)
        self.retry_at = now + pause if pause else None

    def may_retry(self, now: datetime) -> bool:
        return self.retry_at is None or self.retry_at <= now


class Publication(_Delivery):
    target = TextField(primary_key=True)  # A hash of the place, so that a target that moves starts afresh.
    files = JsonField(default=list)  # The names there that are ours to replace.
    edition = TextField(null=True)
    site_written = DoubleField(default=0)  # The modification time of the index that was published.


class DestinationState(_Delivery):
    name = TextField(primary_key=True)
    # Editions made up to `covered` have been queued. The last push queued starts after `covered_before`.
    covered = MomentField()
    covered_before = MomentField()
    # When the watch list was last applied, and the newest item then.
    watched = MomentField(null=True)
    watched_item = BigIntegerField(null=True)
    recent = JsonField(default=list)  # The latest requests in epoch seconds, to keep pace across runs.
    limited_until = MomentField(null=True)
    error = TextField(null=True)
    last_sent = MomentField(null=True)


class Outgoing(StoreModel):
    """A message that has not yet reached every recipient of its destination."""

    id = BigAutoField()
    destination = TextField(index=True)
    topic = TextField()
    message = JsonField()
    part_of = BigIntegerField(null=True)  # The id of the message that was split, which keeps its place in line.
    begun = BooleanField(default=False)  # Somebody has had a part of it.
    reached = JsonField(default=list)
    refusals = IntegerField(default=0)


class Pushed(StoreModel):
    """An entry that a destination has had, or that waits for it in the outbox."""

    destination = TextField()
    key = TextField()

    class Meta:
        primary_key = CompositeKey("destination", "key")


class Alerted(StoreModel):
    """A source that a destination has been told is failing."""

    source = TextField()
    destination = TextField()
    told = MomentField()

    class Meta:
        primary_key = CompositeKey("source", "destination")


def publications() -> dict[str, Publication]:
    return {each.target: each for each in Publication.select()}


def publication_of(target: str) -> Publication:
    """Returns the record of a target, which is created if there is none."""
    record: Publication = Publication.get_or_none(target=target) or Publication.create(target=target)
    return record


def destination_state(name: str, start: datetime) -> DestinationState:
    """Returns the state of a destination. A new one is created, and gets the editions made after `start`."""
    DestinationState.insert(name=name, covered=start, covered_before=start).on_conflict_ignore().execute()
    return DestinationState.get_by_id(name)


def clear_failures(destination: str) -> None:
    query = DestinationState.update(error=None, failures=0, retry_at=None)
    query.where(DestinationState.name == destination).execute()


def count_refusal(row: Outgoing) -> None:
    row.refusals += 1
    row.save(only=[Outgoing.refusals])


def latest_finished_edition() -> str | None:
    days = StoredEdition.select(StoredEdition.day).where(StoredEdition.finished)
    return next((each.day for each in days.order_by(StoredEdition.day.desc()).limit(1)), None)


def editions_made_after(moment: datetime, limit: int) -> dict[date, datetime]:
    """Returns the newest `limit` finished editions, and when each was made."""
    made = StoredEdition.select().where(StoredEdition.finished, StoredEdition.made > moment)
    return {date.fromisoformat(each.day): each.made for each in made.order_by(StoredEdition.made.desc()).limit(limit)}


def destination_states() -> dict[str, Any]:
    """Reads the destinations' states in one query, each with the number of messages `waiting`, any `new_edition`, and
    the `newest_item`.
    """
    waiting = Outgoing.select(fn.COUNT(Outgoing.id)).where(Outgoing.destination == DestinationState.name)
    editions = StoredEdition.select().where(StoredEdition.finished, StoredEdition.made > DestinationState.covered)
    states = DestinationState.select(
        DestinationState,
        waiting.alias("waiting"),
        fn.EXISTS(editions).alias("new_edition"),
        StoredItem.select(fn.MAX(StoredItem.id)).alias("newest_item"),
    )
    return {state.name: state for state in states}


def newest_item() -> int | None:
    return StoredItem.select(fn.MAX(StoredItem.id)).scalar()  # type: ignore[no-any-return]


def items_seen_after(moment: datetime) -> list[StoredItem]:
    columns = StoredItem.story, StoredItem.source, StoredItem.title, StoredItem.url, StoredItem.summary
    found = StoredItem.select(*columns).where(StoredItem.first_seen > moment, ~StoredItem.old)
    return list(found.order_by(StoredItem.first_seen, StoredItem.id))


def stopped_logins() -> Any:
    """Selects the names of the sources whose latest crawl found their automatic logins stopped."""
    latest = (Run.source == SourceState.name) & (Run.started == SourceState.last_attempt)
    return Run.select(Run.source).join(SourceState, on=latest).where(Run.step == NextStep.RESUME.value)


def troubled_sources(errors: int) -> list[tuple[SourceState, dict[str, datetime]]]:
    """Returns the sources that failed or drifted often enough, have an open alert or have stopped logging in, with
    when each destination was last told.
    """
    often = (SourceState.errors >= errors) | (SourceState.drifts >= errors)
    rows: Any = (
        SourceState.select(SourceState, Alerted.destination, Alerted.told)
        .join(Alerted, JOIN.LEFT_OUTER, on=Alerted.source == SourceState.name)
        .where(often | Alerted.source.is_null(False) | SourceState.name.in_(stopped_logins()))
    )
    found: dict[str, tuple[SourceState, dict[str, datetime]]] = {}
    for row in rows.order_by(SourceState.name).objects():
        _, alerted_at = found.setdefault(row.name, (row, {}))
        if row.told:
            alerted_at[row.destination] = row.told
    return list(found.values())


def record_alert(destination: str, source: str, sent: datetime | None) -> None:
    """Records when a destination was told of a failing source. None closes the alert."""
    Alerted.delete().where(Alerted.source == source, Alerted.destination == destination).execute()
    if sent:
        Alerted.create(source=source, destination=destination, told=sent)


def story_key(story: str) -> str:
    """Returns the key under which a story is recorded as pushed."""
    return f"story:{story}"


def keys_pushed(destination: str, keys: Iterable[str]) -> set[str]:
    known = Pushed.select(Pushed.key).where(Pushed.destination == destination)
    return {row.key for batch in chunked(keys, _BATCH) for row in known.where(Pushed.key.in_(batch))}


def claim_keys(destination: str, keys: Collection[str]) -> set[str]:
    """Record the keys, and return those that were new."""
    new: set[str] = set()
    for batch in chunked(sorted(keys), _BATCH):
        insert = Pushed.insert_many([{"destination": destination, "key": key} for key in batch])
        new.update(row.key for row in insert.on_conflict_ignore().returning(Pushed.key).execute())
    return new


def add_outgoing(destination: str, topic: str, message: dict[str, Any]) -> None:
    Outgoing.create(destination=destination, topic=topic, message=message)
    # Something new deserves a prompt try, even where earlier ones keep failing.
    DestinationState.update(retry_at=None).where(DestinationState.name == destination).execute()


def outgoing(destination: str) -> list[Outgoing]:
    rows = Outgoing.select().where(Outgoing.destination == destination)
    return list(rows.order_by(fn.COALESCE(Outgoing.part_of, Outgoing.id), Outgoing.id))


def withdraw(destination: str, topic: str) -> bool:
    """Take back a message that nobody has had any of, so that its entries are free again. False if there is none."""
    rows = [row for row in outgoing(destination) if row.topic == topic and not row.begun]
    keys = [entry["key"] for row in rows for entry in row.message["entries"]]
    for batch in chunked(keys, _BATCH):
        Pushed.delete().where(Pushed.destination == destination, Pushed.key.in_(batch)).execute()
    discard(rows)
    return bool(rows)


def discard(rows: Iterable[Outgoing]) -> None:
    for row in rows:
        row.delete_instance()


def replace_outgoing(rows: Sequence[Outgoing], parts: Sequence[dict[str, Any]]) -> None:
    """Replaces waiting messages with `parts`, which take the queue position of the first of `rows`."""
    first = rows[0]
    with writing():
        # Added before the rows go, so that SQLite doesn't give a part the id that they all point to.
        for part in parts:
            kept = {name: getattr(first, name) for name in ("destination", "topic", "begun", "reached")}
            Outgoing.create(message=part, part_of=first.part_of or first.id, **kept)
        discard(rows)


def record_reached(row: Outgoing, recipient: str, everyone: Collection[str]) -> None:
    row.reached = [*row.reached, recipient]
    whole = fn.COALESCE(Outgoing.part_of, Outgoing.id) == (row.part_of or row.id)
    with writing():
        Outgoing.update(begun=True).where(Outgoing.destination == row.destination, whole).execute()
        if set(everyone) <= set(row.reached):
            row.delete_instance()
        else:
            row.save(only=[Outgoing.reached])
