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
