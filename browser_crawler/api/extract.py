"""Reading a saved reply with a source's selectors."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from browser_crawler.clock import utc_now
from browser_crawler.config.workspace import Workspace
from browser_crawler.errors import CrawlerError
from browser_crawler.i18n import Phrase
from browser_crawler.model.job import job_of
from browser_crawler.model.replies import PageFailure
from browser_crawler.records.checking import remarks_on
from browser_crawler.sources.extract import ExtractResult
from browser_crawler.sources.format import Route, Source
from browser_crawler.sources.records import identity, item_of
from browser_crawler.sources.saved import read_saved


def extract_file(
    workspace: Workspace, source: Source, file: Path, url: str | None, tell: Callable[[str], object]
) -> list[dict[str, Any]]:
    """Return the items or jobs in a file, and store nothing. Raises CrawlerError if it can't be read as a list.

    `tell` is given what a crawl would report: rows that are left out, unreadable values, and a file that is cut short.
    """

    def inspect(extracted: ExtractResult, route: Route) -> None:
        remarks = remarks_on(extracted, source, route) if source.kind == "data" else []
        remarks += [Phrase("warning.left_out", n=n, reason=why) for why, n in extracted.left_out.items() if n]
        for remark in [*remarks, *([extracted.cut_short.message] if extracted.cut_short else [])]:
            tell(f"Warning: {remark}")

    try:
        records = read_saved(source, file, url, utc_now(), workspace.settings.zone, inspect)
    except PageFailure as failure:
        raise CrawlerError(f"{failure.outcome}: {' '.join(failure.message.split())}") from None
    if source.kind == "data":
        return records
    if source.kind == "jobs":
        return [
            job_of(source, record | ({"id": identity(record)} if "url" in record else {})).to_json()
            for record in records
        ]
    return [item_of(source.name, record).to_json() for record in records]
