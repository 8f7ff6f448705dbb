"""`bc worker` and `bc database`."""

from pathlib import Path
from typing import Annotated

import typer

from browser_crawler.cli.common import say, workspace_of

commands = typer.Typer()
database = typer.Typer(help="Move from SQLite to PostgreSQL.", no_args_is_help=True)
commands.add_typer(database, name="database")


@commands.command()
def worker(
    context: typer.Context,
    queues: Annotated[
        list[str] | None, typer.Option("--queue", metavar="NAME", help="Queues to take, with commas. Default: default.")
    ] = None,
) -> None:
    """Take the crawls that `bc run --queue` puts on the queue. Needs PostgreSQL."""
    from browser_crawler.scheduler.processes import run_worker

    raise typer.Exit(run_worker(workspace_of(context), queues or ()))


@database.command()
def copy(
    context: typer.Context,
    url: Annotated[str | None, typer.Argument(metavar="[URL]", help="Default: BC_DATABASE or `database`.")] = None,
    file: Annotated[Path | None, typer.Option("--from", metavar="FILE", help="Default: data/bc.db.")] = None,
) -> None:
    """Copy the SQLite database into an empty PostgreSQL one, and check the copy."""
    from browser_crawler.store.copying import copy_to_postgres

    print(copy_to_postgres(workspace_of(context), url, file, say))
