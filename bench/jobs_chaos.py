"""Whether jobs survive a failing back end, two processes at once and `kill -9`: `python bench/jobs_chaos.py`.

Two lanes run `bc jobs crawl` and `bc jobs push` against a loopback board and the example back end, and each process
is killed at a random moment. That goes on until nothing is left to do. Then board, database, back end and archive
are compared.
"""

import argparse
import json
import random
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from browser_crawler.config.workspace import Workspace
from browser_crawler.store.database import close_database, open_database
from browser_crawler.store.job_models import JobRecord
from tests.command import bc_command
from tests.crawling import write_source
from tests.jobs.board import Board, configure, disagreements, job, start_backend, stored_jobs
from tests.website import Website


def run(home, count=1000, seed=1, fail=0.3, most_kills=10_000):
    site, backend = Website(), start_backend(fail=fail, seed=seed)
    try:
        keywords = [f"k{n}" for n in range(5)]
        board = Board(site, per_page=20)
        for at, keyword in enumerate(keywords):
            board.show([job(n, company=f"Company {n // 7}") for n in range(at, count, len(keywords))], keyword)
        _be_strict(backend)
        backend.late_seconds = 1.2
        workspace = configure(Workspace(home), backend.url, "timeout = 1", f"keywords = {json.dumps(keywords)}")
        write_source(workspace, board.source(""), "board")
        open_database(workspace)
        close_database()
        with ThreadPoolExecutor(2) as lanes:
            work = [lanes.submit(_lane, workspace, backend, count, seed * 2 + n, most_kills // 2) for n in (0, 1)]
            counts = sum((lane.result() for lane in work), Counter())
        # The last process may have been killed between the database and the tree.
        subprocess.run(bc_command(workspace, "jobs", "status"), capture_output=True, check=True)
        return {**counts, **_compare(workspace, board, backend, count)}
    finally:
        site.close()
        backend.shutdown()
        backend.server_close()


def _be_strict(backend):
    """It refuses one job in fifty for good, and notes any job that comes before its company."""
    records, take = backend.records, backend.records.job
    records.too_early = 0

    def strictly(form):
        content = json.loads(form["content"])
        records.too_early += not any(each["name"] == content["company"] for each in records.companies.values())
        return {"code": 422, "msg": "unwanted"} if int(content["id"]) % 50 == 7 else take(form)

    records.job = strictly


def _left(workspace, count):
    """Jobs not yet stored, and records still pending."""
    with closing(sqlite3.connect(workspace.data / "bc.db", timeout=60)) as db:
        [(stored, pending)] = db.execute(
            "SELECT (SELECT COUNT(*) FROM job), (SELECT COUNT(*) FROM job_record WHERE state = 'pending')"
        )
    return count - stored, pending


def _lane(workspace, backend, count, seed, most_kills):
    dice, counts = random.Random(seed), Counter()
    while any(left := _left(workspace, count)):
        command = "crawl" if left[0] and (not left[1] or dice.random() < 0.6) else "push"
        process = psutil.Popen(
            bc_command(workspace, "jobs", command), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
        )
        # Counted in calls, not seconds, so that on any machine it falls in the midst of the work.
        moment = len(backend.calls) + dice.randint(1, max(20, count // 6))
        while process.poll() is None and (len(backend.calls) < moment or counts["kills"] >= most_kills):
            time.sleep(0.005)
        time.sleep(dice.random() / 20)
        counts["processes"] += 1
        if process.poll() is None:
            counts["kills"] += 1
            counts[f"kills of {command}"] += 1
            _kill(process)
        errors = process.communicate()[1].decode()
        assert "Traceback" not in errors and "internal error" not in errors and "locked" not in errors, errors
    return counts


def _kill(process):
    with suppress(psutil.NoSuchProcess):
        children = process.children(recursive=True)
        process.kill()
        for child in children:
            with suppress(psutil.NoSuchProcess):
                child.kill()


def _compare(workspace, board, backend, count):
    open_database(workspace)
    try:
        records, theirs = list(JobRecord.select()), backend.records.jobs | backend.records.companies
        ended = {
            row.file_name for row in records if row.state == "delivered" or (row.state != "pending" and row.reason)
        }
        posts = Counter(form["fileName"] for call, form in backend.calls if call in ("job", "company"))
        return {
            "back-end calls": len(backend.calls),
            "back-end faults": backend.faults.total(),
            "jobs stored": len(stored_jobs()),
            **Counter(f"{row.kind} {row.state}" for row in sorted(records, key=lambda row: (row.kind, row.state))),
            "records sent more than once": sum(times > 1 for times in posts.values()),
            "job pages fetched again": len(board.fetched()) - len(set(board.fetched())),
            "faults": {
                "jobs lost": sum(f"board_job_{n}" not in ended for n in range(count)),
                "records pending or failed without a reason": len(records) - len(ended),
                "records on one side only": len(
                    {row.file_name for row in records if row.state == "delivered"} ^ theirs.keys()
                ),
                "jobs doubled": len(backend.records.jobs) - len({each["id"] for each in backend.records.jobs.values()}),
                "jobs before their company": backend.records.too_early,
                "differences between tree and database": len(disagreements(workspace)),
            },
        }
    finally:
        close_database()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--fail", type=float, default=0.3, help="the share of back-end calls that go wrong")
    given, started = parser.parse_args(), time.monotonic()
    with tempfile.TemporaryDirectory() as home:
        counts = run(Path(home), given.jobs, given.seed, given.fail)
    faults = counts.pop("faults")
    for name, value in {**counts, "seconds": round(time.monotonic() - started), **faults}.items():
        print(f"{name:<45}{value:>6}")
    sys.exit(any(faults.values()))


if __name__ == "__main__":
    main()
