"""The command line. A command parses, calls one function and prints; heavy imports are late."""

import gc
import os
import sys
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from browser_crawler import __version__
from browser_crawler.cli.output import add_output_to_json_commands
from browser_crawler.cli.startup import configure_process
from browser_crawler.errors import CrawlerError, explain_expected
from browser_crawler.i18n import shown
from browser_crawler.invocation import own_command

# In the order of `bc --help`.
_COMMAND_MODULES = (
    "crawl",
    "demo",
    "digest",
    "status",
    "items",
    "changes",
    "classify",
    "selectors",
    "shot",
    "login",
    "proxy",
    "run",
    "scaling",
    "deliver",
    "jobs",
    "serve",
    "setup",
)

app = typer.Typer(
    help="A browser crawler to run for yourself. New here? Try `bc demo`.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # Its tracebacks show local variables, and with them secrets.
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"browser-crawler {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    context: typer.Context,
    home: Annotated[Path | None, typer.Option(metavar="DIR", help="The workspace; also $BC_HOME.")] = None,
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
    started_as: Annotated[str | None, typer.Option(hidden=True)] = None,  # A Windows task can't set a variable.
) -> None:
    context.obj = home
    if started_as:
        os.environ["BC_STARTED_AS"] = started_as


def _home_first(arguments: list[str]) -> list[str]:
    """Move --home to the front. People put it after the command as often as before it."""
    for at, argument in enumerate(arguments):
        if argument == "--":
            break
        if argument == "--home" or argument.startswith("--home="):
            end = at + (2 if argument == "--home" else 1)
            if end <= len(arguments):
                return arguments[at:end] + arguments[:at] + arguments[end:]
    return arguments


def _flush_output() -> None:
    """Flush stdout now, while a full disk or a closed pipe can still be reported."""
    try:
        if sys.stdout and not sys.stdout.closed:  # pythonw has none.
            sys.stdout.flush()
    except OSError:
        # Python flushes stdout again on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise


def main() -> None:
    """Run the command, and turn an expected error into one message and an exit status."""
    configure_process()
    app.info.help = shown(app.info.help or "")
    try:
        try:
            app(_home_first(sys.argv[1:]), prog_name=own_command())
        finally:
            _flush_output()
    except BrokenPipeError:
        sys.exit(1)
    except Exception as error:
        if (message := explain_expected(error)) is None:
            raise
        print(shown(message), file=sys.stderr)
        sys.exit(error.exit_status if isinstance(error, CrawlerError) else 1)
    finally:
        gc.freeze()  # Or Python goes over every object once more on its way out.


def _register() -> None:
    for name in _COMMAND_MODULES:
        app.add_typer(import_module(f"{__name__}.{name}").commands)
    add_output_to_json_commands(app)


_register()
