"""What `bc sources` shows. A bad file is one row's error, and hides no other row."""

from dataclasses import dataclass, field
from pathlib import Path

from browser_crawler.clock import format_duration
from browser_crawler.config.workspace import Workspace
from browser_crawler.errors import UsageError, suggest
from browser_crawler.files import read_text
from browser_crawler.network.profiles import load_profile
from browser_crawler.sources.catalog import BUILTIN, checked_source_files, enabled_names, load_source, source_files


@dataclass
class SourceRow:
    name: str
    enabled: bool
    built_in: bool
    file: str
    title: str | None = None
    every: str | None = None
    limit: int | None = None
    routes: list[str] = field(default_factory=list)  # How each is read. Not its address, which may hold a key.
    proxy: str | None = None
    error: str | None = None


def list_sources(workspace: Workspace, only: str | None = None) -> list[SourceRow]:
    """List the sources, the enabled ones first and in the order in which they are crawled."""
    files, enabled = checked_source_files(workspace), enabled_names(workspace)
    rows = []
    for name in [_known(only, files)] if only else dict.fromkeys([*enabled, *files]):
        row = SourceRow(name, name in enabled, files[name].parent == BUILTIN, str(files[name]))
        try:
            source = load_source(workspace, name, files)
            row.title, row.every, row.limit = source.title, format_duration(source.every), source.limit
            row.routes = ["page" if route.in_tab else route.format for route in source.routes]
            row.proxy = load_profile(workspace.profiles, source.proxy, workspace.env).label
        except UsageError as error:
            row.error = str(error)
        rows.append(row)
    return rows


def source_text(workspace: Workspace, name: str) -> str:
    files = source_files(workspace)
    name = _known(name, files)
    text, built_in = read_text(files[name]), BUILTIN / f"{name}.toml"
    # In `bc sources v2ex > sources/v2ex.toml`, the shell has made the empty file before we start.
    return read_text(built_in) if not text and built_in.exists() else text


def _known(name: str, files: dict[str, Path]) -> str:
    if name.lower() not in files:
        raise UsageError(f"There is no source {name!r}. {suggest(name, files)}")
    return name.lower()
