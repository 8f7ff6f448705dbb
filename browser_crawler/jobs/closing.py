"""Decides which jobs a board's lists show to be closed, unless they are too many to believe."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from browser_crawler.config.jobs import SweepSettings
from browser_crawler.i18n import Phrase, joined
from browser_crawler.jobs.tally import ListTally
from browser_crawler.store import job_lists


@dataclass(frozen=True)
class ListReading:
    label: str
    tally: ListTally
    key: str | None  # Given if the whole list was read, so that the jobs it lacks have left it.


@dataclass
class Closures:
    live: set[str]  # All these are file names.
    closed: set[str] = field(default_factory=set)
    warnings: list[str] = field(default_factory=list)  # Warnings about the jobs that stay open all the same.


def find_closures(
    source: str, readings: Sequence[ListReading], started: datetime, guard: SweepSettings | None
) -> Closures:
    """Run in the database thread. Each list is judged by itself, and then all together, since many may be short."""
    found = Closures({name for each in readings for name in each.tally.listed - each.tally.marked_closed})
    if not any(each.key is not None or each.tally.marked_closed for each in readings):
        return found
    stored = job_lists.open_jobs(source, started)
    on_list: dict[str | None, set[str]] = {}
    for name, key in stored.items():
        on_list.setdefault(key, set()).add(name)

    def is_held_back(label: str, closed: set[str], known: set[str]) -> bool:
        if not (guard and guard.is_implausible(len(closed), len(known))):
            return False
        link = job_lists.link_of(min(closed))
        warning = Phrase("board.implausible", n=len(closed), total=len(known), url=link, source=source)
        found.warnings.append(joined([label, warning], by="common.colon"))
        return True

    judged: set[str] = set()
    for each in readings:
        known = {name for name in each.tally.listed if name in stored}
        known |= set() if each.key is None else on_list.get(each.key, set())
        if not is_held_back(each.label, known - found.live, known):
            judged |= known
    if not is_held_back("", judged - found.live, judged):
        found.closed = judged - found.live
    return found
