"""`bc jobs ...`."""

import sys
from collections.abc import Sequence
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from browser_crawler.cli.common import data_output, opened, print_json, say
from browser_crawler.cli.items import ExportFormat
from browser_crawler.clock import utc_now
from browser_crawler.errors import CrawlerError, UsageError, suggest

if TYPE_CHECKING:
    from browser_crawler.config.workspace import Workspace
    from browser_crawler.jobs.searches import SearchOptions
    from browser_crawler.jobs.sync import Upkeep
    from browser_crawler.model.results import Result
    from browser_crawler.sources.format import Source
    from browser_crawler.store.jobs import JobQuery

commands = typer.Typer()
jobs = typer.Typer(help="Collect jobs from boards, deliver them, and expire the closed ones.", no_args_is_help=True)
commands.add_typer(jobs, name="jobs")


class JobStatusChoice(StrEnum):
    OPEN = "open"
    CLOSED = "closed"
    ALL = "all"


_WHEN = '"2024-07-03 19:31", 2024-07-03, or 3 for midnight three days ago.'
Boards = Annotated[list[str] | None, typer.Argument(metavar="[BOARD]...", help="Default: all enabled.")]
Stored = Annotated[list[str] | None, typer.Argument(metavar="[BOARD]...", help="Default: all.")]
Sources = Annotated[list[str] | None, typer.Option("--source", metavar="BOARD", help="Repeatable.")]
Keywords = Annotated[list[str] | None, typer.Option("--keyword", "-k", metavar="WORDS", help="Repeatable.")]
Cities = Annotated[list[str] | None, typer.Option("--city", "-c", metavar="NAME", help="Repeatable.")]
Company = Annotated[str | None, typer.Option(metavar="TEXT", help="Part of the company's name.")]
MinSalary = Annotated[str | None, typer.Option(metavar="20k", help="What a month's pay must reach.")]
Seen = Annotated[str | None, typer.Option("--since", metavar="WHEN", help=f"First seen since {_WHEN}")]
OfStatus = Annotated[JobStatusChoice, typer.Option(case_sensitive=False)]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON Lines.")]


@jobs.command()
def crawl(
    context: typer.Context,
    boards: Boards = None,
    keywords: Keywords = None,
    cities: Cities = None,
    url: Annotated[list[str] | None, typer.Option(metavar="URL", help="A list's address; repeatable.")] = None,
    conditions: Annotated[list[str] | None, typer.Option(metavar="TYPE", help="Ask getConditions.")] = None,
    index: Annotated[list[int] | None, typer.Option(metavar="N", help="Ask getSpiderUrl; repeatable.")] = None,
    since: Annotated[str | None, typer.Option(metavar="WHEN", help=f"Only jobs published since {_WHEN}")] = None,
    restart: Annotated[bool, typer.Option("--restart", help="Don't resume a crawl that stopped.")] = False,
    route: Annotated[int | None, typer.Option(metavar="N", help="Use only this route, counted from 1.")] = None,
    as_json: AsJson = False,
) -> None:
    """Search boards, store and deliver what is new, and print the jobs page's path."""
    from browser_crawler.config.jobs import JobsSettings
    from browser_crawler.jobs.searches import SearchOptions
    from browser_crawler.pipeline.links import web_link
    from browser_crawler.sources.catalog import load_boards
    from browser_crawler.tomlfile import check

    workspace = opened(context)
    terms = check(JobsSettings, {"keywords": keywords or (), "cities": cities or ()}, "The command line")
    if not all(map(web_link, url or ())):
        raise UsageError("--url must be an http or https address.")
    earliest, addresses = _moment(workspace, since), tuple(url or ())
    order = SearchOptions(
        terms.keywords, terms.cities, addresses, conditions or (), index or (), earliest, restart, route
    )
    # An address that the user gives counts as written in the board's file, so it may be a private one.
    sources = [
        board.model_copy(update={"hosts": board.hosts + addresses}) for board in load_boards(workspace, boards or ())
    ]
    crawl_boards(workspace, sources, order, as_json=as_json)


