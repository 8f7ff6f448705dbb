"""`bc extract`, `bc import`, `bc export` and `bc search`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from browser_crawler.cli.changes import export_records
from browser_crawler.cli.common import (
    opened,
    output_to,
    print_json,
    say,
    since_last,
    workspace_of,
    write_json_lines,
)
from browser_crawler.cli.output import with_output
from browser_crawler.clock import utc_now
from browser_crawler.errors import CrawlerError, UsageError

commands = typer.Typer()

Sources = Annotated[list[str] | None, typer.Option("--source", metavar="NAME", help="Only this source; repeatable.")]
Category = Annotated[str | None, typer.Option(metavar="ID", help="Only this category.")]
_FAULTS_SHOWN = 20


@commands.command()
@with_output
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
    if not (rows := extract_file(workspace, load_source(workspace, source), file, url, say)):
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


class Format(StrEnum):
    JSONL = "jsonl"
    CSV = "csv"
    MARKDOWN = "markdown"


@commands.command()
def export(
    context: typer.Context,
    format: Annotated[Format | None, typer.Option(case_sensitive=False, help="Default: by --output, or jsonl.")] = None,
    source: Sources = None,
    category: Category = None,
    last: Annotated[str | None, typer.Option(metavar="7d", help="Only items first seen this recently.")] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="PATH", help="A file, or a folder for markdown. Default: stdout."),
    ] = None,
    removed: Annotated[bool, typer.Option("--removed", help="Also a data source's removed records.")] = False,
) -> None:
    """Print the stored news items, or the records of one data source."""
    from browser_crawler.api.records import is_data_source
    from browser_crawler.model.items import FIELDS
    from browser_crawler.spreadsheet import write_csv
    from browser_crawler.store.items import all_items

    since, workspace = since_last(last), opened(context)
    names = list(dict.fromkeys(name.lower() for name in source or ()))
    format = format or (Format.CSV if output and output.suffix.lower() == ".csv" else Format.JSONL)
    if data := [name for name in names if is_data_source(workspace, name)]:
        if len(names) > 1 or category:
            raise UsageError(f"{data[0]} is a data source, with fields of its own. Export it alone, with no category.")
        export_records(workspace, data[0], format, output, since, with_removed=removed)
        return
    if removed or format is Format.MARKDOWN:
        raise UsageError("--removed and --format markdown are for a data source. Name one with --source.")
    rows = (item.to_json() for item in all_items(names, _check_category(context, category), since))
    with output_to(output) as out:
        write_csv(out, FIELDS, rows) if format is Format.CSV else write_json_lines(out, rows)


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
