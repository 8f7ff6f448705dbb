"""Records a workspace as a release writes it, on SQLite and on PostgreSQL, for test_upgrade.py.

    python -m tests.upgrade.record VERSION PYTHON

PYTHON is the interpreter of an installation of that release. A recording never changes once it is committed.
"""

import json
import os
import re
import socket
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from functools import partial
from pathlib import Path

from tests.postgres import Cluster, programs
from tests.upgrade.sites import COOKIE, Sites, bc_at
from tests.website import Website

RELEASES = Path(__file__).parent / "releases"
# Pages are left out for their size, and so are files that hold none of the user's data.
_LEFT_OUT = re.compile(r"\.(png|html|lock|log|db|db-wal|db-shm)$|^data/(site|locks|cache)/")
_QUESTIONS = (
    "export",
    "jobs export",
    "digest --date 2026-03-03 --format json",
    "digest --date 2026-03-04 --format json",
)
_USER_FILES = {
    ".env": "TEAM_WEBHOOK=http://@SITE@/open-apis/bot/v2/hook/team\n",
    "bc.toml": """\
language = "zh"
timezone = "Asia/Shanghai"
sources = ["forum", "club", "moved", "board"]

[digest]
title = "早报"
edition_at = "08:00"

[alerts]
after = 1

[push.team]
url = "${TEAM_WEBHOOK}"
send = "editions"

[push.phone]
url = "http://@SITE@/open-apis/bot/v2/hook/phone"
watch = ["OpenSSL"]

[jobs]
keywords = ["Python"]

[jobs.push]
to = ["phone"]

[jobs.backend]
url = "http://@SITE@/backend"
maxTryTime = 1
give_up_after = "12h"
""",
    "sources/forum.toml": """\
title = "Forum"
delay = 0

[[routes]]
url = "http://@SITE@/forum"
format = "json"
items = "@"

[routes.fields]
id = "id"
title = "title"
url = "url"
score = "score"
author = "author"
summary = "summary"
published = "published"
tag = "tag"
""",
    "sources/club.toml": """\
title = "俱乐部"
delay = 0

[[routes]]
url = "http://@SITE@/club"
via = "request"
items = "li"
fields = { title = "a", url = "a@href" }
""",
    "sources/moved.toml": """\
delay = 0

[[routes]]
url = "http://@SITE@/moved"
format = "feed"
""",
    "sources/board.toml": """\
kind = "jobs"
delay = 0

[[routes]]
url = "http://@SITE@/search?q={keyword}"
format = "json"
items = "@"
fields = { id = "id", title = "title", url = "url", company = "company", city = "city", salary = "salary" }

[detail]
via = "request"
fields = { description = "p" }
""",
}


def use_for_two_days(home, site, python):
    """Leaves two editions, an alert, a job in each state and a waiting push. Returns what the release then shows."""
    for name, text in _USER_FILES.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text.replace("@SITE@", f"127.0.0.1:{site.port}"), "utf-8")
    bc = partial(bc_at, python=python)
    sites = Sites(site, day=1, failing={"board_job_3"})
    (home / "cookies.txt").write_text(f"127.0.0.1\tFALSE\t/\tFALSE\t0\tsession\t{COOKIE}\n")
    bc("2026-03-03 08:00", home, "login", "club", "--import", "cookies.txt")
    (home / "cookies.txt").unlink()
    bc("2026-03-03 08:30", home, "run", "--once", status=1)
    sites.day, sites.failing = 2, {"board_job_3", "board_job_5", "team"}
    bc("2026-03-04 09:00", home, "run", "--once", status=1)
    return {question: bc("2026-03-04 09:30", home, *question.split()) for question in _QUESTIONS}


def files_of(home):
    paths = {path.relative_to(home).as_posix(): path for path in sorted(home.rglob("*")) if path.is_file()}
    return {name: path.read_text("utf-8") for name, path in paths.items() if not _LEFT_OUT.search(name)}


def dump_sqlite(home):
    with closing(sqlite3.connect(home / "data/bc.db")) as connection:
        return "\n".join(connection.iterdump()) + "\n"


def dump_postgres(url):
    dump = subprocess.check_output([programs() / "pg_dump", "--inserts", "--no-owner", url], encoding="utf-8")
    # Comments, psql's own commands and session settings differ between versions of the server.
    return "".join(line for line in dump.splitlines(True) if not re.match(r"--|\\|SET |SELECT .*set_config|$", line))


def record(version, python, scratch, site, cluster):
    def save(name, text):
        for real, placeholder in ((str(home), "@HOME@"), (f"127.0.0.1:{site.port}", "@SITE@")):
            text = text.replace(real, placeholder)
        (RELEASES / version).mkdir(parents=True, exist_ok=True)
        (RELEASES / version / name).write_text(text.replace(f"'{socket.gethostname()}", "'laptop"), "utf-8")

    home = scratch / "home"
    shown = use_for_two_days(home, site, python)
    save("shown.json", json.dumps(shown, ensure_ascii=False, indent=0) + "\n")
    save("files.json", json.dumps(files_of(home), ensure_ascii=False, indent=0) + "\n")
    save("sqlite.sql", dump_sqlite(home))

    first = home.rename(scratch / "first")
    os.environ["BC_DATABASE"] = url = cluster.create("")
    assert use_for_two_days(home, site, python) == shown, "One record of what is shown must serve both databases."
    assert files_of(home).keys() == files_of(first).keys(), "One record of the files must serve both databases."
    save("postgresql.sql", dump_postgres(url))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, closing(Website()) as website, closing(Cluster()) as server:
        record(sys.argv[1], Path(sys.argv[2]).absolute(), Path(folder).resolve(), website, server)
