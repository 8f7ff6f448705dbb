"""Opening the workspace's database, and calling it from async code. A process has one database open at a time."""

import asyncio
import glob
import sqlite3
import threading
from collections.abc import Callable, Collection, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, suppress
from contextvars import copy_context
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import peewee

from browser_crawler.config.workspace import Workspace
from browser_crawler.errors import CrawlerError, UsageError
from browser_crawler.store.outages import retry_transaction
from browser_crawler.store.sqlite import SqliteConnection, damaged

MIGRATIONS = Path(__file__).parent / "migrations"
BUSY_SECONDS = 60

db: Any = peewee.DatabaseProxy()
# One thread, so one connection: writes from this process never wait for each other's locks.
_thread = ThreadPoolExecutor(1, thread_name_prefix="database")
# The thread that opened SQLite, and so has a connection. None unless it is in WAL mode, where no reader waits.
_reads_at_once: threading.Thread | None = None

P = ParamSpec("P")
R = TypeVar("R")


class StoreModel(peewee.Model):
    class Meta:
        database = db
        legacy_table_names = False


def database_url(workspace: Workspace) -> str:
    return (workspace.env.get("BC_DATABASE") or workspace.settings.database or "sqlite:///data/bc.db").strip()


def is_postgres(url: str) -> bool:
    return url.lower().startswith(("postgresql://", "postgres://"))


def sqlite_path(workspace: Workspace) -> Path:
    url = database_url(workspace)
    if not url.lower().startswith("sqlite:///"):
        raise UsageError(
            "`database` (or BC_DATABASE) must be a URL such as sqlite:///data/bc.db "
            "or postgresql://USER:PASSWORD@HOST/NAME."
        )
    return workspace.home / url[len("sqlite:///") :]


def open_database(workspace: Workspace) -> None:
    """Connect, creating and migrating the schema if need be."""
    if is_postgres(url := database_url(workspace)):
        open_postgres(url)
    else:
        open_sqlite(sqlite_path(workspace))


def open_sqlite(path: Path) -> None:
    global _reads_at_once
    close_database()
    path.parent.mkdir(parents=True, exist_ok=True)
    with suppress(OSError):  # It exists, or opening it will report the fault.
        path.touch(0o600, exist_ok=False)  # SQLite gives its -wal and -shm files the same mode.
    # A page of new items changes index pages all over the file. With the default of 1,000 pages, the log would be
    # copied back, and the disk waited for, every few list pages.
    pragmas = {"synchronous": "normal", "wal_autocheckpoint": 8000, "cache_size": -32_000}
    db.initialize(peewee.SqliteDatabase(str(path), timeout=BUSY_SECONDS, pragmas=pragmas, factory=SqliteConnection))
    try:
        if _is_behind():
            from filelock import FileLock

            # The runner takes no lock, and neither it nor the switch to WAL may run in two processes at once.
            with FileLock(f"{path}.lock"):
                db.execute_sql("PRAGMA journal_mode=wal")
                _migrate()
        if db.execute_sql("PRAGMA journal_mode").fetchall() == [("wal",)]:
            _reads_at_once = threading.current_thread()
    except (peewee.DatabaseError, sqlite3.DatabaseError) as error:
        raise CrawlerError(f"The database {path} cannot be opened: {error}. It was left as it is.") from None


def open_postgres(url: str) -> None:
    close_database()
    if not (find_spec("psycopg") and find_spec("procrastinate")):
        raise UsageError(
            "PostgreSQL needs browser-crawler[postgres]. In the clone, run ./install.sh or pip install '.[postgres]'."
        )
    import psycopg

    from browser_crawler.store.postgres import Postgres

    db.initialize(Postgres(url))
    try:
        if _is_behind():
            with writing():
                _migrate()
    except psycopg.Error as error:
        raise CrawlerError(
            f"The database {db.database} cannot be opened: {db.server.cause(error)}. It was left as it is. "
            "Use a database of its own, owned by the user in the URL."
        ) from None


def check_database(*, quick: bool = False) -> None:
    """Checks the open database.

    Raises DatabaseAway if the open database takes no writes, or if any part of SQLite's file is damaged.

    A quick check does not compare the indexes with their tables.
    """
    check = "quick_check" if quick else "integrity_check"
    if not on_postgres() and (verdict := db.execute_sql(f"PRAGMA {check}(1)").fetchone()[0]) != "ok":
        raise damaged(db.database, verdict.splitlines()[-1])
    with writing():
        db.execute_sql("UPDATE schema_migration SET name = name")


def erase_deleted() -> None:
    """Rewrites SQLite's files, in which deleted and overwritten rows can otherwise still be read."""
    if not on_postgres():
        db.execute_sql("VACUUM")
        db.execute_sql("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()


def close_database() -> None:
    global _reads_at_once
    _reads_at_once = None
    if db.obj is not None:
        if on_postgres():
            db.shut()
        _thread.submit(db.close).result()
        db.close()


def on_postgres() -> bool:
    return isinstance(db.obj, peewee.PostgresqlDatabase)


def writing() -> AbstractContextManager[Any]:
    """Opens a transaction that reads and then writes. These run one at a time, among all that share the database.

    SQLite's lock is taken at once, because a later upgrade would not wait.
    """
    return db.atomic() if on_postgres() else db.atomic("IMMEDIATE")  # type: ignore[no-any-return]


def execute_many(statement: str, rows: Iterable[Sequence[Any]]) -> None:
    """Runs one statement for each row. `?` marks the values."""
    if on_postgres():
        db.execute_many(statement.replace("?", db.param), rows)
    else:
        db.cursor().executemany(statement, rows)


def select_among(statement: str, among: Collection[str], *before: str) -> list[Any]:
    """Returns a query's rows. `?` marks the values `before`, and `{}` the list of those `among`."""
    marked = statement.format(", ".join("?" * len(among))).replace("?", db.param)
    return list(db.execute_sql(marked, [*before, *among]).fetchall())


async def run_in_db_thread(query: Callable[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
    """Run a store function off the event loop. It is finished even if the caller is cancelled.

    It is run again if the server restarts under it, so running it twice must do no harm.
    """
    work = partial(retry_transaction, partial(query, *args, **kwargs))
    return await asyncio.shield(asyncio.wrap_future(_thread.submit(copy_context().run, work)))


async def look_up(query: Callable[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
    """Run a store function that reads one row by its key.

    In the database thread, it would wait for whatever is being stored. So it runs on the spot where that is safe.
    """
    if threading.current_thread() is _reads_at_once:
        return query(*args, **kwargs)
    return await run_in_db_thread(query, *args, **kwargs)


def _is_behind() -> bool:
    shipped = {file.stem for file in MIGRATIONS.glob("[0-9]*.py")}
    applied = set()
    if db.table_exists("schema_migration"):
        applied = {name for (name,) in db.execute_sql("SELECT name FROM schema_migration")}
    if applied - shipped:
        raise UsageError(f"The database {db.database} was written by a newer browser-crawler. Upgrade to open it.")
    return applied != shipped


def _migrate() -> None:
    from playhouse.migrations import Runner

    Runner(db.obj, glob.escape(str(MIGRATIONS))).up()
