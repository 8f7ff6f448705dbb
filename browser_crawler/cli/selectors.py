"""`bc add` and `bc repair`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from browser_crawler.cli.common import opened, say
from browser_crawler.errors import CrawlerError

commands = typer.Typer()

Yes = Annotated[bool, typer.Option("--yes", "-y", help="Write the file without asking.")]


@commands.command()
def add(
    context: typer.Context,
    url: Annotated[str, typer.Argument(metavar="URL", help="A page with a list, a feed, or JSON.")],
    name: Annotated[str | None, typer.Option("--name", metavar="NAME", help="Default: from the address.")] = None,
    yes: Yes = False,
    proxy: Annotated[str | None, typer.Option(metavar="NAME", help="A proxy profile, or `none`.")] = None,
    like: Annotated[str, typer.Option(metavar="TEXT", help="Take the list that has a title with these words.")] = "",
    link: Annotated[
        str | None, typer.Option(metavar="TEMPLATE", help="For JSON without links: https://example.com/post/{id}")
    ] = None,
) -> None:
    """Find a page's list and write a source file for it."""
    from browser_crawler.signals import run_until_stopped
    from browser_crawler.suggest.adding import draft_source, save_draft
    from browser_crawler.suggest.preview import Preview

    workspace, preview = opened(context), Preview()
    draft = run_until_stopped(draft_source(workspace, url, name, proxy=proxy, like=like, link=link, observer=preview))
    preview.draft(draft)
    _confirm(draft.path, yes)
    save_draft(workspace, draft)
    say(f"Wrote {draft.path}. Next: bc crawl {draft.name}")


@commands.command()
def repair(
    context: typer.Context,
    name: Annotated[str, typer.Argument(metavar="SOURCE")],
    yes: Yes = False,
    fresh: Annotated[bool, typer.Option("--fresh", help="Load the site instead of using the latest evidence.")] = False,
    route: Annotated[int | None, typer.Option(metavar="N", help="Repair only this route, counted from 1.")] = None,
    file: Annotated[Path | None, typer.Option(metavar="SAVED", help="Use this saved page or reply.")] = None,
) -> None:
    """Repair a source's selectors after its site has changed."""
    from browser_crawler.signals import run_until_stopped
    from browser_crawler.sources.catalog import load_source
    from browser_crawler.suggest.preview import Preview
    from browser_crawler.suggest.repairing import plan_repair, save_repair

    workspace, preview = opened(context), Preview()
    source = load_source(workspace, name)
    plan = run_until_stopped(plan_repair(workspace, source, only=route, fresh=fresh, file=file, observer=preview))
    preview.repair(plan)
    if plan.diff:
        _confirm(plan.path, yes)
        save_repair(plan)
        say(f"Wrote {plan.path}. Next: bc crawl {source.name}")
    elif any(finding.trouble or finding.repair.lost for finding in plan.findings):
        raise CrawlerError("Nothing was changed.")
    else:
        say("Nothing is broken.")


def _confirm(path: Path, yes: bool) -> None:
    if yes:
        return
    if not (sys.stdin and sys.stdin.isatty()):
        raise CrawlerError("Nothing was written, since there is no terminal to ask on. Run it again with --yes.")
    if not typer.confirm(f"Write {path}?", default=True, err=True):
        raise CrawlerError("Nothing was written.")
