"""`bc login`."""

import os
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from browser_crawler.cli.common import opened, say
from browser_crawler.errors import UsageError

commands = typer.Typer()


@commands.command()
def login(
    context: typer.Context,
    name: Annotated[str, typer.Argument(metavar="SOURCE")],
    url: Annotated[str | None, typer.Option("--url", metavar="URL", help="Open this page first.")] = None,
    file: Annotated[
        Path | None,
        typer.Option(
            "--import",
            metavar="FILE",
            help="Use no window: take a cookies.txt, a cookie extension's JSON or a Playwright state file.",
        ),
    ] = None,
    window: Annotated[
        bool, typer.Option("--window", help="Log in by hand, even if the source has steps for it.")
    ] = False,
    remove: Annotated[bool, typer.Option("--remove", help="Delete the saved login.")] = False,
) -> None:
    """Log in to a source, by its steps or by hand, and save the login for its crawls."""
    import asyncio

    from browser_crawler.api.login import save_login_from_file, save_login_from_steps, save_login_from_window
    from browser_crawler.login.saving import remove_login
    from browser_crawler.signals import Interrupted, run_until_stopped
    from browser_crawler.sources.catalog import NAME, load_source, source_files

    if sum((url is not None, file is not None, remove)) > 1:
        raise UsageError("Give only one of --url, --import and --remove.")
    if window and (file or remove):
        raise UsageError("--window goes with neither --import nor --remove.")
    workspace = opened(context)
    # A login may outlive its source's file.
    if remove and NAME.fullmatch(name) and remove_login(workspace, name.lower()):
        say(f"Removed the login of {name}. The site's own session stays open until it ends or you log out there.")
        return
    if url and NAME.fullmatch(name) and name.lower() not in source_files(workspace):
        from browser_crawler.suggest.adding import probe_source

        # For `bc add`, which needs the login before it can write the source.
        source = probe_source(workspace, workspace.sources / f"{name.lower()}.toml", url, None)
    else:
        source = load_source(workspace, name)
    if remove:
        say(f"{source.name} has no saved login.")
        return

    async def work() -> Path:
        if file:
            return await save_login_from_file(workspace, source, file.expanduser(), say)
        if source.login.steps and not (window or url):
            return await save_login_from_steps(workspace, source, say)
        confirmed, loop = asyncio.Event(), asyncio.get_running_loop()
        _on_enter(lambda: loop.call_soon_threadsafe(confirmed.set))
        return await save_login_from_window(workspace, source, url, confirmed, say)

    try:
        print(run_until_stopped(work()))
    except Interrupted as stop:
        say("Stopped. No new login was saved.")
        raise typer.Exit(stop.exit_status) from None


def _on_enter(then: Callable[[], object]) -> None:
    def listen() -> None:
        # Not sys.stdin, whose lock a waiting thread would still hold at exit. An input that ends says nothing.
        with suppress(OSError, RuntimeError):
            if os.read(0, 1024):
                then()

    threading.Thread(target=listen, daemon=True).start()
