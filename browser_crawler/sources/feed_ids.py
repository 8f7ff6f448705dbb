"""Ids for the entries of a feed that gives several of them one guid or one link."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from hashlib import sha256

from browser_crawler.pipeline.links import canonical
from browser_crawler.sources.records import Record, identity

# The steadiest first: an id holds no more than it takes to tell its entry from the others.
_MARKS: tuple[Callable[[Record], str], ...] = (
    lambda record: canonical(record["url"]),
    lambda record: record["title"],
    lambda record: record.get("published", ""),
    lambda record: record.get("summary", ""),
)


def separate_ids(records: Iterable[Record]) -> None:
    """Gives different entries different ids. One whose id is its own already keeps it, and so do exact repeats."""
    groups: defaultdict[str, list[Record]] = defaultdict(list)
    for record in records:
        groups[identity(record)].append(record)
    for shared, group in groups.items():
        if len(group) > 1 and len({tuple(mark(record) for mark in _MARKS) for record in group}) > 1:
            _separate(shared, group, 1)


def fingerprint(*texts: str) -> str:
    return sha256("\n".join(texts).encode(errors="replace")).hexdigest()[:16]


def _separate(shared: str, group: list[Record], depth: int) -> None:
    parts: defaultdict[str, list[Record]] = defaultdict(list)
    for record in group:
        parts[fingerprint(*(mark(record) for mark in _MARKS[:depth]))].append(record)
    for mark, part in parts.items():
        if len({tuple(each(record) for each in _MARKS[depth:]) for record in part}) > 1:
            _separate(shared, part, depth + 1)
        else:
            for record in part:
                record["id"] = f"{shared}#{mark}"
