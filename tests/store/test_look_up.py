"""A look-up skips the database thread only where it cannot wait, and leaves no connection behind."""

import asyncio
import sqlite3
import threading
from contextlib import closing

from browser_crawler.store.database import close_database, look_up, open_sqlite


def answering_thread():
    return asyncio.run(look_up(threading.current_thread)).name


def test_only_the_thread_that_opened_a_file_in_wal_mode_answers_by_itself(tmp_path):
    path, elsewhere = tmp_path / "bc.db", []
    try:
        open_sqlite(path)
        other = threading.Thread(target=lambda: elsewhere.append(answering_thread()))
        other.start()
        other.join()
        assert (answering_thread(), elsewhere) == (threading.current_thread().name, ["database_0"])
        close_database()
        with closing(sqlite3.connect(path)) as restored:  # As a backup made by VACUUM INTO is.
            restored.execute("PRAGMA journal_mode=delete")
        open_sqlite(path)
        assert answering_thread() == "database_0"
    finally:
        close_database()
