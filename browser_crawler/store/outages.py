"""What can go wrong with the database itself. None of it is a source's fault."""

import time
from collections.abc import Callable
from contextvars import ContextVar
from typing import ParamSpec, TypeVar

from browser_crawler.backoff import linear
from browser_crawler.errors import CrawlerError

_TRIES = 5
_again: ContextVar[bool] = ContextVar("again", default=False)

P = ParamSpec("P")
R = TypeVar("R")


class DatabaseAway(CrawlerError):
    """Raised when the database cannot be used. The work was left undone, so it is still due."""


class TransactionLost(DatabaseAway):
    """Raised when a transaction is cut off. It may be run again at once."""


class LockLost(DatabaseAway):
    """Raised when a lock is lost. Somebody else may be doing the work by now, so its holder must stop."""


def retry_transaction(work: Callable[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
    """Runs `work` again if a transaction of its is cut off. That one may have been committed just before."""
    before = _again.set(False)
    try:
        for failures in range(1, _TRIES):
            try:
                return work(*args, **kwargs)
            except TransactionLost:
                _again.set(True)
                time.sleep(linear(failures, 0.1, free=1))
        return work(*args, **kwargs)
    finally:
        _again.reset(before)


def is_a_repeat() -> bool:
    """Tells whether `retry_transaction` is running the caller again."""
    return _again.get()
