"""`bc publish` and `bc notify`."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Annotated

import typer

from browser_crawler.cli.common import opened, say
from browser_crawler.errors import CrawlerError, UsageError
from browser_crawler.i18n import shown

if TYPE_CHECKING:
    from browser_crawler.config.workspace import Workspace

commands = typer.Typer()
notify = typer.Typer(help="Test the push destinations; see and send what waits for them.", no_args_is_help=True)
commands.add_typer(notify, name="notify")

Names = Annotated[list[str] | None, typer.Argument(metavar="[NAME]...", help="Default: all in bc.toml.")]


@commands.command()
def publish(
    context: typer.Context,
    names: Names = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Overwrite files of the same name that we did not write.")
    ] = False,
) -> None:
    """Copy the site to its folders, servers and git branches."""
    from browser_crawler.api.publish import publishing_lock
    from browser_crawler.clock import utc_now
    from browser_crawler.publish import targets

    workspace = opened(context)
    chosen = targets.target_names(workspace, names or ())
    with publishing_lock():
        _print_each(chosen, lambda name: targets.publish(workspace, name, utc_now(), replace=replace))


@notify.command()
def test(context: typer.Context, names: Names = None) -> None:
    """Send a test message to each destination."""
    from browser_crawler.clock import utc_now
    from browser_crawler.notify.delivery import send_test

    workspace = opened(context)
    _print_each(
        _destinations(workspace, names), lambda name: f"{name}: sent by {send_test(workspace, name, utc_now())}"
    )


@notify.command()
def pending(context: typer.Context, names: Names = None) -> None:
    """Show the messages that wait, and why."""
    from browser_crawler.clock import utc_now
    from browser_crawler.notify.delivery import backlog

    workspace = opened(context)
    for name in _destinations(workspace, names):
        print(shown(backlog(workspace, name, utc_now())))


@notify.command()
def send(context: typer.Context, names: Names = None) -> None:
    """Send what is due or waiting, without waiting for `bc run`."""
    from browser_crawler.clock import utc_now
    from browser_crawler.notify.delivery import backlog, deliver

    workspace = opened(context)

    def sent(name: str) -> str:
        if failures := deliver(workspace, name, utc_now()):
            raise CrawlerError("\n".join(failures))
        return backlog(workspace, name, utc_now())

    _print_each(_destinations(workspace, names), sent)


@notify.command()
def drop(context: typer.Context, name: str) -> None:
    """Throw away the messages that wait for a destination."""
    from browser_crawler.notify.delivery import drop_waiting

    _print_each(_destinations(opened(context), [name]), lambda name: f"{name}: {drop_waiting(name)} dropped")


def _destinations(workspace: "Workspace", names: list[str] | None) -> list[str]:
    from browser_crawler.notify.outbox import destination_names

    if not (chosen := destination_names(workspace, names or ())):
        raise UsageError(f'{workspace.settings_file} has no destination. Add one: [push.team] with url = "${{HOOK}}".')
    return chosen


def _print_each(names: Iterable[str], do: Callable[[str], str]) -> None:
    """Print what `do` returns for each name. One that fails does not stop the rest."""
    status = 0
    for name in names:
        try:
            print(shown(do(name)), flush=True)
        except CrawlerError as error:
            say(str(error))
            status = max(status, error.exit_status)
    if status:
        raise typer.Exit(status)
