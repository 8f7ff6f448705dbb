"""Showing a crawl that the user is waiting for: its progress, its table of outcomes and the pages that it wrote."""

import asyncio
import shlex
import subprocess
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from browser_crawler.api.crawler import BatchReport, Crawler
from browser_crawler.cli.common import print_json, report_delivery, say
from browser_crawler.cli.progress import Progress, show_outcomes
from browser_crawler.cli.startup import collector_paused
from browser_crawler.config.job_paths import page_path
from browser_crawler.config.workspace import Workspace
from browser_crawler.debug.observers import Observers
from browser_crawler.i18n import holds_phrase
from browser_crawler.network.profiles import load_profile
from browser_crawler.signals import run_until_stopped
from browser_crawler.sources.format import Source
from browser_crawler.store.database import run_in_db_thread

if TYPE_CHECKING:
    from browser_crawler.debug.tracing import Tracer
    from browser_crawler.debug.window import DebugWindow
    from browser_crawler.jobs.searches import SearchOptions


def crawl_and_report(
    workspace: Workspace,
    sources: Sequence[Source],
    *,
    as_json: bool,
    route: int | None = None,
    searches: "SearchOptions | None" = None,
    headed: bool = False,
    pause: bool = False,
    trace: bool = False,
) -> None:
    """Crawl, print the outcomes and the digest's path, and exit with 1 if anything failed.

    With `searches`, as from `bc jobs crawl`, it prints the jobs page's path instead and leaves the digest alone.
    """
    _announce(workspace, sources)
    progress = Progress(len(sources))
    tracer = _tracer(workspace, sources) if trace else None
    window = _window(workspace, sources, pause=pause) if headed else None

    async def work() -> tuple[BatchReport, Path]:
        async with Crawler.within(workspace, headed=headed, observer=Observers(progress, tracer, window)) as crawler:
            await asyncio.gather(crawler.start(), asyncio.to_thread(import_module, "browser_crawler.api.digest"))
            from browser_crawler.api.digest import write_digest

            with progress.live if progress.console.is_terminal and not headed else nullcontext():
                report = await crawler.crawl_sources(sources, route=route, searches=searches)
            _print_outcomes(workspace, report, progress, as_json=as_json)
        if searches:
            return report, page_path(workspace)
        with collector_paused():  # After the browser has closed, so that memory never holds both.
            return report, await run_in_db_thread(write_digest, workspace, crawled=sources)

    try:
        report, page = run_until_stopped(work())
    finally:  # A crawl that had to be stopped is one whose trace is wanted.
        for path in tracer.saved if tracer else ():
            say(f"Trace: {path}\n  open it with: {_quoted(sys.executable)} -m playwright show-trace {_quoted(path)}")
    pages = [("Records", path) for path in _record_pages(workspace, sources)]
    if not pages or any(source.kind != "data" for source in sources):
        pages.insert(0, ("Jobs" if searches else "Digest", page))
    for number, (label, path) in enumerate(pages):
        say(f"{label}: {path}") if as_json or number else print(path)
    if report.delivery and not searches:
        say(f"Jobs: {page_path(workspace)}")
    for name, reads in window.fixed.items() if window else ():
        say(f"Fixed: {reads}. This crawl used the file as it was before: run `bc crawl {name}` to store them.")
    if report.delivery:
        report_delivery(report.delivery)
    if report.failed:
        raise typer.Exit(1)


def _record_pages(workspace: Workspace, sources: Sequence[Source]) -> list[Path]:
    if not (names := [source.name for source in sources if source.kind == "data"]):
        return []
    from browser_crawler.records.page import page_path as records_path

    return [path for name in names if (path := records_path(workspace, name)).exists()]


def _announce(workspace: Workspace, sources: Sequence[Source]) -> None:
    say(f"Workspace: {workspace.home}")
    for proxy in dict.fromkeys(source.proxy for source in sources):
        names = ", ".join(source.name for source in sources if source.proxy == proxy)
        say(f"Proxy: {load_profile(workspace.profiles, proxy, workspace.env).label} for {names}")


def _print_outcomes(workspace: Workspace, report: BatchReport, progress: Progress, *, as_json: bool) -> None:
    if as_json:
        for result in report.results:
            print_json(result.to_json())
    else:
        show_outcomes(progress.console, report.results)
    if any(holds_phrase(result.message, "advice.proxy") for result in report.results):
        say(f"A proxy goes in {workspace.home / '.env'}, as a line such as HTTPS_PROXY=http://127.0.0.1:7890")
    if report.offline:
        say("No site could be reached: check the network and the proxy. `bc demo` needs no network.")


def _tracer(workspace: Workspace, sources: Sequence[Source]) -> "Tracer":
    from browser_crawler.debug.tracing import Tracer

    return Tracer(workspace, sources, say)


def _window(workspace: Workspace, sources: Sequence[Source], *, pause: bool) -> "DebugWindow":
    from browser_crawler.debug.window import DebugWindow

    return DebugWindow(workspace, sources, say, pause=pause)


def _quoted(path: object) -> str:
    return subprocess.list2cmdline([str(path)]) if sys.platform == "win32" else shlex.quote(str(path))
