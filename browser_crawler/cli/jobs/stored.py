"""`bc jobs list`, `export`, `page` and `rebuild`: showing the stored jobs."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from browser_crawler.cli.common import ExportFormat, data_output, opened, print_json, say
from browser_crawler.cli.demo import demo_jobs_hint
from browser_crawler.cli.jobs.options import (
    AsJson,
    Cities,
    Company,
    Exclude,
    JobStatusChoice,
    Keywords,
    MinSalary,
    OfStatus,
    Remote,
    Seen,
    Sources,
)
from browser_crawler.clock import utc_now

if TYPE_CHECKING:
    from browser_crawler.store.job_search import JobQuery, Opening

commands = typer.Typer()


@commands.command("list")
def list_(
    context: typer.Context,
    source: Sources = None,
    keywords: Keywords = None,
    cities: Cities = None,
    company: Company = None,
    min_salary: MinSalary = None,
    remote: Remote = None,
    exclude: Exclude = None,
    since: Seen = None,
    status: OfStatus = JobStatusChoice.OPEN,
    limit: Annotated[int, typer.Option(min=1)] = 50,
    as_json: AsJson = False,
) -> None:
    """Show stored jobs, newest first. A job that is on several boards is shown once."""
    from itertools import islice

    from browser_crawler.api.jobs import job_query
    from browser_crawler.store.job_search import find_openings
    from browser_crawler.store.jobs import job_counts

    workspace = opened(context)
    query = job_query(
        workspace, source, keywords, cities, company, min_salary, since, status.value, remote=remote, exclude=exclude
    )
    _say_currency(query)
    found = list(islice(find_openings(query), limit + 1))
    for opening in found[:limit]:
        print_json(opening.to_json()) if as_json else print(_lines(opening))
    if not found:
        say("No job found.")
        if not job_counts() and (hint := demo_jobs_hint(workspace)):
            say(hint)
    elif len(found) > limit:
        say(f"These are the newest {limit}; --limit gives more.")


@commands.command()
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
    remote: Remote = None,
    exclude: Exclude = None,
    since: Seen = None,
    status: OfStatus = JobStatusChoice.ALL,
) -> None:
    """Print stored jobs as JSON Lines, or as CSV that Excel opens rightly."""
    from browser_crawler.api.jobs import job_query
    from browser_crawler.jobs.export import export_jobs, export_to_file

    workspace = opened(context)
    query = job_query(
        workspace, source, keywords, cities, company, min_salary, since, status.value, remote=remote, exclude=exclude
    )
    _say_currency(query)
    as_csv = format is ExportFormat.CSV or (format is None and output is not None and output.suffix.lower() == ".csv")
    if output:
        export_to_file(output, query, as_csv=as_csv)
    else:
        data_output()
        export_jobs(sys.stdout, query, as_csv=as_csv)


@commands.command()
def page(context: typer.Context) -> None:
    """Write the local page of open jobs and salaries, and print its path."""
    from browser_crawler.jobs.report import write_page

    print(write_page(opened(context), utc_now()))


@commands.command()
def rebuild(context: typer.Context) -> None:
    """Write the archive anew from the database."""
    from browser_crawler.config.job_paths import archive_path
    from browser_crawler.jobs.archive import sync_archive

    workspace = opened(context)
    if strays := sync_archive(workspace, rebuild=True):
        say(f"{len(strays)} files that the database doesn't know were moved to {workspace.data / 'jobs-strays'}.")
    print(archive_path(workspace))


def _lines(opening: "Opening") -> str:
    from browser_crawler.model.job import facts_of, is_remote

    def closed(status: str) -> str:
        return " (closed)" if status == JobStatusChoice.CLOSED else ""

    job, *others = opening.shown
    facts = [*facts_of(job), *(["remote"] if any(map(is_remote, opening.shown)) else []), job["source"]]
    also = [f"also on {other['source']}{closed(other['status'])}: {other['url']}" for other in others]
    return "\n  ".join([job["title"] + closed(job["status"]), " · ".join(facts), job["url"], *also])


def _say_currency(query: "JobQuery") -> None:
    if (least := query.min_salary) and least.is_guess and least.currency:
        pay = f"{least.amount:,.10g} {least.currency}/{least.period}"
        say(f'--min-salary is read as "{pay}". For pay in another currency, name that one.')
