"""Crawl many slow sources through the queue with 1, 2 and 4 workers, then once more with a worker killed and
PostgreSQL restarted. Prints the tables of docs/benchmarks.md, and exits 1 if anything was lost or doubled.

    python bench/workers.py [--sources 500] [--workers 1 2 4]

It starts a PostgreSQL of its own, with the default settings and pg_stat_statements.
"""

import argparse
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, closing
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from browser_crawler.clock import utc_now
from browser_crawler.config.workspace import Workspace
from browser_crawler.model.items import Item
from browser_crawler.model.results import Result
from browser_crawler.scheduler.logs import log_file
from browser_crawler.store.database import close_database, open_postgres
from browser_crawler.store.items import save_items
from browser_crawler.store.runs import record_run
from tests.command import bc_command
from tests.crawling import api
from tests.postgres import Cluster, programs
from tests.website import Website

SITES, ITEMS, DELAY = 20, 30, 1.5
LONGEST_RUN = 600
STATEMENTS = "SELECT sum(calls) FROM pg_stat_statements WHERE query !~ 'pg_stat|bench'"
UNFINISHED = "SELECT /* bench */ count(*) < %s OR EXISTS (TABLE procrastinate_jobs) FROM source_state"
SPAN = "SELECT date_part('epoch', max(started + seconds * interval '1s') - min(started)) FROM run"
COUNTS = """SELECT /* bench */ (SELECT count(*) FROM run), (SELECT count(*) FROM run WHERE outcome != 'ok'),
    (SELECT count(DISTINCT source) FROM run), (SELECT count(*) FROM item),
    (SELECT count(DISTINCT (source, url)) FROM item), (SELECT count(*) FROM procrastinate_jobs)"""


def slow_list(hit):
    time.sleep(DELAY)
    name = hit.query["source"]
    rows = [{"id": n, "title": f"Python story {n} of {name}", "url": f"/{name}/{n}"} for n in range(ITEMS)]
    return {"items": rows}


class Trial:
    def __init__(self, cluster, sources, stack):
        self.cluster, self.sources, self.url, self.stack = cluster, sources, cluster.create(), stack
        self.workspace = Workspace(Path(stack.enter_context(tempfile.TemporaryDirectory())))
        self.sites = [stack.enter_context(closing(Website())) for _ in range(SITES)]
        for site in self.sites:
            site["/"] = slow_list
        self.workspace.sources.mkdir()
        names = [f"s{number}" for number in range(sources)]
        for number, name in enumerate(names):
            address = self.sites[number % SITES].url(f"/?source={name}")
            (self.workspace.sources / f"{name}.toml").write_text(f"delay = 0.1\n{api(address)}")
        self.workspace.settings_file.write_text(f'sources = {names}\ndatabase = "{self.url}"')
        cluster.sql("CREATE EXTENSION pg_stat_statements", self.url)

    def ask(self, query):
        return self.cluster.sql(query, self.url)[0]

    def start(self, *arguments):
        process = subprocess.Popen(bc_command(self.workspace, *arguments), stderr=subprocess.DEVNULL)
        self.stack.callback(process.wait)
        self.stack.callback(process.terminate)
        return process

    def wait_for(self, query):
        give_up = time.monotonic() + LONGEST_RUN
        while not self.ask(f"SELECT /* bench */ {query}")[0]:
            if time.monotonic() > give_up:
                sys.exit(f"Gave up waiting for: {query}\n{log_file(self.workspace).read_text()[-3000:]}")
            time.sleep(0.25)

    def server_seconds(self):
        """The postmaster's time includes that of the backends that have ended."""
        server = psutil.Process(int((self.cluster.data / "postmaster.pid").read_text().split()[0]))
        total = sum(server.cpu_times()[:4])
        for child in server.children():
            try:
                total += sum(child.cpu_times()[:2])
            except psutil.NoSuchProcess:
                continue
        return total

    def run(self, count, *, chaos):
        import psycopg

        workers = [self.start("worker") for _ in range(count)]
        self.wait_for(f"count(*) = {count} FROM worker")
        self.ask("SELECT pg_stat_statements_reset()")
        cpu = self.server_seconds()
        self.start("run", "--queue")
        notes = self.upset(workers[0]) if chaos else {}
        # One connection, since making one costs the server more than a crawl does.
        with psycopg.connect(self.url, autocommit=True) as watch:
            give_up = time.monotonic() + LONGEST_RUN
            while watch.execute(UNFINISHED, [self.sources]).fetchone()[0] and time.monotonic() < give_up:
                time.sleep(0.5)
        cpu = self.server_seconds() - cpu
        (seconds,) = self.ask(SPAN)
        hits = Counter(hit.query["source"] for site in self.sites for hit in site.hits)
        runs, failed, crawled, items, distinct, tasks = self.ask(COUNTS)
        whole = (runs, crawled, failed, tasks) == (self.sources, self.sources, 0, 0)
        if chaos:
            again = f"SELECT date_part('epoch', max(started)) FROM run WHERE source = ANY('{{{notes['held']}}}')"
            notes["takeover"] = self.ask(again)[0] - notes["killed"]
        return notes | {
            "seconds": seconds,
            "counts": [runs, failed, items, distinct, hits.total()],
            "sound": whole and items == distinct == self.sources * ITEMS,
            "statements": float(self.ask(STATEMENTS)[0]) / runs,
            "cpu": 1000 * cpu / runs,
        }

    def taken_over(self):
        """Waits until the log has named some sources, and no more for a second."""
        before, give_up = set(), time.monotonic() + LONGEST_RUN
        while time.monotonic() < give_up:
            named = set(re.findall(r"(\w+): its worker has gone", log_file(self.workspace).read_text()))
            if named and named == before:
                return named
            before = named
            time.sleep(1)
        sys.exit("Nothing was taken over.")

    def upset(self, victim):
        self.wait_for(f"count(*) >= {self.sources // 5} FROM run")
        victim.kill()
        killed = time.time()
        self.wait_for(f"count(*) >= {self.sources * 3 // 5} FROM run")
        held = self.taken_over()
        self.cluster.stop("immediate")
        time.sleep(5)
        self.cluster.start()
        return {"killed": killed, "held": ",".join(held)}


