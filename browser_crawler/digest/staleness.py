"""Tells whether the site must be written again. Every tick asks, so this is cheap."""

from hashlib import sha256
from pathlib import Path

from browser_crawler.config.workspace import Workspace
from browser_crawler.files import write_atomic
from browser_crawler.store.deliveries import newest_item


def site_inputs(workspace: Workspace) -> str:
    """Hashes the items and settings that the site is made from. Empty while nothing is stored."""
    settings, newest = workspace.settings, newest_item()
    inputs = f"{newest} {settings.filter.model_dump_json()} {settings.digest.model_dump_json()}"
    rules = workspace.rules_file.read_bytes() if workspace.rules_file.is_file() else b""  # For its titles.
    return sha256(inputs.encode() + rules).hexdigest() if newest else ""


def site_is_stale(workspace: Workspace) -> bool:
    stamp = _stamp(workspace)
    return site_inputs(workspace) != (stamp.read_text("ascii", "replace") if stamp.is_file() else "")


def record_site_inputs(workspace: Workspace, inputs: str) -> None:
    write_atomic(_stamp(workspace), inputs)


def mark_site_stale(workspace: Workspace) -> None:
    """Has the site written again after a change that adds no item, such as an imported title."""
    _stamp(workspace).unlink(missing_ok=True)


def _stamp(workspace: Workspace) -> Path:
    return workspace.data / "site-inputs.txt"
