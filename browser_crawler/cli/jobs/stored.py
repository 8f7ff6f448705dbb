"""`bc jobs list`, `export`, `page` and `rebuild`: showing the stored jobs."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from browser_crawler.cli.common import ExportFormat, data_output, opened, print_json, say
from browser_crawler.cli.jobs.options import (
    AsJson,
    Cities,
    Company,
    JobStatusChoice,
    Keywords,
    MinSalary,
    OfStatus,
    Seen,
    Sources,
)
from browser_crawler.clock import utc_now

commands = typer.Typer()


@commands.command("list")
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

    from browser_crawler.api.jobs import job_query
    from browser_crawler.model.job import facts_of
    from browser_crawler.store.jobs import find_jobs

    query = job_query(opened(context), source, keywords, cities, company, min_salary, since, status.value)
    found = list(islice(find_jobs(query), limit + 1))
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
    since: Seen = None,
    status: OfStatus = JobStatusChoice.ALL,
) -> None:
    """Print stored jobs as JSON Lines, or as CSV that Excel opens rightly."""
    from browser_crawler.api.jobs import job_query
    from browser_crawler.jobs.export import export_jobs, export_to_file

    query = job_query(opened(context), source, keywords, cities, company, min_salary, since, status.value)
    as_csv = format is ExportFormat.CSV or (format is None and output is not None and output.suffix.lower() == ".csv")
    if output:
        export_to_file(output, query, as_csv=as_csv)
    else:
        data_output()
        export_jobs(sys.stdout, query, as_csv=as_csv)


@commands.command()
def page(context: typer.Context) -> None:
    """Write the local page of new jobs and salaries, and print its path."""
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
