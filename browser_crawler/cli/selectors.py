"""`bc add` and `bc repair`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from browser_crawler.cli.common import opened, say, workspace_of
from browser_crawler.errors import CrawlerError, UsageError

if TYPE_CHECKING:
    from browser_crawler.config.workspace import Workspace

commands = typer.Typer()

Yes = Annotated[bool, typer.Option("--yes", "-y", help="Write the file without asking.")]


@commands.command()
def add(
    context: typer.Context,
    url: Annotated[
        str,
        typer.Argument(
            metavar="URL|FILE", help="A list page, a feed, JSON, a careers page or an OPML file.", show_default=False
        ),
    ] = "",
    name: Annotated[str | None, typer.Option("--name", metavar="NAME", help="Default: from the address.")] = None,
    read_as: Annotated[
        str | None,
        typer.Option("--as", metavar="table|page|site", help="Keep records of a table, one page or a whole site."),
    ] = None,
    yes: Yes = False,
    proxy: Annotated[str | None, typer.Option(metavar="NAME", help="A proxy profile, or `none`.")] = None,
    like: Annotated[str, typer.Option(metavar="TEXT", help="Take the list, table or part that has these words.")] = "",
    link: Annotated[
        str | None, typer.Option(metavar="TEMPLATE", help="For JSON without links: https://example.com/post/{id}")
    ] = None,
    folders: Annotated[bool, typer.Option(help="For an OPML file: make each folder a category.")] = True,
    recording: Annotated[
        Path | None, typer.Option(metavar="FILE", help="In place of URL: JSON from the Recorder panel of DevTools.")
    ] = None,
) -> None:
    """Write a source for a list, table, page or site, or for an OPML file's feeds, or follow a company's jobs."""
    from browser_crawler.signals import run_until_stopped
    from browser_crawler.suggest.adding import draft_source, save_draft
    from browser_crawler.suggest.data_analysis import DataTarget
    from browser_crawler.suggest.preview import Preview
    from browser_crawler.suggest.replaying import draft_from_recording
    from browser_crawler.suggest.subscriptions import is_opml_file

    if bool(url) == bool(recording):
        raise UsageError("Give either the address of a page, or --recording FILE.")
    if read_as is not None and read_as.lower() not in tuple(DataTarget):
        raise UsageError(f"--as must be table, page or site, not {read_as!r}.")
    target = DataTarget(read_as.lower()) if read_as else None
    if target and (link or is_opml_file(url)):
        raise UsageError("--as needs the address of a page. It can't be used with --link or an OPML file.")
    if target is DataTarget.SITE and like:
        raise UsageError("--like chooses a part of one page. Leave it out with --as site.")
    if is_opml_file(url):
        if name or like or link:
            raise UsageError("--name, --like and --link are for one site. Leave them out for an OPML file.")
        _add_feeds(context, Path(url).expanduser(), yes, folders=folders, proxy=proxy)
        return
    workspace, preview = opened(context), Preview()
    if not (like or link or recording or target) and _follow_company(workspace, url, name, yes, proxy):
        return
    draft = run_until_stopped(
        draft_from_recording(
            workspace, recording, name, proxy=proxy, like=like, link=link, observer=preview, target=target
        )
        if recording
        else draft_source(workspace, url, name, proxy=proxy, like=like, link=link, observer=preview, target=target)
    )
    preview.draft(draft)
    _confirm(draft.path, yes)
    save_draft(workspace, draft)
    if draft.secrets:
        say(f"Put {' and '.join(draft.secrets)} in .env. {recording} still holds the password, so delete it.")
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


def _follow_company(workspace: "Workspace", url: str, name: str | None, yes: bool, proxy: str | None) -> bool:
    """Add a careers page to its board, and tell whether the address is one."""
    from browser_crawler.signals import run_until_stopped
    from browser_crawler.suggest.careers import find_careers
    from browser_crawler.suggest.following import follow, is_followed
    from browser_crawler.suggest.preview import Preview

    preview = Preview()
    page = run_until_stopped(find_careers(workspace, url, name, proxy, preview))
    if page is None:
        return False
    preview.careers(page)
    if is_followed(workspace, page):
        say(f"It is followed already. Next: bc jobs crawl {page.board.name}")
        return True
    _confirm(workspace.settings_file, yes)
    follow(workspace, page, proxy)
    say(f"Added it to [source.{page.board.name}] in {workspace.settings_file}. Next: bc jobs crawl {page.board.name}")
    return True


def _add_feeds(context: typer.Context, file: Path, yes: bool, *, folders: bool, proxy: str | None) -> None:
    from browser_crawler.invocation import own_command
    from browser_crawler.suggest.subscriptions import plan_import, save_import

    workspace = workspace_of(context)
    plan = plan_import(workspace, file, folders=folders, proxy=proxy)
    for feed in plan.feeds:
        notes = [f"category {feed.category}"] if feed.category else []
        notes += ["a private address"] if feed.is_private else []
        notes += ["its address holds a secret"] if feed.has_secret else []
        say(f"{feed.name}: {', '.join([feed.host, *notes])}")
    for title in plan.left_out:
        say(f"Left out: {title} has no http or https address that can be read.")
    for title in plan.scraped:
        say(f"Left out: {title} is a page that your reader scraped, and no feed. Give its address to `bc add`.")
    left_out = len(plan.left_out) + len(plan.scraped)
    say(f"Feeds: {len(plan.feeds)} new, {plan.known} already there, {left_out} left out.")
    if plan.categories:
        say(f"New categories in rules.toml: {', '.join(plan.categories.values())}. --no-folders makes none.")
    if plan.feeds:
        _confirm(f"the new sources to {workspace.sources}", yes)
        save_import(workspace, plan)
        say(f"Wrote them to {workspace.sources}. Next: {own_command()} crawl")
    elif not plan.known:
        raise UsageError(f"{file}: none of its feeds can be read.")


def _confirm(path: Path | str, yes: bool) -> None:
    if yes:
        return
    if not (sys.stdin and sys.stdin.isatty()):
        raise CrawlerError("Nothing was written, since there is no terminal to ask on. Run it again with --yes.")
    if not typer.confirm(f"Write {path}?", default=True, err=True):
        raise CrawlerError("Nothing was written.")
