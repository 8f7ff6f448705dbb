"""`bc crawl`."""

from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Annotated

import typer

from browser_crawler.cli.common import opened, say

if TYPE_CHECKING:
    from browser_crawler.config.workspace import Workspace
    from browser_crawler.sources.format import Source

commands = typer.Typer()

Names = Annotated[list[str] | None, typer.Argument(metavar="[SOURCE]...", help="Default: all enabled.")]
Headed = Annotated[bool, typer.Option("--headed", help="Show the browser at work, and stop at a failure.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one line of JSON for each source.")]


@commands.command()
def crawl(
    context: typer.Context,
    names: Names = None,
    headed: Headed = False,
    pause: Annotated[bool, typer.Option("--pause", help="Like --headed, and stop on success too.")] = False,
    trace: Annotated[bool, typer.Option("--trace", help="Save a Playwright trace of each source.")] = False,
    route: Annotated[int | None, typer.Option(metavar="N", help="Use only this route, counted from 1.")] = None,
    as_json: AsJson = False,
) -> None:
    """Crawl now, refresh the local digest and print its path."""
    from browser_crawler.sources.catalog import load_sources

    workspace = opened(context)
    sources = load_sources(workspace, names or ())
    crawl_and_report(workspace, sources, headed=headed or pause, pause=pause, trace=trace, route=route, as_json=as_json)


def crawl_and_report(
    workspace: "Workspace",
    sources: Sequence["Source"],
    *,
    headed: bool,
    as_json: bool,
    route: int | None = None,
    pause: bool = False,
    trace: bool = False,
) -> None:
    import asyncio

    from browser_crawler.browser.for_crawls import crawl_browser
    from browser_crawler.signals import run_until_stopped

    announce(workspace, sources)

    async def work() -> bool:
        async with crawl_browser(workspace.settings, headed=headed) as chromium:
            # The browser takes as long to start as the engine does to import, so the two go side by side.
            await asyncio.gather(chromium.start(), asyncio.to_thread(import_module, "browser_crawler.cli.manual_crawl"))
            from browser_crawler.cli.manual_crawl import crawl_now

            return await crawl_now(workspace, sources, chromium, as_json=as_json, route=route, pause=pause, trace=trace)

    if not run_until_stopped(work()):
        raise typer.Exit(1)


def announce(workspace: "Workspace", sources: Sequence["Source"]) -> None:
    from browser_crawler.network.profiles import load_profile

    say(f"Workspace: {workspace.home}")
    for proxy in dict.fromkeys(source.proxy for source in sources):
        names = ", ".join(source.name for source in sources if source.proxy == proxy)
        say(f"Proxy: {load_profile(workspace.profiles, proxy, workspace.env).label} for {names}")
