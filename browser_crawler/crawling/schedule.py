"""When a source is next due."""

from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from browser_crawler.backoff import exponential
from browser_crawler.errors import Outcome

if TYPE_CHECKING:
    from browser_crawler.sources.format import Source
    from browser_crawler.store.models import SourceState

LONGEST_BACKOFF = timedelta(hours=2)
SKIPPED_WAIT = timedelta(days=1)
# A daily source that met a dead network, as a laptop's does on waking, must not lose its day.
LATEST_FIRST_RETRY = timedelta(hours=1)
# How far a tick may come early, and how far the clocks of two machines may differ.
LEEWAY = timedelta(minutes=1)


def wait_after(state: "SourceState", every: timedelta) -> timedelta:
    if state.outcome == Outcome.SKIPPED:
        return max(every, SKIPPED_WAIT)
    if not state.errors:
        return every
    first = min(every, LATEST_FIRST_RETRY) if state.outcome == Outcome.UNREACHABLE else every
    return exponential(state.errors, first, max(every, LONGEST_BACKOFF))


def next_run(source: "Source", state: "SourceState") -> datetime:
    """Return when a source is next due. One that has no state has never been crawled, and is due at once."""
    return state.last_attempt + wait_after(state, source.every)


def is_due(state: "SourceState", every: timedelta, now: datetime, *, lenient: bool) -> bool:
    """Tell whether a source should be crawled now.

    A tick is `lenient`: a crawl starts a little after its tick, so the tick one interval later is a little early.
    """
    wait, passed = wait_after(state, every), now - state.last_attempt
    clock_set_back = passed < -LEEWAY
    return clock_set_back or passed >= wait - (min(wait / 5, LEEWAY) if lenient else timedelta())
