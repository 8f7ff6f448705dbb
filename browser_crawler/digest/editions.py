"""Makes one edition for each local date. Every tick asks whether one is due, so the templates are imported late."""

import re
import unicodedata
from collections.abc import Collection
from datetime import date, datetime, timedelta
from pathlib import Path

from browser_crawler.config.workspace import Workspace
from browser_crawler.errors import UsageError
from browser_crawler.store.stories import (
    Edition,
    claim_edition,
    failed_sources,
    find_edition,
    finish_edition,
    stories_waiting,
    unfinished_editions,
    written_editions,
)
from browser_crawler.views.filters import page_name

# Yesterday's missed edition is left to today's once that is this near, by the wall clock.
WORTH_WAITING = timedelta(hours=8)


def edition_path(workspace: Workspace, day: date) -> Path:
    return workspace.site / page_name(day)


def latest_edition() -> date | None:
    """Returns the date of the newest edition whose page has been written."""
    return next((edition.day for edition in written_editions(limit=1)), None)


def edition_named(workspace: Workspace, name: str, now: datetime) -> Edition:
    """Finds the edition that a user means by a date, `today`, `yesterday` or `latest`."""
    latest = latest_edition()
    day = _day_named(name, now.astimezone(workspace.settings.zone).date(), latest)
    if edition := find_edition(day):
        return edition
    at = f"{workspace.settings.digest.edition_at:%H:%M}"
    known = f"The latest is {latest}." if latest else f"`bc run` makes one each day at {at}."
    raise UsageError(f"There is no edition of {day}. {known} Without --date you get the last 24 hours.")


def _day_named(name: str, today: date, latest: date | None) -> date:
    spelled = unicodedata.normalize("NFKC", name).strip().lower()
    named = {"today": today, "yesterday": today - timedelta(days=1), "latest": latest or today}
    if spelled in named:
        return named[spelled]
    found = re.fullmatch(r"(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)日?", spelled)
    try:
        return date(*map(int, found.groups())) if found else date.fromisoformat(spelled)
    except ValueError:
        raise UsageError(f"--date {name!r} is not a date. Write it as {today}, today, yesterday or latest.") from None


def edition_due(workspace: Workspace, now: datetime) -> bool:
    """Tells whether there is an edition to make, or a missing page to write again."""
    if _due_day(workspace, now) or unfinished_editions():
        return True
    latest = latest_edition()
    return latest is not None and not edition_path(workspace, latest).exists()


def make_due_edition(workspace: Workspace, now: datetime, *, sources: Collection[str] | None = None) -> date | None:
    """Makes the edition that is due and refreshes the site. `sources` are the enabled ones, as for `write_site`.

    A date is returned once only, to the caller that finishes its edition, even if a run that crashed began it.
    """
    if not edition_due(workspace, now):
        return None
    from browser_crawler.digest.site import write_edition, write_period, write_site

    if day := _due_day(workspace, now):
        claim_edition(day, now, failed_sources(sources))
    begun = unfinished_editions()
    for edition in begun:
        write_edition(workspace, edition)
    if begun:
        write_period(workspace, now)
    write_site(workspace, now, sources=sources)
    return max((edition.day for edition in begun if finish_edition(edition.day)), default=None)


def _due_day(workspace: Workspace, now: datetime) -> date | None:
    zone, at = workspace.settings.zone, workspace.settings.digest.edition_at
    local = now.astimezone(zone)
    # A time that a clock change skips falls just after the change; one that it repeats is taken the first time.
    slot = datetime.combine(local.date(), at, zone)
    if now.timestamp() < slot.timestamp():
        # An evening edition whose ticks were all missed before midnight would otherwise never come.
        if slot - local <= WORTH_WAITING:
            return None
        slot -= timedelta(days=1)
        if not stories_waiting(slot):
            return None
    return None if find_edition(slot.date()) else slot.date()
