"""Turns a documentation site on loopback into Markdown with `bc crawl`, and reports time and memory as it goes.

python bench/whole_site.py [--pages 20000] [--sections 4] [--repeat]
"""

import argparse
import random
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import median

import psutil
from processes import MEGABYTE, TreeWatch, machine, weight

WORDS = ["crawler", "reads", "each", "page", "once", "and", "keeps", "records", "in", "a", "database", "抓取", "页面"]
SOURCE = """kind = "data"
delay = 0
concurrency = 8

[[routes]]
url = "{origin}/docs/0"
via = "request"
follow = "a"
pages = {pages}
fields = {{ title = "h1", text = {{ type = "markdown" }} }}
"""


def page(number, pages, parts):
    """A menu of 40 links, links to five further pages, and sections of 1.2 kB with code and a table."""
    rng = random.Random(number)
    linked = [*range(40), *range(number * 5 + 1, number * 5 + 6)]
    menu = "".join(f'<li><a href="/docs/{n}">Page {n}</a></li>' for n in linked if n < pages)
    sections = "".join(
        f"<h2>Part {part}</h2><p>{' '.join(rng.choices(WORDS, k=90))} <code>bc crawl</code>.</p>"
        f"<p>{' '.join(rng.choices(WORDS, k=70))}.</p><pre><code>def part():\n    return {part}</code></pre>"
        f"<table><tr><th>Name</th><th>Value</th></tr><tr><td>size</td><td>{rng.randrange(99)}</td></tr></table>"
        for part in range(parts)
    )
    main = f"<main><h1>Page {number}</h1>{sections}</main>"
    return f"<!doctype html><title>Docs</title><nav><ul>{menu}</ul></nav>{main}<footer>Sample</footer>".encode()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        number, is_known = self.path.removeprefix("/docs/"), self.headers["If-None-Match"] == '"1"'
        body = page(int(number), self.server.pages, self.server.parts) if number.isdecimal() and not is_known else b""
        self.server.served += number.isdecimal()
        self.send_response(304 if is_known else 200 if body else 404)
        for name, value in {"Content-Type": "text/html; charset=utf-8", "Content-Length": len(body)}.items():
            self.send_header(name, str(value))
        self.send_header("ETag", '"1"')
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def crawl(server, bc):
    server.served, started, own, cpu = 0, time.perf_counter(), [], 0
    process = subprocess.Popen([*bc, "crawl", "docs"], stdout=sys.stderr)
    watch = TreeWatch(process.pid, every=1, mark=lambda: server.served)
    while process.poll() is None:
        with suppress(psutil.Error):
            own.append((server.served, weight(watch.root) / MEGABYTE))
            cpu = sum(watch.root.cpu_times()[:2])
        time.sleep(0.5)
    print(f"\n{server.served:,} requests in {time.perf_counter() - started:.1f} s; Python used {cpu:.1f} s of CPU\n")
    print("| Pages | Python, median MB | All processes, median MB |\n|---|--:|--:|")
    for fifth in range(5):
        low, high = server.pages * fifth // 5, server.pages * (fifth + 1) // 5
        sizes = [[size for at, size in samples if low < at <= high] or [0] for samples in (own, watch.samples)]
        print(f"| {low:,} to {high:,} | {median(sizes[0]):.0f} | {median(sizes[1]):.0f} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--pages", type=int, default=20_000)
    parser.add_argument("--sections", type=int, default=4, help="on each page")
    parser.add_argument("--repeat", action="store_true", help="crawl again, with every page unchanged")
    options = parser.parse_args()
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server, tempfile.TemporaryDirectory() as home:
        server.pages, server.parts = options.pages, options.sections
        threading.Thread(target=server.serve_forever, daemon=True).start()
        (Path(home) / "sources").mkdir()
        source = SOURCE.format(origin=f"http://127.0.0.1:{server.server_port}", pages=options.pages)
        (Path(home) / "sources" / "docs.toml").write_text(source)
        bc = [sys.executable, "-m", "browser_crawler", "--home", home]
        print(machine())
        for _ in range(1 + options.repeat):
            crawl(server, bc)
        with subprocess.Popen([*bc, "export", "--source", "docs"], stdout=subprocess.PIPE) as export:
            whole = sum(b"## Part 0" in line and b"    return 0" in line for line in export.stdout)
        server.shutdown()
    if whole != options.pages:
        sys.exit(f"Only {whole:,} of {options.pages:,} pages were stored whole.")


if __name__ == "__main__":
    main()
