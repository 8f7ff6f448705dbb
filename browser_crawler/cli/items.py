"""`bc extract`, `bc import`, `bc export` and `bc search`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from browser_crawler.cli.common import ExportFormat, data_output, opened, print_json, say, workspace_of
from browser_crawler.clock import parse_duration, utc_now
from browser_crawler.errors import CrawlerError, UsageError

commands = typer.Typer()

Sources = Annotated[list[str] | None, typer.Option("--source", metavar="NAME", help="Only this source; repeatable.")]
Category = Annotated[str | None, typer.Option(metavar="ID", help="Only this category.")]
_FAULTS_SHOWN = 20


@commands.command()
def extract(
    context: typer.Context,
    source: str,
    file: Path,
    url: Annotated[str | None, typer.Option(help="Where the file came from, for its relative links.")] = None,
) -> None:
    """Read a saved reply with a source's selectors. Prints JSON Lines and stores nothing."""
    from browser_crawler.api.extract import extract_file
    from browser_crawler.sources.catalog import load_source

    workspace = workspace_of(context)
    if not (rows := extract_file(workspace, load_source(workspace, source), file, url)):
        raise CrawlerError("ok: the list is rightly empty")
    for row in rows:
        print_json(row)


@commands.command("import")
def import_(context: typer.Context, file: Path) -> None:
    """Put items from JSON Lines or a raw snapshot through the filter, the classifier and the store."""
    from browser_crawler.news.importing import import_file

    report = import_file(opened(context), file, utc_now())
    for line in (*report.faults[:_FAULTS_SHOWN], *report.notes[:_FAULTS_SHOWN]):
        say(line)
    if len(report.notes) > _FAULTS_SHOWN:
        say(f"There are {len(report.notes) - _FAULTS_SHOWN} more such notes.")
    say(f"{report.read} items read: {report.new} new, {report.read - report.kept} filtered out.")
    if report.old:
        say(f"{report.old} are too old for the digest. `bc search` and `bc export` have them.")
    if report.faults:
        raise (CrawlerError if report.read else UsageError)(f"{len(report.faults)} could not be read.")


@commands.command()
def export(
    context: typer.Context,
    format: Annotated[ExportFormat, typer.Option(case_sensitive=False)] = ExportFormat.JSONL,
    source: Sources = None,
    category: Category = None,
    last: Annotated[str | None, typer.Option(metavar="7d", help="Only items first seen this recently.")] = None,
) -> None:
    """Print the stored items."""
    from browser_crawler.model.items import FIELDS
    from browser_crawler.spreadsheet import write_csv
    from browser_crawler.store.items import all_items

    try:
        since = utc_now() - parse_duration(last) if last else None
    except ValueError as error:
        raise UsageError(f"--last: {error}.") from None
    opened(context)
    rows = (
        item.to_json()
        for item in all_items([name.lower() for name in source or ()], _check_category(context, category), since)
    )
    if format is ExportFormat.CSV:
        data_output()
        write_csv(sys.stdout, FIELDS, rows)
    else:
        for row in rows:
            print_json(row)


@commands.command()
def search(
    context: typer.Context,
    text: list[str],
    source: Sources = None,
    category: Category = None,
    limit: Annotated[int, typer.Option(min=1, max=1_000_000)] = 50,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON Lines.")] = False,
) -> None:
    """Find stored items whose title or summary holds every word, newest first."""
    from browser_crawler.model.items import clean_text
    from browser_crawler.store.items import search_items

    words = clean_text(" ".join(text)).split()
    if not 1 <= len(words) <= 50:
        raise UsageError("Give 1 to 50 words to search for.")
    zone = opened(context).settings.zone
    items = search_items(words, limit, [name.lower() for name in source or ()], _check_category(context, category))
    for item in items:
        if as_json:
            print_json(item.to_json())
        elif item.first_seen:
            print(f"{item.first_seen.astimezone(zone):%Y-%m-%d}  {item.source}  {item.title}\n{'':12}{item.url}")
    if not items:
        say("Nothing found.")
    elif len(items) == limit:
        say(f"These are the newest {limit}; --limit gives more.")


def _check_category(context: typer.Context, category: str | None) -> str | None:
    if not category or category.isspace():
        return None
    from browser_crawler.pipeline.categories import category_name
    from browser_crawler.pipeline.classify import check_category

    check_category(name := category_name(category), workspace_of(context).rules_file, "--category")
    return name
