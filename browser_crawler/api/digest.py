"""Rebuilding the digest from the stored items."""

from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path

from browser_crawler.clock import utc_now
from browser_crawler.config.workspace import Workspace
from browser_crawler.digest.contents import Digest, edition_digest, latest_digest, period_digest
from browser_crawler.digest.editions import edition_named, edition_path
from browser_crawler.digest.site import write_edition, write_period, write_site
from browser_crawler.sources.catalog import news_names
from browser_crawler.sources.format import Source


def write_digest(workspace: Workspace, date: str | None = None, crawled: Sequence[Source] = ()) -> Path:
    """Write the site, and return the path of its front page, or of the edition of `date`.

    News sources in `crawled` are shown even if they are not enabled.
    """
    now = utc_now()
    edition = None if date is None else edition_named(workspace, date, now)
    if edition:
        write_edition(workspace, edition)
    names = {*news_names(workspace), *(source.name for source in crawled if source.kind == "news")}
    index = write_site(workspace, now, sources=names)
    return edition_path(workspace, edition.day) if edition else index


def write_last(workspace: Workspace, period: timedelta) -> Path:
    """Write the site with a page for the period up to now, and return that page's path."""
    page = write_period(workspace, utc_now(), period)
    write_digest(workspace)
    return page


def read_last(workspace: Workspace, period: timedelta) -> Digest:
    """Return the contents of the digest of the period up to now."""
    return period_digest(workspace, utc_now(), period)


def read_digest(workspace: Workspace, date: str | None = None) -> Digest:
    """Return the contents of the latest digest, or of the edition of `date`."""
    if date is None:
        return latest_digest(workspace, utc_now(), news_names(workspace))
    return edition_digest(workspace, edition_named(workspace, date, utc_now()))
