"""Locks between machines: PostgreSQL's advisory locks, all on one connection that does nothing else.

The server frees them when that connection ends. So that a restart of the server loses none, their holders take them
again as soon as it is back, while nobody takes a new one. A holder that comes too late can run no further statement.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

import psycopg

from browser_crawler.errors import CrawlerError
from browser_crawler.store.outages import DatabaseAway, LockLost
from browser_crawler.store.server import Connection, PostgresServer

_PING_SECONDS = 1.0
_HEAD_START_SECONDS = 3.0
_TRUSTED_SECONDS = 10.0
# A frozen process still answers keepalives, but no longer pings.
_FREED_WHEN_SILENT = "SET idle_session_timeout = '30s'"
_SERVER_AGE = "SELECT extract(epoch FROM now() - pg_postmaster_start_time())"


@dataclass
class _Lock:
    name: str
    lost: bool = False


# Those that the running code is inside of. Tasks inherit it, and `call` carries it to the database's thread.
_around: ContextVar[tuple[_Lock, ...]] = ContextVar("locks", default=())


def key_of(name: str) -> int:
    return int.from_bytes(sha256(name.encode()).digest()[:8]) >> 1


def refuse_if_lost() -> None:
    for lock in _around.get():
        if lock.lost:
            raise LockLost(f"The lock {lock.name!r} was lost while the database was away, so its work was stopped.")


class AdvisoryLocks:
    def __init__(self, server: PostgresServer, closing: threading.Event) -> None:
        self._server, self._closing = server, closing
        self._connection: Connection | None = None
        self._held: dict[str, _Lock] = {}  # The server would grant a connection the same lock twice.
        self._mutex = threading.Lock()
        self._new_ones_from = self._answered = self._refused = 0.0

    @contextmanager
    def try_lock(self, name: str) -> Iterator[bool]:
        lock = self._take(name)
        if lock is None:
            yield False
            return
        _around.set((*_around.get(), lock))
        try:
            yield True
        finally:
            _around.set(tuple(each for each in _around.get() if each is not lock))
            with self._mutex, suppress(psycopg.OperationalError):
                del self._held[name]
                self._ask("pg_advisory_unlock", name)

    @property
    def in_doubt(self) -> bool:
        """Whether the running code's locks may have been freed unnoticed, as while this process was frozen."""
        return bool(_around.get()) and time.monotonic() - self._answered > _TRUSTED_SECONDS

    def restore(self) -> None:
        """Takes the locks again on a new connection, if the old one was lost. Raises DatabaseAway."""
        if self._connection is not None and not self._answers():
            self._connect()

    def await_head_start(self) -> None:
        time.sleep(max(0, self._new_ones_from - time.monotonic()))

    def lose_all(self) -> None:
        with self._mutex:
            for lock in self._held.values():
                lock.lost = True

    def close(self) -> None:
        with self._mutex:
            if self._connection:
                self._connection.close()

    def _take(self, name: str) -> _Lock | None:
        if not self._answers():
            self._connect()
        self.await_head_start()
        with self._mutex:
            try:
                if name in self._held or not self._ask("pg_try_advisory_lock", name):
                    return None
            except psycopg.OperationalError as error:
                raise self._server.away(error) from None
            return self._held.setdefault(name, _Lock(name))

    def _ask(self, function: str, name: str) -> Any:
        assert self._connection
        return self._connection.execute(f"SELECT {function}(%s::bigint)", [key_of(name)]).fetchall()[0][0]

    def _answers(self) -> bool:
        with self._mutex, suppress(psycopg.Error):
            if self._connection:
                self._connection.execute("")
                self._answered = time.monotonic()
                return True
        return False

    def _connect(self) -> None:
        try:
            fresh = self._server.connect()  # Outside the mutex: it may take seconds to fail.
        except DatabaseAway:
            self._refused = time.monotonic()
            raise
        with self._mutex:
            old = self._connection
            if (old and not old.closed) or self._closing.is_set():  # Another thread was quicker.
                fresh.close()
                return
            self._connection = fresh
            if old is None:
                threading.Thread(target=self._keep, name="locks", daemon=True).start()
            try:
                fresh.execute(_FREED_WHEN_SILENT)
                age = float(fresh.execute(_SERVER_AGE).fetchall()[0][0])
                too_late = self._others_had_time(age)
                for lock in self._held.values():
                    lock.lost = lock.lost or too_late or not self._ask("pg_try_advisory_lock", lock.name)
            except psycopg.Error as error:
                fresh.close()
                raise self._server.away(error) from None
            self._answered = time.monotonic()
            self._new_ones_from = self._answered + _HEAD_START_SECONDS - (0 if old else max(0, age))

    def _others_had_time(self, server_age: float) -> bool:
        """Tells whether another process had time to take a lock, do its work and free it.

        Time when the server was seen to be down does not count.
        """
        now = time.monotonic()
        restarted = server_age < now - self._answered
        return now - (max(self._answered, self._refused) if restarted else self._answered) > _TRUSTED_SECONDS

    def _keep(self) -> None:
        while not self._closing.wait(_PING_SECONDS):
            with suppress(CrawlerError):
                self.restore()
