"""Stores what the throttle shares between runs and workers: cooldowns, each host's next request time, and cached
replies.
"""

import time
from datetime import datetime
from typing import Any

from peewee import EXCLUDED, SQL, Case, Value

from browser_crawler.store.database import db, on_postgres
from browser_crawler.store.models import CachedReply, Cooldown, NextRequest
from browser_crawler.store.phrases import with_phrases


def start_cooldown(key: str, until: datetime, reason: str) -> None:
    """Starts a cooldown. It never shortens one that is already set."""
    Cooldown.insert(key=key, until=until, **with_phrases(reason=reason)).on_conflict(
        conflict_target=[Cooldown.key],
        preserve=[Cooldown.until, Cooldown.reason, Cooldown.phrases],
        where=EXCLUDED.until > Cooldown.until,
    ).execute()


def active_cooldown(key: str, now: datetime) -> Cooldown | None:
    if not _has_key("rest", key):
        return None
    found: Cooldown | None = Cooldown.get_or_none((Cooldown.key == key) & (Cooldown.until > now))
    return found


def end_cooldowns(prefix: str) -> None:
    Cooldown.delete().where(Cooldown.key.startswith(prefix)).execute()


def take_turn(host: str, now: float, gap: float) -> float:
    """Book the next request to a host, leaving `gap` seconds after it. Returns the epoch second at which it may go."""
    # A server's own clock is the same for all machines, and has moved on while a booking waited out its restart.
    clock: Any = SQL("date_part('epoch', statement_timestamp())") if on_postgres() else Value(now)
    # A booking an hour ahead was made before the clock was set back.
    start = Case(None, [(NextRequest.next_at.between(clock, clock + 3600 + gap), NextRequest.next_at)], clock)
    booked = (
        NextRequest.insert(host=host, next_at=clock + gap)
        .on_conflict(conflict_target=[NextRequest.host], update={NextRequest.next_at: start + gap})
        .returning(NextRequest.next_at - clock)
        .tuples()
        .execute()
    )
    [(ahead,)] = booked
    return (time.time() if on_postgres() else now) + float(ahead) - gap


def cached(key: str) -> CachedReply | None:
    found: CachedReply | None = (
        CachedReply.get_or_none(CachedReply.key == key) if _has_key("cached_reply", key) else None
    )
    return found


def _has_key(table: str, key: str) -> bool:
    """Tells whether a row exists. Each request asks, and the ORM needs ten times as long to find that there is none."""
    return bool(db.execute_sql(f'SELECT 1 FROM {table} WHERE "key" = {db.param}', [key]).fetchall())


def cache(
    key: str,
    body: bytes,
    fetched: datetime,
    content_type: str = "",
    etag: str | None = None,
    modified: str | None = None,
) -> None:
    values = {"body": body, "fetched": fetched, "content_type": content_type, "etag": etag, "modified": modified}
    CachedReply.insert(key=key, **values).on_conflict(
        conflict_target=[CachedReply.key], preserve=[getattr(CachedReply, name) for name in values]
    ).execute()