def writing_milliseconds(cluster, crawls=200):
    """A crawl's two transactions, with nobody to wait for: at least as long as it holds the write lock."""
    open_postgres(cluster.create())
    began = time.monotonic()
    for name in map(str, range(crawls)):
        items = [Item(name, str(n), "Story", f"https://example.com/{name}/{n}", category="ai") for n in range(ITEMS)]
        save_items(zip(items, range(ITEMS), strict=True), utc_now())
        record_run(Result(name), name, utc_now(), 1)
    close_database()
    return 1000 * (time.monotonic() - began) / crawls


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--sources", type=int, default=500)
    parser.add_argument("--workers", type=int, nargs="*", default=[1, 2, 4], help="With none, only the last run.")
    options = parser.parse_args()
    if options.workers and max(options.workers) < 2:
        parser.error("the last run kills a worker, so it needs at least 2")
    if not programs():
        sys.exit("Install PostgreSQL's server and the `postgres` extra first.")
    results = {}
    row("Workers", "Seconds", "Crawls/s", "Crawls recorded", "Failed", "Items", "Distinct items", "Requests")
    print("|---" * 8 + "|")
    with closing(Cluster("shared_preload_libraries = 'pg_stat_statements'")) as cluster:
        for count, chaos in [*((count, False) for count in options.workers), (max(options.workers, default=4), True)]:
            with ExitStack() as stack:
                result = results[count, chaos] = Trial(cluster, options.sources, stack).run(count, chaos=chaos)
            label = f"{count}, one killed, database restarted" if chaos else count
            rate = options.sources / result["seconds"]
            row(label, f"{result['seconds']:.0f}", f"{rate:.1f}", *(f"{each:,}" for each in result["counts"]))
        writing = writing_milliseconds(cluster)
    held = result["held"].count(",") + 1
    print(f"\nThe last of the killed worker's {held} crawls began again after {result['takeover']:.0f} s.\n")
    row("Workers", "Statements per crawl", "Server CPU per crawl")
    print("|---" * 3 + "|")
    for count in options.workers:
        result = results[count, False]
        row(count, f"{result['statements']:.0f}", f"{result['cpu']:.1f} ms")
    print(f"\nA crawl's transactions take {writing:.1f} ms.")
    sys.exit(0 if all(result["sound"] for result in results.values()) else "Something was lost or doubled.")


if __name__ == "__main__":
    main()
