"""Saving a login for a source's crawls."""

import asyncio
from collections.abc import Callable
from pathlib import Path

from browser_crawler.config.workspace import Workspace
from browser_crawler.crawling.engine import Engine
from browser_crawler.kinds import KINDS
from browser_crawler.login.saving import import_login, log_in, log_in_by_steps
from browser_crawler.sources.format import Source


async def save_login_from_file(workspace: Workspace, source: Source, file: Path, say: Callable[[str], None]) -> Path:
    """Import cookies or a Playwright state, check them against the site, and return the saved login's path."""
    async with Engine(workspace, KINDS) as engine:
        return await import_login(engine, source, file, say)


async def save_login_from_steps(workspace: Workspace, source: Source, say: Callable[[str], None]) -> Path:
    """Log in by the steps under the source's [login], with no window, and return the saved login's path."""
    async with Engine(workspace, KINDS) as engine:
        return await log_in_by_steps(engine, source, say)


async def save_login_from_window(
    workspace: Workspace, source: Source, url: str | None, confirmed: asyncio.Event, say: Callable[[str], None]
) -> Path:
    """Let the user log in by hand, and return the saved login's path. Set `confirmed` when they say they are done."""
    async with Engine(workspace, KINDS) as engine, Engine(workspace, KINDS, headed=True) as headed:
        return await log_in(headed, engine, source, url, confirmed, say)
