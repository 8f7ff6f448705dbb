"""Copying a SQLite database into an empty PostgreSQL one, in one transaction that is kept only if the copy is true."""

import sqlite3
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from datetime import datetime
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from browser_crawler.config.workspace import Workspace
from browser_crawler.errors import CrawlerError, UsageError
from browser_crawler.store.database import (
    close_database,
    database_url,
    db,
    is_postgres,
    open_postgres,
    open_sqlite,
    sqlite_path,
    writing,
)
from browser_crawler.store.locks import RUN_LOCK, try_local_lock

_TABLES = "SELECT name FROM sqlite_master WHERE type = 'table' AND name != 'schema_migration'"
# What SQLite keeps as text or a number, as PostgreSQL gives it back.
_READ_AS: dict[str, Callable[[Any], Any]] = {
    "boolean": bool,
    "double precision": float,
    "timestamp without time zone": datetime.fromisoformat,
}


def copy_to_postgres(workspace: Workspace, url: str | None, file: Path | None, say: Callable[[str], None]) -> str:
    """Copies the SQLite database into PostgreSQL.

    `url` and `file` default to the workspace's. Returns a sentence on what was done.
    """
    configured = database_url(workspace)
    url = (url or configured).strip()
    if not is_postgres(url):
        raise UsageError("Name the target: set BC_DATABASE in .env to postgresql://USER:PASSWORD@HOST/NAME.")
    file = (file or (workspace.data / "bc.db" if is_postgres(configured) else sqlite_path(workspace))).resolve()
    if not file.is_file():
        raise UsageError(f"There is no SQLite database at {file}. Name it with --from.")
    with try_local_lock(file.parent, RUN_LOCK) as held, TemporaryDirectory(dir=file.parent) as folder:
        if not held:
            raise CrawlerError(f"`bc run` is at work on {file}, and the copy would miss what it adds. Stop it first.")
        try:
            snapshot = _snapshot(file, Path(folder) / file.name)
            open_postgres(url)
            with closing(sqlite3.connect(snapshot)) as source:
                rows = _copy_all(source, say)
        except sqlite3.DatabaseError as error:
            raise CrawlerError(f"The database {file} cannot be read: {error}. Nothing was copied.") from None
        finally:
            close_database()
    step = "" if url == configured else " To use the copy, set BC_DATABASE in .env to its URL."
    return f"Copied {rows:,} rows to {db.database} and checked them. {file} is unchanged.{step}"


def _snapshot(file: Path, path: Path) -> Path:
    """Makes a consistent copy of the file, with today's schema. The file itself is not migrated."""
    with closing(sqlite3.connect(f"{file.as_uri()}?mode=ro", uri=True)) as old, closing(sqlite3.connect(path)) as new:
        old.backup(new)
    open_sqlite(path)
    close_database()
    return path


def _copy_all(source: sqlite3.Connection, say: Callable[[str], None]) -> int:
    import psycopg

    tables, total = sorted({name for (name,) in source.execute(_TABLES)} & set(db.get_tables())), 0
    try:
        with writing():
            db.execute_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
            db.execute_sql(f"LOCK TABLE {_quoted(tables)} IN EXCLUSIVE MODE")
            if used := [table for table in tables if db.execute_sql(f'SELECT 1 FROM "{table}" LIMIT 1').fetchone()]:
                raise UsageError(
                    f"The database {db.database} is not empty: it has rows in {', '.join(used)}. "
                    "Nothing was copied. Make a new database for the copy."
                )
            for table in tables:
                total += (count := _copy_table(source, table))
                say(f"{table}: {count:,} rows")
    except psycopg.Error as error:
        raise CrawlerError(f"The copy failed: {db.server.cause(error)}. Nothing was copied.") from None
    return total


def _copy_table(source: sqlite3.Connection, table: str) -> int:
    from browser_crawler.store.postgres import storable

    columns = db.get_columns(table)
    names = _quoted(column.name for column in columns)
    readers = [_READ_AS.get(column.data_type) for column in columns]
    sent, arrived = _Tally(), _Tally()
    with db.connection().cursor().copy(f'COPY "{table}" ({names}) FROM STDIN') as copy:
        for row in map(storable, source.execute(f'SELECT {names} FROM "{table}"')):
            values = [read(v) if read and v is not None else v for read, v in zip(readers, row, strict=True)]
            copy.write_row(values)
            sent.add(values)
    with db.connection().cursor("check") as cursor:  # Named, so that the rows come a batch at a time.
        cursor.itersize = 2000
        for row in cursor.execute(f'SELECT {names} FROM "{table}"'):
            arrived.add(row)
    if vars(sent) != vars(arrived):
        raise CrawlerError(f"The copy of {table} differs from the original, so nothing was copied. Please report it.")
    for column in columns:
        if "nextval" in (column.default or ""):
            sequence = f"pg_get_serial_sequence('{table}', '{column.name}')"
            db.execute_sql(f'SELECT setval({sequence}, max("{column.name}")) FROM "{table}"')
    db.execute_sql(f'ANALYZE "{table}"')
    return sent.rows


class _Tally:
    """The number of rows and a sum of their hashes, which is the same in any order."""

    def __init__(self) -> None:
        self.rows = self.content = 0

    def add(self, row: Sequence[Any]) -> None:
        self.rows += 1
        self.content += int.from_bytes(sha256(repr(tuple(row)).encode()).digest())


def _quoted(names: Iterable[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)
