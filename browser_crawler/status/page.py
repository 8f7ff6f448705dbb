"""Writes data/status/index.html. It shows evidence, so it stays outside the published site."""

from datetime import datetime
from pathlib import Path
from urllib.parse import quote

from browser_crawler.config.workspace import Workspace
from browser_crawler.files import write_atomic
from browser_crawler.sources.catalog import enabled_names
from browser_crawler.status.failures import recent_failures
from browser_crawler.status.health import Health, health_of, health_word, tone_of
from browser_crawler.status.queues import Queues
from browser_crawler.views.templates import Templates


def write_status_page(workspace: Workspace, healths: list[Health], now: datetime) -> Path:
    """Writes the page, with `healths` first. The other enabled sources follow, as any may need attention."""
    shown = {health.source for health in healths}
    if others := [name for name in enabled_names(workspace) if name not in shown]:
        healths = [*healths, *health_of(workspace, others, now)]
    path = workspace.data / "status" / "index.html"
    page = Templates(workspace).render(
        "status.html",
        say=workspace.settings.translator("status"),
        now=now,
        healths=healths,
        queues=Queues(now),
        failures=recent_failures(workspace, healths, now),
        link=lambda file: quote(f"../{file.relative_to(workspace.data).as_posix()}"),
        tone=lambda run: tone_of(health_word(run)),
    )
    write_atomic(path, page, mode=0o600)
    return path