def crawl_boards(workspace: "Workspace", boards: Sequence["Source"], order: "SearchOptions", *, as_json: bool) -> None:
    from contextlib import nullcontext

    from browser_crawler.cli.crawl import announce
    from browser_crawler.cli.progress import Progress, show_outcomes
    from browser_crawler.config.job_paths import page_path
    from browser_crawler.crawl.engine import Engine
    from browser_crawler.crawl.routes import chosen_routes
    from browser_crawler.jobs import kind as collecting
    from browser_crawler.signals import run_until_stopped
    from browser_crawler.status.evidence import prune_evidence

    backend = workspace.settings.jobs.backend
    for call, wanted in (("get_conditions", order.conditions), ("get_spider_url", order.indexes)):
        if wanted and not backend.address(call):
            raise UsageError(f"There is no back end to ask for {backend.key_of(call)}. Set url under [jobs.backend].")
    for board in boards:
        chosen_routes(board, order.route, tabs_first=False)
    announce(workspace, boards)
    progress = Progress(len(boards))

    async def work() -> tuple[list["Result"], "Upkeep"]:
        async with Engine(workspace, observer=progress) as engine:
            await engine.prepare()
            with progress.live if progress.console.is_terminal else nullcontext():
                return await collecting.crawl_boards(engine, boards, order)

    results, upkeep = run_until_stopped(work())
    prune_evidence(workspace, utc_now())
    if as_json:
        for result in results:
            print_json(result.to_json())
        say(f"Jobs: {page_path(workspace)}")
    else:
        show_outcomes(progress.console, results)
        print(page_path(workspace))
    _end(upkeep, failed=any(result.outcome.failed for result in results))


@jobs.command("list")
def list_(
    context: typer.Context,
    source: Sources = None,
    keywords: Keywords = None,
    cities: Cities = None,
    company: Company = None,
    min_salary: MinSalary = None,
    since: Seen = None,
    status: OfStatus = JobStatusChoice.OPEN,
    limit: Annotated[int, typer.Option(min=1)] = 50,
    as_json: AsJson = False,
) -> None:
    """Show stored jobs, newest first."""
    from itertools import islice

    from browser_crawler.model.job import facts_of
    from browser_crawler.store.jobs import find_jobs

    wanted = _wanted(opened(context), source, keywords, cities, company, min_salary, since, status)
    found = list(islice(find_jobs(wanted), limit + 1))
    for job in found[:limit]:
        if as_json:
            print_json(job)
        else:
            closed = " (closed)" if job["status"] == JobStatusChoice.CLOSED else ""
            print(f"{job['title']}{closed}\n  {' · '.join([*facts_of(job), job['source']])}\n  {job['url']}")
    if not found:
        say("No job found.")
    elif len(found) > limit:
        say(f"These are the newest {limit}; --limit gives more.")


@jobs.command()
def export(
    context: typer.Context,
    format: Annotated[
        ExportFormat | None, typer.Option(case_sensitive=False, help="Default: by --output, or jsonl.")
    ] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Default: stdout.")] = None,
    source: Sources = None,
    keywords: Keywords = None,
    cities: Cities = None,
    company: Company = None,
    min_salary: MinSalary = None,
    since: Seen = None,
    status: OfStatus = JobStatusChoice.ALL,
) -> None:
    """Print stored jobs as JSON Lines, or as CSV that Excel opens rightly."""
    from browser_crawler.jobs.export import export_jobs, export_to_file

    wanted = _wanted(opened(context), source, keywords, cities, company, min_salary, since, status)
    as_csv = format is ExportFormat.CSV or (format is None and output is not None and output.suffix.lower() == ".csv")
    if output:
        export_to_file(output, wanted, as_csv=as_csv)
    else:
        data_output()
        export_jobs(sys.stdout, wanted, as_csv=as_csv)


@jobs.command()
def page(context: typer.Context) -> None:
    """Write the local page of new jobs and salaries, and print its path."""
    from browser_crawler.jobs.report import write_page

    print(write_page(opened(context), utc_now()))


@jobs.command()
def push(context: typer.Context) -> None:
    """Send the pending records to the back end."""
    _send(opened(context))


@jobs.command()
def retry(
    context: typer.Context,
    boards: Stored = None,
    refused: Annotated[bool, typer.Option("--refused", help="Also those that the back end refused.")] = False,
) -> None:
    """Revive the records that were given up, and send them."""
    from browser_crawler.store.outbox import revive

    workspace = opened(context)
    say(f"{revive(_stored_boards(workspace, boards), refused=refused)} records are pending again.")
    _send(workspace)


@jobs.command("status")
def status_(context: typer.Context, boards: Stored = None, as_json: AsJson = False) -> None:
    """Count each board's jobs and records, and tell why any did not arrive."""
    from browser_crawler.jobs.archive import sync_archive
    from browser_crawler.jobs.status import board_statuses, describe

    workspace = opened(context)
    statuses = board_statuses(_stored_boards(workspace, boards))
    for status in statuses:
        print_json(status) if as_json else print(describe(status))
    if not statuses:
        say("No jobs yet. Try `bc jobs crawl --help`, or `bc demo --jobs`.")
    elif not workspace.settings.jobs.backend.takes_records:
        say("There is no back end: records stay pending, and are all sent once one is set.")
    if strays := sync_archive(workspace):
        say(f"The archive has {len(strays)} unknown files, such as {strays[0]}. `bc jobs rebuild` moves them out.")


