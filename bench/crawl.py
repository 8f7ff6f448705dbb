"""`bc crawl` against plain Scrapy, scrapy-playwright, Crawlee and crawl4ai: whole processes, in turn, on loopback.

python bench/crawl.py [--runs 3] [--slow-runs 1] [--rows html api varied script site] [--chart docs/images/speed.svg]

The first run installs the peers into bench/peers/.venv, or into the folder that --peers names.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import median
from typing import NamedTuple

import psutil
from chart import draw
from docs_site import is_main_text
from list_site import ITEMS
from processes import TreeWatch, machine

from browser_crawler.browser.find import find_chromium

HERE = Path(__file__).resolve().parent
PEERS = HERE / "peers"
OURS = "bc crawl"
_MOST_STOLEN, _TRIES = 0.02, 20


class Peer(NamedTuple):
    script: str
    has_browser: bool


TOOLS = {
    "plain Scrapy": Peer("with_scrapy.py", False),
    "scrapy-playwright": Peer("with_scrapy.py", True),
    "Crawlee": Peer("with_crawlee.py", True),
    "crawl4ai, HTTP": Peer("with_crawl4ai.py", False),
    "crawl4ai, browser": Peer("with_crawl4ai.py", True),
}


class Row(NamedTuple):
    title: str
    pages: int
    scaled_from: int  # The smaller of the two sizes that show how the cost grows.
    peers: tuple[str, ...]
    source: str


_LIST = '[[routes]]\nurl = "ORIGIN/KIND?page={page}"\npages = PAGES\n'
_HTML = 'items = ".item"\nfields = { id = "@data-id", title = "a.title", url = "a.title@href", score = ".score" }'
_JSON = 'format = "json"\nitems = "items"\nfields = { id = "id", title = "title", url = "url", score = "score" }'
_SITE = """kind = "data"
[[routes]]
url = "ORIGIN/docs/PAGES/0"
via = "request"
follow = "a"
pages = PAGES
fields = { text = { type = "markdown" } }"""
ROWS = {
    "html": Row("HTML lists by request", 2000, 200, ("plain Scrapy",), f'{_LIST}via = "request"\n{_HTML}'),
    "api": Row("JSON lists by request", 2000, 200, ("plain Scrapy",), f'{_LIST}via = "request"\n{_JSON}'),
    "varied": Row("JSON lists with varied titles", 2000, 200, ("plain Scrapy",), f'{_LIST}via = "request"\n{_JSON}'),
    "script": Row("Lists drawn by script", 200, 100, ("scrapy-playwright", "Crawlee"), _LIST + _HTML),
    "site": Row("A site to Markdown", 1000, 100, ("crawl4ai, HTTP", "crawl4ai, browser"), _SITE),
}


def peers_python(folder):
    python = folder / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    subprocess.run([python, "-m", "pip", "install", "--quiet", "-r", PEERS / "requirements.txt"], check=True)
    return python


class Bench:
    def __init__(self, origin, python):
        self._origin, self._python = origin, python

    def measure(self, tool, kind, pages, *, weigh=False):
        """Seconds, and peak MB if it is to `weigh`. Reading a tree's memory takes time from it on a small machine.

        A virtual machine is not idle while its host gives the processor to others, so such a run is made again.
        """
        for _ in range(_TRIES):
            before = stolen_seconds()
            seconds, peak = self._run(tool, kind, pages, weigh)
            if (share := (stolen_seconds() - before) / seconds / psutil.cpu_count()) <= _MOST_STOLEN:
                return seconds, peak
            print(f"  the host took {share:.0%} of the processor, so this run does not count", file=sys.stderr)
        sys.exit("The machine is not idle.")

    def _run(self, tool, kind, pages, weigh):
        with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as log:
            crawl, show = self._commands(tool, kind, pages, Path(folder))
            started = time.perf_counter()
            process = subprocess.Popen(crawl, cwd=folder, stdout=log, stderr=log)
            watch = TreeWatch(process.pid, every=0.2) if weigh else None
            process.wait()
            seconds = time.perf_counter() - started
            lines = subprocess.run(show, cwd=folder, capture_output=True, check=False).stdout.splitlines()
            got, wanted = count_good(kind, map(json.loads, lines)), pages if kind == "site" else pages * ITEMS
            if process.returncode or got != wanted:
                log.seek(0)
                sys.exit(f"{tool} got {got} of {wanted} items on {kind}:\n{log.read()[-3000:]}")
        peak = max(size for _, size in watch.samples) if watch else None
        size = f"{peak:7.0f} MB" if peak else ""
        print(f"{kind:<7}{pages:>5} pages  {tool:<18}{seconds:7.2f} s{size}", file=sys.stderr)
        return seconds, peak

    def _commands(self, tool, kind, pages, folder):
        """The command that is timed, and one that prints what it got."""
        if tool == OURS:
            source = (
                ROWS[kind].source.replace("KIND", kind).replace("PAGES", str(pages)).replace("ORIGIN", self._origin)
            )
            (folder / "sources").mkdir()
            (folder / "sources" / "bench.toml").write_text(f"delay = 0\nconcurrency = 8\n{source}")
            bc = [sys.executable, "-m", "browser_crawler", "--home", folder]
            return [*bc, "crawl", "bench"], [*bc, "export", "--source", "bench"]
        chromium = [find_chromium(None, headed=False)] if TOOLS[tool].has_browser else []
        show = [sys.executable, "-c", "print(open('items.jsonl').read(), end='')"]
        return [
            self._python,
            PEERS / TOOLS[tool].script,
            kind,
            self._origin,
            str(pages),
            "items.jsonl",
            *chromium,
        ], show


def stolen_seconds():
    return getattr(psutil.cpu_times(), "steal", 0)


def count_good(kind, items):
    if kind == "site":
        return len({item["url"] for item in items if is_main_text(item["text"], item["url"])})
    return len({str(item["id"]) for item in items if item["title"] and item["url"]})


def compare(bench, options):
    """Prints the table of times, and returns them by the row's name and the tool."""
    times = defaultdict(list)
    for run in range(options.runs):
        for kind in options.rows:
            pages = options.pages or ROWS[kind].pages
            for tool in (OURS, *(() if options.only_ours else ROWS[kind].peers)):
                is_slow = tool != OURS and (TOOLS[tool].has_browser or kind == "site")
                if not (is_slow and run >= options.slow_runs):
                    times[f"{ROWS[kind].title}, {pages:,} pages", tool].append(bench.measure(tool, kind, pages)[0])
    seconds = {case: median(runs) for case, runs in times.items()}
    print("| Work | Tool | Runs | Seconds | Range | Time against `bc crawl` |\n|---|---|--:|--:|--:|--:|")
    for (work, tool), runs in times.items():
        spread, ratio = f"{min(runs):.1f}-{max(runs):.1f}", seconds[work, tool] / seconds[work, OURS]
        name = work if tool == OURS else ""
        print(f"| {name} | {tool} | {len(runs)} | {seconds[work, tool]:.1f} | {spread} | {ratio:.2f}× |", flush=True)
    return seconds


