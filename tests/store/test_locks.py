import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from browser_crawler.store.database import db, writing
from browser_crawler.store.locks import try_lock
from browser_crawler.store.models import NextRequest

HOLD = """
import pathlib, sys
from browser_crawler.store.database import open_database
from browser_crawler.store.locks import try_lock
from browser_crawler.config.workspace import Workspace

open_database(Workspace(pathlib.Path(sys.argv[1])))
with try_lock("a") as held:
    print(held, flush=True)
    input()
"""


def is_free(name):
    with try_lock(name) as held:
        return held


def test_a_lock_is_not_given_twice_within_a_process(database):
    with try_lock("a") as held, ThreadPoolExecutor() as threads:
        assert (held, is_free("a"), threads.submit(is_free, "a").result(), is_free("b")) == (True, False, False, True)
    assert is_free("a")


def test_a_killed_process_leaves_no_lock(database, workspace):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HOLD, workspace.home], **pipes) as other:
        assert (other.stdout.readline().strip(), is_free("a")) == (b"True", False)
        other.kill()
    while not is_free("a"):
        time.sleep(0.02)


def test_transactions_that_read_and_then_write_take_turns(database):
    def count():
        with db.connection_context():
            for _ in range(25):
                with writing():
                    NextRequest.update(next_at=NextRequest.get().next_at + 1).execute()

    NextRequest.create(host="h", next_at=0)
    with ThreadPoolExecutor() as threads:
        for counting in [threads.submit(count) for _ in range(4)]:
            counting.result()
    assert NextRequest.get().next_at == 100
