import shutil

import pytest
from procrastinate.manager import JobManager

from browser_crawler.clock import utc_now
from browser_crawler.config.workspace import Workspace
from browser_crawler.errors import Outcome, UsageError
from browser_crawler.model.results import Result
from browser_crawler.scheduler.queue.connector import Connector
from browser_crawler.scheduler.queue.dispatch import Dispatcher
from browser_crawler.scheduler.queue.recovery import TaskRecovery
from browser_crawler.scheduler.queue.schema import MIGRATIONS, prepare_queue
from browser_crawler.scheduler.schedule import Schedule
from browser_crawler.store.database import db
from browser_crawler.store.locks import try_lock
from browser_crawler.store.models import Run
from browser_crawler.store.runs import record_run, source_states
from browser_crawler.store.workers import open_tasks, report_in
from tests.command import bc, json_lines
from tests.crawling import api, write_source
from tests.scheduler.conftest import configure


def dispatch(workspace):
    Dispatcher().queue_due(Schedule(Workspace(workspace.home)), utc_now())
    return [(task.source, task.queue) for task in open_tasks()]


@pytest.fixture
def two(workspace, site, queue):
    write_source(workspace, api(site.url()), "a")
    write_source(workspace, f'queue = "Office"\n{api(site.url())}', "b")
    configure(workspace, "a", "b")


@pytest.mark.parametrize("command", [["worker"], ["run", "--queue", "--once"]])
def test_the_queue_needs_postgresql(workspace, command):
    configure(workspace)
    done = bc(workspace, *command)
    assert (done.returncode, "needs PostgreSQL" in done.stderr) == (2, True)


def test_a_source_waits_once_and_follows_its_settings(workspace, two, caplog):
    assert dispatch(workspace) == dispatch(workspace) == [("a", "default"), ("b", "office")]
    assert "bc worker --queue office" in caplog.text
    configure(workspace, "b", more='[source.b]\nqueue = "home"')
    assert dispatch(workspace) == [("b", "home")]


def test_status_shows_workers_backlog_and_whose_evidence_it_is(workspace, two):
    dispatch(workspace)
    report_in("box:7", ["default"], 8, [], utc_now().replace(year=2999))
    record_run(Result("a", Outcome.BROKEN, message="no rows", evidence="/srv/failures/x"), "A", utc_now(), 1)
    Run.update(machine="box").execute()
    shown = " ".join(bc(workspace, "status", "--open", env={"DISPLAY": "", "BROWSER": "true"}).stdout.split())
    for line in ("box:7 alive default 0 of 8", "office 0 0 1", "bc worker --queue office", "on box, in /srv/failures"):
        assert line in shown
    assert "The evidence is on box." in (workspace.data / "status" / "index.html").read_text("utf-8")
    rows = json_lines(bc(workspace, "status", "--json"))
    assert [(row["task"], row["evidence_elsewhere"]) for row in rows] == [("queued", "box"), ("no worker", None)]


async def test_only_an_abandoned_task_is_taken_over_and_not_for_ever(workspace, two):
    dispatch(workspace)
    manager, recovery = JobManager(Connector()), TaskRecovery()
    worker = await manager.register_worker()
    await manager.fetch_job(["office"], worker)
    with try_lock(open_tasks()[1].lock):
        for deaths in range(3):
            assert (await manager.fetch_job(["default"], worker)).attempts == deaths
            await recovery.check()
            await recovery.check()
    assert [(task.source, task.running, task.deaths) for task in open_tasks()] == [("b", True, 0)]
    assert "3 workers in a row died" in source_states()["a"].message
    assert dispatch(workspace) == [("b", "office")]


def test_a_later_procrastinate_brings_its_migrations_and_an_earlier_one_is_refused(queue, tmp_path):
    later = shutil.copytree(MIGRATIONS, tmp_path / "later")
    (later / "99_01.sql").write_text("ALTER TYPE procrastinate_job_status ADD VALUE '100%'")
    (later / "99_02.sql").write_text("CREATE TABLE added AS SELECT '100%'::procrastinate_job_status")
    prepare_queue(later)
    prepare_queue(later)
    assert db.execute_sql("SELECT * FROM added").fetchall() == [("100%",)]
    with pytest.raises(UsageError, match="newer Procrastinate"):
        prepare_queue()
