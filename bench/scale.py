"""How whole commands slow down as a workspace grows: `python bench/scale.py` prints tables of docs/benchmarks.md."""

import argparse
import json
import random
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from browser_crawler.clock import utc_now
from browser_crawler.config.workspace import Workspace
from browser_crawler.model.items import Item
from browser_crawler.model.results import Result
from browser_crawler.pipeline.classify import CATEGORIES
from browser_crawler.store.database import close_database, open_database
from browser_crawler.store.items import save_items
from browser_crawler.store.models import SourceState, StoredEdition, Story
from browser_crawler.store.runs import record_run

SIZES = (50_000, 500_000)
FRESH = 6_000
DAYS = 100
SOURCE_FILES = 1_000
ENGLISH = "python rust release compiler database browser model open source faster small network why how new the of"
CHINESE = "开源 数据库 模型 发布 前端 性能 优化 实践 如何 一个 我们 工具 设计 系统 的 在"
RARE = "爬虫"
SOURCE = """\
delay = 0
proxy = "none"
[[routes]]
url = "http://127.0.0.1:{port}/"
via = "request"
format = "json"
items = "@"
fields = {{ title = "title", url = "url" }}
"""


class ListPage(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        body = json.dumps([{"title": f"Story {n}", "url": f"/{n}"} for n in range(30)]).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass


def items(numbers: range, growth: int = 0) -> Iterator[tuple[Item, int]]:
    """A third are in Chinese, two thirds have a summary, and the rare word is in ten of the oldest."""
    for n in numbers:
        words, gap = (CHINESE.split(), "") if n % 3 == 0 else (ENGLISH.split(), " ")
        pick = random.Random(n).choices
        item = Item(
            source=f"site{n % 7}",
            id=str(n),
            title=gap.join(pick(words, k=9)) + (RARE if n in range(FRESH, FRESH + 10 * DAYS, DAYS) else ""),
            url=f"https://example.com/{n}",
            summary=gap.join(pick(words, k=25)) if n // 3 % 3 else None,
            score=n * 7919 % 1000 + growth * (n % 50),
            comments=n % 90,
            discussion=f"https://example.org/thread/{n}",
            category=CATEGORIES[n % len(CATEGORIES)],
        )
        yield item, n % 20 + 1


def new_workspace(home: Path, sources: dict[str, str]) -> Workspace:
    """Its sources have just been crawled. Its database is left open."""
    workspace = Workspace(home)
    workspace.sources.mkdir(parents=True)
    workspace.settings_file.write_text(f'sources = {list(sources)}\ntimezone = "UTC"\n[digest]\nedition_at = "00:00"')
    open_database(workspace)
    for name, text in sources.items():
        (workspace.sources / f"{name}.toml").write_text(text, "utf-8")
        record_run(Result(name), name, utc_now(), 1)
    return workspace


def stock(count: int) -> None:
    now = utc_now()
    for day in range(DAYS):
        # Within the time that score history is kept, so that housekeeping leaves the store at its full size.
        save_items(items(range(FRESH + day, count, DAYS)), now - timedelta(days=2 + (DAYS - day) / 4))
    Story.update(edition="2000-01-01").execute()
    for growth, hours in enumerate((5, 2, 1)):
        save_items(items(range(FRESH), growth), now - timedelta(hours=hours))


def make_source_due() -> None:
    SourceState.update(last_attempt=utc_now() - timedelta(days=1)).execute()


def make_edition_due() -> None:
    StoredEdition.delete().execute()
    Story.update(edition=None).where(Story.edition > "2000-01-01").execute()


@dataclass(frozen=True)
class Case:
    label: str
    arguments: tuple[str, ...]
    says: str  # Proof that the command did what is being timed.
    before: Callable[[], None] = lambda: None

    def seconds(self, workspace: Workspace) -> float:
        open_database(workspace)
        self.before()
        close_database()
        command = [sys.executable, "-X", "utf8", "-m", "browser_crawler", "--home", str(workspace.home)]
        start = time.perf_counter()
        done = subprocess.run([*command, *self.arguments], capture_output=True, encoding="utf-8")
        seconds = time.perf_counter() - start
        assert not done.returncode and self.says in done.stdout + done.stderr, done
        return seconds


TICK = ("run", "--once")
WARM_UP = Case("", TICK, "")
IDLE = Case("Tick, nothing due", TICK, "Nothing is due")
CASES = (
    IDLE,
    Case("Tick, one source due", TICK, "30 found", make_source_due),
    Case("Tick, the edition due", TICK, "edition:", make_edition_due),
    Case("`bc digest`", ("digest",), "index.html"),
    Case("`bc search python` (common)", ("search", "python"), "newest 50"),
    Case(f"`bc search {RARE}` (ten old items)", ("search", RARE), RARE),
    Case("`bc search zeppelin` (no hit)", ("search", "zeppelin"), "Nothing found"),
)


def compare(heads: list[str], workspaces: list[Workspace], cases: tuple[Case, ...], runs: int) -> None:
    """The two take turns, so that a busy spell of the machine slows both."""
    for workspace in workspaces:
        WARM_UP.seconds(workspace)
    print(f"| Median of {runs} | {' | '.join(heads)} | Ratio |\n|---|---|---|---|")
    for case in cases:
        pairs = [[case.seconds(workspace) for workspace in workspaces] for _ in range(runs)]
        small, large = map(statistics.median, zip(*pairs, strict=True))
        print(f"| {case.label} | {small:.2f} s | {large:.2f} s | {large / small:.1f} |", flush=True)
    print()


def main(folder: Path, runs: int) -> None:
    server = ThreadingHTTPServer(("127.0.0.1", 0), ListPage)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    source, workspaces = SOURCE.format(port=server.server_port), []
    for size in SIZES:
        workspaces.append(new_workspace(folder / f"items-{size}", {"list": source}))
        stock(size)
    compare([f"{size:,} items" for size in SIZES], workspaces, CASES, runs)

    counts = (7, SOURCE_FILES)
    workspaces = [new_workspace(folder / f"files-{n}", {f"s{at}": source for at in range(n)}) for n in counts]
    compare([f"{count:,} source files" for count in counts], workspaces, (IDLE,), runs)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), parser.parse_args().runs)
