"""`bc run` and `bc schedule`."""

from enum import StrEnum
from typing import Annotated

import typer

from browser_crawler.cli.common import data_output, say, workspace_of
from browser_crawler.cli.output import with_output
from browser_crawler.i18n import shown

commands = typer.Typer()
schedule = typer.Typer(help="Have the operating system run `bc run --once` for this workspace.", no_args_is_help=True)
commands.add_typer(schedule, name="schedule")


class SchedulerName(StrEnum):
    SYSTEMD = "systemd"
    CRON = "cron"
    LAUNCHD = "launchd"
    WINDOWS = "windows"


@commands.command()
def run(
    context: typer.Context,
    once: Annotated[bool, typer.Option("--once", help="Do what is due now and exit, for a scheduler.")] = False,
    queue: Annotated[bool, typer.Option("--queue", help="Leave crawls and sweeps to `bc worker`.")] = False,
) -> None:
    """Stay up: crawl each source when it is due, and make and deliver the daily edition."""
    from browser_crawler.scheduler.processes import run_scheduler

    raise typer.Exit(run_scheduler(workspace_of(context), once=once, queue=queue))


@schedule.command()
@with_output
def install(
    context: typer.Context,
    scheduler: Annotated[
        SchedulerName | None, typer.Option("--with", case_sensitive=False, help="Default: this system's own.")
    ] = None,
    every: Annotated[
        str | None, typer.Option(metavar="30m", help="Default: 5m, or the shortest interval of a source.")
    ] = None,
    only_print: Annotated[bool, typer.Option("--print", help="Show the entry and install nothing.")] = False,
) -> None:
    """Add this workspace's entry, or replace it."""
    from browser_crawler.scheduler.system.registration import install_entry, plan_entry

    plan = plan_entry(workspace_of(context), scheduler, every)
    if only_print:
        data_output()
        print(plan.text, end="")
        notes = plan.notes
    else:
        notes = [*install_entry(plan), *plan.notes]
        print(f"Installed {plan.entry.name} in {plan.scheduler}: a tick every {plan.every} for {plan.entry.home}")
    for note in notes:
        say(note)


@schedule.command()
def status(context: typer.Context) -> None:
    """Show this workspace's entry and the last line of its log."""
    from browser_crawler.scheduler.logs import last_line, log_file
    from browser_crawler.scheduler.system.entry import entry_name
    from browser_crawler.scheduler.system.registration import find_entries

    workspace = workspace_of(context)
    entries = find_entries(workspace.home)
    print(f"Workspace: {workspace.home}")
    for scheduler, state in entries.items():
        print(f"Installed in {scheduler} as {entry_name(workspace.home)}: {shown(state)}")
    if not entries:
        print(shown("Not installed. `bc schedule install` adds it."))
    line = last_line(workspace)
    print(f"Log: {log_file(workspace)}\n  {line}" if line else "No run has been logged yet.")


@schedule.command()
def remove(context: typer.Context) -> None:
    """Remove this workspace's entry. Its data stays."""
    from browser_crawler.scheduler.system.registration import remove_entries

    home = workspace_of(context).home
    removed = remove_entries(home)
    print(f"Removed from {' and '.join(removed)}." if removed else f"Nothing was installed for {home}.")
