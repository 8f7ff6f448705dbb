"""Puts the changes that `[changes]` asks for into the outbox."""

from decimal import Decimal
from itertools import islice
from typing import Any

from browser_crawler.config.workspace import Workspace
from browser_crawler.i18n import Translator
from browser_crawler.notify.outbox import Entry, destination_names, queue
from browser_crawler.records.wording import diff_lines, facts, headline, is_long
from browser_crawler.sources.data_format import Changes
from browser_crawler.sources.format import Source
from browser_crawler.store.database import writing
from browser_crawler.store.records import StoredChange, all_changes, mark_queued
from browser_crawler.text import truncate

MOST_PUSHED = 1000  # Of one crawl. More would keep a chat busy for hours.
_LONGEST_DIFF = 500


def queue_changes(workspace: Workspace, source: Source) -> list[str]:
    """Queue the source's changes that wait, also those of a crawl that was killed. Returns who has something new."""
    settings, words = source.changes, workspace.settings.translator()
    names = destination_names(workspace, settings.to) if settings.to else []
    with writing():
        waiting = all_changes(source.name, waiting=True) if names else ()
        wanted = (change for change in waiting if is_wanted(change, settings))
        entries = [_entry(change, words) for change in islice(wanted, MOST_PUSHED)]
        if more := sum(1 for _ in wanted):
            entries.append(Entry(f"{entries[-1].key}:more", words("records.more", n=more, source=source.name)))
        title = words.titled(words("records.push_title", source=source.title))
        fresh = [name for name in names if entries and queue(workspace, name, title, entries)]
        mark_queued(source.name)
    return fresh


def is_wanted(change: StoredChange, settings: Changes) -> bool:
    """Tell whether a change is pushed. Thresholds judge numbers, and let a change of any other value pass."""
    if settings.on and change.change not in settings.on:
        return False
    if not settings.has_threshold:
        return True
    if change.change == "changed":
        old, new = _number(change.old), _number(change.new)
        if new is None:
            return old is None
        is_big = not (settings.percent and old) or abs(new - old) * 100 >= Decimal(str(settings.percent)) * abs(old)
        return is_big and _is_past_bound(new, settings)
    if change.change == "removed" or (settings.below is None and settings.above is None):
        return bool(settings.on)
    watched = (_number(value) for name, value in change.new.items() if name in (settings.fields or [name]))
    return any(number is not None and _is_past_bound(number, settings) for number in watched)


def _is_past_bound(number: Decimal, settings: Changes) -> bool:
    below, above = _number(settings.below), _number(settings.above)
    if below is not None and above is not None and above < below:
        return above < number < below
    passed = [number < below] if below is not None else []
    passed += [number > above] if above is not None else []
    return not passed or any(passed)


def _number(value: Any) -> Decimal | None:
    return Decimal(str(value)) if type(value) in (int, float) else None


def _entry(change: StoredChange, words: Translator) -> Entry:
    title, note = headline(change, words), change.field or facts(change)
    if is_long(change):
        note = " ".join(diff_lines(change, _LONGEST_DIFF + 1))
        if len(note) > _LONGEST_DIFF:  # Said in the title, which stays if a service shortens the note again.
            title = words("common.aside", text=title, aside=words("records.cut", source=change.source))
    key = f"change:{change.source}:{change.id}:{change.seen.timestamp():.0f}"
    return Entry(key, title, change.link, truncate(note, _LONGEST_DIFF) or None)
