"""`bc sources`, `bc init` and `bc doctor`."""

import os
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from browser_crawler.cli.common import Output, data_output, print_json, say, workspace_of
from browser_crawler.cli.output import with_output
from browser_crawler.errors import UsageError
from browser_crawler.i18n import shown

if TYPE_CHECKING:
    from browser_crawler.setup.listing import SourceRow

commands = typer.Typer()

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON Lines.")]


@commands.command()
def sources(
    context: typer.Context,
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="Print this source's file, to copy it.")] = None,
    as_json: AsJson = False,
    opml: Annotated[bool, typer.Option("--opml", help="Print your feeds as OPML, for a feed reader.")] = False,
    output: Output = None,
) -> None:
    """List the sources, or print one's file."""
    if not opml:
        with_output(_print_sources)(context=context, name=name, as_json=as_json, output=output)
    elif name or as_json:
        raise UsageError("--opml lists all feeds, and takes no NAME or --json.")
    else:
        _export_feeds(context, output)


def _print_sources(context: typer.Context, name: str | None, as_json: bool) -> None:
    from browser_crawler.setup.listing import list_sources, source_text

    workspace = workspace_of(context)
    if name and not as_json:
        data_output()
        print(source_text(workspace, name), end="")
        return
    listed = list_sources(workspace, name)
    if as_json:
        for source in listed:
            print_json(asdict(source))
    else:
        _print_table(listed)
    if errors := dict.fromkeys(source.error for source in listed if source.error):
        raise UsageError("\n".join(errors))


def _export_feeds(context: typer.Context, output: Path | None) -> None:
    from browser_crawler.files import write_atomic
    from browser_crawler.suggest.subscriptions import export_feeds

    export = export_feeds(workspace_of(context))
    if output:
        write_atomic(output, export.text, 0o600 if export.with_secret else 0o666)
    else:
        data_output()
        print(export.text, end="")
    if export.left_out:
        say(f"Left out, since they need a secret from .env or have no fixed address: {', '.join(export.left_out)}.")
    if export.with_secret:
        say(f"Keep this list to yourself. It has the password or token of: {', '.join(export.with_secret)}.")


def _print_table(listed: list["SourceRow"]) -> None:
    """Print the sources without wrapping, so that paths can be copied and lines can be searched."""
    from rich.cells import cell_len, set_cell_size

    rows = [["Name", "Enabled", "Every", "Limit", "Routes", "Proxy", "File"]]
    for each in listed:
        facts = (each.every, each.limit, ", ".join(each.routes), each.proxy)
        file = ("built in" if each.built_in else each.file) + (" (error)" if each.error else "")
        rows.append([each.name, "yes" if each.enabled else "no", *(str(fact or "-") for fact in facts), file])
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(set_cell_size, row, widths)).rstrip())


@commands.command()
def init(
    context: typer.Context,
    folder: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="Default: --home, $BC_HOME or the current folder.")
    ] = None,
) -> None:
    """Make a workspace, with a commented bc.toml and .env. Overwrites nothing."""
    from browser_crawler.config.workspace import Workspace
    from browser_crawler.setup.starter import make_workspace

    workspace = Workspace.find(Path(folder or context.find_root().obj or os.environ.get("BC_HOME") or "."))
    made = make_workspace(workspace)
    say(f"Made {', '.join(made)} in the workspace:" if made else "Nothing was missing from the workspace:")
    print(workspace.home)
    if workspace != Workspace.find():
        say("To use it, run commands in that folder, or name it with --home or $BC_HOME.")


@commands.command()
def doctor(context: typer.Context, as_json: AsJson = False) -> None:
    """Check the set-up and say how to fix it. Contacts no site."""
    from browser_crawler.setup.doctor import CheckStatus, run_checks

    failed = False
    for finding in run_checks(workspace_of(context)):
        failed |= finding.status is CheckStatus.FAIL
        if as_json:
            print_json(asdict(finding))
        else:
            print(f"{finding.status:<4}  {finding.check:<11}  {shown(finding.message)}".replace("\n", "\n" + " " * 19))
    if failed:
        raise typer.Exit(1)
