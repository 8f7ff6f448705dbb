"""Exporting a data source's records, and listing its changes. The workspace's database must be open."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from browser_crawler.config.workspace import Workspace
from browser_crawler.errors import UsageError, suggest
from browser_crawler.records.markdown_files import write_markdown_files
from browser_crawler.records.wording import diff_lines, facts, headline, is_long
from browser_crawler.sources.catalog import load_source, source_files
from browser_crawler.store.records import all_changes, columns_of

_DIFF_LINES, _LONGEST_DIFF_LINE = 40, 300


def is_data_source(workspace: Workspace, name: str) -> bool:
    """Tell whether a source is of the kind `data`. Records outlive their source's file."""
    with suppress(UsageError):
        return load_source(workspace, name).kind == "data"
    return columns_of(name.lower()) is not None


def data_source_named(workspace: Workspace, name: str) -> str:
    """Return the name as it is stored. Raises UsageError unless it is a data source's."""
    files = source_files(workspace)
    if is_data_source(workspace, name):
        return name.lower()
    if name.lower() in files:
        raise UsageError(f'{load_source(workspace, name).name} is not a data source: its file has no kind = "data".')
    raise UsageError(f"There is no source {name!r}. {suggest(name, files)}")


def export_markdown(
    workspace: Workspace, name: str, folder: Path, *, with_removed: bool = False, new_since: datetime | None = None
) -> int:
    """Write a Markdown file for each record, and return their number."""
    routes = load_source(workspace, name).routes if name in source_files(workspace) else ()
    specs = [spec for route in routes for spec in (route, route.detail) if spec]
    texts = {field for spec in specs for field, rules in spec.fields.items() if rules[0].type == "markdown"}
    return write_markdown_files(name, folder, texts, with_removed=with_removed, new_since=new_since)


def change_lines(workspace: Workspace, name: str, since: datetime | None) -> Iterator[str]:
    """Yield a source's history for a person to read, oldest first."""
    words, zone = workspace.settings.translator(), workspace.settings.zone
    for change in all_changes(name, since=since):
        aside = "" if is_long(change) else change.field or facts(change)
        line = f"{change.seen.astimezone(zone):%Y-%m-%d %H:%M}  {headline(change, words)}"
        yield f"{line}  ({aside})" if aside else line
        diff = diff_lines(change, _LONGEST_DIFF_LINE) if is_long(change) else []
        yield from (f"    {each}" for each in diff[:_DIFF_LINES])
        if len(diff) > _DIFF_LINES:
            yield "    " + words("records.more_lines", n=len(diff) - _DIFF_LINES)
