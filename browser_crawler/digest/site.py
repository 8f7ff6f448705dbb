"""Writes data/site: the index, the feeds, the editions and their archive."""

from collections.abc import Collection
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import count, pairwise, takewhile
from pathlib import Path

from browser_crawler.clock import format_duration
from browser_crawler.config.workspace import Workspace
from browser_crawler.digest.contents import WEEK, Digest, edition_digest, latest_digest, period_digest
from browser_crawler.digest.feeds import atom_feed, json_feed, recent_feed
from browser_crawler.digest.formats import growth_of, period_of
from browser_crawler.digest.staleness import record_site_inputs, site_inputs
from browser_crawler.files import write_atomic
from browser_crawler.store.stories import Edition, record_written, written_editions
from browser_crawler.views.filters import WEEK_PAGE, page_name
from browser_crawler.views.templates import Templates

INDEX_STORIES = 1_500
EDITION_PAGE_STORIES = 10_000


def write_site(workspace: Workspace, now: datetime, *, sources: Collection[str] | None = None) -> Path:
    """Refreshes the index, the feeds and the archive, restores any missing edition, and returns the index's path.

    Failures are named only for `sources`, if given.
    """
    inputs = site_inputs(workspace)  # Taken first, so that an item stored meanwhile leaves the site stale.
    digest = latest_digest(workspace, now, sources)
    # The feeds go first: they need no template, so a broken one doesn't stop them.
    feed = recent_feed(workspace, now, digest.stories)
    write_atomic(workspace.site / "feed.xml", atom_feed(feed))
    write_atomic(workspace.site / "feed.json", json_feed(feed))

    templates, editions = Templates(workspace), written_editions()
    index = workspace.site / "index.html"
    page = templates.render(
        "digest.html",
        digest=_pages(digest, INDEX_STORIES)[0],
        total=len(digest.stories),
        earlier=editions[0] if editions else None,
        parts=[],
    )
    for edition in editions:
        if not (workspace.site / page_name(edition.day)).exists():
            write_edition(workspace, edition)
    write_atomic(workspace.site / "archive.html", templates.render("archive.html", editions=editions))
    if editions and not (workspace.site / WEEK_PAGE).exists():
        write_period(workspace, now)
    write_atomic(index, page)
    record_site_inputs(workspace, inputs)
    return index


def write_period(workspace: Workspace, now: datetime, period: timedelta = WEEK) -> Path:
    """Writes the page of the last week, or of another period, and returns its path."""
    digest, words = period_digest(workspace, now, period), workspace.translator()
    path = workspace.site / (WEEK_PAGE if period == WEEK else f"last-{format_duration(period).replace(' ', '')}.html")
    page = Templates(workspace).render(
        "week.html",
        digest=_pages(digest, INDEX_STORIES)[0],
        total=len(digest.stories),
        period=period_of(digest, words),
        terms=[(term.term, growth_of(term, words), digest.examples(term)) for term in digest.terms or ()],
        earlier=None,
        parts=[],
    )
    write_atomic(path, page)
    return path


def write_edition(workspace: Workspace, edition: Edition) -> None:
    """Writes YYYY-MM-DD.html, and further pages if one would be too long for a browser."""
    templates, digest = Templates(workspace), edition_digest(workspace, edition)
    pages = _pages(digest, EDITION_PAGE_STORIES)
    names = [page_name(edition.day, part + 1) for part in range(len(pages))]
    written = written_editions()
    before = [each for each in written if each.day < edition.day]
    later = next((each for each in reversed(written) if each.day > edition.day), None)
    # The first page goes last, so that where it exists they all do.
    for name, page in reversed(list(zip(names, pages, strict=True))):
        text = templates.render(
            "digest.html",
            digest=page,
            total=len(digest.stories),
            earlier=before[0] if before else None,
            later=later,
            parts=[(each, each == name) for each in names],
        )
        write_atomic(workspace.site / name, text)
    for newer, older in pairwise([edition, *before]):
        if not _link_forward(workspace, older, templates.render("later.html", later=newer)):
            break
    record_written(edition.day, len(digest.stories), digest.headline)


def _link_forward(workspace: Workspace, edition: Edition, link: str) -> bool:
    """Adds the link to an edition's pages, and tells whether any lacked it.

    The pages are not rendered again, since their stories' scores have changed and would give another order.
    """
    changed = False
    for path in takewhile(Path.is_file, (workspace.site / page_name(edition.day, part) for part in count(1))):
        page = path.read_bytes()
        end = next((at for mark in (b"</footer>", b"</div>\n</main>") if (at := page.rfind(mark)) >= 0), None)
        if end is not None and b'rel="next"' not in page:
            write_atomic(path, page[:end] + link.encode() + page[end:])
            changed = True
    return changed


def _pages(digest: Digest, size: int) -> list[Digest]:
    """Splits an edition into pages. The first has every unfolded story, so a small source is not crowded out."""
    if len(digest.stories) <= size:
        return [digest]
    shown = {story.id for story in digest.top} | {story.id for each in digest.sections for story in each.shown}
    stories = sorted(digest.stories, key=lambda story: story.id not in shown)
    first = replace(digest, stories=sorted(stories[:size], key=lambda story: -story.rank))
    no_top = digest.settings.model_copy(update={"top": 0})
    later = range(size, len(stories), size)
    return [first, *(replace(digest, settings=no_top, follow_ups=(), stories=stories[at : at + size]) for at in later)]
