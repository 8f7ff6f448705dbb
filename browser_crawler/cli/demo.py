"""`bc demo`."""

from typing import TYPE_CHECKING, Annotated

import typer

from browser_crawler.cli.common import AsJson, Headed, RouteNumber, open_in_browser, say, workspace_of
from browser_crawler.errors import UsageError

if TYPE_CHECKING:
    from browser_crawler.config.workspace import Workspace

commands = typer.Typer()


@commands.command()
def demo(
    context: typer.Context,
    names: Annotated[list[str] | None, typer.Argument(metavar="[SOURCE]...", help="Default: all seven.")] = None,
    jobs: Annotated[bool, typer.Option("--jobs", help="Crawl a sample job board instead.")] = False,
    shop: Annotated[bool, typer.Option("--shop", help="Watch a sample shop and its guide change instead.")] = False,
    headed: Headed = False,
    route: RouteNumber = None,
    as_json: AsJson = False,
    show: Annotated[bool, typer.Option("--open", help="Open the page in your browser.")] = False,
) -> None:
    """Crawl sample sites on this machine with the real sources. Needs no network."""
    from browser_crawler.cli.crawl_report import crawl_and_report
    from browser_crawler.config.job_paths import page_path
    from browser_crawler.demo.setup import demo_board, demo_sources, demo_workspace
    from browser_crawler.jobs.searches import SearchOptions

    if jobs and names:
        raise UsageError("--jobs has one sample board. Leave out the names.")
    if shop and (jobs or names or route):
        raise UsageError("--shop has its own two sites. Leave out --jobs, --route and the names.")
    if shop:
        _watch_shop(workspace_of(context), headed=headed, as_json=as_json, show=show)
        return
    with demo_workspace(workspace_of(context), jobs=jobs) as workspace:
        sources = [demo_board(workspace)] if jobs else demo_sources(workspace, names or ())
        searches = SearchOptions() if jobs and not headed else None
        crawl_and_report(workspace, sources, headed=headed, route=route, searches=searches, as_json=as_json)
    if jobs and (hint := demo_jobs_hint(workspace_of(context))):
        say(hint)
    if show:
        open_in_browser(page_path(workspace) if jobs else workspace.site / "index.html")


def demo_jobs_hint(own: "Workspace") -> str | None:
    """Returns how to list the demo's jobs, or None if this workspace's demo has none."""
    from browser_crawler.config.job_paths import page_path
    from browser_crawler.config.workspace import Workspace
    from browser_crawler.invocation import own_command

    demo = Workspace(own.home / "demo")
    command = f'{own_command()} --home "{demo.home}" jobs list'
    return f"The demo keeps its jobs apart from yours. List them with: {command}" if page_path(demo).exists() else None


def _watch_shop(own: "Workspace", *, headed: bool, as_json: bool, show: bool) -> None:
    """Crawl the sample shop before and after its prices change, and list the changes."""
    from browser_crawler.api.crawler import Crawler
    from browser_crawler.api.records import change_lines
    from browser_crawler.cli.crawl_report import crawl_and_report
    from browser_crawler.clock import utc_now
    from browser_crawler.demo.setup import change_prices, demo_shop, demo_workspace, shop_day
    from browser_crawler.records.page import page_path
    from browser_crawler.signals import run_until_stopped

    async def first_crawl() -> None:
        async with Crawler.within(workspace) as crawler:
            await crawler.crawl_sources(sources)

    with demo_workspace(own, shop=True) as workspace:
        sources = demo_shop(workspace)
        if not shop_day(workspace):
            say("Crawling the sample shop and its guide for the first time.")
            run_until_stopped(first_crawl())
        say("Changing their prices and pages, and crawling them again.")
        change_prices(workspace)
        since = utc_now()
        crawl_and_report(workspace, sources, headed=headed, as_json=as_json)
        for source in sources:
            say("\n".join([f"Changes in {source.name}:", *change_lines(workspace, source.name, since)]))
    if show:
        open_in_browser(page_path(workspace, sources[0].name))