@jobs.command()
def rebuild(context: typer.Context) -> None:
    """Write the archive anew from the database."""
    from browser_crawler.config.job_paths import archive_path
    from browser_crawler.jobs.archive import sync_archive

    workspace = opened(context)
    if strays := sync_archive(workspace, rebuild=True):
        say(f"{len(strays)} files that the database doesn't know were moved to {workspace.data / 'jobs-strays'}.")
    print(archive_path(workspace))


@jobs.command()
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
    from browser_crawler.config.jobs import SweepSettings
    from browser_crawler.crawl.engine import Engine
    from browser_crawler.jobs.sweep import Swept, sweep_board
    from browser_crawler.jobs.sync import deliver_and_export
    from browser_crawler.signals import run_until_stopped
    from browser_crawler.sources.catalog import load_boards
    from browser_crawler.tomlfile import check

    workspace, started = opened(context), utc_now()
    given = {k: v for k, v in {"suffix": suffix, "backend": backend, "limit": limit}.items() if v is not None}
    settings = check(SweepSettings, dict(workspace.settings.jobs.sweep) | given, "The command line")
    sources = load_boards(workspace, boards or ())

    async def work() -> tuple[list[Swept], "Upkeep"]:
        async with Engine(workspace) as engine:
            await engine.prepare()
            done = [await sweep_board(engine, each, settings, limited=bool(limit), force=force) for each in sources]
        return done, await deliver_and_export(workspace, utc_now, tried_before=started)

    sweeps, upkeep = run_until_stopped(work())
    for swept in sweeps:
        print_json(swept.to_json()) if as_json else print(swept)
        if swept.stopped:
            say(f"{swept.source}: stopped: {swept.stopped}")
    _end(upkeep, failed=any(swept.stopped for swept in sweeps))


def _send(workspace: "Workspace") -> None:
    from browser_crawler.jobs.sync import deliver_and_export
    from browser_crawler.signals import run_until_stopped

    upkeep = run_until_stopped(deliver_and_export(workspace, utc_now, tried_before=utc_now()))
    if upkeep.sent is None:
        say(f"There is no back end, so nothing was sent. Set url under [jobs.backend] in {workspace.settings_file}.")
    _end(upkeep, failed=False)


def report_delivery(upkeep: "Upkeep") -> None:
    """Say what was sent, and end the command with an error if anything failed."""
    if upkeep.sent and not upkeep.sent.reasons:
        say(f"back end: {upkeep.sent}")
    if upkeep.failures:
        raise CrawlerError("\n".join(upkeep.failures))


def _end(upkeep: "Upkeep", *, failed: bool) -> None:
    report_delivery(upkeep)
    if failed:
        raise typer.Exit(1)


def _moment(workspace: "Workspace", since: str | None) -> datetime | None:
    from browser_crawler.config.jobs import parse_since

    try:
        return None if since is None else parse_since(since, utc_now(), workspace.settings.zone)
    except ValueError as error:
        raise UsageError(f"--since {error}, not {since!r}.") from None


def _stored_boards(workspace: "Workspace", names: Sequence[str] | None) -> list[str]:
    """A board's jobs outlive its file."""
    from browser_crawler.sources.catalog import source_files
    from browser_crawler.store.job_progress import boards

    known = {*boards(), *source_files(workspace)} if names else set()
    for name in names or ():
        if name.lower() not in known:
            raise UsageError(f"There is no board {name!r}. {suggest(name, known)}")
    return [name.lower() for name in names or ()]


def _wanted(workspace: "Workspace", *filters: Any) -> "JobQuery":
    from browser_crawler.pipeline.counts import parse_count
    from browser_crawler.store.jobs import JobQuery

    sources, keywords, cities, company, min_salary, since, status = filters
    least = None if min_salary is None else parse_count(min_salary)
    if min_salary is not None and least is None:
        raise UsageError(f"--min-salary should be a month's pay, such as 20000 or 20k, not {min_salary!r}.")
    of_status = None if status is JobStatusChoice.ALL else status.value
    boards = _stored_boards(workspace, sources)
    return JobQuery(boards, keywords or (), cities or (), company, least, of_status, _moment(workspace, since))
