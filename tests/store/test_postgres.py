import asyncio
import socket
import subprocess
import sys
from datetime import UTC, datetime

import pytest

from browser_crawler.errors import CrawlerError, UsageError
from browser_crawler.model.items import Item
from browser_crawler.model.results import Result
from browser_crawler.store.database import db, open_database, open_postgres, run_in_db_thread, writing
from browser_crawler.store.items import save_items, search_items
from browser_crawler.store.locks import try_lock
from browser_crawler.store.models import NextRequest, Run
from browser_crawler.store.outages import DatabaseAway, LockLost
from browser_crawler.store.runs import record_run
from tests.postgres import PASSWORD
from tests.scheduler.conftest import until

psycopg = pytest.importorskip("psycopg")
NOW = datetime(2026, 3, 5, tzinfo=UTC)
OUR_SESSIONS = "FROM pg_stat_activity WHERE application_name = 'browser-crawler'"


@pytest.fixture
def opened(postgres, workspace):
    open_database(workspace)
    return postgres


def test_a_bad_address_is_explained_without_its_password(cluster):
    good, secret = cluster.url("postgres"), PASSWORD[5:]
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        for url, told in [
            (good.replace(f":{cluster.port}/", f":{unused.getsockname()[1]}/"), "Check that its server is running"),
            (good.replace("%40", "x"), "password authentication failed"),
            (good.replace("%40", "@"), "write @ as %40"),
            (good.replace("%2F", "/"), "/ as %2F"),
            (good.replace("%40", "%zz"), "% as %25"),
            (cluster.url("absent"), "does not exist"),
            (cluster.create("TEMPLATE template0 ENCODING 'LATIN1'"), "has the encoding LATIN1"),
        ]:
            with pytest.raises(CrawlerError) as refusal:
                open_postgres(url)
            assert (told in str(refusal.value), secret in str(refusal.value)) == (True, False), refusal.value


def test_the_short_scheme_works_and_a_missing_extra_is_named(postgres, workspace, monkeypatch):
    open_postgres(postgres.replace("postgresql://", "postgres://"))
    assert NextRequest.select().count() == 0
    monkeypatch.setitem(sys.modules, "procrastinate", None)
    with pytest.raises(UsageError, match=r"browser-crawler\[postgres\]"):
        open_database(workspace)


def test_several_processes_may_be_the_first(cluster):
    url = cluster.create("")
    script = """if True:
        from browser_crawler.scheduler.queue.schema import prepare_queue
        from browser_crawler.store.database import open_postgres
        print(flush=True); open_postgres(input()); prepare_queue()"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    starts = [subprocess.Popen([sys.executable, "-c", script], **pipes) for _ in range(3)]
    for process in starts:
        process.stdout.readline()
    for process in starts:
        print(url, file=process.stdin, flush=True)
    assert [(process.communicate()[0], process.returncode) for process in starts] == [("", 0)] * 3
    assert cluster.sql("SELECT count(*) FROM procrastinate_jobs, item", url) == [(0,)]


def test_text_is_searched_literally_and_loses_only_its_nuls(opened):
    titles = ["100% Python", "1000 snakes", "a_b\\c", "爬\0虫"]
    save_items([(Item("s", title, title, "https://example.com/", category="ai"), 1) for title in titles], NOW)
    found = [[item.title for item in search_items([word], 9)] for word in ("0% pY", "_b\\", "爬虫")]
    assert found == [["100% Python"], ["a_b\\c"], ["爬虫"]]


async def test_a_transaction_that_is_cut_off_is_run_again_and_a_crawl_counts_once(opened, cluster):
    tries = []

    def book():
        record_run(Result("news"), "News", NOW, 1)
        with writing():
            NextRequest.create(host=f"try {len(tries)}", next_at=0)
            tries.append(tries or cluster.sql(f"SELECT pg_terminate_backend(pid, 5000) {OUR_SESSIONS}"))

    await run_in_db_thread(book)
    assert [turn.host for turn in NextRequest.select()] == ["try 1"]
    assert Run.select().count() == 1


async def test_a_statement_waits_out_a_restart_and_its_lock_is_held_again(opened, cluster, caplog):
    with try_lock("a"):
        cluster.stop("immediate")
        try:
            waiting = asyncio.create_task(run_in_db_thread(NextRequest.create, host="h", next_at=0))
            await until(lambda: "Waiting for it" in caplog.text)
            with pytest.raises(DatabaseAway), try_lock("b"):
                pass
        finally:
            cluster.start()
        await waiting
        assert cluster.sql("SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'") == [(1,)]


async def test_whoever_has_lost_a_lock_can_write_no_more(opened, cluster):
    from browser_crawler.store.advisory import key_of

    with psycopg.connect(opened) as rival, try_lock("a"):
        taking = asyncio.create_task(asyncio.to_thread(rival.execute, f"SELECT pg_advisory_lock({key_of('a')})"))
        await until(lambda: cluster.sql("SELECT 1 FROM pg_locks WHERE NOT granted"))
        cluster.sql(f"SELECT pg_terminate_backend(pid, 5000) {OUR_SESSIONS}")
        await taking
        with pytest.raises(LockLost):
            await run_in_db_thread(NextRequest.create, host="h", next_at=0)
    assert db.execute_sql("SELECT count(*) FROM turn").fetchone() == (0,)


def test_a_process_that_was_frozen_gives_up_its_lock_even_if_that_is_free_again(opened, cluster, monkeypatch):
    monkeypatch.setattr("browser_crawler.store.advisory._TRUSTED_SECONDS", 0)
    with try_lock("a"):
        cluster.sql("SELECT pg_terminate_backend(pid, 5000) FROM pg_locks WHERE locktype = 'advisory'")
        with pytest.raises(LockLost):
            NextRequest.create(host="h", next_at=0)
