"""`bc status`, `bc accept` and `bc report`."""

from pathlib import Path
from typing import Annotated

import typer

from browser_crawler.cli.common import AsJson, Names, opened, print_json, say

commands = typer.Typer()


@commands.command()
def status(
    context: typer.Context,
    names: Names = None,
    as_json: AsJson = False,
    show: Annotated[bool, typer.Option("--open", help="Also make a page with recent failures, and open it.")] = False,
    workers: Annotated[bool, typer.Option("--workers", help="Show only the workers and their backlog.")] = False,
) -> None:
    """Show each source's health, last success, next run and trend, and any workers and their backlog."""
    import webbrowser

    from rich.console import Console

    from browser_crawler.clock import utc_now
    from browser_crawler.status.health import health_of
    from browser_crawler.status.queues import Queues
    from browser_crawler.status.terminal import show_health, show_queues
    from browser_crawler.store.database import check_database, on_postgres

    workspace, now = opened(context), utc_now()
    if not on_postgres():
        check_database(quick=True)  # Crawls that the file fails can't be recorded, so every source would look well.
    words = workspace.settings.translator("terminal")
    queues, console = Queues(now), Console(highlight=False)
    if workers:
        print_json(queues.to_json()) if as_json else show_queues(console, queues, now, words)
        return
    healths = health_of(workspace, names or (), now)
    if as_json:
        for health in healths:
            print_json(health.to_json() | {"task": queues.place_of(health.source)})
    else:
        show_health(console, healths, queues, now, words)
        if queues:
            console.print()
            show_queues(console, queues, now, words)
    if not show:
        if not as_json and any(health.evidence for health in healths):
            say("\n" + words("terminal.see_evidence"))
        return
    from browser_crawler.browser.chromium import has_display
    from browser_crawler.status.page import write_status_page

    page = write_status_page(workspace, healths, now)
    if as_json:
        say(words("terminal.page", path=page))
    else:
        print(f"\n{page}", flush=True)
    # With no desktop, `webbrowser` would start a text browser in this terminal.
    if not (has_display() and webbrowser.open(page.as_uri())):
        say(words("terminal.no_desktop"))


@commands.command()
def accept(
    context: typer.Context, names: Annotated[list[str], typer.Argument(metavar="SOURCE...", help="Sources that warn.")]
) -> None:
    """End a warning about a collapsed count or an empty field: what the source gives now becomes its usual."""
    from browser_crawler.clock import utc_now
    from browser_crawler.status.health import health_of
    from browser_crawler.store import baselines

    for health in health_of(opened(context), names, utc_now()):
        reasons = [": ".join(filter(None, [row.part, row.reason])) for row in baselines.accept(health.source)]
        for reason in reasons:
            print(f"{health.source}: accepted: {reason}")
        if not reasons:
            print(f"{health.source}: there is no collapsed count or empty field to accept")


@commands.command()
def report(
    context: typer.Context,
    name: Annotated[str, typer.Argument(metavar="SOURCE", help="The source that fails.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Default: SOURCE-report.zip.")
    ] = None,
    private: Annotated[bool, typer.Option("--private", help="Add screenshots, and pages read with a login.")] = False,
) -> None:
    """Pack a source's outcome, evidence and versions into a file for a bug report, and show what it holds.

    Secrets, cookies, logins and your folders' names are taken out. Nothing is sent anywhere.
    """
    from browser_crawler.errors import UsageError
    from browser_crawler.model.items import clean_text
    from browser_crawler.status.bug_report import bug_report

    if output and output.is_dir():
        raise UsageError(f"--output: {output} is a folder. Name a file.")
    packed = bug_report(opened(context), name, with_private=private)
    summary = packed.summary
    packed.write(path := output or Path(f"{name.lower()}-report.zip"))
    print(f"{summary['source']}: {summary['health']}. {clean_text(summary['message'])}".rstrip())
    print(", ".join(f"{part} {number}" for part, number in summary["versions"].items()))
    print(f"\n{path.resolve()} holds:")
    for inside, content in packed.files.items():
        print(f"  {inside:<26}{len(content):>11,} bytes")
    if packed.left_out:
        print("\nLeft out, since they may show who you are (--private adds them):", *packed.left_out, sep="\n  ")
    if private:
        print("\nScreenshots and pages read with a login may show your name or your data.")
    print("\nNothing was sent. Look through the file, and then attach it to your bug report.")
