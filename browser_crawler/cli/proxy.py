"""`bc proxy check`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from browser_crawler.cli.common import opened, print_json, say
from browser_crawler.errors import UsageError

if TYPE_CHECKING:
    from browser_crawler.network.check import Check

commands = typer.Typer()
_proxy = typer.Typer(help="Test proxy profiles.", no_args_is_help=True)
commands.add_typer(_proxy, name="proxy")


@_proxy.command()
def check(
    context: typer.Context,
    profiles: Annotated[list[str] | None, typer.Argument(metavar="PROFILE", help="Default: all.")] = None,
    url: Annotated[str | None, typer.Option("--url", metavar="URL", help="Also fetch this through each proxy.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="One line of JSON for each proxy.")] = False,
) -> None:
    """Show whether each proxy is up and takes its password, and its latency.

    Without --url, only the proxies themselves are contacted.
    """
    from browser_crawler import eventloop
    from browser_crawler.network.check import check_profiles
    from browser_crawler.store.proxies import DatabaseProxyStore

    workspace = opened(context)
    checks, errors = eventloop.run(
        check_profiles(workspace.profiles, profiles, workspace.env, url, DatabaseProxyStore())
    )
    if as_json:
        for found in checks:
            print_json(asdict(found))
    elif checks:
        _print_table(checks)
    if errors:
        raise UsageError("\n".join(errors))
    if not checks:
        say(f"No proxy is set up, so crawls go direct. To use one, add a profile to {workspace.profiles}.")
    raise typer.Exit(int(any(found.failed for found in checks)))


def _print_table(checks: "list[Check]") -> None:
    rows = [("PROFILE", "PROXY", "STATE", "PASSWORD", "LATENCY", "")]
    for found in checks:
        latency = "-" if found.milliseconds is None else f"{found.milliseconds} ms"
        rows.append((found.profile, found.proxy or "-", found.state, found.password or "-", latency, found.message))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
