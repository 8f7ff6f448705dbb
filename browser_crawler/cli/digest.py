"""`bc digest`."""

from enum import StrEnum
from typing import Annotated

import typer

from browser_crawler.cli.common import data_output, opened, print_json, say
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
    import webbrowser

    from browser_crawler.clock import utc_now
    from browser_crawler.digest.contents import edition_digest, latest_digest
    from browser_crawler.digest.editions import edition_named, edition_path
    from browser_crawler.digest.formats import as_json, as_markdown
    from browser_crawler.digest.site import write_edition, write_site
    from browser_crawler.sources.catalog import news_names

    if show and form != DigestFormat.HTML:
        raise UsageError(f"--open shows the HTML page, and --format {form} prints text. Leave one of them out.")
    workspace, now = opened(context), utc_now()
    sources = news_names(workspace)
    edition = None if date is None else edition_named(workspace, date, now)
    if form == DigestFormat.HTML:
        if edition:
            write_edition(workspace, edition)
        index = write_site(workspace, now, sources=sources)
        page = edition_path(workspace, edition.day) if edition else index
        print(page)
        if show and not webbrowser.open(page.as_uri()):
            say("No browser could be opened here. Open the file above yourself.")
        return
    contents = edition_digest(workspace, edition) if edition else latest_digest(workspace, now, sources)
    words = workspace.settings.translator()
    if form == DigestFormat.JSON:
        print_json(as_json(contents, words))
    else:
        data_output()
        print(as_markdown(contents, words))
