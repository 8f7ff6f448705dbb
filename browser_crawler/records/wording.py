"""Words a change for a person: in a push, in the terminal and on the page."""

from typing import Any

from browser_crawler.i18n import Translator
from browser_crawler.records.diffs import Passage, passages
from browser_crawler.sources.typed import as_text
from browser_crawler.store.records import StoredChange
from browser_crawler.text import truncate

_LONGEST_SHOWN = 80  # Longer values are shown as a diff.
_FACTS = 4


def shown(value: Any) -> str:
    if isinstance(value, list) and not any(isinstance(part, dict | list) for part in value):
        return ", ".join(map(as_text, value))
    return "—" if value is None else as_text(value)


def is_long(change: StoredChange) -> bool:
    texts = (shown(change.old), shown(change.new))
    return change.change == "changed" and any(len(text) > _LONGEST_SHOWN or "\n" in text for text in texts)


def diff_of(change: StoredChange) -> list[Passage]:
    return list(passages(*("" if value is None else shown(value) for value in (change.old, change.new))))


def headline(change: StoredChange, words: Translator) -> str:
    """Return one line such as `Disk A: 59.99 → 9.99`."""
    if change.change != "changed":
        return words(f"records.{change.change}_line", label=change.label)
    if is_long(change):
        return words("records.text_changed", label=change.label, field=change.field)
    return f"{change.label}: {shown(change.old)} → {shown(change.new)}"


def facts(change: StoredChange) -> str:
    """Return a few short values of a record that was added or removed."""
    values = {name: shown(value) for name, value in (change.new or change.old or {}).items()}
    short = [
        f"{name} {text}"
        for name, text in values.items()
        if text not in (change.label, change.link, change.key) and len(text) <= _LONGEST_SHOWN and "://" not in text
    ]
    return " · ".join(short[:_FACTS])


def diff_lines(change: StoredChange, longest: int) -> list[str]:
    """Return the diff with all that is new first, since a service may cut off the end."""
    found = diff_of(change)
    lines = [f"+ {each.new}" for each in found if each.new] + [f"− {each.old}" for each in found if each.old]
    return [truncate(line, longest) for line in lines]
