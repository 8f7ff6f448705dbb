"""Querying what crawls have stored, for any kind of source."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import chain, islice

from browser_crawler.api.results import Row
from browser_crawler.clock import parse_duration, utc_now
from browser_crawler.config.workspace import Workspace
from browser_crawler.errors import UsageError, suggest
from browser_crawler.kinds import KINDS
from browser_crawler.sources.catalog import SourceRef, source_files, source_of
from browser_crawler.sources.placeholders import strings_in
from browser_crawler.store.items import all_items
from browser_crawler.store.runs import source_states

Since = datetime | timedelta | str | None
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def stored_items(
    workspace: Workspace, source: SourceRef | None, search: str, since: Since, limit: int | None
) -> list[Row]:
    """Return a source's stored rows as they are exported, or else all news. Run it in the database thread."""
    if limit is not None and (not isinstance(limit, int) or limit < 0):
        raise UsageError(f"limit should be a whole number from 0 up, not {limit!r}.")
    words = search.casefold().split()

    def matches(row: Row) -> bool:
        text = " ".join(strings_in(row)).casefold() if words else ""
        return all(word in text for word in words)

    return list(islice(filter(matches, _rows(workspace, source, _moment(workspace, since))), limit))


def _rows(workspace: Workspace, source: SourceRef | None, since: datetime) -> Iterator[Row]:
    if source is None:
        return (item.to_json() for item in all_items(seen_since=since))
    name = source.lower() if isinstance(source, str) else source_of(workspace, source).name
    # Items outlive their source's file, so every kind is asked.
    rows = chain.from_iterable(kind(workspace).stored_rows(name, since) for kind in KINDS.values())
    if first := next(rows, None):
        return chain([first], rows)
    if isinstance(source, str) and name not in (known := {*source_files(workspace), *source_states()}):
        raise UsageError(f"There is no source {source!r}. {suggest(source, known)}")
    return rows


def _moment(workspace: Workspace, since: Since) -> datetime:
    if since is None:
        return _EPOCH
    if isinstance(since, datetime):
        return since if since.tzinfo else since.replace(tzinfo=workspace.settings.zone)
    try:
        return utc_now() - (since if isinstance(since, timedelta) else parse_duration(str(since)))
    except (ValueError, OverflowError) as error:
        raise UsageError(f"since: {error}.") from None
