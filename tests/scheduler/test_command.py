import signal
import subprocess
import sys
from contextlib import contextmanager, suppress

import psutil
import pytest

from browser_crawler.scheduler.logs import log_file
from tests.command import bc, bc_command
from tests.crawling import api, entries, write_source
from tests.scheduler.conftest import configure, until


@contextmanager
def started(workspace, *arguments):
    with subprocess.Popen(bc_command(workspace, *arguments), stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


async def test_the_second_run_skips_a_killed_one_leaves_no_lock_and_an_idle_one_is_light(workspace, site):
    site["/"] = site.hang
    write_source(workspace, f"timeout = 600\n{api(site.url())}")
    configure(workspace, "news")
    with started(workspace, "run", "--once") as first:
        await until(lambda: site.hits)
        second = bc(workspace, "run", "--once")
        assert (second.returncode, "Skipped: another run" in second.stderr, len(site.hits)) == (0, True, 1)
        for process in [psutil.Process(first.pid), *psutil.Process(first.pid).children(recursive=True)]:
            with suppress(psutil.Error):
                process.kill()
    site["/"] = entries()
    third = bc(workspace, "run", "--once")
    assert (third.returncode, "news: ok; 3 found, 3 new" in third.stderr) == (0, True)

    (workspace.data / "timetable.json").unlink()
    idle = bc(workspace, "run", "--once", env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in idle.stderr.splitlines()}
    assert "Nothing is due" in idle.stderr
    assert imported & {"playwright", "bs4", "jinja2", "peewee", "psycopg.pq", "procrastinate"} == {"peewee"}


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGTERM to send")
async def test_the_daemon_stops_cleanly_in_mid_crawl_and_a_second_one_skips(workspace, site):
    site["/"] = site.hang
    write_source(workspace, f"timeout = 600\n{api(site.url())}")
    configure(workspace, "news")
    with started(workspace, "run") as daemon:
        await until(lambda: site.hits)
        assert "Skipped: another `bc run`" in bc(workspace, "run").stderr
        children = psutil.Process(daemon.pid).children()
        daemon.send_signal(signal.SIGTERM)
        said = daemon.communicate(timeout=120)[1]
    assert (daemon.returncode, "Stopped" in said, "ERROR" in said) == (0, True, False)
    assert children
    assert not any(child.is_running() for child in children)


def test_without_a_console_bad_settings_are_in_the_log(workspace):
    workspace.settings_file.write_text("sources = []\n[housekeeping]\nraw = 30")
    as_pythonw = "import sys; sys.stdout = sys.stderr = None; from browser_crawler.cli import main; main()"
    done = subprocess.run([sys.executable, "-c", as_pythonw, "--home", workspace.home, "run", "--once"])
    assert done.returncode == 2
    assert "housekeeping.raw: '30' is not a length of time" in log_file(workspace).read_text("utf-8")
