"""Importing or using the library changes nothing in the program that does so."""

import ast
import json
import signal
import subprocess
import sys
import threading
from pathlib import Path

import psutil

import browser_crawler
from tests.crawling import api, entries, listing, route, write_source

HOST = """
import asyncio, gc, json, logging, os, signal, sys, warnings

def state():
    os.umask(mask := os.umask(0))
    loggers = [logging.root, *map(logging.getLogger, ["asyncio", "apprise", "browser_crawler"])]
    return {
        "logging": [(each.level, each.propagate, [*each.handlers]) for each in loggers],
        "signals": [signal.getsignal(number) for number in signal.valid_signals()],
        "environment": dict(os.environ),
        "umask": mask,
        "warnings": list(warnings.filters),
        "loop": (asyncio.get_event_loop_policy(), asyncio.get_event_loop()),
        "gc": (gc.isenabled(), gc.get_threshold(), gc.get_freeze_count()),
        "cwd": os.getcwd(),
        "imports": (list(sys.path), list(sys.meta_path)),
        "streams": (sys.stdout, sys.stdout.errors, sys.stderr, sys.excepthook),
    }

asyncio.set_event_loop(asyncio.new_event_loop())
before = state()
import browser_crawler
light = not {"playwright", "peewee", "pydantic"} & set(sys.modules)
results = [browser_crawler.crawl(name, sys.argv[1]) for name in ("news", "feed")]
changed = {key: repr(value) for key, value in state().items() if value != before[key]}

import peewee
own = peewee.PostgresqlDatabase(os.environ["BC_DATABASE"]).execute_sql("SELECT count(*) FROM item").fetchone()[0]
print(json.dumps([light, [result.outcome for result in results], changed, own]))
"""

INTERRUPTED = """
import signal, sys, browser_crawler
signal.signal(signal.SIGINT, signal.default_int_handler)  # A test run in the background inherits it as ignored.
try:
    browser_crawler.crawl("news", sys.argv[1])
except KeyboardInterrupt:
    print("stopped", flush=True)
    input()
"""


def test_the_host_keeps_its_state_and_its_own_peewee_on_postgresql(workspace, site, postgres):
    site["/list"] = listing()
    site["/feed"] = '<?xml version="1.0"?><rss></rss>'
    write_source(workspace, route(site.url("/list")))
    write_source(workspace, route(site.url("/feed"), via="request"), "feed")  # XML read as HTML makes bs4 warn.
    done = subprocess.run([sys.executable, "-c", HOST, workspace.home], capture_output=True, text=True)
    assert done.stderr == ""
    assert json.loads(done.stdout) == [True, ["ok", "broken"], {}, 3]


def test_ctrl_c_reaches_the_host_after_the_browser_has_closed(workspace, site):
    asked, released = threading.Event(), threading.Event()

    def slow(*_):
        asked.set()
        released.wait(60)
        return entries()

    site["/list"] = slow
    write_source(workspace, api(site.url("/list")))
    command = [sys.executable, "-c", INTERRUPTED, workspace.home]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as host:
        try:
            assert asked.wait(60)
            host.send_signal(signal.SIGINT)
            assert host.stdout.readline() == "stopped\n"
            assert psutil.Process(host.pid).children() == []
        finally:
            released.set()
            host.kill()


def test_the_exports_match_their_type_stub():
    from browser_crawler.crawling import engine

    stub = ast.parse(Path(browser_crawler.__file__).with_suffix(".pyi").read_text("utf-8"))
    typed = {alias.name: node.module for node in stub.body if isinstance(node, ast.ImportFrom) for alias in node.names}
    assert typed == {name: getattr(browser_crawler, name).__module__ for name in browser_crawler.__all__}
    assert engine.Engine and callable(browser_crawler.crawl)
