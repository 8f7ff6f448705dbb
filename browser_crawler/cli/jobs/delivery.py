"""`bc jobs push`, `retry` and `status`: delivering records to the back end."""

from typing import TYPE_CHECKING, Annotated

import typer

from browser_crawler.cli.common import opened, print_json, report_delivery, say
from browser_crawler.cli.jobs.options import AsJson, Stored
from browser_crawler.clock import utc_now
from browser_crawler.i18n import shown

if TYPE_CHECKING:
    from browser_crawler.config.workspace import Workspace

commands = typer.Typer()


@commands.command()
def push(context: typer.Context) -> None:
    """Send the pending records to the back end."""
    _send(opened(context))


@commands.command()
def retry(
    context: typer.Context,
    boards: Stored = None,
    refused: Annotated[bool, typer.Option("--refused", help="Also those that the back end refused.")] = False,
) -> None:
    """Revive the records that were given up, and send them."""
    from browser_crawler.api.jobs import stored_boards
    from browser_crawler.store.outbox import revive

    workspace = opened(context)
    say(f"{revive(stored_boards(workspace, boards or ()), refused=refused)} records are pending again.")
    _send(workspace)


@commands.command("status")
def status_(context: typer.Context, boards: Stored = None, as_json: AsJson = False) -> None:
    """Count each board's jobs and records, and tell why any did not arrive."""
    from browser_crawler.api.jobs import stored_boards
    from browser_crawler.jobs.archive import sync_archive
    from browser_crawler.jobs.status import board_statuses, describe

    workspace = opened(context)
    statuses = board_statuses(stored_boards(workspace, boards or ()))
    for status in statuses:
        print_json(status) if as_json else print(shown(describe(status)))
    if not statuses:
        say("No jobs yet. Try `bc jobs crawl --help`, or `bc demo --jobs`.")
    elif not workspace.settings.jobs.backend.takes_records:
        say("There is no back end: records stay pending, and are all sent once one is set.")
    if strays := sync_archive(workspace):
        say(f"The archive has {len(strays)} unknown files, such as {strays[0]}. `bc jobs rebuild` moves them out.")


def _send(workspace: "Workspace") -> None:
    from browser_crawler.api.jobs import deliver
    from browser_crawler.signals import run_until_stopped

    upkeep = run_until_stopped(deliver(workspace, tried_before=utc_now()))
    if upkeep.sent is None:
        say(f"There is no back end, so nothing was sent. Set url under [jobs.backend] in {workspace.settings_file}.")
    report_delivery(upkeep)
