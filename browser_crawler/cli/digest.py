"""`bc digest`."""

from datetime import timedelta
from enum import StrEnum
from typing import Annotated

import typer

from browser_crawler.cli.common import Output, open_in_browser, opened, output_to, write_json_lines
from browser_crawler.clock import parse_duration
from browser_crawler.errors import UsageError

commands = typer.Typer()
_LONGEST_PERIOD = timedelta(days=366)


class DigestFormat(StrEnum):
    HTML = "html"
    MARKDOWN = "markdown"
    JSON = "json"


_BY_SUFFIX = {".md": DigestFormat.MARKDOWN, ".markdown": DigestFormat.MARKDOWN, ".json": DigestFormat.JSON}


def _period(text: str) -> timedelta:
    try:
        period = parse_duration(text)
    except ValueError as error:
        raise UsageError(f"--last: {error}.") from None
    if period > _LONGEST_PERIOD:
        raise UsageError(f"--last: a digest covers at most {_LONGEST_PERIOD.days}d. `bc export` gives older items.")
    return period


@commands.command()
def digest(
    context: typer.Context,
    date: Annotated[
        str | None, typer.Option(metavar="D", help="An edition: 2026-03-05, today, yesterday or latest.")
    ] = None,
    last: Annotated[
        str | None, typer.Option(metavar="TIME", help="The biggest events and rising terms of a period, such as 7d.")
    ] = None,
    form: Annotated[
        DigestFormat | None,
        typer.Option("--format", case_sensitive=False, help="Default: by --output, or html, which prints a path."),
    ] = None,
    output: Output = None,
    show: Annotated[bool, typer.Option("--open", help="Open the page in your browser.")] = False,
) -> None:
    """Rebuild the digest or an edition, without crawling."""
    from browser_crawler.api.digest import read_digest, read_last, write_digest, write_last
    from browser_crawler.digest.formats import as_json, as_markdown

    form = form or _BY_SUFFIX.get(output.suffix.lower() if output else "", DigestFormat.HTML)
    if show and form != DigestFormat.HTML:
        raise UsageError(f"--open shows the HTML page, and --format {form} prints text. Leave one of them out.")
    if date is not None and last is not None:
        raise UsageError("--date names one edition, and --last a period up to now. Leave one of them out.")
    period = None if last is None else _period(last)
    workspace = opened(context)
    if form == DigestFormat.HTML:
        page = write_last(workspace, period) if period else write_digest(workspace, date)
        if output:
            with output_to(output) as out:
                out.write(page.read_text(encoding="utf-8"))
        else:
            print(page)
        if show:
            open_in_browser(page)
        return
    contents = read_last(workspace, period) if period else read_digest(workspace, date)
    words = workspace.translator()
    with output_to(output) as out:
        if form == DigestFormat.JSON:
            write_json_lines(out, [as_json(contents, words)])
        else:
            print(as_markdown(contents, words), file=out)
