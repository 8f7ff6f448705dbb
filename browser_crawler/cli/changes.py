"""`bc changes`, and the part of `bc export` that is for data sources."""

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from browser_crawler.cli.common import Output, open_in_browser, opened, output_to, say, since_last, write_json_lines
from browser_crawler.errors import UsageError

if TYPE_CHECKING:
    from browser_crawler.config.workspace import Workspace

commands = typer.Typer()


@commands.command()
def changes(
    context: typer.Context,
    source: str,
    as_json: Annotated[bool, typer.Option("--json", help="Print one line of JSON for each change.")] = False,
    last: Annotated[str | None, typer.Option(metavar="7d", help="Only changes seen this recently.")] = None,
    output: Output = None,
    show: Annotated[bool, typer.Option("--open", help="Open the page of records, changes and charts.")] = False,
) -> None:
    """Show what was added, changed and removed in a data source, oldest first."""
    from browser_crawler.api.records import change_lines, data_source_named
    from browser_crawler.records.export import exported_change
    from browser_crawler.store.records import all_changes, columns_of

    since, workspace = since_last(last), opened(context)
    name = data_source_named(workspace, source)
    if show:
        return _open_page(workspace, name)
    with output_to(output) as out:
        if as_json:
            write_json_lines(out, map(exported_change, all_changes(name, since=since)))
        else:
            out.writelines(f"{line}\n" for line in change_lines(workspace, name, since))
    if not as_json and next(all_changes(name, since=since), None) is None:
        key = "not_crawled" if columns_of(name) is None else "none_lately" if since else "no_changes"
        say(workspace.settings.translator("records")(key, source=name))
    return None


def _open_page(workspace: "Workspace", name: str) -> None:
    from browser_crawler.browser.chromium import has_display
    from browser_crawler.clock import utc_now
    from browser_crawler.records.page import write_page

    print(page := write_page(workspace, name, utc_now()), flush=True)
    if has_display():  # With no desktop, a text browser would start in this terminal.
        open_in_browser(page)


def export_records(
    workspace: "Workspace", name: str, format: str, output: Path | None, since: datetime | None, *, with_removed: bool
) -> None:
    from browser_crawler.api.records import export_markdown
    from browser_crawler.records.export import LONGEST_CELL, exported_columns, exported_records, write_records_csv

    if format == "markdown":
        if output is None:
            raise UsageError("--format markdown writes a file for each record. Name their folder with --output.")
        count = export_markdown(workspace, name, output, with_removed=with_removed, new_since=since)
        say(f"Wrote {count} file{'s' * (count != 1)} to {output}.")
        return
    rows = exported_records(name, with_removed=with_removed, new_since=since)
    with output_to(output) as out:
        if format != "csv":
            write_json_lines(out, rows)
        elif cut := write_records_csv(out, exported_columns(name, with_removed=with_removed), rows):
            say(f"{cut} of the texts were cut to the {LONGEST_CELL:,} characters of a cell. JSON Lines has them whole.")
