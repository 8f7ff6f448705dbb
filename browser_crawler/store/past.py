"""What a source gave while it worked, and when that was."""

from datetime import datetime
from typing import Any

from browser_crawler.errors import Outcome
from browser_crawler.store.models import Run, SourceState, StoredItem

_FIELDS = ("title", "url", "summary", "author", "score", "comments", "published", "discussion")


def recent_records(source: str, limit: int = 300) -> list[dict[str, Any]]:
    """The items seen last, each as the fields that were read."""
    rows = StoredItem.select().where(StoredItem.source == source)
    return [
        {**(row.extra or {}), "id": row.native_id} | {n: v for n in _FIELDS if (v := getattr(row, n)) is not None}
        for row in rows.order_by(StoredItem.last_seen.desc(), StoredItem.id).limit(limit)
    ]


def last_sound_crawl(source: str, route: int) -> datetime | None:
    """When the route last served with nothing amiss."""
    sound = (Run.outcome == Outcome.OK.value) & Run.warning.is_null()
    run = Run.select().where((Run.source == source) & (Run.route == route) & sound).order_by(Run.id.desc()).first()
    return run.started if run else None


def last_success(source: str) -> datetime | None:
    state = SourceState.get_or_none(SourceState.name == source)
    return state.last_success if state else None
