"""Computes how long to wait before trying again, and repeats a call that fails.

A stored back-off keeps its count of failures in the database, and asks here for the wait that goes with it.
"""

from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import TypeVar

# For a server that says that its quota is spent, but not for how long.
DEFAULT_SERVER_WAIT = timedelta(minutes=1)
_LONGEST_SERVER_WAIT = timedelta(days=7)
_MOST_DOUBLINGS = 13  # More would pass every limit, and could overflow a timedelta.

Wait = TypeVar("Wait", float, timedelta)
T = TypeVar("T")


def exponential(failures: int, first: Wait, longest: Wait | None = None) -> Wait:
    """Returns `first` after one failure, and twice as long after each further one."""
    wait = first * (1 << min(failures - 1, _MOST_DOUBLINGS))
    return wait if longest is None else min(wait, longest)


def linear(failures: int, step: Wait, longest: Wait | None = None, *, free: int = 0) -> Wait:
    """Returns no wait for the first `free` failures, and one more `step` for each further one."""
    wait = step * max(0, failures - free)
    return wait if longest is None else min(wait, longest)


def by_age(waited: timedelta, shortest: timedelta, longest: timedelta) -> timedelta:
    """Returns a wait as long as the work has waited already, so that extra tries by hand do not lengthen it."""
    return min(max(waited, shortest), longest)


async def retry(
    call: Callable[[], Awaitable[T]], on: type[Exception], *, tries: int, first: float, longest: float | None = None
) -> T:
    """Repeats `call` while it raises `on`, with exponential pauses in seconds. The last try's error is raised."""
    import asyncio  # Slow to import, and a tick with nothing to do needs only the curves.

    for failures in range(1, tries):
        with suppress(on):
            return await call()
        await asyncio.sleep(exponential(failures, first, longest))
    return await call()


def retry_time(headers: Mapping[str, str], now: datetime) -> datetime | None:
    """Returns when a server may be asked again, by its `Retry-After` header or by a quota that is spent."""
    wait = None
    with suppress(ValueError, OverflowError):
        if after := headers.get("retry-after"):
            wait = float(after) if after[0].isdigit() and ":" not in after else _seconds_until(after, now)
    for prefix in ("x-ratelimit-", "x-rate-limit-", "ratelimit-"):
        with suppress(KeyError, ValueError):
            if wait is None and float(headers[f"{prefix}remaining"]) < 1:
                reset = float(headers.get(f"{prefix}reset", DEFAULT_SERVER_WAIT.seconds))
                # Sites give seconds left, epoch seconds or epoch milliseconds, and only the size tells which.
                wait = reset if reset < 1e9 else (reset if reset < 1e12 else reset / 1000) - now.timestamp()
    return None if wait is None else now + timedelta(seconds=max(0, min(_LONGEST_SERVER_WAIT.total_seconds(), wait)))


def _seconds_until(http_date: str, now: datetime) -> float:
    from email.utils import parsedate_to_datetime

    moment = parsedate_to_datetime(http_date)
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - now).total_seconds()
