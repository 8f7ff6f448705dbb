"""What every command needs: its workspace, and ways to print data and progress."""

import io
import json
import sys
from typing import TYPE_CHECKING, Any

import typer

if TYPE_CHECKING:
    from browser_crawler.config.workspace import Workspace


def workspace_of(context: typer.Context) -> "Workspace":
    from browser_crawler.config.workspace import Workspace

    return Workspace.find(context.find_root().obj)


def opened(context: typer.Context) -> "Workspace":
    """The workspace, with its settings checked and its database open until the command ends."""
    from browser_crawler.privacy import open_privately
    from browser_crawler.store.database import close_database

    workspace = workspace_of(context)
    _ = workspace.settings
    open_privately(workspace)
    context.call_on_close(close_database)
    return workspace


def say(message: str) -> None:
    """Progress and errors go to stderr, so that stdout holds only data."""
    print(message, file=sys.stderr, flush=True)


def data_output() -> None:
    """Data sent to a file or a pipe is UTF-8, whatever the console's code page."""
    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        sys.stdout.reconfigure(encoding="utf-8", errors="replace", newline="")


def print_json(value: Any) -> None:
    """One line of JSON Lines."""
    if sys.stdout.encoding != "utf-8":
        data_output()
    print(json.dumps(value, ensure_ascii=False))
