"""A crawl that the user is waiting for: its progress, its table of outcomes and the refreshed digest."""

import asyncio
import shlex
import subprocess
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from typing import TYPE_CHECKING

from browser_crawler.browser.chromium import Chromium
from browser_crawler.cli.common import print_json, say
from browser_crawler.cli.jobs import report_delivery
from browser_crawler.cli.progress import Progress, show_outcomes
from browser_crawler.clock import utc_now
from browser_crawler.config.workspace import Workspace
from browser_crawler.crawl.engine import Engine
from browser_crawler.crawl.routes import chosen_routes
from browser_crawler.debug.observers import Observers
from browser_crawler.debug.tracing import Tracer
from browser_crawler.debug.window import DebugWindow
from browser_crawler.digest.site import write_site
from browser_crawler.errors import Outcome
from browser_crawler.kinds import KINDS
from browser_crawler.model.results import Result
from browser_crawler.sources.catalog import news_names
from browser_crawler.sources.format import Source
from browser_crawler.status.evidence import prune_evidence
from browser_crawler.store.database import run_in_db_thread

if TYPE_CHECKING:
    from browser_crawler.jobs.sync import Upkeep


async def crawl_now(
    workspace: Workspace,
    sources: Sequence[Source],
    chromium: Chromium,
    *,
    as_json: bool,
    route: int | None,
    pause: bool,
    trace: bool,
) -> bool:
    """Whether all went well. It closes the browser."""
    headed = chromium.launch.headed
    for source in sources:
        chosen_routes(source, route, tabs_first=False)
    if headed:  # The user can follow one page at a time.
        sources = [source.model_copy(update={"concurrency": 1}) for source in sources]
    progress = Progress(len(sources))
    window = DebugWindow(workspace, sources, say, pause=pause) if headed else None
    tracer = Tracer(workspace, sources, say) if trace else None
    engine = Engine(workspace, KINDS, headed=headed, observer=Observers(progress, tracer, window), chromium=chromium)
    try:
        await engine.prepare()
        with progress.live if progress.console.is_terminal and not headed else nullcontext():
            results, upkeep = await _crawl(engine, sources, route)
    finally:  # A crawl that had to be stopped is one whose trace is wanted.
        for path in tracer.saved if tracer else ():
            say(f"Trace: {path}\n  open it with: {_quoted(sys.executable)} -m playwright show-trace {_quoted(path)}")
    prune_evidence(workspace, utc_now())
    if as_json:
        for result in results:
            print_json(result.to_json())
    else:
        show_outcomes(progress.console, results)
    if not engine.network.reached and any(result.outcome is Outcome.UNREACHABLE for result in results):
        say("No site could be reached: check the network and the proxy. `bc demo` needs no network.")

    named = {*news_names(workspace), *(source.name for source in sources if source.kind == "news")}
    page, _ = await asyncio.gather(run_in_db_thread(write_site, workspace, utc_now(), sources=named), chromium.close())
    if as_json:
        say(f"Digest: {page}")
    else:
        print(page)
    if any(source.kind == "jobs" for source in sources):
        say(f"Jobs: {workspace.data / 'jobs.html'}")
    for name, reads in window.mended.items() if window else ():
        say(f"Mended: {reads}. This crawl used the file as it was before: run `bc crawl {name}` to store them.")
    if upkeep:
        report_delivery(upkeep)
    return not any(result.outcome.failed for result in results)


async def _crawl(engine: Engine, sources: Sequence[Source], route: int | None) -> tuple[list[Result], "Upkeep | None"]:
    """The results in the order of the sources, and how the delivery of the boards' jobs went."""
    boards = [source for source in sources if source.kind == "jobs"]
    if not boards:
        return await engine.crawl_all(sources, route), None
    from browser_crawler.jobs.kind import crawl_boards
    from browser_crawler.jobs.searches import SearchOptions

    others, (collected, upkeep) = await asyncio.gather(
        engine.crawl_all([source for source in sources if source.kind != "jobs"], route),
        crawl_boards(engine, boards, SearchOptions(route=route)),
    )
    by_name = {result.source: result for result in [*others, *collected]}
    return [by_name[source.name] for source in sources], upkeep


def _quoted(path: object) -> str:
    return subprocess.list2cmdline([str(path)]) if sys.platform == "win32" else shlex.quote(str(path))
