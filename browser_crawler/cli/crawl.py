"""`bc crawl`."""

from typing import Annotated

import typer

from browser_crawler.cli.common import AsJson, Headed, Names, RouteNumber, opened

commands = typer.Typer()


@commands.command()
def crawl(
    context: typer.Context,
    names: Names = None,
    headed: Headed = False,
    pause: Annotated[bool, typer.Option("--pause", help="Like --headed, and stop on success too.")] = False,
    trace: Annotated[bool, typer.Option("--trace", help="Save a Playwright trace of each source.")] = False,
    route: RouteNumber = None,
    as_json: AsJson = False,
) -> None:
    """Crawl now, refresh the local digest and print its path."""
    from browser_crawler.cli.crawl_report import crawl_and_report
    from browser_crawler.sources.catalog import load_sources

    workspace = opened(context)
    sources = load_sources(workspace, names or ())
    crawl_and_report(workspace, sources, headed=headed or pause, pause=pause, trace=trace, route=route, as_json=as_json)