def scale(bench, options):
    print("\n| Work | Pages | Seconds | Growth | Peak MB | Growth |\n|---|--:|--:|--:|--:|--:|")
    for kind in options.rows:
        few = options.pages or ROWS[kind].scaled_from
        (short, small), (long, large) = (bench.measure(OURS, kind, pages, weigh=True) for pages in (few, few * 10))
        took, held = (
            f"{short:.1f}, {long:.1f} | {long / short:.1f}×",
            f"{small:.0f}, {large:.0f} | {large / small:.2f}×",
        )
        print(f"| {ROWS[kind].title} | {few:,} and {few * 10:,} | {took} | {held} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--runs", type=int, default=3, help="0 leaves out the comparison")
    parser.add_argument("--slow-runs", type=int, default=1, help="of crawl4ai and of the peers with a browser")
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=list(ROWS))
    parser.add_argument("--pages", type=int, help="instead of each row's own number")
    parser.add_argument("--peers", type=Path, default=PEERS / ".venv", help="the peers' virtual environment")
    parser.add_argument("--only-ours", action="store_true", help="leave the peers out")
    parser.add_argument("--no-scale", action="store_true", help="leave out the runs with ten times the pages")
    parser.add_argument("--chart", type=Path, help="write the times as an SVG chart")
    options = parser.parse_args()
    python = peers_python(options.peers.resolve()) if options.runs and not options.only_ours else None
    with subprocess.Popen([sys.executable, HERE / "list_site.py"], stdout=subprocess.PIPE, text=True) as site:
        try:
            bench = Bench(f"http://127.0.0.1:{site.stdout.readline().strip()}", python)
            print(f"{machine()}\n")
            if options.runs:
                seconds = compare(bench, options)
                if options.chart:
                    options.chart.write_text(draw("Seconds to crawl", seconds, OURS), "utf-8")
            if not options.no_scale:
                scale(bench, options)
        finally:
            site.terminate()


if __name__ == "__main__":
    main()
