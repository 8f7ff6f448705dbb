"""peewee on a PostgreSQL server that may restart at any moment."""

import logging
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import psycopg

from browser_crawler.store.advisory import AdvisoryLocks, key_of, refuse_if_lost
from browser_crawler.store.outages import DatabaseAway, TransactionLost
from browser_crawler.store.server import Connection, PostgresServer

if TYPE_CHECKING:  # peewee's stubs leave out what a driver overrides.
    PostgresqlDatabase = Any
else:
    from peewee import PostgresqlDatabase

PATIENCE_SECONDS = 120.0
_RETRY_SECONDS = 0.5
_TRIES = 5
# Out of disk or memory, cancelled, not permitted, read-only, a failing disk, damaged data or index.
_REFUSALS = ("53", "57014", "42501", "25006", "58", "XX001", "XX002")
# One writing transaction at a time, as on SQLite. So none reads what another is about to change, two batches can't
# deadlock, and ids rise in the order of their commits, which the watch list counts on.
_BEGIN = f"BEGIN; SELECT pg_advisory_xact_lock({key_of('writing')})"

log = logging.getLogger(__name__)


class Postgres(PostgresqlDatabase):  # type: ignore[misc]
    """A PostgreSQL database whose statements wait for a server that is down.

    In a transaction they raise TransactionLost.

    The `bc` command imports peewee without psycopg, so whatever it would ask of the driver is answered here.
    """

    index_value_literals = True

    def __init__(self, url: str) -> None:
        self.server = PostgresServer(url)
        self._closing = threading.Event()
        self.locks = AdvisoryLocks(self.server, self._closing)
        self._was_reached = False
        self._away_since: float | None = None
        super().__init__(self.server.label)

    def shut(self) -> None:
        """Frees the locks, and ends every thread's wait for the server."""
        self._closing.set()
        self.locks.close()

    def get_binary_type(self) -> type[bytes]:
        return bytes

    def execute_sql(self, sql: str, params: Sequence[Any] | None = None) -> Any:
        return self._run(lambda cursor: cursor.execute(sql, storable(params) if params else ()))

    def execute_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        values = list(map(storable, rows))
        self._run(lambda cursor: cursor.executemany(sql, values))

    def execute_named(self, sql: str, params: dict[str, Any] | None = None) -> list[dict[str, Any]]:
        """Runs SQL with named parameters, and returns its rows.

        Without `params` it may be several statements, and `%` stands for itself.
        """
        cursor = self._run(lambda cursor: cursor.execute(sql, params))
        names = [column.name for column in cursor.description or ()]
        return [dict(zip(names, row, strict=True)) for row in cursor] if names else []

    def begin(self) -> None:
        try:
            self.execute_named(_BEGIN)
        except BaseException:
            self.rollback()
            raise

    def commit(self) -> None:
        self._run(lambda cursor: cursor.execute("COMMIT"), in_transaction=True)

    def rollback(self) -> None:
        with suppress(psycopg.OperationalError):  # A lost connection has been rolled back already.
            if not self.is_closed():
                self.connection().rollback()

    def _run(self, step: Callable[[psycopg.Cursor[Any]], object], *, in_transaction: bool = False) -> Any:
        in_transaction = in_transaction or self.in_transaction()
        for tries_left in reversed(range(_TRIES)):
            if self.locks.in_doubt and in_transaction:
                self.locks.restore()
            elif (self.locks.in_doubt or self.connection().closed) and not in_transaction:
                self.close()  # The next line connects again.
            connection = self.connection()
            refuse_if_lost()
            try:
                step(cursor := connection.cursor())
            except psycopg.Error as error:
                if not connection.closed and (error.sqlstate or "").startswith(_REFUSALS):
                    raise DatabaseAway(
                        f"The database {self.database} refuses: {self.server.cause(error)}. "
                        "Check its server, and that the user in the URL owns it."
                    ) from None
                if not (connection.closed or isinstance(error, psycopg.errors.DeadlockDetected)):
                    raise
                if in_transaction or not tries_left:
                    cause = self.server.cause(error)
                    raise TransactionLost(f"The database {self.database} broke off: {cause}. Try again.") from None
            else:
                break
        return cursor

    def _connect(self) -> Connection:
        """Connects, waiting for a server that is down.

        A process's first try doesn't wait, since the address is more likely wrong.
        """
        while True:
            try:
                self.locks.restore()  # First, so that whoever has lost a lock knows it before going on.
                connection = self.server.connect()
            except DatabaseAway as error:
                if not self._was_reached:
                    raise
                self._wait(error)
            else:
                if self._away_since is not None:
                    log.info("The database is back.")
                self._was_reached, self._away_since = True, None
                self.server_version = connection.info.server_version
                return connection

    def _wait(self, error: DatabaseAway) -> None:
        since = self._away_since
        if since is None:
            since = self._away_since = time.monotonic()
            log.warning("%s Waiting for it.", error)
        if self._closing.wait(_RETRY_SECONDS) or time.monotonic() - since > PATIENCE_SECONDS:
            self.locks.lose_all()  # Work that is cut short must not go on to record that as its outcome.
            raise error


def storable(values: Sequence[Any]) -> list[Any]:
    """Removes NUL from strings, because PostgreSQL's text can't hold it."""
    return [value.replace("\0", "") if isinstance(value, str) else value for value in values]
