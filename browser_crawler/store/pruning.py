"""Deleting old rows, a batch to a transaction so that a crawl never waits long to write. Items are never deleted."""

from datetime import datetime
from typing import Any

from peewee import Tuple, fn

from browser_crawler.store.models import CachedReply, Cooldown, NextRequest, Run, Score
from browser_crawler.store.workers import FORGOTTEN_AFTER, Worker

BATCH = 2_000


def prune_scores(before: datetime) -> int:
    return _delete(Score, Score.seen < before)


def prune_runs(before: datetime) -> int:
    """Deletes old runs. Each source's latest stays, because `bc status` reads it."""
    same = Run.alias()
    latest = same.select(fn.MAX(same.id)).where(same.source == Run.source)
    return _delete(Run, (Run.started < before) & (Run.id < latest))


def prune_cache(before: datetime) -> int:
    return _delete(CachedReply, CachedReply.fetched < before)


def prune_cooldowns(now: datetime) -> int:
    return _delete(Cooldown, Cooldown.until < now) + _delete(NextRequest, NextRequest.next_at < now.timestamp())


def prune_workers(now: datetime) -> int:
    return _delete(Worker, Worker.seen < now - FORGOTTEN_AFTER)


def _delete(table: Any, old: Any) -> int:
    keys = table._meta.get_primary_keys()
    batch = table.delete().where(old, Tuple(*keys).in_(table.select(*keys).where(old).limit(BATCH)))
    total = 0
    while deleted := batch.clone().execute():
        total += deleted
    return total
