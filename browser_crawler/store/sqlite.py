"""A connection to SQLite that reports a full disk, or a read-only or damaged file, as DatabaseAway.

It is done here, below peewee, because damage often shows only while rows are being fetched.
"""

import sqlite3
from collections.abc import Callable
from typing import Any

from browser_crawler.store.outages import DatabaseAway

_RESTORE = "Restore a backup, or move it away to start anew."
_DAMAGED = "is damaged", _RESTORE
_FAULTS = {
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
    sqlite3.SQLITE_NOTADB: ("cannot be opened", _RESTORE),
    sqlite3.SQLITE_FULL: ("cannot grow", "Free some space on the disk."),
    sqlite3.SQLITE_IOERR: ("cannot be used", "Check that the disk has space and is sound."),
    sqlite3.SQLITE_READONLY: ("cannot be written", "Check the permissions of the file and its folder."),
    sqlite3.SQLITE_CANTOPEN: ("cannot be opened", "Check the path, its permissions and the disk."),
    sqlite3.SQLITE_BUSY: ("is in use", "Close the program that is writing to it."),
}


def damaged(path: str, cause: str) -> DatabaseAway:
    return _away(path, cause, _DAMAGED)


def _away(path: str, cause: str, fault: tuple[str, str]) -> DatabaseAway:
    return DatabaseAway(f"The database {path} {fault[0]}: {cause}. {fault[1]}")


def _explained(error: sqlite3.Error, path: str) -> Exception:
    """Turns an error of the file or the disk into DatabaseAway. An error of the statement is returned as it is."""
    if str(error).startswith("Could not decode to UTF-8"):
        return damaged(path, "it holds text that cannot be read")
    fault = _FAULTS.get(getattr(error, "sqlite_errorcode", 0) & 0xFF)  # The higher bits only add detail.
    return _away(path, str(error), fault) if fault else error


def _explaining(method: Callable[..., Any]) -> Any:
    def call(cursor: Any, *arguments: Any) -> Any:
        try:
            return method(cursor, *arguments)
        except sqlite3.Error as error:
            raise _explained(error, cursor.connection.path) from None

    return call


class _Cursor(sqlite3.Cursor):
    _execute = _explaining(sqlite3.Cursor.execute)
    executemany = _explaining(sqlite3.Cursor.executemany)
    fetchone = _explaining(sqlite3.Cursor.fetchone)
    fetchall = _explaining(sqlite3.Cursor.fetchall)
    __next__ = _explaining(sqlite3.Cursor.__next__)

    def execute(self, sql: str, parameters: Any = (), /) -> Any:
        # After such a fault SQLite has rolled back by itself, and would hide the fault behind "no transaction".
        if sql.startswith("ROLLBACK") and not self.connection.in_transaction:
            return self
        return self._execute(sql, parameters)


class SqliteConnection(sqlite3.Connection):
    """The `factory` for `sqlite3.connect`."""

    def __init__(self, path: str, *arguments: Any, **options: Any) -> None:
        self.path = path
        try:
            super().__init__(path, *arguments, **options)
        except sqlite3.Error as error:
            raise _explained(error, path) from None

    def cursor(self, factory: Any = _Cursor) -> Any:
        return super().cursor(factory)

    def commit(self) -> None:
        try:
            super().commit()
        except sqlite3.Error as error:
            raise _explained(error, self.path) from None
