"""`bc jobs crawl` and `bc jobs sweep`."""

from typing import TYPE_CHECKING, Annotated

import typer

from browser_crawler.cli.common import RouteNumber, opened, print_json, report_delivery, say
from browser_crawler.cli.jobs.options import WHEN_HELP, AsJson, Boards, Cities, Keywords
from browser_crawler.clock import utc_now
from browser_crawler.i18n import shown

if TYPE_CHECKING:
    from browser_crawler.jobs.sweep import Swept
    from browser_crawler.jobs.sync import SyncResult

commands = typer.Typer()


@commands.command()
def crawl(
    context: typer.Context,
    boards: Boards = None,
    keywords: Keywords = None,
    cities: Cities = None,
    url: Annotated[list[str] | None, typer.Option(metavar="URL", help="A list's address; repeatable.")] = None,
    conditions: Annotated[list[str] | None, typer.Option(metavar="TYPE", help="Ask getConditions.")] = None,
    index: Annotated[list[int] | None, typer.Option(metavar="N", help="Ask getSpiderUrl; repeatable.")] = None,
    since: Annotated[str | None, typer.Option(metavar="WHEN", help=f"Only jobs published since {WHEN_HELP}")] = None,
    restart: Annotated[bool, typer.Option("--restart", help="Don't resume a crawl that stopped.")] = False,
    route: RouteNumber = None,
    as_json: AsJson = False,
) -> None:
    """Search boards, store and deliver what is new, and print the jobs page's path."""
    from browser_crawler.api.jobs import boards_to_search, search_options
    from browser_crawler.cli.crawl_report import crawl_and_report

    workspace = opened(context)
    searches = search_options(
        workspace,
        keywords=keywords or (),
        cities=cities or (),
        addresses=url or (),
        conditions=conditions or (),
        indexes=index or (),
        since=since,
        restart=restart,
    )
    sources = boards_to_search(workspace, boards or (), searches)
    crawl_and_report(workspace, sources, route=route, searches=searches, as_json=as_json)


@commands.command()
def sweep(
    context: typer.Context,
    boards: Boards = None,
    suffix: Annotated[str | None, typer.Option(metavar="NAME", help="The cursor to go on from.")] = None,
    backend: Annotated[bool | None, typer.Option("--backend/--local", help="Whose jobs to check.")] = None,
    limit: Annotated[int | None, typer.Option(min=1, metavar="N", help="Stop after so many jobs.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Believe it however many jobs have closed.")] = False,
    as_json: AsJson = False,
) -> None:
    """Check open jobs, and mark and report those that have closed."""
    from browser_crawler.api.crawler import Crawler
    from browser_crawler.api.jobs import deliver, sweep_settings
    from browser_crawler.signals import run_until_stopped
    from browser_crawler.sources.catalog import load_boards

    workspace, started = opened(context), utc_now()
    settings = sweep_settings(workspace, {"suffix": suffix, "backend": backend, "limit": limit})
    sources = load_boards(workspace, boards or ())

    async def work() -> tuple[list["Swept"], "SyncResult"]:
        async with Crawler.within(workspace) as crawler:
            sweeps = await crawler.sweep(sources, settings, limited=bool(limit), force=force)
        return sweeps, await deliver(workspace, tried_before=started)

    sweeps, synced = run_until_stopped(work())
    for swept in sweeps:
        print_json(swept.to_json()) if as_json else print(shown(str(swept)))
        if swept.stopped:
            say(f"{swept.source}: stopped: {swept.stopped}")
    report_delivery(synced)
    if any(swept.stopped for swept in sweeps):
        raise typer.Exit(1)
