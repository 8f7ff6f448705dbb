"""What every command needs: its workspace, shared options, and ways to print data and progress."""

import io
import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TextIO

import typer

from browser_crawler.errors import CrawlerError, UsageError
from browser_crawler.i18n import shown

if TYPE_CHECKING:
    from browser_crawler.config.workspace import Workspace
    from browser_crawler.jobs.sync import SyncResult


Names = Annotated[list[str] | None, typer.Argument(metavar="[SOURCE]...", help="Default: all enabled.")]
Headed = Annotated[bool, typer.Option("--headed", help="Show the browser at work, and stop at a failure.")]
RouteNumber = Annotated[int | None, typer.Option(metavar="N", help="Use only this route, counted from 1.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one line of JSON for each source.")]
Output = Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Default: stdout.")]


class ExportFormat(StrEnum):
    JSONL = "jsonl"
    CSV = "csv"


def workspace_of(context: typer.Context) -> "Workspace":
    from browser_crawler.config.workspace import Workspace

    workspace = Workspace.find(context.find_root().obj)
    if not context.meta.get("workspace found"):
        context.meta["workspace found"] = True
        with suppress(OSError):  # The current folder may be another user's, or gone.
            _warn_of_unread_files(workspace.home)
    return workspace


def _warn_of_unread_files(home: Path) -> None:
    if Path.cwd().resolve() != home and not Path("bc.toml").is_file():
        here = {".env": Path(".env").is_file(), "sources/": any(Path("sources").glob("*.toml"))}
        if unread := " and ".join(name for name, found in here.items() if found):
            say(f"Not read: {unread} in this folder. The workspace is {home}. `bc init .` makes this folder one.")
    if (misnamed := home / ".env.txt").is_file():  # As Notepad saves it.
        say(f"Not read: {misnamed}. Rename it to .env.")


def opened(context: typer.Context) -> "Workspace":
    """Return the workspace, with its settings checked and its database open until the command ends."""
    from browser_crawler.api.workspace import open_workspace

    return context.with_resource(open_workspace(workspace_of(context)))


def say(message: str) -> None:
    """Print progress or an error to stderr, so that stdout holds only data."""
    print(shown(message), file=sys.stderr, flush=True)


def data_output() -> None:
    """Make stdout UTF-8 if it is a file or a pipe, whatever the console's code page."""
    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        sys.stdout.reconfigure(encoding="utf-8", errors="replace", newline="")


def print_json(value: Any) -> None:
    """Print one line of JSON Lines."""
    if sys.stdout.encoding != "utf-8":
        data_output()
    print(json.dumps(value, ensure_ascii=False))


@contextmanager
def output_to(path: Path | None) -> Iterator[TextIO]:
    """Open a file that appears only once it is whole, or else stdout."""
    from browser_crawler.files import replacing

    if path is None:
        data_output()
        yield sys.stdout
    elif path.is_dir():
        raise UsageError(f"--output: {path} is a folder. Name a file.")
    else:
        with replacing(path) as file, io.TextIOWrapper(file, "utf-8", "replace", newline="") as out:
            yield out


def write_json_lines(out: TextIO, rows: Iterable[Any]) -> None:
    out.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def since_last(last: str | None) -> datetime | None:
    """Read the option --last."""
    from browser_crawler.clock import parse_duration, utc_now

    try:
        return utc_now() - parse_duration(last) if last else None
    except ValueError as error:
        raise UsageError(f"--last: {error}.") from None


def open_in_browser(page: Path) -> None:
    import webbrowser

    if not webbrowser.open(page.as_uri()):
        say("No browser could be opened here. Open the file above yourself.")


def report_delivery(synced: "SyncResult") -> None:
    """Say which jobs were sent, and end the command with an error if anything failed."""
    if synced.sent and not synced.sent.reasons:
        say(f"back end: {synced.sent}")
    if synced.failures:
        raise CrawlerError("\n".join(synced.failures))
