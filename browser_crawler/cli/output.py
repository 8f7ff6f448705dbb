"""Gives --output to every command that prints a file or JSON, since `>` in Windows PowerShell garbles Chinese."""

import inspect
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import wraps
from pathlib import Path
from typing import Any

import typer

from browser_crawler.cli.common import Output, output_to
from browser_crawler.errors import CrawlerError


def with_output(command: Callable[..., None]) -> Callable[..., None]:
    """Add the option --output to a command. The file then gets all that the command prints to stdout."""

    @wraps(command)
    def run(*, output: Path | None = None, **arguments: Any) -> None:
        if output is None:
            return command(**arguments)
        failure = None
        with output_to(output) as out, redirect_stdout(out):
            try:
                command(**arguments)
            except (typer.Exit, CrawlerError) as error:
                if not out.tell():  # An earlier file is worth more than an empty one.
                    raise
                failure = error  # What was printed tells of it, so the file is kept.
        if failure:
            raise failure
        return None

    signature = inspect.signature(command)
    option = inspect.Parameter("output", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Output)
    run.__dict__["__signature__"] = signature.replace(parameters=[*signature.parameters.values(), option])
    run.__annotations__ = {**command.__annotations__, "output": Output}
    return run


def add_output_to_json_commands(app: typer.Typer) -> None:
    for command in app.registered_commands:
        if command.callback:
            names = inspect.signature(command.callback).parameters
            if "as_json" in names and "output" not in names:
                command.callback = with_output(command.callback)
    for group in app.registered_groups:
        if group.typer_instance:
            add_output_to_json_commands(group.typer_instance)
