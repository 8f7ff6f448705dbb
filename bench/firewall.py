"""Times a first `bc crawl` of the seven sample sites when V2EX and Reddit never answer."""

import json
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from browser_crawler.clock import utc_now
from browser_crawler.demo.news import news_pages
from browser_crawler.demo.server import serving


def silent_server(stack: ExitStack, *, connects: bool) -> str:
    """Listens, and accepts nothing. Once its queue is full, Linux drops further attempts to connect."""
    server = stack.enter_context(socket.create_server(("127.0.0.1", 0), backlog=128 if connects else 0))
    if not connects:
        stack.enter_context(socket.create_connection(server.getsockname()))
    return f"http://127.0.0.1:{server.getsockname()[1]}"


def first_crawl(*, connects: bool) -> None:
    with ExitStack() as stack:
        home, mirrors = (
            stack.enter_context(TemporaryDirectory()),
            dict(stack.enter_context(serving(news_pages(utc_now())))),
        )
        mirrors |= {
            site: silent_server(stack, connects=connects) for site in mirrors if "v2ex" in site or "reddit" in site
        }
        lines = [f"{json.dumps(site)} = {json.dumps(mirror)}" for site, mirror in mirrors.items()]
        Path(home, "bc.toml").write_text("\n".join(["[mirrors]", *lines]), encoding="utf-8")
        started = time.monotonic()
        done = subprocess.run([sys.executable, "-m", "browser_crawler", "--home", home, "crawl"], check=False)
        kind = "Connects, and never answers" if connects else "Never connects"
        print(f"{kind}: {time.monotonic() - started:.1f} s, exit status {done.returncode}\n", flush=True)


if __name__ == "__main__":
    first_crawl(connects=False)
    first_crawl(connects=True)
