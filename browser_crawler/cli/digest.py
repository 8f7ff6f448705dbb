"""`bc digest`."""

from enum import StrEnum
from typing import Annotated

import typer

from browser_crawler.cli.common import data_output, open_in_browser, opened, print_json
from browser_crawler.errors import UsageError

commands = typer.Typer()


class DigestFormat(StrEnum):
    HTML = "html"
    MARKDOWN = "markdown"
    JSON = "json"


@commands.command()
def digest(
    context: typer.Context,
    date: Annotated[
        str | None, typer.Option(metavar="D", help="An edition: 2026-03-05, today, yesterday or latest.")
    ] = None,
    form: Annotated[
        DigestFormat, typer.Option("--format", case_sensitive=False, help="html prints the page's path.")
    ] = DigestFormat.HTML,
    show: Annotated[bool, typer.Option("--open", help="Open the page in your browser.")] = False,
) -> None:
    """Rebuild the digest or an edition, without crawling."""
    from browser_crawler.api.digest import read_digest, write_digest
    from browser_crawler.digest.formats import as_json, as_markdown

    if show and form != DigestFormat.HTML:
        raise UsageError(f"--open shows the HTML page, and --format {form} prints text. Leave one of them out.")
    workspace = opened(context)
    if form == DigestFormat.HTML:
        print(page := write_digest(workspace, date))
        if show:
            open_in_browser(page)
        return
    contents = read_digest(workspace, date)
    words = workspace.translator()
    if form == DigestFormat.JSON:
        print_json(as_json(contents, words))
    else:
        data_output()
        print(as_markdown(contents, words))
