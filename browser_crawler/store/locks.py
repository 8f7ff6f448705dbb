"""Locks between processes. The operating system or the database server holds them, so a killed process leaves none."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from hashlib import sha256
from pathlib import Path

from filelock import FileLock, Timeout

from browser_crawler.store.database import db, on_postgres

RUN_LOCK = "run"


def try_lock(name: str) -> AbstractContextManager[bool]:
    """Tries to take a lock among all that share the database, and yields whether it did. It does not wait.

    It raises DatabaseAway rather than wait for a server, since it is called on event loops: see `await_database`.
    """
    return db.locks.try_lock(name) if on_postgres() else try_local_lock(Path(db.database).parent, name)


@contextmanager
def try_local_lock(folder: Path, name: str) -> Iterator[bool]:
    """Tries to take a lock on this machine only, for work on a folder's files."""
    (folder / "locks").mkdir(parents=True, exist_ok=True)
    path = folder / "locks" / f"{sha256(name.encode()).hexdigest()[:20]}.lock"
    lock = FileLock(path, blocking=False, thread_local=False)
    try:
        lock.acquire()
    except Timeout:
        held = False
    else:
        held = True
    try:
        yield held
    finally:
        if held:
            lock.release()


def await_database() -> None:
    """Waits out a restart of the server, after which a lock can be tried at once."""
    if on_postgres():
        db.execute_sql("SELECT 1")
        db.locks.await_head_start()
